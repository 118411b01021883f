#include "peakmem/report/merge/job_run.h"
#include <float.h>

/* The entry's memory over time. Without a timeline it is level at the peak. */
static struct shape entry_total(const struct entry *entry)
{
    return entry->detail->buckets ? entry->detail->total
                                  : (struct shape){or_zero(entry->peak_bytes)};
}

static struct shape entry_shared_out(const struct entry *entry)
{
    const struct entry_detail *detail = entry->detail;
    return detail->buckets
               ? detail->shared_out
               : (struct shape){or_zero(min_known(detail->pss_bytes, entry->peak_bytes))};
}

static bool is_placed(const struct entry *entry)
{
    return entry->start >= 0 && entry->elapsed_s >= 0;
}

static size_t clamp_index(double position, size_t count)
{
    return (size_t)clamp_f64(position, 0, (double)(count - 1));
}

static unsigned highest_level(const struct shape *shape, size_t first, size_t last)
{
    if (!shape->levels)
        return SHAPE_FULL;
    unsigned level = shape->levels[first];
    for (size_t i = first + 1; i <= last; i++)
        level = shape->levels[i] > level ? shape->levels[i] : level;
    return level;
}

/* Each cell gets the highest of the buckets that overlap it. A rank that had not ended when it
 * last wrote is taken to have kept its last level. */
static void add_rank(const struct entry *entry, struct curve *sum, int64_t *largest_bytes)
{
    static const double EDGE = 1e-6; /* a bucket that only touches a cell does not overlap it */
    double cell_s = max_f64(sum->to - sum->from, 1e-6) / CURVE_CELLS;
    double offset_s = is_placed(entry) ? entry->start - sum->from : 0;
    size_t first = clamp_index(offset_s / cell_s + EDGE, CURVE_CELLS);
    size_t last = is_placed(entry) && entry->state != STATE_RUNNING
                      ? clamp_index((offset_s + entry->elapsed_s) / cell_s - EDGE, CURVE_CELLS)
                      : CURVE_CELLS - 1;
    double buckets_per_cell = entry->detail->buckets ? cell_s / entry->detail->bucket_s : 0;
    double offset_cells = offset_s / cell_s;
    size_t buckets = entry->detail->buckets ? entry->detail->buckets : 1;
    struct shape total = entry_total(entry);
    struct shape shared_out = entry_shared_out(entry);
    last = last < first ? first : last;
    for (size_t cell = first; cell <= last; cell++) {
        double position = ((double)cell - offset_cells) * buckets_per_cell;
        size_t from = cell == first ? 0 : clamp_index(position + EDGE, buckets);
        size_t to =
            cell == last ? buckets - 1 : clamp_index(position + buckets_per_cell - EDGE, buckets);
        add_bounded(&sum->bytes[cell],
                    shape_bytes(&shared_out, highest_level(&shared_out, from, to)));
        if (largest_bytes)
            largest_bytes[cell] =
                max_i64(largest_bytes[cell], shape_bytes(&total, highest_level(&total, from, to)));
    }
}

void node_curve(const struct node *node, struct entry *const *entries, size_t count,
                struct curve *curve)
{
    int64_t largest_bytes[CURVE_CELLS] = {0};
    for (size_t i = 0; i < count; i++)
        if (entries[i]->host == node->host)
            add_rank(entries[i], curve, largest_bytes);
    /* Cells across the whole run are coarser than those that the peak came from. */
    for (size_t cell = 0; cell < CURVE_CELLS; cell++)
        curve->bytes[cell] =
            min_i64(max_i64(curve->bytes[cell], largest_bytes[cell]), node->peak_bytes);
}

static int64_t highest_sum(const struct node *node)
{
    struct curve sum = {.from = 1e18};
    EACH (entry, node->entries, node->ranks) {
        if ((*entry)->start >= 0)
            sum.from = min_f64(sum.from, (*entry)->start);
        sum.to = max_f64(sum.to, entry_end(*entry));
    }
    EACH (entry, node->entries, node->ranks)
        add_rank(*entry, &sum, NULL);
    int64_t high_bytes = 0;
    for (size_t cell = 0; cell < CURVE_CELLS; cell++)
        high_bytes = max_i64(high_bytes, sum.bytes[cell]);
    return high_bytes;
}

/* What the ranks say of the pages that they may share. */
struct sharing {
    int64_t most_mapped_bytes;
    int64_t mapped_shares_bytes;
    int64_t shmem_shares_bytes;
    int64_t cgroup_shmem_bytes;
    int64_t most_file_bytes;
    int64_t file_shares_bytes;
    int64_t doubt_bytes;
    int64_t job_bytes;
};

