#pragma once

#include "peakmem/record/fields.h"

/* `"name":value` for each field of the table, with commas between and no braces around. */
void json_add_fields(struct text *out, const struct field_table *table, const void *object);

/* The same in braces for each of `count` structs, as an array's items. */
void json_add_objects(struct text *out, const struct field_table *table, const void *items,
                      size_t count, size_t item_size);

/* The same for one scalar, with a comma after it. */
void json_add_value(struct text *out, const char *name, enum field_type type, const void *value);

/* The record on one line, with its newline. */
void json_add_record(struct text *out, const struct record *record, bool with_timeline);
