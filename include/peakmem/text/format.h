/* -f formats: GNU time's letters and escapes, and %{name} for any scalar field of the record. */
#pragma once

#include "peakmem/record/fields.h"

extern const char GNU_DEFAULT_FORMAT[];
extern const char GNU_PORTABLE_FORMAT[];
extern const char GNU_VERBOSE_FORMAT[];

struct format_source {
    const struct record *record;
    const struct field_table *extra_fields; /* may be NULL */
    const void *extra;
};

/* Says on standard error what is wrong with the format, if anything is. */
bool format_check(const char *format, const struct field_table *extra_fields);

bool format_names_fields(const char *format);

/* For a format that passed the check. A newline is added. */
void format_add(struct text *out, const char *format, const struct format_source *source);

/* GNU time's line before the report of a command that failed. */
void format_add_status_line(struct text *out, const struct record *record);
