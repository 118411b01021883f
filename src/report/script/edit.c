#include "peakmem/report/script/edit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "peakmem/advice/syntax.h"
#include "peakmem/base/array.h"
#include "peakmem/report/script/lines.h"

static const struct {
    const char *syntax;
    unsigned meaning; /* of the memory line */
    const char *memory;
    const char *time;
} STYLES[] = {
    [DIALECT_SLURM] = {"slurm", MEMORY_PER_NODE, "--mem=", "--time="},
    [DIALECT_PBS] = {"pbs", MEMORY_PER_JOB, "-l mem=", "-l walltime="},
    [DIALECT_LSF] = {"lsf", MEMORY_PER_JOB, "-M ", "-W "},
    [DIALECT_SGE] = {"sge", MEMORY_PER_CPU | IS_VIRTUAL, "-l h_vmem=", "-l h_rt="},
};

struct plan {
    struct edits *edits;
    const struct script *script;
    struct advice advice;
    size_t style;
    struct script_work work;
    int64_t cpus;      /* that a node will have */
    bool is_held_back; /* a lower bound would have lowered something */
    struct phrase added;
};

static struct text *new_note(struct plan *plan)
{
    return &plan->edits->notes[plan->edits->note_count++];
}

static void refuse(struct plan *plan, const struct setting *setting, const char *why)
{
    if (plan->edits->refusal.length == 0)
        text_printf(&plan->edits->refusal, "line %" PRId64 " %s", setting->line, why);
}

static void add_edit(struct plan *plan, const char *start, const char *end, struct phrase new)
{
    plan->edits->list[plan->edits->count++] = (struct edit){{start, end}, new};
}

static void replace(struct plan *plan, const struct setting *setting, struct phrase value)
{
    size_t length = (size_t)(setting->value.end - setting->value.start);
    if (!known(setting->number) || strcspn(setting->value.start, "'\"\\") < length)
        refuse(plan, setting, "has a value that cannot be read; write a plain size or time there");
    if (setting->is_in_text)
        refuse(plan, setting,
               "is in a here-document, but counts as a directive of this job too; move that text "
               "to a file of its own");
    add_edit(plan, setting->value.start, setting->value.end, value);
}

static void add_line(struct plan *plan, const char *option, const char *value)
{
    const struct script *script = plan->script;
    const char *newline = strchr(script->text.start, '\n');
    bool has_return = newline && newline > script->text.start && newline[-1] == '\r';
    const char *ending = has_return ? "\r\n" : "\n";
    bool is_open = script->block_end > script->text.start && script->block_end[-1] != '\n';
    const char *prefix = script->dialect->prefix;
    plan->added = phrase_of("%s%s%s %s%s%s", plan->added.text, is_open ? ending : "", prefix,
                            option, value, is_open ? "" : ending);
}

static int64_t nodes_of(const struct plan *plan)
{
    return script_number(plan->script, NODES, max_i64(plan->advice.usage.nodes, 1));
}

/* Only the CPUs of a job's one task are lowered: fewer tasks would be another computation. */
static const struct setting *lowerable_cpus(const struct plan *plan)
{
    const struct script *script = plan->script;
    const struct setting *cpus = NULL;
    for (size_t i = 0; i < script->count; i++) {
        const struct setting *setting = &script->settings[i];
        unsigned meaning = setting->meaning;
        bool counts_tasks = meaning >= TASKS && meaning <= CHUNK;
        if ((counts_tasks && setting->number > 1) || meaning == EXCLUSIVE ||
            meaning == CPUS_PER_GPU || (meaning == CHUNK && cpus))
            return NULL;
        cpus = meaning == CPUS_PER_TASK || meaning == CPUS_PER_JOB ? setting : cpus;
    }
    bool is_plain = cpus && cpus->value.start + strspn(cpus->value.start, "0123456789") ==
                                cpus->value.end; /* not a range */
    return is_plain && nodes_of(plan) == 1 && !plan->work.launcher_line ? cpus : NULL;
}

