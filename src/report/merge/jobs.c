/* Makes commands of entries, and jobs of commands. Where peakmem and a scheduler both tell of a
 * job, peakmem's records are the runs and the scheduler's account is set beside them. */
#include "peakmem/report/merge/collection.h"

/* A scheduler's listing is in its own time zone, which may not be ours. */
static const double ZONES_APART_S = 26 * 3600;

/* Nodes differ by up to this much in when they think that a job began. */
static const double JOB_STARTS_APART_S = 5;

static const double BYTE_SECONDS_IN_GIB_H = (double)GIB * 3600;

/* A command too brief to be timed still gets a part. */
static const double SHORTEST_S = 1e-3;

static int by_start(const void *first, const void *second)
{
    const struct job_run *a = *(struct job_run *const *)first;
    const struct job_run *b = *(struct job_run *const *)second;
    RETURN_UNLESS_EQUAL(a->start, b->start);
    RETURN_UNLESS_EQUAL(a->entries[0]->array_task_id, b->entries[0]->array_task_id);
    const char *ids[] = {a->entries[0]->job_id, b->entries[0]->job_id};
    int order = ids[0] && ids[1] ? strverscmp(ids[0], ids[1]) : compare_strings(ids[0], ids[1]);
    return order ? order : ORDER_OF(a->nodes[0].peak_bytes, b->nodes[0].peak_bytes);
}

/* A counting sort, since jobs are numbered without gaps. */
static void sort_by_job(struct entry **entries, size_t count, size_t last_job)
{
    SCOPED(arena) scratch = {0};
    uint32_t *places = arena_take(&scratch, last_job + 2, sizeof *places);
    struct entry **unsorted = arena_take(&scratch, count, sizeof(struct entry *));
    memcpy(unsorted, entries, count * sizeof(struct entry *));
    for (size_t i = 0; i < count; i++)
        places[unsorted[i]->job + 1]++;
    for (size_t job = 1; job <= last_job; job++)
        places[job] += places[job - 1];
    for (size_t i = 0; i < count; i++)
        entries[places[unsorted[i]->job]++] = unsorted[i];
}

static bool may_be_one_users(const struct entry *a, const struct entry *b)
{
    return !a->names->user || !b->names->user || a->names->user == b->names->user;
}

/* Ids are used again, by another cluster or for a job that was requeued. */
static bool tell_of_one_job(const struct entry *accounting, const struct entry *other)
{
    if (!may_be_one_users(accounting, other))
        return false;
    return accounting->start < 0 || other->start < 0 ||
           (other->start >= accounting->start - ZONES_APART_S &&
            other->start <= entry_end(accounting) + ZONES_APART_S);
}

/* The others are sorted from the most trusted source. */
static bool is_superseded(const struct entry *entry, struct entry *const *others, size_t count)
{
    int rank = source_rank(entry->names->source);
    for (size_t i = 0; i < count && source_rank(others[i]->names->source) < rank; i++)
        if (tell_of_one_job(entry, others[i]))
            return true;
    return false;
}

/* The accounting entry that began nearest to the commands, or NULL. */
static const struct entry *accounting_for(const struct entry *own, struct entry *const *entries,
                                          size_t count)
{
    const struct entry *best = NULL;
    double best_gap_s = 0;
    EACH_OF (entry, entries, count) {
        if (!entry_is_accounting(entry) || !tell_of_one_job(entry, own))
            continue;
        double gap_s =
            max_f64(max_f64(entry->start - own->start, own->start - entry_end(entry)), 0);
        if (!best || (entry->names->source == best->names->source && gap_s < best_gap_s)) {
            best = entry;
            best_gap_s = gap_s;
        }
    }
    return best;
}

/* How many commands, from the first, belong to one attempt at a job. */
static size_t attempt_length(struct job_run *const *commands, size_t count)
{
    double end = commands[0]->start + commands[0]->elapsed_s;
    size_t length = 1;
    for (; length < count; length++) {
        const struct job_run *next = commands[length];
        double job_start = next->entries[0]->detail->job_start;
        bool began_anew =
            job_start > end &&
            job_start > commands[0]->entries[0]->detail->job_start + JOB_STARTS_APART_S;
        if (!next->is_nested &&
            (began_anew || !may_be_one_users(commands[0]->entries[0], next->entries[0])))
            break;
        end = max_f64(end, next->start + next->elapsed_s);
    }
    return length;
}

