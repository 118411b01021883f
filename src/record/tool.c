#include "peakmem/record/command.h"

/* The kernel cuts a process's name to this. */
enum { PROCESS_NAME_LENGTH = 15 };

#define SHELLS "sh bash dash zsh ksh csh tcsh"
#define SHELL_VALUED "-o -O -eo -euo -euxo"

/* Shell commands that only prepare for the work. */
#define PREPARING "cd export set source . module ulimit umask mkdir echo wait for done fi }"

#define RUNNERS "xargs parallel find make gmake ninja flock Apptainer Singularity"

/* Listed rather than guessed: in `./model small` the second word is an input, and runs on
 * different inputs belong together. */
#define WITH_SUBCOMMANDS                                                                           \
    "samtools bcftools bedtools bamtools sambamba bwa bwa-mem2 gatk picard salmon kallisto "       \
    "seqkit seqtk diamond mmseqs foldseek cellranger spaceranger qiime macs2 macs3 vg meryl "      \
    "jellyfish mash sourmash gtdbtk checkm dorado delly gmx gmx_mpi nextflow git cargo go npm "    \
    "pip conda mamba spack docker podman apptainer singularity flux"

static const struct interpreter {
    const char *names;   /* without a version */
    const char *valued;  /* options whose value is the next word, and is not the script */
    const char *inlined; /* options that give the code itself, or take it from standard input */
} INTERPRETERS[] = {
    {"python pypy ipython", "-W -X", "-c -"},
    {SHELLS, SHELL_VALUED, "-s"},
    {"Rscript R", "", "-e - --args"},
    {"perl ruby lua tclsh octave mono", "-I -r", "-e -E --eval -"},
    {"php", "-d", "-r"},
    {"node nodejs", "-r --require", "-e -p --eval --print -"},
    {"julia", "-t -p -J --threads", "-e -E --eval -"},
    {"java", "-cp -classpath --class-path -p --module-path --add-opens --add-modules", ""},
    {"dotnet", "", ""},
};

static bool is_one_of(const char *program, const char *names)
{
    size_t length = strlen(program);
    while (length > 0 && strchr("0123456789.", program[length - 1]))
        length--;
    return is_listed_part(program, length, names);
}

/* A letter may end a cluster, as in -uc, or have the code attached. Taken for a script's name, the
 * code or an argument would reach a site's records, which must hold neither. */
static bool gives_code(const char *option, const char *inlined)
{
    if (option[0] != '-' || !option[1] || option[1] == '-')
        return is_listed_part(option, strcspn(option, "="), inlined);
    const char last[] = {'-', option[strlen(option) - 1], '\0'};
    return is_listed_part(option, 2, inlined) || is_listed(last, inlined);
}

/* The word that names the work: an interpreter's script, or else the program. */
static const char *const *past_interpreter(const char *const *words)
{
    for (size_t i = 0; i < COUNT_OF(INTERPRETERS); i++) {
        if (!is_one_of(base_name(*words), INTERPRETERS[i].names))
            continue;
        const char *const *script = words + 1;
        if (script[0] && script[1] && strcmp(*script, "CMD") == 0) /* R CMD BATCH */
            script += 2;
        script = command_past_options(script, INTERPRETERS[i].valued);
        for (const char *const *option = words + 1; option < script; option++)
            if (gives_code(*option, INTERPRETERS[i].inlined))
                return words;
        return *script && *base_name(*script) ? script : words;
    }
    return words;
}

static const char *subcommand_of(const char *const *words)
{
    const char *name = base_name(*words);
    if (!is_listed_part(name, strcspn(name, "."), WITH_SUBCOMMANDS))
        return NULL;
    const char *word = *command_past_options(words + 1, "-C -c -log --java-options");
    return word && isalpha((unsigned char)*word) && !strpbrk(word, "./= ") ? word : NULL;
}

/* A scheduler runs its own copy of a job script, under a name that says nothing. */
static bool is_spooled_script(const char *name, const struct record *record)
{
    return strcmp(name, "slurm_script") == 0 ||
           (record->job_id && starts_with_digit(name) && strstr(name, record->job_id));
}

static struct phrase name_of(const char *const *words, const struct record *record)
{
    words = past_interpreter(words);
    const char *name = base_name(*words);
    const char *subcommand = subcommand_of(words);
    /* What Rscript becomes. */
    for (size_t i = 1; strcmp(name, "R") == 0 && words[i]; i++)
        if (starts_with(words[i], "--file=") && strcmp(words[i], "--file=-") != 0)
            name = base_name(words[i] + strlen("--file="));
    if (record && record->job_name && is_spooled_script(name, record))
        name = record->job_name;
    return subcommand ? phrase_of("%s %s", name, subcommand) : phrase_of("%s", name);
}

static bool runs_as(const char *const *words, const char *process)
{
    return strncmp(base_name(*words), process, PROCESS_NAME_LENGTH) == 0 ||
           strncmp(base_name(*past_interpreter(words)), process, PROCESS_NAME_LENGTH) == 0;
}

static struct phrase name_of_line(const char *line, const struct record *record)
{
    const char *largest = record->top_count > 0 ? record->top[0].name : NULL;
    struct phrase first = phrase_of("sh");
    size_t count = 0;
    for (struct simple_command command; command_take(&line, &command);) {
        const char *const *words = command_past_prefixes(command.words, true);
        if (!*words || is_listed(*words, PREPARING))
            continue;
        if (largest && runs_as(words, largest))
            return name_of(words, record);
        if (count++ == 0)
            first = name_of(words, record);
    }
    return count > 1 && largest && !is_one_of(largest, SHELLS) ? phrase_of("%s", largest) : first;
}

/* The LINE of `sh -c LINE`, or NULL. */
static const char *shell_line_in(const char *const *words)
{
    if (!is_one_of(base_name(*words), SHELLS))
        return NULL;
    const char *const *line = command_past_options(words + 1, SHELL_VALUED);
    for (const char *const *option = words + 1; option < line; option++)
        if (**option == '-' && (*option)[1] != '-' && strchr(*option, 'c'))
            return *line;
    return NULL;
}

struct phrase tool_of_command(const struct record *record)
{
    const char *all[COMMAND_WORDS_MAX + 1] = {0};
    for (size_t i = 0; i < record->command.count && i < COMMAND_WORDS_MAX; i++)
        all[i] = record->command.words[i];
    if (record->command.count == 1)
        return name_of_line(all[0], record);
    const char *const *words = command_past_prefixes(all, true);
    if (!*words)
        return phrase_of("%s", record->job_name ? record->job_name : "unknown");
    const char *line = shell_line_in(words);
    return line ? name_of_line(line, record) : name_of(words, record);
}

struct phrase tool_of_words(const char *const *words)
{
    /* A program that has rewritten its arguments may have joined them. */
    if (!words[1] && !strchr("/.", **words))
        return phrase_of("%s", base_name(phrase_until(*words, " :").text));
    const char *const *script = past_interpreter(words);
    const char *const *launched = command_past_prefixes(script, true);
    return name_of(launched != script && *launched ? launched : words, NULL);
}

bool tool_only_runs_others(const char *const *words)
{
    const char *program = base_name(*words + (**words == '-'));
    const char *const *script = past_interpreter(words);
    const char *name = base_name(*script);
    return is_one_of(program, SHELLS) || is_listed_part(name, strcspn(name, " "), RUNNERS) ||
           command_past_prefixes(script, false) != script;
}

const char *record_tool(const struct record *record, struct phrase *scratch)
{
    if (record->tool || record->label)
        return record->tool ? record->tool : record->label;
    *scratch = tool_of_command(record);
    return scratch->text;
}
