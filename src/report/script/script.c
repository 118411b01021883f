#include "peakmem/report/script/script.h"

/* Options whose value holds settings of its own. */
enum { RESOURCE_LIST = EXCLUSIVE + 1, SELECT_LIST, NODE_LIST, LSF_RESOURCES, PARALLEL_SLOTS };

/* A list of these ends in one without names. */
struct script_option {
    const char *names;
    unsigned meaning;
};

static const struct script_option SBATCH[] = {
    {"--mem", MEMORY_PER_NODE},
    {"--mem-per-cpu", MEMORY_PER_CPU},
    {"--mem-per-gpu", MEMORY_PER_GPU},
    {"--time -t", TIME_LIMIT},
    {"--time-min", TIME_LEAST},
    {"--signal", TIME_SIGNAL},
    {"--cpus-per-task -c", CPUS_PER_TASK},
    {"--cpus-per-gpu", CPUS_PER_GPU},
    {"--ntasks -n", TASKS},
    {"--ntasks-per-node --tasks-per-node", TASKS_PER_NODE},
    {"--nodes -N", NODES},
    {"--gpus -G", GPUS_PER_JOB},
    {"--gpus-per-node --gres", GPUS_PER_NODE},
    {"--gpus-per-task", GPUS_PER_TASK},
    {"--job-name -J", JOB_NAME},
    {"--array -a", ARRAY},
    {"--exclusive", EXCLUSIVE},
    {0}};

static const struct script_option PBS[] = {{"-l", RESOURCE_LIST},
                                           {"-N", JOB_NAME},
                                           {"-J -t", ARRAY},
                                           {"select", SELECT_LIST},
                                           {"nodes", NODE_LIST},
                                           {"mem", MEMORY_PER_JOB},
                                           {"pmem", MEMORY_PER_PROCESS},
                                           {"vmem", MEMORY_PER_JOB | IS_VIRTUAL},
                                           {"pvmem", MEMORY_PER_PROCESS | IS_VIRTUAL},
                                           {"walltime", TIME_LIMIT},
                                           {"soft_walltime", TIME_LEAST},
                                           {"ncpus ppn", CPUS_PER_TASK},
                                           {"procs mpiprocs ompthreads", TASKS},
                                           {0}};

static const struct script_option BSUB[] = {
    {"-M", MEMORY_PER_JOB}, {"-R", LSF_RESOURCES}, {"-W", TIME_LIMIT}, {"-We", TIME_LEAST},
    {"-n", CPUS_PER_JOB},   {"-J", JOB_NAME},      {"-x", EXCLUSIVE},  {0}};

static const struct script_option SGE[] = {
    {"-l", RESOURCE_LIST},
    {"-pe", PARALLEL_SLOTS},
    {"-N", JOB_NAME},
    {"-t", ARRAY},
    {"h_vmem s_vmem h_data", MEMORY_PER_CPU | IS_VIRTUAL},
    {"m_mem_free mem_free mf virtual_free vf h_rss mem", MEMORY_PER_CPU},
    {"h_rt", TIME_LIMIT},
    {"s_rt", TIME_SOFT},
    {0}};

const struct dialect DIALECTS[] = {
    [DIALECT_SLURM] = {"slurm", "#SBATCH", false, false, MIB, 60, SBATCH,
                       "--time=", "--mem=", MEMORY_PER_NODE},
    [DIALECT_PBS] = {"pbs", "#PBS", true, false, 1, 1, PBS,
                     "-l walltime=", "-l mem=", MEMORY_PER_JOB},
    [DIALECT_LSF] = {"lsf", "#BSUB", true, true, MIB, 60, BSUB, "-W ", "-M ", MEMORY_PER_JOB},
    [DIALECT_SGE] = {"sge", "#$", false, true, 1, 1, SGE,
                     "-l h_rt=", "-l h_vmem=", MEMORY_PER_CPU | IS_VIRTUAL},
};

/* Up to the first of the marks. */
static struct span span_before(struct span span, const char *marks)
{
    const char *end = span.start;
    while (end < span.end && !strchr(marks, *end))
        end++;
    return (struct span){span.start, end};
}

/* Without the quotes around it, or the line break of a directive that PBS continues. */
static struct span unquoted(struct span span)
{
    while (span.start < span.end && strchr("'\"\\" BLANKS, *span.start))
        span.start++;
    while (span.start < span.end && strchr("'\"\\" BLANKS, span.end[-1]))
        span.end--;
    return span;
}

/* sbatch also takes the beginning of a long option. */
static const struct script_option *find_option(const struct script *script, struct span name)
{
    const struct script_option *shortened = NULL;
    size_t length = span_length(name);
    for (const struct script_option *option = script->dialect->options; option->names; option++) {
        if (is_listed_part(name.start, length, option->names))
            return option;
        if (length > strlen("--ex") && starts_with(name.start, "--") && !shortened &&
            strncmp(option->names, name.start, length) == 0)
            shortened = option;
    }
    return shortened;
}