static void note_sharing(struct sharing *sharing, const struct entry *entry)
{
    int64_t shmem_bytes = or_zero(entry->detail->shmem_bytes);
    int64_t file_bytes = or_zero(entry->detail->file_bytes);
    int64_t unmapped_bytes = or_zero(entry->detail->unmapped_bytes);
    int64_t shared_away_bytes =
        excess(entry->peak_bytes, min_known(entry->detail->pss_bytes, entry->peak_bytes));
    if (shared_away_bytes <= shmem_bytes + file_bytes)
        sharing->most_mapped_bytes = max_i64(sharing->most_mapped_bytes, shmem_bytes + file_bytes);
    add_bounded(&sharing->mapped_shares_bytes, shmem_bytes + file_bytes - shared_away_bytes);
    add_bounded(&sharing->shmem_shares_bytes,
                min_i64(shmem_bytes, shmem_bytes + file_bytes - shared_away_bytes));
    sharing->most_file_bytes = max_i64(sharing->most_file_bytes, file_bytes);
    add_bounded(&sharing->file_shares_bytes, file_bytes - shared_away_bytes);
    add_bounded(&sharing->doubt_bytes, entry->ceiling_bytes - entry->peak_bytes - unmapped_bytes);
    /* Each rank sees the same tmpfs files and the same job, the other ranks included. */
    if (unmapped_bytes > 0)
        sharing->cgroup_shmem_bytes =
            max_i64(sharing->cgroup_shmem_bytes, unmapped_bytes + shmem_bytes);
    if (known(entry->detail->other_bytes))
        sharing->job_bytes = max_i64(sharing->job_bytes, excess(entry->ceiling_bytes, file_bytes) +
                                                             entry->detail->other_bytes);
}

/* Ranks that map the same data hold no more of it than its length, even if they were too large
 * for a page walk to show their shares. Returns the most that the node can have held. */
static int64_t with_data_once(const struct node *node)
{
    const char *counted_id = NULL;
    int64_t total_bytes = 0;
    EACH (entry, node->entries, node->ranks) {
        const struct entry_detail *detail = (*entry)->detail;
        if (!detail->mapped_data_id || !known(detail->mapped_data_bytes) ||
            !known(detail->beside_data_bytes)) {
            add_bounded(&total_bytes, (*entry)->peak_bytes);
            continue;
        }
        add_bounded(&total_bytes, detail->beside_data_bytes);
        add_bounded(&total_bytes,
                    detail->mapped_data_id == counted_id ? 0 : detail->mapped_data_bytes);
        counted_id = detail->mapped_data_id;
    }
    return total_bytes;
}

void node_add_up(struct node *node)
{
    const struct entry *first = node->entries[0];
    struct sharing sharing = {.job_bytes = UNKNOWN};
    node->peak_bytes = node->limit_bytes = node->cpus = UNKNOWN;

    EACH (entry, node->entries, node->ranks) {
        node->peak_bytes = max_i64(node->peak_bytes, (*entry)->peak_bytes);
        node->limit_bytes = max_i64(node->limit_bytes, (*entry)->limit_bytes);
        node->cpus = (int32_t)max_i64(node->cpus, (*entry)->cpus);
        note_sharing(&sharing, *entry);
    }
    node->ceiling_bytes = first->ceiling_bytes;
    node->other_bytes = first->detail->other_bytes;
    node->file_bytes = first->detail->file_bytes;
    if (node->ranks == 1 || !known(node->peak_bytes))
        return;
    /* Shares that went to processes outside the launch still have to be held. */
    int64_t outsiders_bytes = excess(sharing.most_mapped_bytes, sharing.mapped_shares_bytes);
    int64_t summed_bytes = max_i64(node->peak_bytes, highest_sum(node) + outsiders_bytes);
    node->peak_bytes = max_i64(node->peak_bytes, min_i64(summed_bytes, with_data_once(node)));
    node->file_bytes = max_i64(sharing.most_file_bytes,
                               sharing.file_shares_bytes - (summed_bytes - node->peak_bytes));
    node->file_bytes = min_i64(node->file_bytes, node->peak_bytes);
    node->ceiling_bytes = node->peak_bytes + sharing.doubt_bytes +
                          excess(sharing.cgroup_shmem_bytes, sharing.shmem_shares_bytes);
    node->other_bytes = known(sharing.job_bytes)
                            ? excess(sharing.job_bytes, node->ceiling_bytes - node->file_bytes)
                            : UNKNOWN;
}

/* So that a run too brief to be timed still has a moment of its own. */
static const double SHORTEST_S = 1e-4;

struct step {
    double at;
    int64_t bytes;
};

