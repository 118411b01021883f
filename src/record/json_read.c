#include "peakmem/record/json.h"

/* Three centuries, which keeps every sum of times in range. */
static const double LONGEST_S = 1e10;

/* Ids are numbers to some tools and strings to others, so either passes for the other. */
static bool read_amount(struct json *json, double largest, double *amount)
{
    const char *string = NULL;
    if (json_peek(json) == '"' && json_string(json, &string))
        *amount = take_decimal(&string);
    else if (json->fault || !json_number(json, amount))
        return false;
    return (!string || !*string) && *amount >= 0 && *amount <= largest;
}

static bool read_integer(struct json *json, int64_t *integer)
{
    double amount = 0;
    bool valid = read_amount(json, (double)QUANTITY_MAX, &amount);
    *integer = valid ? round_up(amount) : UNKNOWN;
    return valid;
}

static bool read_string(struct json *json, const char **string)
{
    if (json_peek(json) == '"')
        return json_string(json, string);
    const char *start = json->at;
    double number = 0;
    if (!json_number(json, &number))
        return false;
    size_t length = (size_t)(json->at - start);
    *string = memcpy(json->strings, start, length);
    json->strings[length] = '\0';
    json->strings += length + 1;
    return true;
}

/* A name that a later version added reads as unknown. */
static bool read_choice(struct json *json, const struct field *field, unsigned *choice)
{
    const char *name = NULL;
    if (!json_string(json, &name))
        return false;
    for (unsigned i = 1; field->choices[i]; i++)
        if (strcmp(name, field->choices[i]) == 0)
            *choice = i;
    return true;
}

static bool read_scalar(struct json *json, const struct field *field, void *object)
{
    void *value = member_at(object, field->offset);
    const char *string = NULL;
    switch (field->type) {
    case FIELD_DECIMAL:
        return read_amount(json, LONGEST_S, value);
    case FIELD_AMOUNT:
        return read_amount(json, (double)QUANTITY_MAX, value);
    case FIELD_TIMESTAMP:
        *(double *)value = read_string(json, &string) ? parse_timestamp(string) : UNKNOWN;
        return *(double *)value >= 0;
    case FIELD_STRING:
        return read_string(json, value);
    case FIELD_CHOICE:
        return read_choice(json, field, value);
    case FIELD_FLAG:
        *(int64_t *)value = json_take_word(json, "true");
        return *(int64_t *)value || json_take_word(json, "false") || read_integer(json, value);
    default:
        return read_integer(json, value);
    }
}

static bool read_words(struct json *json, struct word_buffer *buffer, struct word_list *list)
{
    for (list->count = 0; json_next(json, ']', list->count); list->count++) {
        const char **words =
            array_grow(buffer->words, list->count, &buffer->capacity, sizeof *words);
        if (!words)
            return false;
        list->words = buffer->words = words;
        if (!read_string(json, &words[list->count]))
            return false;
    }
    return true;
}

/* Strings are unescaped one after another, so they are packed already. */
static bool read_packed(struct json *json, struct packed_words *packed)
{
    const char *word = NULL;
    *packed = (struct packed_words){0, json->strings};
    for (; json_next(json, ']', packed->count); packed->count++)
        if (!read_string(json, &word))
            return false;
    return true;
}

static bool read_series(struct json *json, struct series *series)
{
    for (series->count = 0; json_next(json, ']', series->count); series->count++)
        if (series->count == TIMELINE_BUCKETS || !read_integer(json, &series->bytes[series->count]))
            return false;
    return true;
}

/* Zero bytes are an unknown string or choice, and an empty list, but not an unknown number. */
static void clear_item(const struct object_list *list, void *item)
{
    memset(item, 0, list->item_size);
    EACH (field, list->table.fields, list->table.count) {
        if (field->type <= FIELD_FLAG)
            *(int64_t *)member_at(item, field->offset) = UNKNOWN;
        else if (field->type <= FIELD_TIMESTAMP)
            *(double *)member_at(item, field->offset) = UNKNOWN;
    }
}

