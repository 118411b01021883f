/* Reads from /proc/PID/maps which files the processes map. However many map one file, they hold no
 * more of it than its length, and that caps the ceiling without a page walk. A listing can run to
 * megabytes, so they are read within a budget. */
#include "peakmem/tree/tree.h"

/* The kernel writes about 200 MB of a listing in a second, so this is 0.2% of a core. */
static const double BYTES_PER_S = 400e3;
static const double MOST_SPENT_BYTES = 16e6;

/* Less growth than this since a listing is taken to be in the files that it had. */
static const double RELIST_GROWTH = 1.01;

/* The part of that rate which goes to processes that may only have swapped one file for another. */
static const double RECHECK_BYTES_PER_S = 150e3;

/* Smaller stretches, such as locale files, may differ between ranks that share the same data. */
static const double LEAST_SHARE_OF_ID = 0.01;

static void forget(struct tracked *tracked)
{
    struct mapped_files *files = &tracked->process.mapped_files;
    extents_free(&tracked->extents);
    *files = (struct mapped_files){.dropped_bytes = files->dropped_bytes};
}

/* Takes a new listing, and adds up what the one before had and this one lacks. */
static void take_listing(struct tracked *tracked, struct extents *listing, int64_t library_bytes)
{
    struct mapped_files *files = &tracked->process.mapped_files;
    int64_t data_bytes = extents_merge(listing);
    for (size_t i = 0; i < listing->count; i++)
        extents_add(&tracked->extents, listing->list[i]);
    int64_t dropped_bytes = excess(extents_merge(&tracked->extents), data_bytes);
    *files = (struct mapped_files){true, data_bytes, library_bytes,
                                   min_i64(files->dropped_bytes + dropped_bytes, QUANTITY_MAX)};
    extents_free(&tracked->extents);
    tracked->extents = *listing;
}

static void relist(struct mappings *mappings, struct scan *scan, struct tracked *tracked)
{
    SCOPED(text) maps = {0};
    struct extents listing = {0};
    bool has_credit = mappings->spent_bytes < MOST_SPENT_BYTES;
    bool is_read = has_credit && procfs_maps(scan->procfs, tracked->pid, tracked->thread, &maps) &&
                   maps.length > 0;
    mappings->spent_bytes += (double)maps.length;
    int64_t library_bytes = is_read ? parse_maps(maps.data, &listing) : UNKNOWN;
    if (known(library_bytes)) {
        take_listing(tracked, &listing, library_bytes);
    } else {
        extents_free(&listing);
        forget(tracked);
        /* It has probably exited since its counters were read, and holds nothing now. */
        if (has_credit)
            scan_sample(scan, tracked, true);
    }
    tracked->least_mapped_bytes = has_credit ? counters_mapped(&tracked->process.counters) : 0;
    tracked->listed_faults = tracked->process.counters.faults;
    tracked->recheck_s =
        scan->at_s + (double)(maps.length * scan->table.count) / RECHECK_BYTES_PER_S;
}

/* With enough faults, the same RSS may be of other files. */
static bool may_have_swapped(const struct scan *scan, const struct tracked *tracked)
{
    int64_t page_bytes = scan->procfs->page_bytes;
    int64_t faults = min_i64(tracked->process.counters.faults - tracked->listed_faults, INT32_MAX);
    return tracked->process.mapped_files.data_bytes > SMALL_MAPPED_BYTES &&
           faults * pages_per_mapped_fault(page_bytes) * page_bytes >
               scale(tracked->least_mapped_bytes, RELIST_GROWTH - 1);
}

/* Returns whether the process's listing may have changed. */
static bool update_one(struct mappings *mappings, struct scan *scan, struct tracked *tracked)
{
    int64_t mapped_bytes = tracked->is_gone ? 0 : counters_mapped(&tracked->process.counters);
    bool was_listed = tracked->process.mapped_files.is_listed;
    if (mapped_bytes <= SMALL_MAPPED_BYTES) {
        forget(tracked);
        tracked->least_mapped_bytes = 0;
        return was_listed;
    }
    tracked->least_mapped_bytes = min_i64(tracked->least_mapped_bytes, mapped_bytes);
    if (mapped_bytes <= scale(tracked->least_mapped_bytes, RELIST_GROWTH)) {
        if (!may_have_swapped(scan, tracked) || mappings->spent_bytes >= MOST_SPENT_BYTES)
            return false;
        if (scan->at_s < tracked->recheck_s) {
            mappings->due_s = min_f64(mappings->due_s, tracked->recheck_s);
            return false;
        }
    }
    relist(mappings, scan, tracked);
    return true;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static struct mapped_data data_of(struct table *table)
{
    SCOPED(extents) all = {0};
    bool is_whole = true;
    EACH (tracked, table->list, table->count)
        for (size_t i = 0; i < tracked->extents.count; i++)
            is_whole = extents_add(&all, tracked->extents.list[i]) && is_whole;
    struct mapped_data data = {.bytes = is_whole ? extents_merge(&all) : QUANTITY_MAX};
    EACH (extent, all.list, all.count) {
        int64_t bytes = extent->to_bytes - extent->from_bytes;
        if (bytes >= scale(data.bytes, LEAST_SHARE_OF_ID))
            data.id = mix(
                mix(mix(mix(data.id, extent->device), extent->inode), (uint64_t)extent->from_bytes),
                (uint64_t)bytes);
    }
    return data;
}

void mappings_update(struct mappings *mappings, struct scan *scan)
{
    double drained_bytes = (scan->at_s - mappings->spent_at_s) * BYTES_PER_S;
    mappings->spent_bytes = max_f64(mappings->spent_bytes - drained_bytes, 0);
    mappings->spent_at_s = scan->at_s;
    mappings->due_s = INFINITY;
    bool has_changed = false;
    EACH (tracked, scan->table.list, scan->table.count)
        has_changed = update_one(mappings, scan, tracked) || has_changed;
    if (has_changed)
        mappings->data = data_of(&scan->table);
}
