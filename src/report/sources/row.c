#include "peakmem/report/sources/row.h"

bool row_check(struct row *row, int role, const char *why)
{
    if (why && !row->fault.why) {
        const char *text = row_text(row, role);
        row->fault = (struct fault){
            cell_is_cut(text) ? "is cut short; sacct -P prints it whole" : why, text, role};
    }
    return !why;
}

/* Whether there is a figure to parse. */
static bool is_given(struct row *row, int role, const char *text)
{
    if (row->may_mark_thousands_with_points && cell_has_doubtful_point(text))
        return row_check(
            row, role, "may have a decimal point or a thousands point; write it without the point");
    return !cell_is_missing(text);
}

double row_number(struct row *row, int role)
{
    const char *text = row_text(row, role);
    double number = 0;
    return is_given(row, role, text) && row_check(row, role, cell_number(text, &number)) ? number
                                                                                         : UNKNOWN;
}

int64_t row_count(struct row *row, int role)
{
    const char *text = row_text(row, role);
    if (starts_with_digit(text) && !text[1])
        return *text - '0';
    double number = row_number(row, role);
    bool is_count = number <= INT32_MAX && (double)(int64_t)number == number;
    return row_check(row, role, is_count ? NULL : "is not a count") ? (int64_t)number : UNKNOWN;
}

double row_duration(struct row *row, int role, double bare_s)
{
    const char *text = row_text(row, role);
    double seconds = 0;
    return is_given(row, role, text) && row_check(row, role, cell_duration(text, bare_s, &seconds))
               ? seconds
               : UNKNOWN;
}

double row_moment(struct row *row, int role)
{
    const char *text = row_text(row, role);
    double epoch_s = UNKNOWN;
    const char *why = cell_is_missing(text) ? NULL : cell_moment(text, &epoch_s);
    if (why)
        row->date_fault = (struct fault){why, text, role};
    return why ? UNKNOWN : epoch_s;
}

/* A file that stops within "41943040K" would pass for one with a far smaller figure. */
static bool may_be_cut(const struct row *row, int role, const char *text, int64_t bare_bytes)
{
    if (!row->unended_column || row->unended_column != row->column_of[role] ||
        !ends_with(row_text(row, role), text) ||
        text[strspn(text, bare_bytes == 1 ? "0123456789." : "0123456789")])
        return false;
    return !row->is_bare_usual || (bare_bytes == 1 && strlen(text) < strlen("1000000"));
}

static int64_t size_of(struct row *row, int role, const char *text, int64_t bare_bytes)
{
    int64_t bytes = 0;
    if (!is_given(row, role, text) || !row_check(row, role, cell_size(text, bare_bytes, &bytes)) ||
        bytes == 0)
        return UNKNOWN;
    return row_check(row, role, may_be_cut(row, role, text, bare_bytes) ? UNENDED : NULL) ? bytes
                                                                                          : UNKNOWN;
}

int64_t row_size(struct row *row, int role, int64_t bare_bytes)
{
    return size_of(row, role, row_text(row, role), bare_bytes);
}

int64_t row_size_in(struct row *row, int role, const char *part, size_t length)
{
    char text[40];
    if (!row_check(row, role, length < sizeof text ? NULL : "has no size that can be read"))
        return UNKNOWN;
    memcpy(text, part, length);
    text[length] = '\0';
    return size_of(row, role, text, 1);
}