/* Where the scheduler decides how tasks are spread, the measured job shows how it did. */
static int64_t cpus_on_node(const struct plan *plan)
{
    const struct script *script = plan->script;
    int64_t nodes = nodes_of(plan);
    int64_t measured = plan->advice.usage.cpus;
    if (script_find(script, EXCLUSIVE) && measured > 0)
        return measured;
    if (script_find(script, CPUS_PER_GPU))
        return script_number(script, CPUS_PER_GPU, 1) *
               script_gpus_on_node(plan->script, nodes_of(plan));
    int64_t tasks = script_number(script, CPUS_PER_JOB, script_number(script, TASKS, 0)) / nodes;
    tasks = script_number(script, TASKS_PER_NODE, max_i64(tasks, 1));
    int64_t cpus = tasks * script_number(script, CPUS_PER_TASK, 1);
    return nodes > 1 && measured > 0 ? min_i64(cpus, measured) : cpus;
}

static void plan_cpus(struct plan *plan)
{
    int64_t fewer = plan->advice.cpus;
    const struct setting *cpus = lowerable_cpus(plan);
    plan->cpus = cpus_on_node(plan);
    if (fewer <= 0 || fewer >= plan->cpus)
        return;
    if (cpus) {
        replace(plan, cpus, phrase_of("%" PRId64, fewer));
        plan->cpus = fewer;
    } else if (!script_find(plan->script, EXCLUSIVE)) {
        text_printf(new_note(plan),
                    "%" PRId64 " CPU%s on a node would do, but the script's tasks or launcher may "
                    "count on more: left as it is",
                    fewer, fewer == 1 ? "" : "s");
    }
}

/* Small chunks share a node, and so its request. */
static int64_t chunks_on_node(const struct plan *plan, const struct setting *chunk)
{
    const struct setting *end = plan->script->settings + plan->script->count;
    int64_t cpus = 1;
    for (const struct setting *at = chunk + 1; at < end && at->whole.end == chunk->whole.end; at++)
        cpus = at->meaning == CPUS_PER_TASK ? max_i64(at->number, 1) : cpus;
    return clamp_i64(plan->advice.usage.cpus / cpus, 1,
                     chunk->number / max_i64(plan->advice.usage.nodes, 1));
}

static int64_t bytes_for(const struct plan *plan, unsigned meaning, const struct setting *chunk)
{
    struct advice advice = plan->advice;
    struct request *request = &advice.request;
    bool is_virtual = meaning & IS_VIRTUAL;
    request->bytes = max_i64(request->bytes, plan->work.step_bytes);
    request->bytes = max_i64(request->bytes, is_virtual ? request->virtual_bytes : 0);
    /* More CPUs than were measured need less on each, unless a step or a node needs its share. */
    if (advice.usage.cpus && plan->cpus > advice.usage.cpus &&
        request->per_cpu_bytes <= plan->advice.request.bytes / advice.usage.cpus)
        request->per_cpu_bytes = 0;
    int64_t cpu_bytes = request_units(&advice, PER_CPU, plan->cpus, MIB) * MIB;
    switch (meaning & ~(unsigned)IS_VIRTUAL) {
    case MEMORY_PER_CPU:
        return is_virtual ? request_units(&advice, VIRTUAL_PER_CPU, plan->cpus, MIB) * MIB
                          : cpu_bytes;
    case MEMORY_PER_GPU:
        return request_units(&advice, PER_GPU, script_gpus_on_node(plan->script, nodes_of(plan)),
                             MIB) *
               MIB;
    case MEMORY_PER_CHUNK:
        return divide_up(request->bytes / MIB, chunk ? chunks_on_node(plan, chunk) : 1) * MIB;
    case MEMORY_PER_JOB:
        return max_i64(min_i64(request->bytes, QUANTITY_MAX / MIB / nodes_of(plan) * MIB) *
                           nodes_of(plan),
                       request_units(&advice, WHOLE_JOB, 1, MIB) * MIB);
    case MEMORY_PER_PROCESS:
        return is_virtual ? request->bytes
                          : max_i64(request_units(&advice, PER_PROCESS, 1, MIB) * MIB, cpu_bytes);
    default:
        return request->bytes;
    }
}

static struct phrase size_value(const struct plan *plan, int64_t bytes)
{
    return syntax_size(syntax_find(STYLES[plan->style].syntax), bytes / MIB);
}

