#include "peakmem/report/sources/row.h"

/* Three centuries, which keeps every sum of times in range. */
static const double LONGEST_S = 1e10;

static const char NOT_A_NUMBER[] = "is not a number";
static const char NOT_A_SIZE[] = "is not a size";
static const char NOT_A_DURATION[] = "is not a length of time, such as 01:30:00";
static const char NOT_A_MOMENT[] = "is not a date, such as 2026-12-31T23:59:00";
static const char TOO_LARGE[] = "is too large";

bool cell_is_missing(const char *text)
{
    return !*text ||
           (!starts_with_digit(text) &&
            is_listed_in_any_case(text, strlen(text), "- NA N/A #N/A NaN null None Unknown"));
}

bool cell_is_cut(const char *text)
{
    return *text && text[strlen(text) - 1] == '+';
}

/* Appends the digits at the cursor to `value`, and returns how many there were. */
static int take_digits(const char **cursor, double *value)
{
    const char *start = *cursor;
    const char *at = start;
    double digits = *value;
    for (; starts_with_digit(at); at++)
        digits = digits * 10 + (*at - '0');
    *value = digits;
    *cursor = at;
    return (int)(at - start);
}

/* Whether a mark and exactly three digits follow. */
static bool is_thousand(const char *at)
{
    return *at && strchr(",.' ", *at) && strspn(at + 1, "0123456789") == 3;
}

bool cell_has_doubtful_point(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    const char *point = text + digits;
    return digits > 0 && digits <= 3 && *text != '0' && *point == '.' && is_thousand(point) &&
           !strpbrk(point + 1, ".,");
}

/* Reads on after the first one to three digits, if thousands are marked from there. A single point
 * or comma before three digits does not show that. */
static const char *take_thousands(const char **cursor, double *value)
{
    char mark = **cursor;
    const char *after = *cursor + strlen(",000");
    bool goes_on = (*after == ',' || *after == '.') && starts_with_digit(after + 1);
    if (mark == ',' && !goes_on)
        return "may have a decimal comma or a thousands comma; write it without the comma";
    while ((mark != '.' || goes_on) && **cursor == mark && is_thousand(*cursor)) {
        ++*cursor;
        take_digits(cursor, value);
    }
    return NULL;
}

static double take_any_fraction(const char **cursor)
{
    bool has_mark = **cursor == '.' || **cursor == ',';
    return has_mark && starts_with_digit(*cursor + 1) ? take_fraction(cursor) : 0;
}

static const char *take_number(const char **cursor, double *value, const char *otherwise)
{
    const char *start = *cursor;
    *value = 0;
    int digits = take_digits(cursor, value);
    if (digits > 0 && digits <= 3 && *start != '0' && is_thousand(*cursor)) {
        const char *fault = take_thousands(cursor, value);
        if (fault)
            return fault;
    }
    *value += take_any_fraction(cursor);
    if (*cursor == start)
        return otherwise;
    const char *at = *cursor;
    if ((*at | 0x20) == 'e' && starts_with_digit(at + 1 + (at[1] == '+' || at[1] == '-'))) {
        char *end = NULL;
        int exponent = (int)clamp_i64(strtol(at + 1, &end, 10), -99, 99);
        for (int i = 0; i < abs(exponent); i++)
            *value = exponent < 0 ? *value / 10 : *value * 10;
        *cursor = end;
    }
    while (**cursor == ' ')
        ++*cursor;
    return *value <= (double)QUANTITY_MAX ? NULL : TOO_LARGE;
}

const char *cell_number(const char *text, double *number)
{
    const char *fault = take_number(&text, number, NOT_A_NUMBER);
    return fault || !text[*text == '%'] ? fault : NOT_A_NUMBER;
}

const char *cell_size(const char *text, int64_t bare_bytes, int64_t *bytes)
{
    static const char PREFIXES[] = "kmgtp";
    double amount = 0;
    const char *fault = take_number(&text, &amount, NOT_A_SIZE);
    if (fault)
        return fault;
    int64_t unit = *text ? 1 : bare_bytes;
    const char *prefix = *text ? strchr(PREFIXES, *text | 0x20) : NULL;
    if (prefix) {
        unit = KIB << 10 * (prefix - PREFIXES);
        text += 1 + ((text[1] | 0x20) == 'i');
    }
    if (text[(*text | 0x20) == 'b'])
        return NOT_A_SIZE;
    if (amount * (double)unit > (double)QUANTITY_MAX)
        return TOO_LARGE;
    *bytes = round_up(amount * (double)unit);
    /* Such as "314.572", where the point marks thousands. */
    return unit == 1 && amount > 0 && amount < 1000 && (double)*bytes != amount
               ? "has a part of a byte; give it a unit"
               : NULL;
}