/* One without a start may have run at any moment. */
static double begin_of(const struct entry *entry)
{
    return is_placed(entry) ? entry->start : -DBL_MAX;
}

/* One that had not ended when it last wrote is taken to have kept its last level. */
static double end_of(const struct entry *entry)
{
    return is_placed(entry) && entry->state != STATE_RUNNING
               ? entry->start + max_f64(entry->elapsed_s, SHORTEST_S)
               : DBL_MAX;
}

/* At one moment falls come before rises, so that what ran in turn is not added up. */
static int by_moment(const void *first, const void *second)
{
    const struct step *a = first;
    const struct step *b = second;
    return a->at != b->at ? ORDER_OF(a->at, b->at) : ORDER_OF(a->bytes, b->bytes);
}

/* What a run may have held beyond its peak, it may have held at any time. Returns how many. */
static size_t add_steps(struct step *steps, const struct entry *entry)
{
    struct shape shape = entry_shared_out(entry);
    int64_t doubt_bytes = excess(entry->ceiling_bytes, entry->peak_bytes);
    size_t buckets = shape.levels && is_placed(entry) ? entry->detail->buckets : 1;
    int64_t held_bytes = 0;
    size_t count = 0;
    for (size_t i = 0; i < buckets; i++) {
        double at = begin_of(entry) + (double)i * entry->detail->bucket_s;
        int64_t bytes =
            shape_bytes(&shape, buckets > 1 ? shape.levels[i] : SHAPE_FULL) + doubt_bytes;
        /* A last bucket may begin as the run ends. */
        if (i > 0 && at > end_of(entry) - SHORTEST_S) {
            at = end_of(entry) - SHORTEST_S;
            bytes = max_i64(bytes, held_bytes);
        }
        if (bytes != held_bytes)
            steps[count++] = (struct step){at, bytes - held_bytes};
        held_bytes = bytes;
    }
    steps[count] = (struct step){end_of(entry), -held_bytes};
    return count + 1;
}

static double fullest_moment(const struct node *node)
{
    SCOPED(arena) scratch = {0};
    size_t capacity = 0;
    EACH (entry, node->entries, node->ranks)
        capacity += (*entry)->detail->buckets + 2;
    struct step *steps = arena_take(&scratch, capacity, sizeof *steps);
    size_t count = 0;
    EACH (entry, node->entries, node->ranks)
        count += add_steps(steps + count, *entry);
    qsort(steps, count, sizeof *steps, by_moment);
    double moment = -DBL_MAX;
    double total_bytes = 0;
    double high_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        total_bytes += (double)steps[i].bytes;
        moment = total_bytes > high_bytes ? steps[i].at : moment;
        high_bytes = max_f64(high_bytes, total_bytes);
    }
    return moment;
}

void node_narrow_to_peak(struct node *node)
{
    double moment = fullest_moment(node);
    int64_t running = 0;
    EACH (each, node->entries, node->ranks) {
        struct entry *entry = *each;
        if (begin_of(entry) <= moment && moment < end_of(entry)) {
            *each = node->entries[running];
            node->entries[running++] = entry;
        }
    }
    node->ranks = max_i64(running, 1);
}

int64_t node_need(const struct node *node)
{
    return known(node->peak_bytes) ? node->ceiling_bytes + or_zero(node->other_bytes) : UNKNOWN;
}

/* The sum stays UNKNOWN until a part is known. */
static int64_t sum_known(int64_t a, int64_t b)
{
    return known(a) && known(b) ? min_i64(a + b, QUANTITY_MAX) : max_i64(a, b);
}

void node_report(const struct node *node, struct record *record)
{
    record->host = node->host;
    record->peak_bytes = node->peak_bytes;
    record->ceiling_bytes = node->ceiling_bytes;
    record->other_bytes = node->other_bytes;
    record->limit_bytes = node->limit_bytes;
    record->file_bytes = node->file_bytes;
    record->cpus = node->cpus;
    EACH_OF (entry, node->entries, node->ranks) {
        const struct entry_detail *detail = entry->detail;
        record->lazy_free_bytes = sum_known(record->lazy_free_bytes, detail->lazy_free_bytes);
        record->virtual_bytes = sum_known(record->virtual_bytes, detail->virtual_bytes);
        record->growth_bytes_per_s =
            sum_known(record->growth_bytes_per_s, detail->growth_bytes_per_s);
        record->node_bytes = max_i64(record->node_bytes, detail->node_bytes);
        record->limit_per_cpu = max_i64(record->limit_per_cpu, entry->limit_per_cpu);
        if (entry->limit_bytes == node->limit_bytes)
            record->limit_source = entry->limit_source;
        if (entry->ceiling_cause)
            record->ceiling_cause = entry->ceiling_cause;
    }
}
