#include "peakmem/report/render/config_resources.h"

#include <inttypes.h>
#include <string.h>

#include "peakmem/advice/request.h"
#include "peakmem/base/size.h"
#include "peakmem/base/words.h"
#include "peakmem/report/merge/waste.h"
#include "peakmem/report/predict/sample.h"
#include "peakmem/report/sources/source.h"

/* Less than this, over all the sizes seen, may be no more than a busy file system. */
static const double NOTABLE_GROWTH_S = 30;

/* An average hides the busy stretches, so it stands in only where nothing else is known. */
static int64_t cpus_for(const struct job_run *run)
{
    struct record record;
    job_run_report(run, &record);
    if (record.cpus > 0)
        return record.cpus;
    job_run_report_detail(run, &record);
    double busy_cpus = record.busiest_cpus;
    if (busy_cpus < 0 && record.user_s >= 0 && record.elapsed_s > 0)
        busy_cpus = (record.user_s + max_f64(record.system_s, 0)) / record.elapsed_s;
    return busy_cpus < 0 ? UNKNOWN : request_cpus(busy_cpus);
}

static const char *caution_for(const struct record *group)
{
    if (!group->request)
        return known(group->peak_bytes) && record_failed(group)
                   ? "Every run failed, so none shows what a whole one needs."
                   : "No run has a figure that a request could rest on.";
    if (group->request_basis == BASIS_GUESS)
        return "A run was killed for memory, so this is a guess.";
    if (group->request_basis == BASIS_LOWER_BOUND)
        return "A run did not finish or was not fully measured, so it may need more.";
    for (size_t i = 0; i < group->note_count; i++)
        if (strcmp(group->notes[i].code, "unmeasured_runs") == 0)
            return "A run has no figure, so this does not allow for it.";
    return NULL;
}

static double input_bytes_of(const struct job_run *run)
{
    const struct entry_detail *detail = run->entries[0]->detail;
    return detail->input_unit == INPUT_UNIT_COUNT ? 0 : max_f64(detail->input_size, 0);
}

static void cover(struct formula *formula, const struct job_run *run, int64_t request)
{
    formula->base += max_f64((double)request - formula_at(formula, input_bytes_of(run)), 0);
}

static struct formula with_margin(struct formula formula, int64_t base, const struct policy *policy)
{
    formula.base = (double)base;
    formula.per_unit *= margin_factor(policy);
    formula.gain *= margin_factor(policy);
    return formula;
}

static void follow_input(const struct group *group, const struct policy *policy,
                         struct resources *resources)
{
    struct formula memory = sample_formula(group, FIGURE_MEMORY);
    struct formula time = sample_formula(group, FIGURE_TIME);
    if (formula_grows(&memory))
        resources->memory_bytes = with_margin(memory, SMALLEST_REQUEST_BYTES, policy);
    if (formula_at(&time, time.gain_size) >= NOTABLE_GROWTH_S)
        resources->time_s = with_margin(time, request_time_s(0, policy), policy);
    if (!formula_grows(&resources->memory_bytes) && !formula_grows(&resources->time_s))
        return;
    for (int64_t i = 0; i < group->run_count; i++) {
        resources->largest_input_bytes =
            max_f64(resources->largest_input_bytes, input_bytes_of(group->runs[i]));
        resources->counts_named_files |=
            group->runs[i]->entries[0]->detail->input_origin == INPUT_ORIGIN_FOUND;
    }
    resources->grounds = phrase_of("%s, on up to %s of input", resources->grounds.text,
                                   size_phrase(round_up(resources->largest_input_bytes)).text);
}

struct resources resources_of(const struct collection *collection, const struct group *group,
                              bool may_follow_input)
{
    struct record record;
    group_report(collection, group, &record);
    struct resources resources = {
        .name = group->name,
        .is_named_for_program = !record.label || strcmp(group->name, UNNAMED) == 0,
        .is_named_for_path = source_named(record.source) == &SNAKEMAKE && !known(record.cpus),
        .memory_bytes = {(double)record.request_bytes},
        .time_s = {UNKNOWN},
        .cpus = UNKNOWN,
        .grounds = phrase_of("%" PRId64 " run%s, peak %s", group->run_count,
                             plural(group->run_count, "s"), size_phrase(record.peak_bytes).text),
        .caution = caution_for(&record),
    };
    if (!record.request) {
        resources.memory_bytes.base = UNKNOWN;
        return resources;
    }
    if (may_follow_input)
        follow_input(group, &collection->advice, &resources);
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct job_run *run = group->runs[i];
        resources.cpus = max_i64(resources.cpus, cpus_for(run));
        if (!run->is_settled && known(run->request.bytes))
            cover(&resources.time_s, run, run->request.time_s);
        if (!group_sets_aside(group, run))
            cover(&resources.memory_bytes, run, run->request.bytes);
    }
    /* A run that was cut short took at least as long as it got. */
    for (int64_t i = 0; i < group->run_count && resources.time_s.base >= 0; i++)
        cover(&resources.time_s, group->runs[i],
              max_i64(group_run_request(group, group->runs[i], &collection->advice).time_s,
                      request_time_s(max_f64(group->runs[i]->elapsed_s, 0), &collection->advice)));
    if (known(record.request_cpus))
        resources.cpus = record.request_cpus;
    return resources;
}

void reservation_add(struct reservation *reservation, const struct group *group,
                     const struct resources *resources)
{
    const struct formula *memory = &resources->memory_bytes;
    for (int64_t i = 0; i < group->run_count && memory->base >= 0; i++) {
        const struct job_run *run = group->runs[i];
        int64_t limit_bytes = waste_limit_bytes(run);
        if (limit_bytes <= 0 || run->reserved_gib_h < 0)
            continue;
        double new_bytes = formula_at(memory, input_bytes_of(run));
        reservation->runs++;
        reservation->old_gib_h += run->reserved_gib_h;
        reservation->new_gib_h += run->reserved_gib_h * new_bytes / (double)limit_bytes;
    }
}
