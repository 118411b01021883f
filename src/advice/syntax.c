#include "peakmem/advice/syntax.h"

enum time_style { DAYS_HMS, HMS, HM, MINUTES };

/* In a pattern, @s is the size, @w the whole job's size, @c the CPUs, @n the nodes and @t the
 * time. */
struct form {
    const char *pattern;
    enum scope scope;
};

struct syntax {
    const char *name;
    const char *prefix;
    const char *comment;
    const char *mega;
    const char *giga; /* NULL where there is one unit only */
    int64_t mega_bytes;
    struct form memory;
    const char *memory_with_cpus;
    struct form alternative;
    const char *asked_per_cpu; /* for a job that asked so, and the same per GPU */
    const char *asked_per_gpu;
    bool has_chunks;
    const char *time;
    enum time_style time_style;
    int extra_s;
    const char *cpus;
    const char *assumption;
};

static const struct syntax SYNTAXES[] = {
    {"slurm", "#SBATCH ", "#", "M", "G", MIB, .memory = {"--mem=@s", PER_NODE},
     .alternative = {"--mem-per-cpu=@s", PER_CPU}, .asked_per_cpu = "--mem-per-cpu=@s",
     .asked_per_gpu = "--mem-per-gpu=@s", .time = "--time=@t", .time_style = DAYS_HMS,
     .cpus = "--cpus-per-task=@c"},
    {"pbs", "#PBS ", NULL, "mb", "gb", MIB, .memory = {"-l select=@n:mem=@s", PER_NODE},
     .memory_with_cpus = "-l select=@n:ncpus=@c:mem=@s", .has_chunks = true,
     .time = "-l walltime=@t", .time_style = HMS,
     .assumption = "assumes one chunk per node; keep the rest of your own select"},
    {"torque", "#PBS ", NULL, "mb", "gb", MIB, .memory = {"-l mem=@s", WHOLE_JOB},
     .alternative = {"-l pmem=@s", PER_PROCESS}, .time = "-l walltime=@t", .time_style = HMS,
     .cpus = "-l nodes=1:ppn=@c",
     .assumption = "assumes that your site counts mem for the whole job"},
    /* However a site reserves, it may kill the whole job at -M. */
    {"lsf", "#BSUB ", NULL, "MB", "GB", MIB, .memory = {"-R \"rusage[mem=@s]\" -M @w", PER_NODE},
     .alternative = {"-R \"rusage[mem=@s]\" -M @w", PER_CPU},
     .asked_per_cpu = "-R \"rusage[mem=@s/task]\" -M @w", .time = "-W @t", .time_style = HM,
     .cpus = "-n @c", .assumption = "assumes that your site counts memory per job, not per slot"},
    {"sge", "#$ ", "#", "M", "G", MIB, .memory = {"-l h_vmem=@s", VIRTUAL_PER_CPU},
     .time = "-l h_rt=@t", .time_style = HMS, .cpus = "-pe smp @c",
     .assumption = "assumes that h_vmem limits virtual size, per slot"},
    {"htcondor", "", NULL, "MB", "GB", MIB, .memory = {"request_memory = @s", PER_NODE},
     .cpus = "request_cpus = @c"},
    {"kubernetes", "", "#", "Mi", "Gi", MIB, .memory = {"memory: @s", PER_NODE}, .cpus = "cpu: @c",
     .assumption = "goes under the container's resources.requests and limits"},
    /* Pipelines write -Xmx${task.memory.toGiga()}g, which rounds down. */
    {"nextflow", "", "//", " GB", NULL, GIB, .memory = {"memory '@s'", PER_NODE},
     .time = "time '@tm'", .time_style = MINUTES, .extra_s = NEXTFLOW_EXTRA_S, .cpus = "cpus @c"},
    {"snakemake", "", "#", "", NULL, 1000000, .memory = {"mem_mb=@s", PER_NODE},
     .time = "runtime=@t", .time_style = MINUTES, .cpus = "threads: @c",
     .assumption = "memory and time go under the rule's resources, with a comma between"},
};

const struct syntax *syntax_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(SYNTAXES) && name; i++)
        if (rest_is(name, SYNTAXES[i].name))
            return &SYNTAXES[i];
    return NULL;
}

const char *syntax_name_for(const struct policy *policy, const char *scheduler)
{
    const struct syntax *syntax = policy->syntax ? policy->syntax : syntax_find(scheduler);
    syntax = syntax ? syntax : policy->fallback;
    return syntax ? syntax->name : "slurm";
}

