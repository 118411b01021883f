#include "peakmem/report/script/edit.h"
#include "peakmem/advice/syntax.h"

struct editor {
    struct edited *edited;
    const struct script *script;
    const struct syntax *syntax;
    struct advice advice;
    const char *copied; /* the text up to here has been dealt with */
    const struct setting *last_memory;
    const struct setting *lowered_cpus;
    int64_t nodes;
    int64_t cpus; /* that a node will have */
    int64_t time_s;
    int64_t warning_s;
    bool may_lower;
    bool is_held_back; /* a lower bound would have lowered something */
};

static void refuse(struct editor *editor, const struct setting *setting, const char *why)
{
    editor->edited->refusal = why;
    editor->edited->refused_line = setting->line;
}

static void put(struct editor *editor, const char *start, const char *end, const char *new)
{
    text_add_bytes(&editor->edited->text, editor->copied, (size_t)(start - editor->copied));
    text_add(&editor->edited->text, new);
    editor->copied = end;
}

static bool value_has(const struct setting *setting, const char *marks)
{
    return strcspn(setting->value.start, marks) < span_length(setting->value);
}

static bool is_bare_number(const struct setting *setting)
{
    return strspn(setting->value.start, "0123456789") == span_length(setting->value);
}

static void replace(struct editor *editor, const struct setting *setting, struct phrase value)
{
    if (!known(setting->number) || value_has(setting, "'\"\\"))
        refuse(editor, setting, "the value cannot be read; write a plain size or time there");
    if (setting->is_in_text)
        refuse(
            editor, setting,
            "the scheduler also reads this directive in a here-document; move that text to a file");
    put(editor, setting->value.start, setting->value.end, value.text);
}

/* Only the CPUs of a job's one task are lowered: fewer tasks would be another computation, and a
 * launcher may name CPUs of its own. */
static const struct setting *lowerable_cpus(const struct script *script)
{
    const struct setting *cpus = NULL;
    EACH (at, script->settings, script->count) {
        bool counts_tasks = at->meaning >= TASKS && at->meaning <= CHUNK;
        if ((counts_tasks && at->number > 1) || at->meaning == EXCLUSIVE ||
            at->meaning == CPUS_PER_GPU || (at->meaning == CHUNK && cpus))
            return NULL;
        cpus = at->meaning == CPUS_PER_TASK || at->meaning == CPUS_PER_JOB ? at : cpus;
    }
    return cpus && is_bare_number(cpus) && !script->work.has_launcher ? cpus : NULL;
}

/* Where the scheduler decides how tasks are spread, the measured job shows how it did. */
static int64_t cpus_on_node(const struct script *script, int64_t nodes, int64_t measured)
{
    if (script_find(script, EXCLUSIVE) && measured > 0)
        return measured;
    if (script_find(script, CPUS_PER_GPU))
        return script_number(script, CPUS_PER_GPU, 1) * script_gpus_on_node(script, nodes);
    int64_t tasks = script_number(script, CPUS_PER_JOB, script_number(script, TASKS, 0)) / nodes;
    tasks = script_number(script, TASKS_PER_NODE, max_i64(tasks, 1));
    int64_t cpus = tasks * script_number(script, CPUS_PER_TASK, 1);
    return nodes > 1 && measured > 0 ? min_i64(cpus, measured) : cpus;
}

static void choose_cpus(struct editor *editor)
{
    struct advice *advice = &editor->advice;
    editor->cpus = cpus_on_node(editor->script, editor->nodes, advice->usage.cpus);
    if (advice->cpus > 0 && advice->cpus < editor->cpus) {
        editor->lowered_cpus = editor->nodes == 1 ? lowerable_cpus(editor->script) : NULL;
        if (editor->lowered_cpus)
            editor->cpus = advice->cpus;
        else
            text_printf(&editor->edited->notes, "%s would do, but its tasks may count on more\n",
                        counted(advice->cpus, "CPU").text);
    }
    /* More CPUs than were measured need less on each, unless a step or a node needs its share. */
    if (advice->usage.cpus && editor->cpus > advice->usage.cpus &&
        advice->request.per_cpu_bytes <= advice->request.bytes / advice->usage.cpus)
        advice->request.per_cpu_bytes = 0;
}