/* "90", "1:30:00", "2-12". Two parts are minutes and seconds, but in LSF hours and minutes. */
static int64_t seconds_in(const char *at, const struct dialect *dialect)
{
    if (rest_is(at, "unlimited") || rest_is(at, "infinite") || rest_is(at, "infinity"))
        return 0;
    int64_t days = strchr(at, '-') ? take_integer(&at, INT32_MAX) : 0;
    bool has_days = *at == '-';
    int64_t total = 0;
    int parts = 0;
    for (at += has_days; parts < 3 && (parts == 0 || *at == ':'); parts++) {
        at += parts > 0;
        total = total * 60 + (*at == ':' ? 0 : or_zero(take_integer(&at, INT32_MAX)));
    }
    for (; has_days && parts < 3; parts++)
        total *= 60;
    bool is_minutes = dialect == &DIALECTS[DIALECT_LSF] || (parts == 1 && dialect->bare_s == 60);
    return *at || !known(days) ? UNKNOWN : days * 86400 + total * (is_minutes ? 60 : 1);
}

/* "2", "a100:2", "gpu", "gpu:a100:2,tmp:4". */
static int64_t gpus_in(const char *list, bool is_gres)
{
    const char *gpu = is_gres ? strstr(list, "gpu") : list;
    if (!gpu)
        return UNKNOWN;
    struct phrase item = phrase_of(":%.*s", (int)strcspn(gpu, ","), gpu);
    return max_i64(parse_count(strrchr(item.text, ':') + 1), 1);
}

static int64_t number_in(const struct script *script, const struct setting *setting)
{
    struct phrase value = phrase_of("%.*s", (int)span_length(setting->value), setting->value.start);
    const char *at = value.text;
    if (!*at || (span_length(setting->value) != strlen(at) && setting->meaning <= TIME_LEAST))
        return UNKNOWN;
    if (is_memory(setting)) {
        int64_t count = take_integer(&at, QUANTITY_MAX / script->dialect->bare_bytes);
        bool is_bare = count == 0 ? *at != '.' : known(count) && !*at;
        return is_bare ? count * script->dialect->bare_bytes : parse_size(value.text);
    }
    if (setting->meaning == TIME_SIGNAL)
        return strchr(at, '@') ? parse_count(strchr(at, '@') + 1) : 60;
    if (setting->meaning <= TIME_LEAST)
        return seconds_in(at, script->dialect);
    if (setting->meaning >= GPUS_PER_JOB && setting->meaning <= GPUS_PER_TASK)
        return gpus_in(at, starts_with(setting->whole.start, "--gr"));
    return take_integer(&at, 1000000);
}

/* `from` has all but the meaning and the value. */
static void add(struct script *script, struct setting from, unsigned meaning, struct span value)
{
    from.meaning = meaning;
    from.value = unquoted(value);
    from.number = number_in(script, &from);
    if (meaning == GPUS_PER_NODE && !known(from.number))
        return;
    script->limits_resident |= meaning < IS_VIRTUAL;
    if (script->count == SETTINGS_MAX)
        script->fault = "it has more than 256 settings";
    else
        script->settings[script->count++] = from;
}

/* The option that "name=value" sets, or NULL. */
static const struct script_option *split_pair(const struct script *script, struct span *pair)
{
    struct span name = span_before(*pair, "=");
    pair->start = name.end + (name.end < pair->end);
    return name.end < pair->end ? find_option(script, unquoted(name)) : NULL;
}

/* "2:ncpus=8:mem=4gb+1:ncpus=1" after select, or "2:ppn=8" after nodes. */
static void read_chunks(struct script *script, struct setting from, struct span list, bool selects)
{
    for (struct span chunk; list.start < list.end; list.start = chunk.end + 1) {
        chunk = span_before(list, "+");
        size_t first = script->count;
        add(script, from, selects ? CHUNK : NODES, chunk);
        int64_t cpus = 1;
        from.is_missing = selects;
        for (struct span rest = chunk, pair; rest.start < rest.end; rest.start = pair.end + 1) {
            pair = span_before(rest, ":");
            const struct script_option *option = split_pair(script, &pair);
            unsigned meaning = option ? option->meaning : JOB_NAME;
            from.is_missing &= meaning != MEMORY_PER_JOB;
            if (selects && (meaning & ~(unsigned)IS_VIRTUAL) == MEMORY_PER_JOB)
                add(script, (struct setting){.line = from.line},
                    MEMORY_PER_CHUNK | (meaning & IS_VIRTUAL), pair);
            else if (meaning == CPUS_PER_TASK || meaning == TASKS)
                add(script, from, meaning, pair);
            cpus = meaning == CPUS_PER_TASK ? script_number(script, meaning, 1) : cpus;
        }
        if (from.is_missing)
            add(script, from, MEMORY_PER_CHUNK, (struct span){chunk.end, chunk.end});
        for (size_t i = first; i < script->count; i++) {
            script->settings[i].chunks = script->settings[first].number;
            script->settings[i].chunk_cpus = cpus;
        }
    }
}