struct phrase syntax_names(void)
{
    struct phrase names = phrase_of("%s", SYNTAXES[0].name);
    for (size_t i = 1; i < COUNT_OF(SYNTAXES); i++)
        names = phrase_of("%s %s", names.text, SYNTAXES[i].name);
    return names;
}

struct writing {
    const struct syntax *syntax;
    const struct record *record;
    const struct advice *advice;
    int64_t cpus; /* as advised */
};

PRINTF_LIKE(2) static void add(struct directive_line *line, const char *format, ...)
{
    size_t length = strlen(line->text);
    va_list values;
    va_start(values, format);
    vsnprintf(line->text + length, sizeof line->text - length, format, values);
    va_end(values);
}

struct phrase syntax_size(const struct syntax *syntax, int64_t megabytes)
{
    bool whole_gigabytes = syntax->giga && megabytes % 1024 == 0;
    return phrase_of("%" PRId64 "%s", whole_gigabytes ? megabytes / 1024 : megabytes,
                     whole_gigabytes ? syntax->giga : syntax->mega);
}

struct phrase syntax_time(const struct syntax *syntax, int64_t seconds)
{
    enum time_style style = syntax->time_style;
    int64_t hours = seconds / 3600;
    int minutes = (int)(seconds / 60 % 60);
    if (style == MINUTES)
        return phrase_of("%" PRId64, seconds / 60);
    if (style == HM)
        return phrase_of("%" PRId64 ":%02d", hours, minutes);
    if (style == DAYS_HMS && hours >= 24)
        return phrase_of("%" PRId64 "-%02d:%02d:00", hours / 24, (int)(hours % 24), minutes);
    return phrase_of("%02" PRId64 ":%02d:00", hours, minutes);
}

static struct phrase value_at(const struct writing *writing, char place, enum scope scope,
                              int64_t parts)
{
    const struct syntax *syntax = writing->syntax;
    const struct advice *advice = writing->advice;
    if (place == 't')
        return syntax_time(syntax, advice->request.time_s + syntax->extra_s);
    if (place == 'c' || place == 'n')
        return phrase_of("%" PRId64, place == 'c' ? writing->cpus : advice->usage.nodes);
    return syntax_size(syntax, place == 'w'
                                   ? request_units(advice, WHOLE_JOB, 1, syntax->mega_bytes)
                                   : request_units(advice, scope, parts, syntax->mega_bytes));
}

static struct directive write_form(const struct writing *writing, const char *prefix,
                                   struct form form)
{
    bool is_per_cpu = form.scope == PER_CPU || form.scope == VIRTUAL_PER_CPU;
    int64_t parts = is_per_cpu ? writing->cpus
                    : form.scope == PER_GPU
                        ? max_i64(writing->record->limit_gpus, writing->record->job_gpus)
                        : 1;
    struct directive directive = {0};
    add(&directive.line, "%s", prefix);
    for (const char *at; (at = strchr(form.pattern, '@')); form.pattern = at + 2)
        add(&directive.line, "%.*s%s", (int)(at - form.pattern), form.pattern,
            value_at(writing, at[1], form.scope, parts).text);
    add(&directive.line, "%s", form.pattern);
    if (form.scope == PER_PROCESS)
        directive.remark = phrase_of("per process");
    else if (parts > 1)
        directive.remark =
            phrase_of("on each of %" PRId64 " %s", parts, is_per_cpu ? "CPUs" : "GPUs");
    return directive;
}

/* Nothing that a terminal or a shell would act on, and short enough for a line. */
static bool is_plain_select(const char *select)
{
    size_t length = 0;
    while (select && select[length] &&
           (isalnum((unsigned char)select[length]) || strchr("=:+-_.^/", select[length])))
        length++;
    return length > 0 && length <= 400 && !select[length];
}

/* Copies a chunk's resources but its memory, and returns its CPUs. */
static int64_t copy_chunk(struct directive_line *line, const char *at, int64_t most_cpus)
{
    int64_t cpus = 1;
    for (size_t length; (length = strcspn(at, ":+")) > 0; at += length + (at[length] == ':')) {
        int name = (int)strcspn(at, "=:+");
        const char *value = at + name + 1;
        bool counts_cpus = at[name] == '=' && is_listed_part(at, (size_t)name, "ncpus ompthreads");
        int64_t count = counts_cpus ? take_integer(&value, INT32_MAX) : UNKNOWN;
        if (known(count)) {
            count = min_known(count, most_cpus);
            add(line, "%.*s=%" PRId64 ":", name, at, count);
            cpus = *at == 'n' ? count : cpus;
        } else if (!starts_with(at, "mem=")) {
            add(line, "%.*s:", (int)length, at);
        }
    }
    return max_i64(cpus, 1);
}

