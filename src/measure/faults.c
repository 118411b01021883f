#include "peakmem/measure/faults.h"

/* Growth that small pages cannot account for, to the nearest huge page. */
static int64_t huge_faults_of(const struct member *member, int64_t page_bytes)
{
    const struct counters *now = &member->now->counters;
    bool continues = member->is_counted && !member_is_leaving(member);
    if (!continues && now->is_fork)
        return 0;
    int64_t faults = excess(now->faults, member->was.faults);
    int64_t grown_bytes =
        excess(now->held_bytes[KIND_ANON], continues ? member->was.held_bytes[KIND_ANON] : 0);
    int64_t extra_bytes = huge_page_bytes(page_bytes) - page_bytes;
    return min_i64(faults,
                   (excess(grown_bytes, faults * page_bytes) + extra_bytes / 2) / extra_bytes);
}

void fault_sizes_update(struct fault_sizes *sizes, const struct members *members,
                        int64_t huge_faults)
{
    EACH_MEMBER (member, members)
        sizes->explained += huge_faults_of(member, sizes->page_bytes);
    sizes->tree_uses_huge_pages = sizes->tree_uses_huge_pages || sizes->explained > 0;
    sizes->unexplained = 0;
    if (!known(huge_faults))
        return;
    int64_t new_faults = known(sizes->huge_faults) ? excess(huge_faults, sizes->huge_faults) : 0;
    sizes->unexplained = excess(new_faults + sizes->carried, sizes->explained);
    sizes->carried = min_i64(sizes->unexplained, new_faults);
    sizes->huge_faults = huge_faults;
    sizes->explained = 0;
}

/* The count includes strangers' faults, so it is laid on no tree that has not used huge pages. */
int64_t faults_huge_bytes(const struct fault_sizes *sizes, int64_t faults)
{
    int64_t huge_faults = sizes->tree_uses_huge_pages ? min_i64(faults, sizes->unexplained) : 0;
    return huge_faults * (huge_page_bytes(sizes->page_bytes) - sizes->page_bytes);
}