/* NOLINTBEGIN(misc-no-recursion): the field tables are two deep */
static bool read_value(struct json *json, const struct field *field, struct word_buffer *words,
                       void *object);

static bool read_item(struct json *json, const struct object_list *list, void *item)
{
    const char *name = NULL;
    clear_item(list, item);
    if (!json_take(json, '{'))
        return false;
    for (size_t i = 0; json_next(json, '}', i) && json_name(json, &name); i++) {
        const struct field *field = field_find(&list->table, name, strlen(name));
        if (!(field ? read_value(json, field, NULL, item) : json_skip(json, 3)))
            return false;
    }
    return true;
}

static bool read_value(struct json *json, const struct field *field, struct word_buffer *words,
                       void *object)
{
    void *value = member_at(object, field->offset);
    const struct object_list *list = field->list;
    if (json_take_word(json, "null"))
        return true;
    if (field_is_scalar(field))
        return read_scalar(json, field, object);
    if (!json_take(json, '['))
        return false;
    if (field->type == FIELD_WORDS)
        return words && read_words(json, words, value);
    if (field->type != FIELD_OBJECTS)
        return field->type == FIELD_SERIES ? read_series(json, value) : read_packed(json, value);
    size_t *count = member_at(object, list->count_offset);
    *count = 0;
    for (size_t i = 0; json_next(json, ']', i); *count += i++ < list->capacity)
        if (!(i < list->capacity ? read_item(json, list, member_at(value, i * list->item_size))
                                 : json_skip(json, 2)))
            return false;
    return true;
}
/* NOLINTEND(misc-no-recursion) */

/* Fields nearly always come in the table's order, so the one after the last is tried first. */
static const struct field *take_field(struct json *json, const struct field *last)
{
    const struct field *next = last ? last + 1 : SAVED_FIELDS.fields;
    const char *name = NULL;
    if (!json_name(json, &name))
        return NULL;
    bool is_next = next < SAVED_FIELDS.fields + SAVED_FIELDS.count && strcmp(name, next->name) == 0;
    return is_next ? next : field_find(&SAVED_FIELDS, name, strlen(name));
}

static void complete_part(struct part *part)
{
    part->tool = part->tool ? part->tool : "unknown";
    part->end_s = part->end_s >= 0 ? part->end_s : part->start_s + part->elapsed_s;
    part->together_bytes = max_i64(part->together_bytes, part->peak_bytes);
    part->ceiling_bytes = max_i64(part->ceiling_bytes, part->together_bytes);
}

struct phrase json_read_record(struct json *json, struct word_buffer *words, struct record *record)
{
    const struct field *field = NULL;
    const struct field *misfit = NULL;
    bool has_peak = false;
    record_init(record);
    if (!json_take(json, '{'))
        json_fail(json, "it is not a JSON object");
    for (size_t i = 0; json_next(json, '}', i); i++) {
        field = take_field(json, field);
        struct json before = *json;
        if (json->fault || (field && read_value(json, field, words, record))) {
            has_peak = has_peak || (field && field->offset == offsetof(struct record, peak_bytes));
            continue;
        }
        /* A newer schema may have changed the field, and the schema may come last. */
        misfit = misfit ? misfit : field;
        *json = before;
        json_skip(json, 1);
    }
    if (json->fault)
        return phrase_of("damaged record: %s", *json->at ? json->fault : "it ends too soon");
    if (record->schema > RECORD_SCHEMA)
        return phrase_of("schema %" PRId64 " is newer than this peakmem-report, which reads %d",
                         record->schema, RECORD_SCHEMA);
    if (misfit)
        return phrase_of("damaged record: %s has a value that it cannot have", misfit->name);
    if (record->schema < 1 || !has_peak)
        return phrase_of("not a peakmem record: it has no %s", has_peak ? "schema" : "peak_bytes");
    for (size_t i = 0; i < record->part_count; i++)
        complete_part(&record->parts[i]);
    return (struct phrase){""};
}
