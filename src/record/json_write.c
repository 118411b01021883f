#include "peakmem/record/json_write.h"

#include <inttypes.h>
#include <string.h>

#include "peakmem/base/escape.h"

static void add_scalar(struct text *out, const struct field *field, const void *object)
{
    struct phrase scratch;
    bool quoted = field->type == FIELD_STRING || field->type == FIELD_CHOICE ||
                  field->type == FIELD_TIMESTAMP;
    if (!field_is_known(field, object))
        text_add(out, "null");
    else if (quoted)
        escape_json(out, field_text(field, object, &scratch));
    else
        text_add(out, field_text(field, object, &scratch));
}

static void add_name(struct text *out, const struct field_table *table, size_t index)
{
    text_add(out, index ? ",\"" : "\"");
    text_add(out, table->fields[index].name);
    text_add(out, "\":");
}

static void add_words(struct text *out, const struct word_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        text_add(out, i ? "," : "");
        escape_json(out, list->words[i]);
    }
}

static void add_packed(struct text *out, const struct packed_words *packed)
{
    const char *word = packed->first;
    text_add_char(out, '[');
    for (size_t i = 0; i < packed->count; i++, word += strlen(word) + 1) {
        text_add(out, i ? "," : "");
        escape_json(out, word);
    }
    text_add_char(out, ']');
}

static void add_series(struct text *out, const struct series *series)
{
    for (size_t i = 0; i < series->count; i++)
        text_printf(out, "%s%" PRId64, i ? "," : "", series->bytes[i]);
}

static void add_objects(struct text *out, const struct field *field, const void *object)
{
    const struct object_list *list = field->list;
    size_t count = *(const size_t *)value_at(object, list->count_offset);
    for (size_t item = 0; item < count; item++) {
        text_add(out, item ? ",{" : "{");
        for (size_t i = 0; i < list->table.count; i++) {
            const struct field *member = &list->table.fields[i];
            const void *owner = value_at(object, field->offset + item * list->item_size);
            add_name(out, &list->table, i);
            if (member->type == FIELD_PACKED)
                add_packed(out, value_at(owner, member->offset));
            else
                add_scalar(out, member, owner);
        }
        text_add_char(out, '}');
    }
}

static void add_array(struct text *out, const struct field *field, const void *object)
{
    text_add_char(out, '[');
    if (field->type == FIELD_WORDS)
        add_words(out, value_at(object, field->offset));
    else if (field->type == FIELD_SERIES)
        add_series(out, value_at(object, field->offset));
    else
        add_objects(out, field, object);
    text_add_char(out, ']');
}

void json_add_fields(struct text *out, const struct field_table *table, const void *object)
{
    for (size_t i = 0; i < table->count; i++) {
        add_name(out, table, i);
        if (field_is_scalar(&table->fields[i]))
            add_scalar(out, &table->fields[i], object);
        else
            add_array(out, &table->fields[i], object);
    }
}

void json_add_record(struct text *out, const struct record *record, bool with_timeline)
{
    text_add_char(out, '{');
    json_add_fields(out, &RECORD_FIELDS, record);
    if (with_timeline) {
        text_add_char(out, ',');
        json_add_fields(out, &TIMELINE_FIELDS, record);
    }
    text_add(out, "}\n");
}