static const char *take_clock(const char *at, double *seconds)
{
    double days = 0;
    take_digits(&at, seconds);
    if (*at == '-' && starts_with_digit(at + 1)) {
        days = *seconds;
        *seconds = 0;
        at++;
        take_digits(&at, seconds);
    }
    int colons = 0;
    for (; *at == ':' && colons < 2; colons++) {
        double part = 0;
        at++;
        if (take_digits(&at, &part) != 2 || part >= 60)
            return NOT_A_DURATION;
        *seconds = *seconds * 60 + part;
    }
    const char *whole_end = at;
    *seconds += take_any_fraction(&at) + days * 86400;
    if (*at || colons == 0)
        return NOT_A_DURATION;
    return colons == 1 && at == whole_end ? "may be hours or minutes; write it as HH:MM:SS" : NULL;
}

static const char *take_spans(const char *at, double bare_s, double *seconds)
{
    for (bool is_first = true; *at; is_first = false) {
        double amount = 0;
        const char *fault = take_number(&at, &amount, NOT_A_DURATION);
        if (fault)
            return fault;
        double unit_s = !*at && is_first ? bare_s : take_time_unit(&at);
        if (unit_s <= 0)
            return NOT_A_DURATION;
        *seconds += amount * unit_s;
    }
    return NULL;
}

const char *cell_duration(const char *text, double bare_s, double *seconds)
{
    *seconds = 0;
    const char *fault = starts_with_digit(text) && strchr(text, ':')
                            ? take_clock(text, seconds)
                            : take_spans(text, bare_s, seconds);
    return fault || *seconds <= LONGEST_S ? fault : TOO_LARGE;
}

/* mktime takes longer than the whole rest of a row, and jobs come in order of time. */
static double local_epoch_s(struct tm local)
{
    static struct {
        int64_t key;
        time_t epoch_s;
    } hours[1024];
    int64_t key = ((local.tm_year * 12 + local.tm_mon) * 31 + local.tm_mday) * 24 + local.tm_hour;
    size_t slot = (size_t)key % COUNT_OF(hours);
    if (hours[slot].key != key) {
        struct tm hour = local;
        hour.tm_min = hour.tm_sec = 0;
        hour.tm_isdst = -1;
        hours[slot].key = key;
        hours[slot].epoch_s = mktime(&hour);
    }
    return (double)hours[slot].epoch_s + local.tm_min * 60 + local.tm_sec;
}

/* A number in a range, if one of the marks comes before it. */
static bool take_part(const char **cursor, const char *marks, int low, int high, int *part)
{
    if (!**cursor || !strchr(marks, **cursor) || !starts_with_digit(*cursor + 1))
        return false;
    ++*cursor;
    *part = (int)take_integer(cursor, high);
    return *part >= low;
}

/* "2026-03-26", or with the year last where a day past the 12th shows which comes first. */
static bool take_date(const char **at, struct tm *local)
{
    int first = (int)take_integer(at, 9999);
    int second = 0;
    int third = 0;
    bool has_points = **at == '.';
    if (first < 1 || !take_part(at, "-/.", 1, 31, &second) ||
        !take_part(at, "-/.", 1, 9999, &third))
        return false;
    if (first > 31)
        *local = (struct tm){.tm_year = first - 1900, .tm_mon = second - 1, .tm_mday = third};
    else if (has_points || first > 12 || first == second)
        *local = (struct tm){.tm_year = third - 1900, .tm_mon = second - 1, .tm_mday = first};
    else if (second > 12)
        *local = (struct tm){.tm_year = third - 1900, .tm_mon = first - 1, .tm_mday = second};
    return local->tm_year >= 70 && local->tm_mon < 12 && local->tm_mday <= 31;
}

static double written_moment_s(const char *text)
{
    struct tm local = {0};
    const char *at = text;
    if (!take_date(&at, &local)) {
        at = strptime(text, "%a %b %d %T %Y", &local);
        at = at ? at : strptime(text, "%d %b %Y", &local);
    }
    if (!at || local.tm_year < 70 ||
        (*at && !(take_part(&at, "Tt ", 0, 23, &local.tm_hour) &&
                  take_part(&at, ":", 0, 59, &local.tm_min) &&
                  (*at != ':' || take_part(&at, ":", 0, 60, &local.tm_sec)))))
        return UNKNOWN;
    double fraction_s = take_any_fraction(&at);
    if (rest_is(at, "AM") || rest_is(at, "PM"))
        local.tm_hour = local.tm_hour % 12 + (rest_is(at, "PM") ? 12 : 0);
    else if (*at)
        return parse_timestamp(text);
    return local_epoch_s(local) + fraction_s;
}

const char *cell_moment(const char *text, double *epoch_s)
{
    /* From 2001 to 2286, so that a spreadsheet's count of days is not taken for one. */
    static const double EARLIEST_S = 1e9;
    double count = 0;
    if (cell_number(text, &count) == NULL) {
        count /= count > LONGEST_S ? 1000 : 1;
        *epoch_s = count >= EARLIEST_S ? count : UNKNOWN;
    } else {
        *epoch_s = written_moment_s(text);
    }
    return *epoch_s >= 0 && *epoch_s <= LONGEST_S ? NULL : NOT_A_MOMENT;
}