/* A node that has no figure of its own is taken to be like the heaviest. */
static void assess_waste(struct job_run *job)
{
    job->reserved_gib_h = job->unused_gib_h = UNKNOWN;
    if (!known(job_run_asked_bytes(job)) || job->elapsed_s < 0)
        return;
    double reserved_bytes = 0;
    double unused_bytes = 0;
    for (int32_t i = 0; i < job->node_count; i++) {
        const struct node *node = &job->nodes[i];
        double count = i == 0 ? (double)(job_run_nodes(job) - job->node_count + 1) : 1;
        int64_t limit_bytes =
            known(node->limit_bytes) ? node->limit_bytes : job->nodes->limit_bytes;
        int64_t peak_bytes = known(node->peak_bytes) ? node->peak_bytes : job->nodes->peak_bytes;
        reserved_bytes += count * (double)limit_bytes;
        unused_bytes += count * (double)excess(limit_bytes, peak_bytes);
    }
    job->reserved_gib_h = (float)(reserved_bytes * job->elapsed_s / BYTE_SECONDS_IN_GIB_H);
    /* There is no request where the work was not measured. */
    if ((known(job->request.bytes) || job->failed_unrelated) && known(job->nodes->peak_bytes))
        job->unused_gib_h = (float)(unused_bytes * job->elapsed_s / BYTE_SECONDS_IN_GIB_H);
}

/* Its waste is divided among its commands by their time, so that any set of them counts it once. */
static void add_job(struct collection *all, struct job_run *job, struct job_run *const *commands,
                    size_t count)
{
    all->jobs[all->job_count++] = job;
    assess_waste(job);
    double total_s = 0;
    for (size_t i = 0; i < count; i++)
        total_s += commands[i]->is_nested ? 0 : max_f64(commands[i]->elapsed_s, SHORTEST_S);
    for (size_t i = 0; i < count; i++) {
        double share = max_f64(commands[i]->elapsed_s, SHORTEST_S) / total_s;
        if (!commands[i]->is_nested && job->reserved_gib_h >= 0)
            commands[i]->reserved_gib_h = (float)(job->reserved_gib_h * share);
        if (!commands[i]->is_nested && job->unused_gib_h >= 0)
            commands[i]->unused_gib_h = (float)(job->unused_gib_h * share);
    }
}

static int by_user_then_start(const void *first, const void *second)
{
    const char *a = (*(struct job_run *const *)first)->entries[0]->names->user;
    const char *b = (*(struct job_run *const *)second)->entries[0]->names->user;
    return a == b ? by_start(first, second) : compare_strings(a, b);
}

/* `commands` are peakmem's own under one job id, and `entries` all that have that id. */
static void add_own_jobs(struct collection *all, struct job_run **commands, size_t count,
                         struct entry *const *entries, size_t entry_count)
{
    qsort(commands, count, sizeof(struct job_run *), by_user_then_start);
    for (size_t first = 0, length = 0; first < count; first += length) {
        length = attempt_length(commands + first, count - first);
        const struct entry *accounting =
            accounting_for(commands[first]->entries[0], entries, entry_count);
        struct job_run *job =
            whole_job_of(&all->arena, commands + first, length, accounting, &all->advice);
        if (job)
            add_job(all, job, commands + first, length);
    }
}

/* For all the entries of one job id, or of none. */
static void add_runs(struct collection *all, struct entry **entries, size_t count)
{
    if (count > 1)
        count = launches_sort(&all->arena, entries, count);
    all->entry_count += count;
    struct job_run **own = all->runs + all->run_count;
    size_t own_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct entry *entry = entries[first];
        while (end < count && entries[end]->launch == entry->launch)
            end++;
        if (entry->job && entry_is_accounting(entry) && is_superseded(entry, entries, first))
            continue;
        struct job_run *run = job_run_of(&all->arena, entries + first, end - first, &all->advice);
        all->runs[all->run_count++] = run;
        if (entry->job && entry_is_own(entry))
            own_count++; /* they come first */
        else if (!run->is_nested)
            add_job(all, run, &run, 1);
    }
    if (own_count > 0)
        add_own_jobs(all, own, own_count, entries, count);
}

void collection_make_runs(struct collection *all, size_t last_job)
{
    struct entry **entries = all->entries;
    size_t count = all->entry_count;
    sort_by_job(entries, count, last_job);
    all->runs = arena_take(&all->arena, count, sizeof(struct job_run *));
    all->jobs = arena_take(&all->arena, count, sizeof(struct job_run *));
    all->entry_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end]->job == entries[first]->job)
            end++;
        add_runs(all, entries + first, end - first);
    }
    /* In a scheduler's listing each command is a job, so one list serves for both. */
    if (group_keys_take_jobs(&all->by) ||
        memcmp(all->runs, all->jobs, all->run_count * sizeof(struct job_run *)) == 0) {
        all->runs = all->jobs;
        all->run_count = all->job_count;
    } else {
        qsort(all->runs, all->run_count, sizeof(struct job_run *), by_start);
    }
    qsort(all->jobs, all->job_count, sizeof(struct job_run *), by_start);
}