/* The job's own "2:ncpus=4:ngpus=1+1:ncpus=1" with new memory in each chunk. Chunks that share a
 * node share its request as they share its CPUs. */
static struct directive write_chunks(const struct writing *writing, const char *select)
{
    const struct advice *advice = writing->advice;
    int64_t chunks = 0;
    for (const char *at = select; at; at = text_after(at, "+"))
        chunks += max_i64(take_integer(&at, INT32_MAX), 1);
    bool share_nodes =
        chunks > max_i64(advice->usage.nodes, writing->record->nodes) && advice->usage.cpus;
    struct directive directive = {{"#PBS -l select="}};
    for (const char *at = select; at; at = text_after(at, "+")) {
        int64_t cpus = copy_chunk(&directive.line, at, chunks == 1 ? advice->cpus : UNKNOWN);
        int64_t megabytes = request_units(advice, PER_NODE, 1, MIB);
        if (share_nodes && cpus < advice->usage.cpus)
            megabytes = cpus * request_units(advice, PER_CPU, advice->usage.cpus, MIB);
        add(&directive.line, "mem=%s%s", syntax_size(writing->syntax, megabytes).text,
            strchr(at, '+') ? "+" : "");
    }
    return directive;
}

struct directives syntax_write(const struct record *record, const struct advice *advice)
{
    const struct syntax *syntax = syntax_find(record->syntax);
    const struct usage *usage = &advice->usage;
    int64_t cpus = known(advice->cpus) ? advice->cpus : usage->cpus;
    struct writing writing = {syntax, record, advice, clamp_i64(cpus, 1, INT32_MAX)};
    struct form first = syntax->memory;
    struct form second = syntax->alternative;
    if (syntax->memory_with_cpus && usage->cpus > 0)
        first.pattern = syntax->memory_with_cpus;
    bool asked_per_cpu = syntax->asked_per_cpu && record->limit_per_cpu == 1 && usage->cpus > 0;
    if (syntax->asked_per_gpu && record->limit_gpus > 0) {
        second.pattern = NULL;
        first = (struct form){syntax->asked_per_gpu, PER_GPU};
    } else if (asked_per_cpu) {
        second = first;
        first = (struct form){syntax->asked_per_cpu, PER_CPU};
    }
    bool has_chunks = syntax->has_chunks && is_plain_select(record->select);

    struct directives lines = {
        .memory = has_chunks ? write_chunks(&writing, record->select)
                             : write_form(&writing, syntax->prefix, first),
        .assumption = asked_per_cpu || has_chunks ? NULL : syntax->assumption,
        .comment = syntax->comment,
        .is_virtual = first.scope == VIRTUAL_PER_CPU && usage->virtual_bytes > usage->need_bytes,
    };
    if (first.scope == VIRTUAL_PER_CPU && !usage->virtual_bytes)
        lines.assumption = "h_vmem limits virtual size, which is unknown and may be far larger";
    if (second.pattern && (syntax->alternative.scope != PER_CPU || writing.cpus > 1))
        lines.alternative = write_form(&writing, "or ", second);
    if (syntax->asked_per_gpu && record->job_gpus > 0 && first.scope == PER_NODE)
        lines.per_gpu = write_form(&writing, "or ", (struct form){syntax->asked_per_gpu, PER_GPU});
    if (syntax->cpus && known(advice->cpus)) {
        lines.cpus = write_form(&writing, syntax->prefix, (struct form){syntax->cpus});
        lines.cpus.remark =
            phrase_of("at most %.1f of %" PRId64 " were busy",
                      (double)round_up(10 * advice->request.busy_cpus) / 10, usage->cpus);
    }
    if (syntax->time && known(advice->request.time_s)) {
        lines.time = write_form(&writing, syntax->prefix, (struct form){syntax->time});
        if (usage->flags & USAGE_OUT_OF_TIME)
            lines.time.remark = phrase_of("a guess: twice the time that it had");
        else if (usage->flags & USAGE_FAILED)
            lines.time.remark = phrase_of("at least; it may need more");
    }
    return lines;
}
