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

/* NOLINTBEGIN(misc-no-recursion): the field tables are two deep */
static void add_array(struct text *out, const struct field *field, const void *object)
{
    const void *value = value_at(object, field->offset);
    const char *word =
        field->type == FIELD_PACKED ? ((const struct packed_words *)value)->first : "";
    const size_t *count =
        field->type == FIELD_OBJECTS ? value_at(object, field->list->count_offset) : value;
    text_add_char(out, '[');
    for (size_t i = 0; i < *count; i++) {
        text_add(out, i ? "," : "");
        if (field->type == FIELD_SERIES) {
            text_printf(out, "%" PRId64, ((const struct series *)value)->bytes[i]);
        } else if (field->type == FIELD_WORDS) {
            escape_json(out, ((const struct word_list *)value)->words[i]);
        } else if (field->type == FIELD_PACKED) {
            escape_json(out, word);
            word += strlen(word) + 1;
        } else {
            text_add_char(out, '{');
            json_add_fields(out, &field->list->table, value_at(value, i * field->list->item_size));
            text_add_char(out, '}');
        }
    }
    text_add_char(out, ']');
}

void json_add_fields(struct text *out, const struct field_table *table, const void *object)
{
    for (const struct field *field = table->fields; field < table->fields + table->count; field++) {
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
    text_add_char(out, '{');
    json_add_fields(out, with_timeline ? &SAVED_FIELDS : &RECORD_FIELDS, record);
    text_add(out, "}\n");
}
