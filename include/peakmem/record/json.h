/* Records from JSON and to it. */
#pragma once

#include "peakmem/record/fields.h"

/* JSON's tokens, read from a terminated buffer that is never changed. */
enum { JSON_DEPTH_MAX = 32 };

struct json {
    const char *at;
    char *strings;     /* where the next string is unescaped to; as much room as there is input */
    const char *fault; /* why scanning stopped, at `at` */
};

/* Each of these skips blanks first, and returns false with a fault if the input is not JSON. */
bool json_string(struct json *json, const char **string);
bool json_number(struct json *json, double *number);
bool json_skip(struct json *json, int depth);

bool json_take_word(struct json *json, const char *word);
bool json_fail(struct json *json, const char *fault);

static inline char json_peek(struct json *json)
{
    while (*json->at == ' ' || *json->at == '\n' || *json->at == '\r' || *json->at == '\t')
        json->at++;
    return *json->at;
}

static inline bool json_take(struct json *json, char wanted)
{
    bool is_there = json_peek(json) == wanted;
    json->at += is_there;
    return is_there;
}

/* Steps through an array or object whose opening bracket has been taken. `index` counts from 0.
 * False at the end, and at a fault. */
static inline bool json_next(struct json *json, char closing, size_t index)
{
    if (json->fault)
        return false;
    if (index > 0 && json_take(json, ','))
        return true;
    if (json_take(json, closing))
        return false;
    return index == 0 || json_fail(json, "a comma or a closing bracket is missing");
}

/* A member's name and its colon. */
bool json_name(struct json *json, const char **name);

/* One record from JSON, through the same field table that writes it. Pure. */

/* Room for a command's words. Start one as {0}, and free `words` at the end. */
struct word_buffer {
    const char **words;
    size_t capacity;
};

/* Reads the object at `json->at`. Fields may come in any order, and unknown ones are passed over.
 * Returns what is wrong with it, or an empty phrase. If that is its syntax, `json->fault` is set
 * too; otherwise `json->at` is past the object. The record points into `json` and `words`. */
struct phrase json_read_record(struct json *json, struct word_buffer *words, struct record *record);

/* `"name":value` for each field of the table, with commas between and no braces around. */
void json_add_fields(struct text *out, const struct field_table *table, const void *object);

/* The same in braces for each of `count` structs, as an array's items. */
void json_add_objects(struct text *out, const struct field_table *table, const void *items,
                      size_t count, size_t item_size);

/* The same for one scalar, with a comma after it. */
void json_add_value(struct text *out, const char *name, enum field_type type, const void *value);

/* The record on one line, with its newline. */
void json_add_record(struct text *out, const struct record *record, bool with_timeline);
