#include "peakmem/record/fields.h"

_Static_assert(sizeof(enum state) == sizeof(unsigned), "choices are reached as unsigned");

#define OWN(member, type) FIELD_OF(struct record, member, FIELD_##type)
#define CHOICES(...) .choices = ((const char *const[]){NULL, __VA_ARGS__, NULL})

static const struct field PROGRAM_FIELDS[] = {
    {FIELD_OF(struct program_use, name, FIELD_STRING)},
    {FIELD_OF(struct program_use, processes, FIELD_INTEGER)},
    {FIELD_OF(struct program_use, bytes, FIELD_BYTES)},
};

static const struct field PART_FIELDS[] = {
    {FIELD_OF(struct part, tool, FIELD_STRING)},
    {FIELD_OF(struct part, command, FIELD_PACKED)},
    {FIELD_OF(struct part, count, FIELD_INTEGER)},
    {FIELD_OF(struct part, start_s, FIELD_DECIMAL)},
    {FIELD_OF(struct part, end_s, FIELD_DECIMAL)},
    {FIELD_OF(struct part, elapsed_s, FIELD_DECIMAL)},
    {FIELD_OF(struct part, peak_bytes, FIELD_BYTES)},
    {FIELD_OF(struct part, together_bytes, FIELD_BYTES)},
    {FIELD_OF(struct part, at_once, FIELD_INTEGER)},
    {FIELD_OF(struct part, ceiling_bytes, FIELD_BYTES)},
    {FIELD_OF(struct part, at_peak, FIELD_FLAG)},
    {FIELD_OF(struct part, running, FIELD_FLAG)},
    {FIELD_OF(struct part, failed, FIELD_FLAG)},
};

static const struct field INPUT_FIELDS[] = {
    {FIELD_OF(struct input_file, name, FIELD_STRING)},
    {FIELD_OF(struct input_file, bytes, FIELD_BYTES)},
    {FIELD_OF(struct input_file, compressed_bytes, FIELD_BYTES)},
};

static const struct field GPU_FIELDS[] = {
    {FIELD_OF(struct gpu_use, id, FIELD_STRING)},
    {FIELD_OF(struct gpu_use, name, FIELD_STRING)},
    {FIELD_OF(struct gpu_use, scope, FIELD_CHOICE), CHOICES("job", "device")},
    {FIELD_OF(struct gpu_use, peak_bytes, FIELD_BYTES)},
    {FIELD_OF(struct gpu_use, device_peak_bytes, FIELD_BYTES)},
    {FIELD_OF(struct gpu_use, total_bytes, FIELD_BYTES)},
};

static const struct field NOTE_FIELDS[] = {
    {FIELD_OF(struct note, code, FIELD_STRING)},
    {FIELD_OF(struct note, text, FIELD_STRING)},
};

#define OBJECTS(fields, array, count)                                                              \
    {                                                                                              \
        {fields, COUNT_OF(fields)}, sizeof(((struct record *)0)->array[0]),                        \
            COUNT_OF(((struct record *)0)->array), offsetof(struct record, count)                  \
    }

static const struct object_list TOP = OBJECTS(PROGRAM_FIELDS, top, top_count);
static const struct object_list PARTS = OBJECTS(PART_FIELDS, parts, part_count);
static const struct object_list INPUTS = OBJECTS(INPUT_FIELDS, inputs, input_count);
static const struct object_list GPUS = OBJECTS(GPU_FIELDS, gpus, gpu_count);
static const struct object_list NOTES = OBJECTS(NOTE_FIELDS, notes, note_count);

#define SCALAR(type, name) {OWN(name, type)},
#define CHOICE(type, name, ...) {OWN(name, CHOICE), CHOICES(__VA_ARGS__)},
#define LIST(type, name, items) {OWN(name, type), .list = (items)},
static const struct field FIELDS[] = {
#include "peakmem/record/field_list.h"
    {OWN(timeline_bucket_s, DECIMAL)},
    {OWN(timeline, SERIES)},
    {OWN(timeline_pss, SERIES)},
};

const struct field_table RECORD_FIELDS = {FIELDS, COUNT_OF(FIELDS) - 3};
const struct field_table SAVED_FIELDS = {FIELDS, COUNT_OF(FIELDS)};

const struct field *field_find(const struct field_table *table, const char *name, size_t length)
{
    EACH (field, table->fields, table->count)
        if (field->name_length == length && memcmp(field->name, name, length) == 0)
            return field;
    return NULL;
}

bool field_is_known(const struct field *field, const void *object)
{
    const void *value = value_at(object, field->offset);
    switch (field->type) {
    case FIELD_DECIMAL:
    case FIELD_AMOUNT:
    case FIELD_TIMESTAMP:
        return *(const double *)value >= 0;
    case FIELD_SIGNED:
        return !isnan(*(const double *)value);
    case FIELD_STRING:
        return *(const char *const *)value != NULL;
    case FIELD_CHOICE:
        return *(const unsigned *)value != 0;
    default:
        return known(*(const int64_t *)value);
    }
}

/* To the millionth, without trailing zeros. */
static struct phrase decimal_phrase(double value)
{
    struct phrase phrase = phrase_of("%.6f", value);
    size_t length = strlen(phrase.text);
    while (phrase.text[length - 1] == '0')
        length--;
    phrase.text[length - (phrase.text[length - 1] == '.')] = '\0';
    return phrase;
}

const char *field_text(const struct field *field, const void *object, struct phrase *scratch)
{
    const void *value = value_at(object, field->offset);
    if (!field_is_known(field, object))
        return "";
    switch (field->type) {
    case FIELD_STRING:
        return *(const char *const *)value;
    case FIELD_CHOICE:
        return field->choices[*(const unsigned *)value];
    case FIELD_FLAG:
        return *(const int64_t *)value ? "true" : "false";
    case FIELD_DECIMAL:
    case FIELD_AMOUNT:
    case FIELD_SIGNED:
        *scratch = decimal_phrase(*(const double *)value);
        break;
    case FIELD_TIMESTAMP:
        *scratch = timestamp_phrase(*(const double *)value);
        break;
    default:
        *scratch = phrase_of("%" PRId64, *(const int64_t *)value);
    }
    return scratch->text;
}
