#include "peakmem/report/arguments.h"

/* "3m" may mean months, so the unit is an hour at least. */
static double age_s(const char *string)
{
    double count = take_decimal(&string);
    double unit_s = take_time_unit(&string);
    return count >= 0 && unit_s >= 3600 && !*string ? count * unit_s : UNKNOWN;
}

static double local_moment(const char *string, bool is_end)
{
    static const char *const FORMS[] = {"%Y-%m",          "%Y-%m-%d",          "%Y-%m-%d %H:%M",
                                        "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"};
    for (size_t form = 0; form < COUNT_OF(FORMS); form++) {
        struct tm moment = {.tm_mday = 1, .tm_isdst = -1};
        const char *rest = strptime(string, FORMS[form], &moment);
        if (!rest || rest[strspn(rest, BLANKS)] || moment.tm_year < 70)
            continue;
        struct tm checked = moment;
        if (timegm(&checked) < 0 || checked.tm_mon != moment.tm_mon)
            return UNKNOWN; /* such as the 31st of November */
        moment.tm_mon += is_end && form == 0;
        moment.tm_mday += is_end && form == 1;
        moment.tm_isdst = -1;
        return max_f64((double)mktime(&moment), 0);
    }
    return UNKNOWN;
}

double parse_period_bound(const char *string, bool is_end, double now)
{
    string += strspn(string, BLANKS);
    if (age_s(string) >= 0)
        return max_f64(now - age_s(string), 0);
    double moment = local_moment(string, is_end);
    return moment >= 0 ? moment : parse_timestamp(string);
}
