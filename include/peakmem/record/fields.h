/* The record's one field table, behind JSON, %{name} and reading back. */
#pragma once

#include "peakmem/record/record.h"

/* Those of one C type stand together, and are told by their order. */
enum field_type {
    FIELD_INTEGER,   /* int64_t */
    FIELD_BYTES,     /* int64_t; has a _mib form too */
    FIELD_FLAG,      /* int64_t: 0, 1 or UNKNOWN */
    FIELD_DECIMAL,   /* double */
    FIELD_AMOUNT,    /* double, as large as any size */
    FIELD_SIGNED,    /* double that may be negative; NAN is unknown */
    FIELD_TIMESTAMP, /* double, seconds since the epoch */
    FIELD_STRING,    /* const char * */
    FIELD_CHOICE,    /* an enum; 0 is unknown */
    /* The rest are lists. The next three each begin with their size_t count. */
    FIELD_WORDS,   /* struct word_list */
    FIELD_PACKED,  /* struct packed_words */
    FIELD_SERIES,  /* struct series */
    FIELD_OBJECTS, /* an array of structs of scalars and packed words, and a size_t count */
};

struct field_table {
    const struct field *fields;
    size_t count;
};

struct object_list {
    struct field_table table;
    size_t item_size;
    size_t capacity;
    size_t count_offset;
};

struct field {
    const char *name;
    size_t name_length;
    enum field_type type;
    size_t offset;
    const char *const *choices; /* from index 1, ending in NULL */
    const struct object_list *list;
};

#define FIELD_OF(owner, member, field_type)                                                        \
    .name = #member, .name_length = sizeof #member - 1, .type = (field_type),                      \
    .offset = offsetof(owner, member)

extern const struct field_table RECORD_FIELDS;

/* Those and the three of the timeline, which only --record files hold. */
extern const struct field_table SAVED_FIELDS;

const struct field *field_find(const struct field_table *table, const char *name, size_t length);

static inline bool field_is_scalar(const struct field *field)
{
    return field->type < FIELD_WORDS;
}

static inline void *member_at(void *object, size_t offset)
{
    return (char *)object + offset;
}

static inline const void *value_at(const void *object, size_t offset)
{
    return (const char *)object + offset;
}

/* Whether a scalar has a value, and that value as plain text, unescaped. */
bool field_is_known(const struct field *field, const void *object);
const char *field_text(const struct field *field, const void *object, struct phrase *scratch);