/* "mem=4gb,walltime=1:00:00" */
static void read_list(struct script *script, struct setting from, struct span list)
{
    for (struct span rest = list, pair; rest.start < rest.end; rest.start = pair.end + 1) {
        pair = span_before(rest, ",");
        from.own_line = pair.end == list.end ? from.own_line : NULL;
        const struct script_option *option = split_pair(script, &pair);
        if (option && (option->meaning == SELECT_LIST || option->meaning == NODE_LIST))
            read_chunks(script, from, unquoted(pair), option->meaning == SELECT_LIST);
        else if (option && option->meaning <= EXCLUSIVE)
            add(script, from, option->meaning, pair);
    }
}

/* Both sizes of "select[mem>4000] rusage[mem=4000/task]": some sites want them equal. */
static void read_lsf_resources(struct script *script, struct setting from, struct span list)
{
    for (const char *at = list.start; at + strlen("mem") < list.end; at++) {
        if (!starts_with(at, "mem") || isalnum((unsigned char)at[-1]) || at[-1] == '_')
            continue;
        const char *sign = at + strlen("mem") + strspn(at + strlen("mem"), " ");
        const char *start = sign + strspn(sign, "=> ");
        struct span size = span_before((struct span){start, list.end}, " ]:,/&|)");
        if (start > sign && start < list.end)
            add(script, from, starts_with(size.end, "/task") ? MEMORY_PER_CPU : MEMORY_PER_NODE,
                size);
        at = size.end - 1;
    }
}

/* Empty at the end of the line, or at a comment. */
static struct span take_word(struct script *script, struct span *rest)
{
    const char *at = rest->start;
    while (at < rest->end && (strchr(BLANKS, *at) || (*at == '\\' && strchr("\r\n", at[1]))))
        at++;
    struct span word = {at};
    char quote = 0;
    for (; at < rest->end && (quote || !strchr(BLANKS "#", *at)); at++) {
        if (*at == '\\' && at + 1 < rest->end)
            at += at[1] == '\r' && at + 2 < rest->end ? 2 : 1;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = (char)(quote ? 0 : *at);
    }
    if (quote)
        script->fault = "a directive has a quote that is not closed";
    rest->start = word.end = at;
    return word;
}

/* Leaves in `word` the value that is joined to the option, as in -t90 or --time=90. */
static const struct script_option *split_option(const struct script *script, struct span *word)
{
    struct span name = span_before(*word, "=");
    const struct script_option *option = find_option(script, name);
    bool is_lsf_word = script_is(script, DIALECT_LSF) && isalpha((unsigned char)word->start[2]);
    if (!option && span_length(*word) > 2 && !is_lsf_word && !script_is(script, DIALECT_SGE)) {
        name.end = word->start + 2;
        option = find_option(script, name);
    }
    word->start = name.end + (name.end < word->end && *name.end == '=');
    return option;
}

static void read_directive(struct script *script, struct setting from, struct span rest)
{
    bool is_first = true;
    for (struct span word; word = take_word(script, &rest), span_length(word) > 0;
         is_first = false) {
        from.whole = word;
        /* Later on the line, what is quoted is some other option's value. */
        struct span value = is_first && strchr("'\"", *word.start) ? unquoted(word) : word;
        if (is_listed_part(word.start, span_length(word), "hetjob packjob") && is_first)
            script->fault = "each part of a heterogeneous job needs its own request";
        const struct script_option *option =
            span_length(value) > 1 && *value.start == '-' ? split_option(script, &value) : NULL;
        if (!option || (option->meaning == EXCLUSIVE && span_length(value) > 0))
            continue;
        if (span_length(value) == 0 && option->meaning != EXCLUSIVE)
            value = take_word(script, &rest);
        if (option->meaning == PARALLEL_SLOTS)
            value = take_word(script, &rest);
        from.whole.end = rest.start;
        if (!is_first || span_length(take_word(script, &(struct span){rest.start, rest.end})) > 0)
            from.own_line = NULL;
        if (option->meaning == RESOURCE_LIST)
            read_list(script, from, unquoted(value));
        else if (option->meaning == LSF_RESOURCES)
            read_lsf_resources(script, from, value);
        else if (option->meaning == PARALLEL_SLOTS)
            add(script, from, CPUS_PER_JOB, value);
        else /* LSF's times may end in "/host" */
            add(script, from, option->meaning,
                option->meaning == JOB_NAME ? value : span_before(value, "/"));
    }
}

