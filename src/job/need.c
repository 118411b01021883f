#include "peakmem/job/need.h"

bool limit_was_asked_for(const struct record *record)
{
    return known(record->limit_bytes) &&
           (record->limit_source != LIMIT_CGROUP || record->scheduler);
}

bool limit_is_virtual(const struct record *record)
{
    return known(record->limit_bytes) && compare_strings(record->scheduler, "sge") == 0;
}

bool has_own_limit(const struct record *record)
{
    return known(record->limit_bytes) && record->limit_bytes < record->job_limit_bytes;
}

int64_t others_under_limit(const struct record *record)
{
    return has_own_limit(record) ? 0 : or_zero(record->other_bytes);
}

int64_t need_of(const struct record *record)
{
    return max_i64(record->ceiling_bytes, record->peak_bytes) + others_under_limit(record);
}

/* Without its own high mark, all that is known is the share of files at the peak. */
int64_t nonfile_need_of(const struct record *record)
{
    if (!known(record->nonfile_high_bytes))
        return excess(need_of(record), or_zero(record->file_bytes));
    return min_i64(record->nonfile_high_bytes + others_under_limit(record), need_of(record));
}

bool has_wide_ceiling(const struct record *record)
{
    return record->ceiling_bytes - record->peak_bytes >= max_i64(record->peak_bytes / 20, 4 * MIB);
}

bool has_notable_other(const struct record *record)
{
    return others_under_limit(record) >= max_i64(record->peak_bytes / 50, 16 * MIB);
}

bool was_swapping(const struct record *record)
{
    return record->swap_high_bytes >= max_i64(record->peak_bytes / 100, 4 * MIB);
}
