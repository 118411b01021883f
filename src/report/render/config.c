#include "peakmem/report/render/config_resources.h"
#include "peakmem/report/render/forms.h"
#include "peakmem/report/render/table.h"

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

static struct resources resources_of(const struct collection *collection, const struct group *group,
                                     bool may_follow_input)
{
    struct record record;
    group_report(collection, group, &record);
    struct resources resources = {
        .name = group->name,
        .is_named_for_program = !record.label || strcmp(group->name, UNNAMED) == 0,
        .is_named_for_path = source_named(record.source) == &SNAKEMAKE && !known(record.cpus),
        .memory_bytes = {record.request ? (double)record.request_bytes : UNKNOWN},
        .time_s = {UNKNOWN},
        .cpus = UNKNOWN,
        .grounds = phrase_of("%s, peak %s", counted(group->run_count, "run").text,
                             size_phrase(record.peak_bytes).text),
        .caution = caution_for(&record),
    };
    if (!record.request)
        return resources;
    if (may_follow_input)
        follow_input(group, &collection->advice, &resources);
    EACH_OF (run, group->runs, group->run_count) {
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

static const struct engine {
    const char *syntax;
    const struct source *source;
    const char *comment;
    bool knows_input_size;
    int64_t unit_bytes;
    int64_t own_bytes; /* of the engine's processes in each cluster job */
    void (*add)(struct text *out, const struct resources *all, size_t count);
} ENGINES[] = {
    {"nextflow", &NEXTFLOW, "//", false, GIB, 0, config_add_nextflow},
    /* Snakemake starts itself in each job, twice under its Slurm executor, at about 70 MiB. */
    {"snakemake", &SNAKEMAKE, "#", true, 1, 200 * MIB, config_add_snakemake},
};

static const struct engine *engine_for(const struct collection *collection)
{
    const struct syntax *asked = collection->advice.syntax;
    const struct source *source = collection->runs[0]->entries[0]->names->source;
    EACH_IN (engine, ENGINES)
        if (asked ? asked == syntax_find(engine->syntax) : source == engine->source)
            return engine;
    return NULL;
}

static void add_limitations(struct text *out, const struct engine *engine,
                            const struct collection *collection)
{
    unsigned said = 0;
    for (size_t i = 0; i < collection->run_count; i++) {
        const struct source *source = collection->runs[i]->entries[0]->names->source;
        if (!(said & 1U << source_rank(source)) && source)
            text_printf(out, "\n%s %s\n", engine->comment, source->can_hide);
        said |= 1U << source_rank(source);
    }
}

/* Over the runs whose old request and time are known. */
static void add_saving(struct text *out, const char *comment, const struct collection *collection,
                       const struct resources *all)
{
    int64_t runs = 0;
    double old_gib_h = 0;
    double saved_gib_h = 0;
    for (size_t g = 0; g < collection->group_count; g++) {
        for (int64_t i = 0; i < collection->groups[g].run_count; i++) {
            const struct job_run *run = collection->groups[g].runs[i];
            int64_t limit_bytes = job_run_asked_bytes(run);
            if (all[g].memory_bytes.base < 0 || limit_bytes <= 0 || run->reserved_gib_h < 0)
                continue;
            double new_bytes = formula_at(&all[g].memory_bytes, input_bytes_of(run));
            runs++;
            old_gib_h += run->reserved_gib_h;
            saved_gib_h += run->reserved_gib_h * (1 - new_bytes / (double)limit_bytes);
        }
    }
    if (runs == 0)
        return;
    text_printf(out, "\n%s On the %s whose request is known, this would have\n", comment,
                counted(runs, "run").text);
    text_printf(
        out, saved_gib_h >= 0 ? "%s saved %s of %s GiB-hours.\n" : "%s added %s to %s GiB-hours.\n",
        comment, gib_hours_phrase(fabs(saved_gib_h)).text, gib_hours_phrase(old_gib_h).text);
}

bool config_add(struct text *out, const struct collection *collection)
{
    const struct engine *engine = engine_for(collection);
    if (!engine) {
        complain("--config needs --syntax=nextflow or --syntax=snakemake");
        return false;
    }
    SCOPED(arena) arena = {0};
    struct resources *all = arena_take(&arena, collection->group_count, sizeof *all);
    for (size_t i = 0; i < collection->group_count; i++) {
        const struct group *group = &collection->groups[i];
        all[i] = resources_of(collection, group, engine->knows_input_size);
        /* A scheduler's accounting has seen the engine's own processes; no other source has. */
        int64_t bytes = round_up(all[i].memory_bytes.base) +
                        (entry_is_accounting(group->runs[0]->entries[0]) ? 0 : engine->own_bytes);
        if (all[i].memory_bytes.base >= 0)
            all[i].memory_bytes.base =
                (double)(divide_up(bytes, engine->unit_bytes) * engine->unit_bytes);
    }
    engine->add(out, all, collection->group_count);
    add_limitations(out, engine, collection);
    add_saving(out, engine->comment, collection, all);
    return true;
}