/* A warning signal ends most jobs, so one that would use up the margin comes on top. */
static void choose_time(struct editor *editor)
{
    const struct setting *limit = script_find(editor->script, TIME_LIMIT);
    const struct setting *soft = script_find(editor->script, TIME_SOFT);
    int64_t warning_s = limit && soft ? excess(limit->number, or_zero(soft->number))
                                      : script_number(editor->script, TIME_SIGNAL, 0);
    int64_t time_s = editor->advice.request.time_s;
    editor->warning_s = divide_up(warning_s, 60) * 60;
    time_s += known(time_s) && editor->warning_s > time_s / 10 ? editor->warning_s : 0;
    limit = limit ? limit : soft;
    editor->is_held_back = known(time_s) && !editor->may_lower && limit &&
                           (limit->number > time_s || limit->number == 0);
    editor->time_s = editor->is_held_back ? UNKNOWN : time_s;
}

static int64_t mebibytes_for(const struct editor *editor, const struct setting *setting)
{
    const struct advice *advice = &editor->advice;
    bool is_virtual = setting->meaning & IS_VIRTUAL;
    int64_t node =
        max_i64(advice->request.bytes, is_virtual ? advice->request.virtual_bytes : 0) / MIB;
    int64_t cpu = request_units(advice, is_virtual ? VIRTUAL_PER_CPU : PER_CPU, editor->cpus, MIB);
    switch (setting->meaning & ~(unsigned)IS_VIRTUAL) {
    case MEMORY_PER_CPU:
        return cpu;
    case MEMORY_PER_GPU:
        return request_units(advice, PER_GPU, script_gpus_on_node(editor->script, editor->nodes),
                             MIB);
    case MEMORY_PER_CHUNK: /* small chunks share a node, and so its request */
        return divide_up(node, clamp_i64(advice->usage.cpus / setting->chunk_cpus, 1,
                                         setting->chunks / editor->nodes));
    case MEMORY_PER_JOB:
        return max_i64(node * editor->nodes, request_units(advice, WHOLE_JOB, 1, MIB));
    case MEMORY_PER_PROCESS:
        return is_virtual ? node : max_i64(request_units(advice, PER_PROCESS, 1, MIB), cpu);
    default:
        return node;
    }
}

static struct phrase size_for(const struct editor *editor, unsigned meaning)
{
    return syntax_size(editor->syntax,
                       mebibytes_for(editor, &(struct setting){meaning, .chunk_cpus = 1}));
}

/* sbatch takes one of its three forms, of which the last stays; PBS Pro takes no mem beside
 * select. */
static bool drop_if_in_conflict(struct editor *editor, const struct setting *setting)
{
    bool is_slurm = script_is(editor->script, DIALECT_SLURM);
    if (is_slurm ? setting->meaning == editor->last_memory->meaning
                 : (setting->meaning & ~(unsigned)IS_VIRTUAL) != MEMORY_PER_JOB ||
                       !script_find(editor->script, CHUNK))
        return false;
    if (setting->own_line)
        put(editor, setting->own_line, setting->own_line, "#");
    else if (is_slurm)
        put(editor, setting->whole.start, setting->whole.end, "");
    else
        refuse(editor, setting, "PBS refuses this memory beside select; delete it");
    return true;
}

static void edit_memory(struct editor *editor, const struct setting *setting)
{
    const struct script *script = editor->script;
    int64_t mebibytes = mebibytes_for(editor, setting);
    struct phrase size = syntax_size(editor->syntax, mebibytes);
    bool is_lower = mebibytes < divide_up(setting->number, MIB);
    /* Where it is the only limit, the resident size has to stand in for it. */
    bool is_unmeasured = setting->meaning & IS_VIRTUAL && !editor->advice.usage.virtual_bytes &&
                         script->limits_resident;
    if (setting->number == 0 && script_is(script, DIALECT_SLURM))
        text_printf(&editor->edited->notes,
                    "kept the 0 that takes all of a node's memory; %s would do\n", size.text);
    else if (setting->is_missing)
        put(editor, setting->value.end, setting->value.end, phrase_of(":mem=%s", size.text).text);
    else if (is_lower && !editor->may_lower)
        editor->is_held_back = true;
    else if (is_lower ? !is_unmeasured
                      : mebibytes > setting->number / MIB || value_has(setting, ".i"))
        replace(editor, setting, size); /* 1.5G and 2GiB would be refused */
}

