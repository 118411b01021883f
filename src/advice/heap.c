#include "peakmem/advice/heap.h"

#include "peakmem/base/size.h"
#include "peakmem/env/runtime.h"
#include "peakmem/job/ending.h"
#include "peakmem/job/need.h"

/* Even the meanest default heap, a quarter of the limit, is ample for a runtime below this share.
 */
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

/* With less than this, or one CPU, Java picks a collector under which one array can fill only two
 * thirds of the heap. */
static const int64_t JAVA_SERVER_BYTES = 1792 * MIB;

static int64_t heap_within(const struct record *record, int64_t bytes)
{
    int64_t heap_bytes = excess(bytes, max_i64(BESIDE_HEAP_BYTES + scale(bytes, BESIDE_HEAP_SHARE),
                                               record->beside_heap_bytes));
    return divide_up(max_i64(heap_bytes, SMALLEST_HEAP_BYTES), HEAP_STEP_BYTES) * HEAP_STEP_BYTES;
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
    int64_t doubled_bytes = 2 * record->runtime_bytes;
    record->request_heap_bytes = heap_within(record, doubled_bytes);
    NOTE(record, "runtime_heap",
         "%s may have filled its heap, which was limited to %s%s: if it says that it ran out of "
         "memory, try %s in a job of at least %s.",
         facts->title,
         known(record->heap_limit_bytes) ? round_size_phrase(heap_bytes).text
                                         : facts->default_share,
         known(record->heap_limit_bytes) ? "" : " of the limit",
         runtime_setting(record->runtime, record->request_heap_bytes).text,
         round_size_phrase(request_size(need_of(record) + record->runtime_bytes, policy)).text);
}

static const char *collector_hint(const struct record *record, const struct advice *offered)
{
    bool was_server = record->cpus != 1 &&
                      (!known(record->limit_bytes) || record->limit_bytes >= JAVA_SERVER_BYTES);
    bool will_be = offered->cpus != 1 && offered->request.bytes >= JAVA_SERVER_BYTES;
    return record->runtime == RUNTIME_JVM && was_server && !will_be
               ? " Unless you choose a garbage collector yourself, add -XX:+UseG1GC to keep the "
                 "one that was measured."
               : "";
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
    int64_t heap_bytes = heap_within(record, record->runtime_bytes + extra_bytes);
    struct phrase setting = runtime_setting(record->runtime, heap_bytes);
    if (record->heap_limit_bytes > heap_within(record, record->runtime_bytes + spare_bytes))
        NOTE(record, "runtime_heap",
             "%s was allowed a heap of %s, which could outgrow the request: lower that to %s with "
             "it.%s",
             facts->title, round_size_phrase(record->heap_limit_bytes).text, setting.text,
             collector_hint(record, offered));
    else if (!known(record->heap_limit_bytes) &&
             ratio(record->runtime_bytes, offered->request.bytes) >= REAL_SHARE)
        NOTE(record, "runtime_heap",
             "%s takes %s of the memory limit for its heap, which under this request may be too "
             "little: give it %s too.%s",
             facts->title, facts->default_share, setting.text, collector_hint(record, offered));
    else
        return;
    record->request_heap_bytes = heap_bytes;
}

void heap_recall(struct record *record, enum runtime runtime, int64_t heap_bytes)
{
    if (heap_bytes > (record->runtime == runtime ? or_zero(record->request_heap_bytes) : 0))
        NOTE(record, "runtime_heap",
             "%s ran earlier in this job, and under this request it needs %s there.",
             runtime_facts(runtime)->title, runtime_setting(runtime, heap_bytes).text);
}
