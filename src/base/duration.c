#include "peakmem/base/base.h"

double take_time_unit(const char **cursor)
{
    static const struct {
        const char *names;
        double seconds;
    } UNITS[] = {{"ms", 1e-3},           {"s sec", 1},          {"m min", 60},
                 {"h hour hours", 3600}, {"d day days", 86400}, {"w week weeks", 604800}};
    const char *name = *cursor + strspn(*cursor, BLANKS);
    size_t length = strcspn(name, "0123456789.," BLANKS);
    *cursor = name + length + strspn(name + length, BLANKS);
    EACH_IN (unit, UNITS)
        if (is_listed_in_any_case(name, length, unit->names))
            return unit->seconds;
    return UNKNOWN;
}

double parse_seconds(const char *string)
{
    double amount = take_decimal(&string);
    double unit_s = rest_is(string, "") ? 1 : take_time_unit(&string);
    bool is_valid = amount >= 0 && unit_s > 0 && rest_is(string, "");
    return is_valid ? min_f64(amount * unit_s, (double)QUANTITY_MAX) : UNKNOWN;
}

struct phrase clock_phrase(double seconds)
{
    int64_t whole = (int64_t)seconds;
    if (whole < 3600)
        return phrase_of("%d:%02d", (int)(whole / 60), (int)(whole % 60));
    return phrase_of("%" PRId64 ":%02d:%02d", whole / 3600, (int)(whole / 60 % 60),
                     (int)(whole % 60));
}

/* The nudge keeps 0.29, which a double holds as 0.28999..., from being cut to 0.28. */
static int64_t hundredths(double seconds)
{
    return (int64_t)(seconds * 100 + 1e-6);
}

struct phrase elapsed_phrase(double seconds)
{
    if (seconds >= 3600)
        return clock_phrase(seconds);
    return phrase_of("%s.%02d", clock_phrase(seconds).text, (int)(hundredths(seconds) % 100));
}

struct phrase hundredths_phrase(double seconds)
{
    return phrase_of("%" PRId64 ".%02d", hundredths(seconds) / 100,
                     (int)(hundredths(seconds) % 100));
}

struct phrase timestamp_phrase(double epoch_s)
{
    time_t whole = (time_t)epoch_s;
    int microseconds = (int)min_f64((epoch_s - (double)whole) * 1e6 + 0.5, 999999);
    struct tm utc = {0};
    gmtime_r(&whole, &utc);
    return phrase_of("%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, microseconds);
}

static bool take_offset(const char *zone, int *offset_s)
{
    *offset_s = 0;
    if (*zone != '+' && *zone != '-')
        return rest_is(zone, "Z");
    int sign = *zone++ == '-' ? -1 : 1;
    bool is_joined = strlen(zone) == strlen("0530") && !strchr(zone, ':');
    int64_t first = take_integer(&zone, is_joined ? 2359 : 23);
    zone += *zone == ':';
    int64_t minutes = is_joined ? first % 100 : take_integer(&zone, 59);
    *offset_s = sign * (int)((is_joined ? first / 100 : first) * 3600 + minutes * 60);
    return known(first) && known(minutes) && *zone == '\0';
}

double parse_timestamp(const char *string)
{
    struct tm utc = {0};
    string = strptime(string, "%Y-%m-%d", &utc);
    string = string && *string ? strptime(string + 1, "%H:%M:", &utc) : NULL;
    if (!string)
        return UNKNOWN;
    double seconds = take_decimal(&string);
    int offset_s = 0;
    if (seconds < 0 || seconds >= 61 || !take_offset(string, &offset_s))
        return UNKNOWN;
    double epoch_s = (double)(timegm(&utc) - offset_s) + seconds;
    return epoch_s >= 0 ? epoch_s : UNKNOWN;
}
