#include "peakmem/measure/highs.h"

static void raise_one(struct ceiling *mark, struct ceiling candidate)
{
    int64_t nonfile_bytes = max_i64(mark->nonfile_bytes, candidate.nonfile_bytes);
    if (candidate.bytes > mark->bytes)
        *mark = candidate;
    mark->nonfile_bytes = nonfile_bytes;
}

static struct ceiling cut_to(struct ceiling ceiling, int64_t bytes, int64_t nonfile_bytes)
{
    ceiling.bytes = min_i64(ceiling.bytes, bytes);
    ceiling.nonfile_bytes = min_i64(ceiling.nonfile_bytes, nonfile_bytes);
    return ceiling;
}

static void raise_marks(struct ceiling_marks *marks, struct ceiling_marks candidate)
{
    raise_one(&marks->by_faults, candidate.by_faults);
    raise_one(&marks->by_rss, candidate.by_rss);
    marks->most_exited = max_i64(marks->most_exited, candidate.most_exited);
}

static void allow_larger(struct ceiling_marks *marks, int64_t rise_bytes)
{
    struct ceiling *by_rss = &marks->by_rss;
    int64_t more_bytes = marks->most_exited * rise_bytes;
    raise_one(by_rss, cut_to(marks->by_faults, by_rss->bytes + more_bytes,
                             by_rss->nonfile_bytes + more_bytes));
    if (by_rss->bytes == marks->by_faults.bytes &&
        by_rss->nonfile_bytes == marks->by_faults.nonfile_bytes)
        marks->most_exited = 0;
}

void highs_note_largest(struct highs *highs, int64_t rss_bytes)
{
    int64_t rise_bytes = excess(rss_bytes, highs->largest_rss_bytes);
    highs->largest_rss_bytes += rise_bytes;
    allow_larger(&highs->confirmed_ceiling, rise_bytes);
    allow_larger(&highs->provisional_ceiling, rise_bytes);
}

/* Processes that exited are taken to have done so before the newcomers grew. One that is still
 * exiting has its memory in our cgroup and its faults counted too, so that part is left out. */
int64_t highs_raise_ceiling(struct highs *highs, const struct between *between)
{
    const struct level *before = &between->before;
    const struct level *now = &between->now;
    const struct level *higher = before->ceiling_bytes > now->ceiling_bytes ? before : now;
    int64_t spike_bytes = between->living.spike_doubt_bytes + between->cgroup.faultless_bytes +
                          min_i64(between->living.spike_in_files_bytes, now->mappable_bytes);
    int64_t older_bytes = now->ceiling_bytes - between->living.newcomer_bytes -
                          excess(now->beyond_processes_bytes, before->beyond_processes_bytes);
    int64_t exited_bytes =
        max_i64(before->ceiling_bytes, older_bytes) + between->exited.growth_bytes;
    int64_t nonfile_bytes = max_i64(before->nonfile_bytes, now->nonfile_bytes);
    int64_t passed_bytes = spike_bytes + excess(exited_bytes, higher->ceiling_bytes);
    /* The cgroup's high mark says nothing of when files were mapped. */
    int64_t file_bytes = max_i64(before->ceiling_bytes - before->nonfile_bytes,
                                 now->ceiling_bytes - now->nonfile_bytes);
    if (known(between->cgroup.headroom_bytes))
        passed_bytes = min_i64(passed_bytes, nonfile_bytes + between->cgroup.headroom_bytes +
                                                 file_bytes - higher->ceiling_bytes);

    int64_t doubt_bytes = higher->ceiling_bytes - snapshot_total(&higher->corroborated);
    enum doubt cause = 2 * higher->unmapped_bytes > doubt_bytes ? DOUBT_UNMAPPED : DOUBT_SHARING;
    struct ceiling ceiling = {higher->ceiling_bytes + passed_bytes, nonfile_bytes + passed_bytes,
                              higher->unmapped_bytes,
                              passed_bytes > doubt_bytes ? DOUBT_UNSEEN : cause};

    const struct exited *exited = &between->exited;
    int64_t survivor_bytes =
        max_i64(before->ceiling_bytes - exited->held_bytes, older_bytes) + spike_bytes;
    int64_t cap_bytes =
        max_i64(survivor_bytes + exited->at_once * highs->largest_rss_bytes, higher->ceiling_bytes);
    raise_marks(&highs->provisional_ceiling,
                (struct ceiling_marks){ceiling, cut_to(ceiling, cap_bytes, cap_bytes),
                                       cap_bytes < ceiling.bytes ? exited->at_once : 0});
    int64_t unseen_bytes = spike_bytes + exited->growth_bytes;
    highs->above_now_bytes =
        max_i64(excess(highs->above_now_bytes + between->freed_bytes, between->living.grown_bytes),
                unseen_bytes > 0 ? unseen_bytes + between->freed_bytes : 0);
    return ceiling.bytes;
}

static struct ceiling_marks marks_above(const struct snapshot *snapshot, int64_t above_bytes,
                                        enum doubt cause)
{
    int64_t bytes = snapshot_total(snapshot) + above_bytes;
    struct ceiling ceiling = {bytes, bytes - snapshot->bytes[KIND_FILE],
                              cause == DOUBT_UNMAPPED ? above_bytes : 0, cause};
    return (struct ceiling_marks){ceiling, ceiling};
}

void highs_confirm_doubt(struct highs *highs, const struct snapshot *snapshot, int64_t above_bytes,
                         enum doubt cause)
{
    raise_marks(&highs->confirmed_ceiling, marks_above(snapshot, above_bytes, cause));
}

void highs_after_walk(struct highs *highs, const struct snapshot *certain, struct ceiling now)
{
    struct ceiling_marks *marks = &highs->provisional_ceiling;
    int64_t highest_bytes = now.bytes + highs->above_now_bytes;
    int64_t nonfile_bytes = now.nonfile_bytes + highs->above_now_bytes;
    marks->by_faults = cut_to(marks->by_faults, highest_bytes, nonfile_bytes);
    marks->by_rss = cut_to(marks->by_rss, highest_bytes, nonfile_bytes);
    raise_marks(&highs->confirmed_ceiling, *marks);
    *marks = (struct ceiling_marks){0};
    highs->above_now_bytes = 0;

    snapshot_trim(&highs->corroborated, certain, highest_bytes);
    snapshot_raise(&highs->confirmed, certain);
    snapshot_raise(&highs->confirmed, &highs->corroborated);
    highs->corroborated = (struct snapshot){0};
}

void highs_after_exit(struct highs *highs, int64_t largest_rss_bytes)
{
    int64_t *anon_bytes = &highs->inferred.bytes[KIND_ANON];
    if (largest_rss_bytes > 0)
        *anon_bytes = excess(*anon_bytes, excess(highs->inferred_rss_bytes, largest_rss_bytes));
    snapshot_raise(&highs->confirmed, &highs->corroborated);
    snapshot_raise(&highs->confirmed, &highs->inferred);
    highs->corroborated = highs->inferred = (struct snapshot){0};
}

const struct snapshot *highs_peak(const struct highs *highs)
{
    return snapshot_higher(snapshot_higher(&highs->confirmed, &highs->corroborated),
                           &highs->inferred);
}

struct ceiling highs_ceiling(const struct highs *highs, bool knows_largest)
{
    struct ceiling_marks marks = marks_above(highs_peak(highs), 0, DOUBT_NONE);
    raise_marks(&marks, highs->confirmed_ceiling);
    raise_marks(&marks, highs->provisional_ceiling);
    return knows_largest ? marks.by_rss : marks.by_faults;
}
