#include "peakmem/advice/notes.h"
#include "peakmem/env/runtime.h"
#include "peakmem/job/need.h"

/* Below this share, even the meanest default heap, a quarter of the limit, is ample. */
static const double REAL_SHARE = 1.0 / 8;

/* The least that a runtime holds beside its heap: its own code, and the collector's tables. So the
 * heap that we advise is no smaller than the one it had, and filling it takes no more than now. */
static const int64_t BESIDE_HEAP_BYTES = 32 * MIB;
static const double BESIDE_HEAP_SHARE = 0.02;

static const int64_t SMALLEST_HEAP_BYTES = 32 * MIB;
static const int64_t HEAP_STEP_BYTES = 10 * MIB;

/* A heap counts as full from here: a collector gives up a little before the end. */
static const double FULL_SHARE = 0.8;
static const double MEANEST_DEFAULT_SHARE = 0.25;

/* With a limit below 1792 MiB, or one CPU, Java picks a collector whose young generation is a third
 * of the heap. A heap of this size or more comes with a larger request than that. */
static const int64_t JAVA_SERVER_HEAP_BYTES = 1700 * MIB;

static int64_t rounded(int64_t heap_bytes)
{
    return divide_up(max_i64(heap_bytes, SMALLEST_HEAP_BYTES), HEAP_STEP_BYTES) * HEAP_STEP_BYTES;
}

static int64_t heap_within(const struct record *record, int64_t bytes)
{
    return rounded(excess(bytes, max_i64(BESIDE_HEAP_BYTES + scale(bytes, BESIDE_HEAP_SHARE),
                                         record->beside_heap_bytes)));
}

/* Sets request_heap_bytes to a heap that holds all that a process of `bytes` can have had in it. */
static struct phrase settings_for(struct record *record, int64_t bytes, int64_t cpus)
{
    const char *others = record->heap_options ? record->heap_options : "";
    int64_t heap_bytes = heap_within(record, bytes);
    bool sets_young = record->runtime == RUNTIME_JVM && (is_listed("-Xmn", others) || cpus == 1 ||
                                                         heap_bytes < JAVA_SERVER_HEAP_BYTES);
    int64_t old_bytes = excess(bytes, max_i64(BESIDE_HEAP_BYTES, record->beside_heap_bytes));
    if (sets_young)
        heap_bytes = rounded(old_bytes + old_bytes / (JAVA_YOUNG_PARTS - 1));
    else if (runtime_facts(record->runtime)->limit_covers_all)
        heap_bytes = rounded(bytes);
    record->request_heap_bytes = heap_bytes;
    return runtime_settings(record->runtime, heap_bytes,
                            phrase_of("%s%s", sets_young ? "-Xmn " : "", others).text);
}

/* A full heap looks like any other failure far from the limit. */
static void advise_after_failure(struct record *record, const struct runtime_facts *facts,
                                 const struct policy *policy)
{
    int64_t heap_bytes = known(record->heap_limit_bytes)
                             ? record->heap_limit_bytes
                             : scale(record->limit_bytes, MEANEST_DEFAULT_SHARE);
    if (heap_bytes <= 0 || ratio(record->runtime_bytes, heap_bytes) < FULL_SHARE)
        return;
    struct phrase settings = settings_for(record, 2 * record->runtime_bytes, record->cpus);
    NOTE(record, "runtime_heap",
         "%s may have filled its heap. If it ran out of memory, try %s in a job of %s.",
         facts->title, settings.text,
         round_size_phrase(request_size(need_of(record) + record->runtime_bytes, policy)).text);
}

void heap_advise(struct record *record, const struct advice *offered)
{
    const struct runtime_facts *facts = runtime_facts(record->runtime);
    record->request_heap_bytes = UNKNOWN;
    if (record->runtime == RUNTIME_NONE || !known(record->runtime_bytes))
        return;
    if (failed_far_from_limit(record) && !advice_has_line(offered))
        advise_after_failure(record, facts, offered->policy);
    if (!advice_has_line(offered) || ratio(record->runtime_bytes, need_of(record)) < REAL_SHARE)
        return;

    /* Where the request is more than was measured, the runtime gets the room that it adds. */
    int64_t spare_bytes = excess(offered->request.bytes, need_of(record));
    int64_t margin_bytes = scale(offered->request.bytes, 1 - 1 / margin_factor(offered->policy));
    int64_t extra_bytes =
        record->request_basis == BASIS_MEASURED || record->request_basis == BASIS_CEILING
            ? 0
            : excess(spare_bytes, margin_bytes);
    int64_t cpus = known(offered->cpus) ? offered->cpus : record->cpus;
    struct phrase settings = settings_for(record, record->runtime_bytes + extra_bytes, cpus);
    if (record->heap_limit_bytes >
        max_i64(record->request_heap_bytes,
                heap_within(record, record->runtime_bytes + spare_bytes)))
        NOTE(record, "runtime_heap",
             "%s's heap of %s could outgrow this request: lower it with %s.", facts->title,
             round_size_phrase(record->heap_limit_bytes).text, settings.text);
    else if (!known(record->heap_limit_bytes) &&
             ratio(record->runtime_bytes, offered->request.bytes) >= REAL_SHARE)
        NOTE(record, "runtime_heap",
             "%s's heap is %s of the job's memory, which may be too little: give it %s too.",
             facts->title, facts->default_share, settings.text);
    else
        record->request_heap_bytes = UNKNOWN;
}

/* That command's own options are no longer known, so this overrides the usual ones. */
void heap_recall(struct record *record, enum runtime runtime, int64_t heap_bytes)
{
    if (heap_bytes > (record->runtime == runtime ? or_zero(record->request_heap_bytes) : 0))
        NOTE(record, "runtime_heap",
             "%s ran earlier in this job, and under this request it needs %s there.",
             runtime_facts(runtime)->title,
             runtime_settings(runtime, heap_bytes, "-Xms -Xmn").text);
}
