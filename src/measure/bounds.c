/* Adds the members' accounts up into the ledger's bounds. */
#include "peakmem/measure/ledger.h"

static void total_member(struct ledger *ledger, struct member *member)
{
    struct bounds *bounds = &ledger->bounds;
    const struct reading *reading = &member->was;
    bounds->faults += reading_all_faults(reading);
    if (!member->booked)
        return;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        pool_count(ledger_pool(ledger, member, kind), &member->accounts[kind],
                   reading->held_bytes[kind]);
    bounds->processes++;
    bounds->huge_growth_bytes += member->huge_growth_bytes;
    bounds->grower_bytes = max_i64(bounds->grower_bytes, member_grower_bytes(member));
    bounds->data_file_bytes += excess(reading->held_bytes[KIND_FILE], PROGRAM_FILE_BYTES);
    bounds->summed_bytes += kinds_total(reading->held_bytes) + reading->page_table_bytes;
    bounds->swap_bytes += reading->swap_bytes;
    bounds->page_table_bytes += reading->page_table_bytes;
    bounds->virtual_bytes += reading->virtual_bytes;
    bounds->virtual_high_bytes = max_i64(bounds->virtual_high_bytes, reading->virtual_high_bytes);
    if (reading->rss_high_bytes > bounds->largest_bytes) {
        bounds->largest_bytes = reading->rss_high_bytes;
        bounds->largest_page_table_bytes = reading->page_table_bytes;
    }
}

static void total_pool(struct bounds *bounds, struct pool *pool, enum kind kind)
{
    int64_t freed_bytes = pool_finish(pool);
    /* Every process that ends drops its libraries, and the next maps them again. */
    bounds->interval.freed_bytes +=
        kind == KIND_FILE ? excess(freed_bytes, PROGRAM_FILE_BYTES) : freed_bytes;
    bounds->floor_bytes[kind] += pool_floor(pool);
    bounds->ceiling_bytes[kind] += pool_ceiling(pool);
}

void ledger_total(struct ledger *ledger)
{
    ledger->bounds = (struct bounds){.faults = ledger->booked_orphan_faults,
                                     .interval = ledger->bounds.interval};
    for (size_t slot = 0; slot < ledger->family_count; slot++)
        pool_begin(&ledger->families[slot].pool);
    for (enum kind kind = KIND_SHMEM; kind < KIND_COUNT; kind++)
        pool_begin(&ledger->mapped[kind]);
    EACH_MEMBER (member, &ledger->roster)
        total_member(ledger, member);
    for (size_t slot = 0; slot < ledger->family_count; slot++)
        total_pool(&ledger->bounds, &ledger->families[slot].pool, KIND_ANON);
    for (enum kind kind = KIND_SHMEM; kind < KIND_COUNT; kind++)
        total_pool(&ledger->bounds, &ledger->mapped[kind], kind);
}
