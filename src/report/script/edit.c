#include "peakmem/report/script/edit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "peakmem/base/array.h"
#include "peakmem/base/size.h"
#include "peakmem/report/script/lines.h"

static const struct {
    const char *mega;
    const char *giga;
    unsigned meaning; /* of the memory line */
    const char *memory;
    const char *time;
} STYLES[] = {
    [DIALECT_SLURM] = {"M", "G", MEMORY_PER_NODE, "--mem=", "--time="},
    [DIALECT_PBS] = {"mb", "gb", MEMORY_PER_JOB, "-l mem=", "-l walltime="},
    [DIALECT_LSF] = {"MB", "GB", MEMORY_PER_NODE, "-M ", "-W "},
    [DIALECT_SGE] = {"M", "G", MEMORY_PER_CPU | IS_VIRTUAL, "-l h_vmem=", "-l h_rt="},
};

struct plan {
    struct edits *edits;
    const struct script *script;
    const struct wanted *wanted;
    size_t style;
    struct script_work work;
    int64_t cpus;          /* that a node will have */
    const char *held_back; /* what a lower bound would have lowered */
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
    return script_number(plan->script, NODES, max_i64(plan->wanted->nodes, 1));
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

static int64_t gpus_on_node(const struct plan *plan)
{
    const struct script *script = plan->script;
    int64_t tasks =
        script_number(script, TASKS_PER_NODE, script_number(script, TASKS, 0) / nodes_of(plan));
    int64_t of_tasks = script_number(script, GPUS_PER_TASK, 0) * max_i64(tasks, 1);
    int64_t of_job = script_number(script, GPUS_PER_JOB, of_tasks * nodes_of(plan));
    return max_i64(script_number(script, GPUS_PER_NODE, of_job / nodes_of(plan)), 1);
}

/* Where the scheduler decides how tasks are spread, the measured job shows how it did. */
static int64_t cpus_on_node(const struct plan *plan)
{
    const struct script *script = plan->script;
    int64_t nodes = nodes_of(plan);
    int64_t measured = plan->wanted->cpus;
    if (script_find(script, EXCLUSIVE) && measured > 0)
        return measured;
    if (script_find(script, CPUS_PER_GPU))
        return script_number(script, CPUS_PER_GPU, 1) * gpus_on_node(plan);
    int64_t tasks = script_number(script, CPUS_PER_JOB, script_number(script, TASKS, 0)) / nodes;
    tasks = script_number(script, TASKS_PER_NODE, max_i64(tasks, 1));
    int64_t cpus = tasks * script_number(script, CPUS_PER_TASK, 1);
    return nodes > 1 && measured > 0 ? min_i64(cpus, measured) : cpus;
}

static void plan_cpus(struct plan *plan)
{
    int64_t fewer = plan->wanted->fewer_cpus;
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
    return clamp_i64(plan->wanted->cpus / cpus, 1, chunk->number / max_i64(plan->wanted->nodes, 1));
}

static int64_t bytes_for(const struct plan *plan, unsigned meaning, const struct setting *chunk)
{
    const struct wanted *wanted = plan->wanted;
    int64_t node_bytes = max_i64(wanted->node_bytes, plan->work.step_bytes);
    bool is_virtual = meaning & IS_VIRTUAL;
    node_bytes = max_i64(node_bytes, is_virtual ? wanted->virtual_bytes : 0);
    int64_t cpu_bytes = divide_up(node_bytes / MIB, plan->cpus) * MIB;
    switch (meaning & ~(unsigned)IS_VIRTUAL) {
    case MEMORY_PER_CPU:
        return max_i64(cpu_bytes, plan->cpus <= wanted->cpus ? wanted->cpu_bytes : 0);
    case MEMORY_PER_GPU:
        return divide_up(node_bytes / MIB, gpus_on_node(plan)) * MIB;
    case MEMORY_PER_CHUNK:
        return divide_up(node_bytes / MIB, chunks_on_node(plan, chunk)) * MIB;
    case MEMORY_PER_JOB:
        return max_i64(min_i64(node_bytes, QUANTITY_MAX / nodes_of(plan)) * nodes_of(plan),
                       wanted->job_bytes);
    case MEMORY_PER_PROCESS:
        return is_virtual || !known(wanted->process_bytes)
                   ? node_bytes
                   : max_i64(wanted->process_bytes, cpu_bytes);
    default:
        return node_bytes;
    }
}

static struct phrase size_value(const struct plan *plan, int64_t bytes)
{
    bool is_giga = bytes % GIB == 0;
    return phrase_of("%" PRId64 "%s", bytes / (is_giga ? GIB : MIB),
                     is_giga ? STYLES[plan->style].giga : STYLES[plan->style].mega);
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
        plan->held_back = plan->wanted->memory_is_bound ? "memory" : plan->held_back;
    else if (bytes != setting->number || is_refused)
        replace(plan, setting, size_value(plan, bytes));
}

static void add_memory(struct plan *plan)
{
    struct phrase size = size_value(plan, bytes_for(plan, STYLES[plan->style].meaning, NULL));
    if (script_is(plan->script, DIALECT_LSF))
        size = phrase_of("%s -R \"rusage[mem=%s]\"", size.text, size.text);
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
                    size_value(plan, plan->wanted->node_bytes).text);
    else if (plan->work.step_bytes > plan->wanted->node_bytes)
        text_printf(new_note(plan), "the job gets the %s that its srun --mem asks for; %s would do",
                    size_value(plan, plan->work.step_bytes).text,
                    size_value(plan, plan->wanted->node_bytes).text);
    const struct setting *chunk = NULL;
    for (const struct setting *setting = script->settings; setting < end; setting++) {
        chunk = setting->meaning == CHUNK ? setting : chunk;
        bool is_unmeasured = setting->meaning & IS_VIRTUAL && !known(plan->wanted->virtual_bytes);
        if (setting == chunk && !chunk_has_memory(script, chunk))
            add_edit(plan, chunk->value.end, chunk->value.end,
                     phrase_of(":mem=%s",
                               size_value(plan, bytes_for(plan, MEMORY_PER_CHUNK, chunk)).text));
        else if (is_memory(setting) && is_in_conflict(script, setting, last))
            drop(plan, setting);
        else if (is_memory(setting) && !takes_all)
            set_memory(plan, setting, bytes_for(plan, setting->meaning, chunk),
                       !plan->wanted->memory_is_bound && !(is_unmeasured && has_resident));
    }
    if (!last && !chunk)
        add_memory(plan);
}

