#include "peakmem/measure/accounts.h"

void holders_add(struct holders *holders, const struct member *member, int sign)
{
    int64_t anon_bytes = member->accounts[KIND_ANON].counted_bytes;
    int64_t outside_rss_bytes = member->was.swap_bytes + member->was.held_bytes[KIND_HUGETLB];
    holders->count += sign;
    holders->large_count += anon_bytes > noise_bytes(0) ? sign : 0;
    holders->counted_bytes += sign * excess(member_counted_bytes(member), outside_rss_bytes);
    holders->growing_bytes += member_faults_are_growth(member) ? sign * anon_bytes : 0;
}

static void add_mapped(struct bounds *bounds, const struct member *member)
{
    const struct mapped_files *files = &member->mapped_files;
    int64_t mapped_bytes = counters_mapped(&member->was);
    int64_t library_bytes = min_i64(member->was.held_bytes[KIND_FILE], SMALL_MAPPED_BYTES);
    if (files->is_listed)
        library_bytes = min_i64(excess(mapped_bytes, files->data_bytes), files->library_bytes);
    else
        bounds->mapped_data_bytes += mapped_bytes - library_bytes;
    bounds->library_bytes = max_i64(bounds->library_bytes, library_bytes);
    bounds->all_library_bytes += library_bytes;
}

static void add_member(struct bounds *bounds, const struct member *member)
{
    const struct counters *counters = &member->was;
    holders_add(&bounds->holders, member, 1);
    add_mapped(bounds, member);
    bounds->summed_bytes += kinds_total(counters->held_bytes) + counters->page_table_bytes;
    bounds->swap_bytes += counters->swap_bytes;
    bounds->page_table_bytes += counters->page_table_bytes;
    bounds->virtual_bytes += counters->virtual_bytes;
    if (counters->rss_high_bytes > bounds->largest_bytes) {
        bounds->largest_bytes = counters->rss_high_bytes;
        bounds->largest_page_table_bytes = counters->page_table_bytes;
    }
}

struct bounds bounds_of(const struct members *members, struct mapped_data mapped_data)
{
    struct bounds bounds = {.mapped_data_bytes = mapped_data.bytes};
    int64_t virtual_high_bytes = 0;
    for (const struct pool *pool = members->pools; pool; pool = pool->next) {
        bounds.freed_bytes[pool->kind] += pool->freed_bytes;
        bounds.certain_bytes[pool->kind] += pool->certain_bytes;
        bounds.ceiling_bytes[pool->kind] += pool->ceiling_bytes;
    }
    EACH (member, members->list, members->count) {
        bounds.faults += counters_all_faults(&member->was);
        virtual_high_bytes = max_i64(virtual_high_bytes, member->was.virtual_high_bytes);
        if (member->is_counted)
            add_member(&bounds, member);
    }
    bounds.virtual_bytes = max_i64(bounds.virtual_bytes, virtual_high_bytes);
    return bounds;
}
