#include "peakmem/record/json.h"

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

/* NOLINTBEGIN(misc-no-recursion): the field tables are two deep */
static void add_array(struct text *out, const struct field *field, const void *object)
{
    const void *value = value_at(object, field->offset);
    const struct object_list *list = field->list;
    const char *word =
        field->type == FIELD_PACKED ? ((const struct packed_words *)value)->first : "";
    text_add_char(out, '[');
    if (list)
        json_add_objects(out, &list->table, value,
                         *(const size_t *)value_at(object, list->count_offset), list->item_size);
    for (size_t i = 0; !list && i < *(const size_t *)value; i++) {
        text_add(out, i ? "," : "");
        if (field->type == FIELD_SERIES) {
            text_printf(out, "%" PRId64, ((const struct series *)value)->bytes[i]);
        } else if (field->type == FIELD_WORDS) {
            escape_json(out, ((const struct word_list *)value)->words[i]);
        } else {
            escape_json(out, word);
            word += strlen(word) + 1;
        }
    }
    text_add_char(out, ']');
}

void json_add_objects(struct text *out, const struct field_table *table, const void *items,
                      size_t count, size_t item_size)
{
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? ",{" : "{");
        json_add_fields(out, table, value_at(items, i * item_size));
        text_add_char(out, '}');
    }
}

void json_add_fields(struct text *out, const struct field_table *table, const void *object)
{
    EACH (field, table->fields, table->count) {
        text_add(out, field > table->fields ? ",\"" : "\"");
        text_add(out, field->name);
        text_add(out, "\":");
        (field_is_scalar(field) ? add_scalar : add_array)(out, field, object);
    }
}
/* NOLINTEND(misc-no-recursion) */

void json_add_value(struct text *out, const char *name, enum field_type type, const void *value)
{
    json_add_fields(out, &(struct field_table){&(struct field){name, .type = type}, 1}, value);
    text_add_char(out, ',');
}

void json_add_record(struct text *out, const struct record *record, bool with_timeline)
{
    json_add_objects(out, with_timeline ? &SAVED_FIELDS : &RECORD_FIELDS, record, 1, 0);
    text_add_char(out, '\n');
}
