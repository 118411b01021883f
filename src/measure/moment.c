#include "peakmem/measure/moment.h"

int64_t moment_total(const struct moment *moment)
{
    return kinds_total(moment->bytes) + moment->page_table_bytes;
}

int64_t moment_mapped(const struct moment *moment)
{
    return moment->bytes[KIND_SHMEM] + moment->bytes[KIND_FILE];
}

int64_t moment_charged(const struct moment *moment)
{
    return moment->bytes[KIND_ANON] + moment->bytes[KIND_SHMEM] + moment->page_table_bytes;
}

const struct moment *moment_higher(const struct moment *first, const struct moment *second)
{
    return moment_total(second) > moment_total(first) ? second : first;
}

/* A peak that creeps up by a hair keeps the time at which it was first about this high. */
void moment_raise(struct moment *peak, const struct moment *candidate)
{
    int64_t rise_bytes = moment_total(candidate) - moment_total(peak);
    if (rise_bytes <= 0)
        return;
    double at_s = rise_bytes < moment_total(peak) / 10000 ? peak->at_s : candidate->at_s;
    *peak = *candidate;
    peak->at_s = at_s;
}

/* Nothing tells of what kind a spike was; anonymous is the kind that cannot be done without. */
struct moment moment_lifted_to(struct moment moment, int64_t total_bytes)
{
    moment.bytes[KIND_ANON] += excess(total_bytes, moment_total(&moment));
    return moment;
}

void moment_trim(struct moment *moment, const struct moment *firm, int64_t total_bytes)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        moment->bytes[kind] -= min_i64(excess(moment_total(moment), total_bytes),
                                       excess(moment->bytes[kind], firm->bytes[kind]));
    moment->swap_bytes = min_i64(moment->swap_bytes, moment->bytes[KIND_ANON]);
}