static bool is_bound(const struct plan *plan)
{
    return plan->advice.request.basis == BASIS_LOWER_BOUND ||
           plan->advice.request.basis == BASIS_GUESS;
}

/* sbatch takes one of its three forms, of which we keep the last; PBS Pro takes no mem beside
 * select. */
static bool is_in_conflict(const struct script *script, const struct setting *setting,
                           const struct setting *last)
{
    if (script_is(script, DIALECT_SLURM))
        return setting->meaning != last->meaning;
    return (setting->meaning & ~(unsigned)IS_VIRTUAL) == MEMORY_PER_JOB &&
           script_find(script, CHUNK);
}

static void drop(struct plan *plan, const struct setting *setting)
{
    const char *start = setting->whole.start;
    if (setting->is_alone) {
        while (*start != '#')
            start--;
        add_edit(plan, start, start, phrase_of("#"));
    } else if (script_is(plan->script, DIALECT_PBS)) {
        refuse(plan, setting, "asks for memory beside select, which PBS refuses; delete that");
    } else {
        add_edit(plan, start, setting->whole.end, (struct phrase){""});
    }
}

static void set_memory(struct plan *plan, const struct setting *setting, int64_t bytes,
                       bool may_lower)
{
    size_t length = (size_t)(setting->value.end - setting->value.start);
    bool is_refused = strcspn(setting->value.start, ".i") < length; /* as 1.5G and 2GiB are */
    if (bytes < setting->number && !may_lower)
        plan->is_held_back |= is_bound(plan);
    else if (bytes != setting->number || is_refused)
        replace(plan, setting, size_value(plan, bytes));
}

static void add_memory(struct plan *plan)
{
    struct phrase size = size_value(plan, bytes_for(plan, STYLES[plan->style].meaning, NULL));
    if (script_is(plan->script, DIALECT_LSF))
        size = phrase_of("%s -R \"rusage[mem=%s]\"", size.text,
                         size_value(plan, plan->advice.request.bytes).text);
    /* The site's default may be higher. */
    if (plan->advice.request.basis == BASIS_LOWER_BOUND && !plan->advice.usage.limit_bytes)
        plan->is_held_back = true;
    else
        add_line(plan, STYLES[plan->style].memory, size.text);
}

static bool chunk_has_memory(const struct script *script, const struct setting *chunk)
{
    for (const struct setting *at = chunk + 1; at < script->settings + script->count; at++)
        if (at->meaning == MEMORY_PER_CHUNK && at->whole.end == chunk->whole.end)
            return true;
    return false;
}

static void plan_memory(struct plan *plan)
{
    const struct script *script = plan->script;
    const struct setting *end = script->settings + script->count;
    const struct setting *last = NULL;
    bool has_resident = script_find(script, CHUNK);
    for (const struct setting *setting = script->settings; setting < end; setting++) {
        last = is_memory(setting) ? setting : last;
        has_resident |= setting->meaning < IS_VIRTUAL;
    }
    bool takes_all = last && last->number == 0 && script_is(script, DIALECT_SLURM);
    if (takes_all)
        text_printf(new_note(plan),
                    "kept --mem=0, which takes all of a node's memory; --mem=%s would do",
                    size_value(plan, plan->advice.request.bytes).text);
    else if (plan->work.step_bytes > plan->advice.request.bytes)
        text_printf(new_note(plan), "the job gets the %s that its srun --mem asks for; %s would do",
                    size_value(plan, plan->work.step_bytes).text,
                    size_value(plan, plan->advice.request.bytes).text);
    const struct setting *chunk = NULL;
    for (const struct setting *setting = script->settings; setting < end; setting++) {
        chunk = setting->meaning == CHUNK ? setting : chunk;
        bool is_unmeasured = setting->meaning & IS_VIRTUAL && !plan->advice.usage.virtual_bytes;
        if (setting == chunk && !chunk_has_memory(script, chunk))
            add_edit(plan, chunk->value.end, chunk->value.end,
                     phrase_of(":mem=%s",
                               size_value(plan, bytes_for(plan, MEMORY_PER_CHUNK, chunk)).text));
        else if (is_memory(setting) && is_in_conflict(script, setting, last))
            drop(plan, setting);
        else if (is_memory(setting) && !takes_all)
            set_memory(plan, setting, bytes_for(plan, setting->meaning, chunk),
                       !is_bound(plan) && !(is_unmeasured && has_resident));
    }
    if (!last && !chunk)
        add_memory(plan);
}