static void edit_time(struct editor *editor, const struct setting *setting)
{
    int64_t seconds = editor->time_s - (setting->meaning == TIME_SOFT ? editor->warning_s : 0);
    if (setting->meaning == TIME_LEAST ? setting->number > seconds : setting->number != seconds)
        replace(editor, setting,
                is_bare_number(setting)
                    ? phrase_of("%" PRId64, seconds / editor->script->dialect->bare_s)
                    : syntax_time(editor->syntax, seconds));
}

static void edit(struct editor *editor, const struct setting *setting)
{
    if (is_memory(setting) && !drop_if_in_conflict(editor, setting))
        edit_memory(editor, setting);
    else if (setting->meaning >= TIME_LIMIT && setting->meaning <= TIME_LEAST &&
             known(editor->time_s))
        edit_time(editor, setting);
    else if (setting == editor->lowered_cpus)
        replace(editor, setting, phrase_of("%" PRId64, editor->cpus));
}

static void add_line(struct editor *editor, const char *option, struct phrase value)
{
    const struct script *script = editor->script;
    const char *start = script->text.start;
    const char *newline = strchr(start, '\n');
    const char *ending = newline && newline > start && newline[-1] == '\r' ? "\r\n" : "\n";
    bool is_open = script->block_end > start && script->block_end[-1] != '\n';
    put(editor, script->block_end, script->block_end, is_open ? ending : "");
    text_printf(&editor->edited->text, "%s %s%s%s", script->dialect->prefix, option, value.text,
                is_open ? "" : ending);
}

static void add_missing(struct editor *editor)
{
    const struct script *script = editor->script;
    struct phrase size = size_for(editor, script->dialect->memory_meaning);
    if (script_is(script, DIALECT_LSF))
        size = phrase_of("%s -R \"rusage[mem=%s]\"", size.text,
                         size_for(editor, MEMORY_PER_NODE).text);
    /* The site's default may be higher than a lower bound. */
    if (!editor->last_memory &&
        (editor->advice.request.basis != BASIS_LOWER_BOUND || editor->advice.usage.limit_bytes))
        add_line(editor, script->dialect->memory_option, size);
    if (known(editor->time_s) && !script_find(script, TIME_LIMIT) &&
        !script_find(script, TIME_SOFT))
        add_line(editor, script->dialect->time_option, syntax_time(editor->syntax, editor->time_s));
}

void script_edit(struct edited *edited, const struct script *script, const struct advice *advice)
{
    enum basis basis = advice->request.basis;
    struct editor editor = {edited,
                            script,
                            syntax_find(script->dialect->syntax),
                            *advice,
                            script->text.start,
                            .nodes = script_number(script, NODES, max_i64(advice->usage.nodes, 1)),
                            .may_lower = basis != BASIS_LOWER_BOUND && basis != BASIS_GUESS};
    const struct setting *at = script->settings;
    const struct setting *end = at + script->count;
    for (const struct setting *each = at; each < end; each++)
        editor.last_memory = is_memory(each) ? each : editor.last_memory;
    choose_cpus(&editor);
    choose_time(&editor);
    if (script->work.step_bytes > advice->request.bytes) {
        text_printf(&edited->notes, "%s would do, but its srun --mem asks for more\n",
                    size_for(&editor, MEMORY_PER_NODE).text);
        editor.advice.request.bytes = divide_up(script->work.step_bytes, MIB) * MIB;
    }
    edited->refusal = script->fault;
    if (script->fault)
        return;
    for (; at < end && at->value.start <= script->block_end; at++)
        edit(&editor, at);
    add_missing(&editor);
    for (; at < end; at++)
        edit(&editor, at);
    put(&editor, script->text.end, script->text.end, "");

    if (editor.is_held_back ||
        (basis == BASIS_LOWER_BOUND && !(advice->usage.flags & USAGE_OUT_OF_TIME))) {
        const char *why = "the job did not finish or was not fully measured, so nothing is lowered";
        if (edited->refusal || !script_reads(script, &edited->text))
            text_printf(&edited->notes, "%s\n", why);
        else
            edited->refusal = why;
    }
    if (script_find(script, EXCLUSIVE))
        text_add(&edited->notes,
                 "it stays exclusive, so it waits for whole nodes whatever it asks for\n");
    if (script->ignored_line)
        text_printf(&edited->notes,
                    "line %" PRId64 " is ignored: directives count only above the first command\n",
                    script->ignored_line);
}