/* What follows the prefix, or NULL. "#$HOME/bin/old" is a comment. */
static const char *directive_in(const struct script_line *line, const struct dialect *dialect)
{
    const char *at = line->start + (dialect->may_indent ? strspn(line->start, " \t") : 0);
    at = text_past(at, dialect->prefix);
    return at && (at[strspn(at, " \t")] == '-' || dialect != &DIALECTS[DIALECT_SGE]) ? at : NULL;
}

/* Directives above the first command count for more than those below, and `syntax` breaks ties. */
static const struct dialect *dialect_of(struct span text, const char *syntax, bool *has_directives)
{
    const struct dialect *best = DIALECTS;
    int best_score = 0;
    EACH (dialect, DIALECTS, DIALECT_COUNT) {
        int score = 0;
        for (struct script_line line = {.rest = text}; score == 0 && script_next_line(&line);)
            if (!line.is_in_text && directive_in(&line, dialect))
                score = line.follows_command ? 2 : 4;
        score += syntax && strcmp(strcmp(syntax, "torque") ? syntax : "pbs", dialect->syntax) == 0;
        if (score > best_score) {
            best = dialect;
            best_score = score;
        }
    }
    *has_directives = best_score > 1;
    return best;
}

void script_read(struct script *script, const struct text *text, const char *syntax)
{
    struct span all = {text_string(text), text_string(text) + text->length};
    bool has_directives = false;
    *script =
        (struct script){all, dialect_of(all, syntax, &has_directives), .block_end = all.start};
    script->work = script_work_of(all);
    if (!has_directives && !starts_with(all.start, "#!"))
        script->fault = "it is no job script: it has neither directives nor a #! line";
    for (struct script_line line = {.rest = all}; script_next_line(&line);) {
        const char *start = directive_in(&line, script->dialect);
        struct setting from = {.line = line.number,
                               .own_line = line.start + strspn(line.start, " \t"),
                               .is_in_text = line.is_in_text};
        if (start && line.follows_command && !script->dialect->reads_past_commands) {
            if (!script->ignored_line && !line.is_in_text)
                script->ignored_line = line.number;
            continue;
        }
        while (start && script_is(script, DIALECT_PBS) && *line.words_end == '\\') {
            if (!script_next_line(&line)) {
                script->fault = "its last directive ends in a backslash";
                break;
            }
            from.own_line = NULL;
            line.is_command = false;
            line.text_end = (struct span){0};
        }
        if (start && memchr(start, '\0', (size_t)(line.end - start)))
            script->fault = "a directive holds a NUL byte";
        else if (start)
            read_directive(script, from, (struct span){start, line.end});
        if (start ? !line.follows_command : line.number == 1 && starts_with(line.start, "#!"))
            script->block_end = line.rest.start;
    }
}

bool script_reads(const struct script *script, const struct text *text)
{
    return text->length == span_length(script->text) &&
           memcmp(text_string(text), script->text.start, text->length) == 0;
}

const struct setting *script_find(const struct script *script, unsigned meaning)
{
    for (size_t i = script->count; i > 0; i--)
        if (script->settings[i - 1].meaning == meaning)
            return &script->settings[i - 1];
    return NULL;
}

int64_t script_number(const struct script *script, unsigned meaning, int64_t otherwise)
{
    const struct setting *setting = script_find(script, meaning);
    return setting && setting->number > 0 ? setting->number : otherwise;
}

int64_t script_gpus_on_node(const struct script *script, int64_t nodes)
{
    int64_t tasks = script_number(script, TASKS_PER_NODE, script_number(script, TASKS, 0) / nodes);
    int64_t of_tasks = script_number(script, GPUS_PER_TASK, 0) * max_i64(tasks, 1);
    int64_t of_job = script_number(script, GPUS_PER_JOB, 0) / nodes;
    return max_i64(script_number(script, GPUS_PER_NODE, max_i64(of_job, of_tasks)), 1);
}

bool script_names_job(const struct script *script, const char *path, const char *job_name)
{
    const struct setting *setting = script_find(script, JOB_NAME);
    if (!job_name || !setting)
        return compare_strings(job_name, base_name(path)) == 0;
    /* LSF's arrays are named "fit[1-9]", and their tasks "fit[3]". */
    const char *marks = script_is(script, DIALECT_LSF) ? "[" : "";
    struct span name = span_before(setting->value, marks);
    return strcmp(job_name, base_name(path)) == 0 ||
           (strcspn(job_name, marks) == span_length(name) &&
            strncmp(job_name, name.start, span_length(name)) == 0);
}