/* As a bare number where the script has one. */
static struct phrase time_value(const struct plan *plan, const struct setting *old, int64_t seconds)
{
    if (old && old->value.start + strspn(old->value.start, "0123456789") == old->value.end)
        return phrase_of("%" PRId64, seconds / plan->script->dialect->bare_s);
    return syntax_time(syntax_find(STYLES[plan->style].syntax), seconds);
}

static void plan_time(struct plan *plan)
{
    const struct script *script = plan->script;
    const struct setting *limit = script_find(script, TIME_LIMIT);
    const struct setting *soft = script_find(script, TIME_SOFT);
    /* A warning signal ends most jobs, so one that would use up the margin comes on top. */
    int64_t warning_s = limit && soft ? excess(limit->number, or_zero(soft->number))
                                      : script_number(script, TIME_SIGNAL, 0);
    int64_t time_s = plan->advice.request.time_s;
    warning_s = divide_up(warning_s, 60) * 60;
    time_s += warning_s > time_s / 10 ? warning_s : 0;
    limit = limit ? limit : soft;
    if (limit && is_bound(plan) && (limit->number > time_s || limit->number == 0)) {
        plan->is_held_back = true;
        return;
    }
    for (const struct setting *at = script->settings; at < script->settings + script->count; at++) {
        int64_t seconds = at->meaning == TIME_SOFT ? time_s - warning_s : time_s;
        if (at->meaning == TIME_LIMIT || at->meaning == TIME_SOFT
                ? at->number != seconds
                : at->meaning == TIME_LEAST && at->number > seconds)
            replace(plan, at, time_value(plan, at, seconds));
    }
    if (!limit)
        add_line(plan, STYLES[plan->style].time, time_value(plan, NULL, time_s).text);
}

static int compare_edits(const void *a, const void *b)
{
    const struct edit *first = a;
    const struct edit *second = b;
    return first->old.start != second->old.start ? ORDER_OF(first->old.start, second->old.start)
                                                 : ORDER_OF(first->old.end, second->old.end);
}

bool edits_plan(struct edits *edits, const struct script *script, const struct advice *advice)
{
    struct plan plan = {edits, script, *advice, (size_t)(script->dialect - DIALECTS),
                        script_work_of(script->text)};
    if (script->fault) {
        text_add(&edits->refusal, script->fault);
        return false;
    }
    plan_cpus(&plan);
    plan_memory(&plan);
    if (known(advice->request.time_s))
        plan_time(&plan);
    qsort(edits->list, edits->count, sizeof *edits->list, compare_edits);
    if (*plan.added.text) {
        size_t at = edits->count++;
        for (; at > 0 && edits->list[at - 1].old.start > script->block_end; at--)
            edits->list[at] = edits->list[at - 1];
        edits->list[at] = (struct edit){{script->block_end, script->block_end}, plan.added};
    }
    bool says_nothing =
        advice->request.basis == BASIS_LOWER_BOUND && !(advice->usage.flags & USAGE_OUT_OF_TIME);
    if ((plan.is_held_back || says_nothing) && edits->refusal.length == 0)
        text_add(edits->count > 0 ? new_note(&plan) : &edits->refusal,
                 "the job did not finish or was not fully measured, so it may need more, and "
                 "nothing is lowered");
    if (script_find(script, EXCLUSIVE))
        text_add(new_note(&plan), "kept the request for whole nodes (exclusive), so asking for "
                                  "less will not start the job sooner");
    if (script->ignored_line)
        text_printf(new_note(&plan),
                    "line %" PRId64 " is below the first command, where directives are ignored",
                    script->ignored_line);
    return edits->refusal.length == 0;
}

void edits_free(struct edits *edits)
{
    for (size_t i = 0; i < edits->note_count; i++)
        text_free(&edits->notes[i]);
    text_free(&edits->refusal);
}