/* As a bare number where the script has one. */
static struct phrase time_value(const struct plan *plan, const struct setting *old, int64_t seconds)
{
    int64_t hours = seconds / 3600;
    int minutes = (int)(seconds / 60 % 60);
    if (old && old->value.start + strspn(old->value.start, "0123456789") == old->value.end)
        return phrase_of("%" PRId64, seconds / plan->script->dialect->bare_s);
    if (script_is(plan->script, DIALECT_LSF))
        return phrase_of("%" PRId64 ":%02d", hours, minutes);
    if (script_is(plan->script, DIALECT_SLURM) && hours >= 24)
        return phrase_of("%" PRId64 "-%02d:%02d:00", hours / 24, (int)(hours % 24), minutes);
    return phrase_of("%02" PRId64 ":%02d:%02d", hours, minutes, (int)(seconds % 60));
}

static void plan_time(struct plan *plan)
{
    const struct script *script = plan->script;
    const struct setting *limit = script_find(script, TIME_LIMIT);
    const struct setting *soft = script_find(script, TIME_SOFT);
    /* A warning signal ends most jobs, so one that would use up the margin comes on top. */
    int64_t warning_s = limit && soft ? excess(limit->number, or_zero(soft->number))
                                      : script_number(script, TIME_SIGNAL, 0);
    int64_t time_s = plan->wanted->time_s;
    time_s += warning_s > time_s / 10 ? divide_up(warning_s, 60) * 60 : 0;
    limit = limit ? limit : soft;
    if (limit && plan->wanted->time_is_bound && (limit->number > time_s || limit->number == 0)) {
        plan->held_back = plan->held_back ? plan->held_back : "time";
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

bool edits_plan(struct edits *edits, const struct script *script, const struct wanted *wanted)
{
    struct plan plan = {edits, script, wanted, (size_t)(script->dialect - DIALECTS),
                        script_work_of(script->text)};
    if (script->fault) {
        text_add(&edits->refusal, script->fault);
        return false;
    }
    plan_cpus(&plan);
    if (known(wanted->node_bytes))
        plan_memory(&plan);
    if (known(wanted->time_s))
        plan_time(&plan);
    qsort(edits->list, edits->count, sizeof *edits->list, compare_edits);
    if (*plan.added.text) {
        size_t at = edits->count++;
        for (; at > 0 && edits->list[at - 1].old.start > script->block_end; at--)
            edits->list[at] = edits->list[at - 1];
        edits->list[at] = (struct edit){{script->block_end, script->block_end}, plan.added};
    }
    if (plan.held_back && edits->refusal.length == 0)
        text_printf(edits->count > 0 ? new_note(&plan) : &edits->refusal,
                    "the job did not finish, so its %s is only a lower bound and lowers nothing",
                    plan.held_back);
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
