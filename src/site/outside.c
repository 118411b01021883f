#include "peakmem/site/outside.h"

#include <string.h>

#include "peakmem/base/words.h"
#include "peakmem/site/hosts.h"

static const char *const LAUNCHERS[] = {"srun", "aprun", "jsrun", "ibrun", NULL};
static const char *const SENDERS[] = {"sbatch", "qsub", "bsub", "condor_submit", "ssh", NULL};
static const char *const CONTAINER_CLIENTS[] = {"docker", "kubectl", NULL};
static const char *const CONTAINER_VERBS[] = {"run", "exec", "start", "build", "compose", NULL};

/* Programs that only run the command that follows their own options. */
static const char *const PREFIXES[] = {"env",  "time",   "timeout", "nice", "nohup",
                                       "exec", "stdbuf", "sudo",    NULL};

enum { WORDS_MAX = 64 };

/* mpiexec.hydra and mpirun_rsh too. */
static const char *mpi_launcher(const char *name)
{
    static const char *const NAMES[] = {"mpiexec", "mpirun", NULL};
    return name[0] == 'm' ? find_word(phrase_of("%.*s", (int)strcspn(name, "._"), name).text, NAMES)
                          : NULL;
}

static bool file_names_another_host(const char *path, const char *host)
{
    struct text buffer = {0};
    bool another = hosts_name_another(site_file(path, &buffer), host);
    text_free(&buffer);
    return another;
}

bool outside_job_spans_nodes(environment variables, const char *host)
{
    return known(environment_count(variables, "SLURM_JOB_NUM_NODES", 2)) ||
           known(environment_count(variables, "NHOSTS", 2)) ||
           file_names_another_host(environment_get(variables, "PBS_NODEFILE"), host) ||
           file_names_another_host(environment_get(variables, "LSB_DJOB_HOSTFILE"), host);
}

/* `words` are mpiexec's and its program's, and end in NULL. */
static bool spans_nodes(environment variables, const char *const *words, const char *host)
{
    static const char *const LISTS[] = {"H", "host", "hosts", NULL};
    static const char *const FILES[] = {"hostfile", "machinefile", NULL};
    bool in_own_options = true; /* after them, -f is more likely the program's */
    for (size_t i = 1; words[i]; i++) {
        const char *option = words[i] + strspn(words[i], "-");
        if (option == words[i]) {
            in_own_options = in_own_options && words[i - 1][0] == '-';
            continue;
        }
        size_t length = strcspn(option, "=");
        struct phrase name = phrase_of("%.*s", (int)length, option);
        const char *value = option[length] ? option + length + 1 : words[i + 1];
        if (value && find_word(name.text, LISTS))
            return hosts_name_another(value, host);
        if (find_word(name.text, FILES) || (in_own_options && strcmp(name.text, "f") == 0))
            return file_names_another_host(value, host);
    }
    return outside_job_spans_nodes(variables, host);
}

static const char *const *past_prefixes(const char *const *words)
{
    for (bool in_prefix = false; *words; words++) {
        bool is_option = in_prefix && strchr("-0123456789", **words);
        if (find_word(base_name(*words), PREFIXES))
            in_prefix = true;
        else if (!is_option && !strchr(*words, '='))
            break;
    }
    return words;
}

static const char *outside_words(environment variables, const char *const *words, const char *host)
{
    words = past_prefixes(words);
    const char *name = *words ? base_name(*words) : "";
    if (mpi_launcher(name))
        return spans_nodes(variables, words, host) ? mpi_launcher(name) : NULL;
    for (size_t i = 1; find_word(name, CONTAINER_CLIENTS) && words[i]; i++)
        if (find_word(words[i], CONTAINER_VERBS))
            return find_word(name, CONTAINER_CLIENTS);
    const char *launcher = find_word(name, LAUNCHERS);
    return launcher ? launcher : find_word(name, SENDERS);
}

const char *outside_command(environment variables, const struct record *record)
{
    const char *words[WORDS_MAX + 1] = {0};
    const struct word_list *command = &record->command;
    for (size_t i = 0; i < command->count && i < WORDS_MAX; i++)
        words[i] = command->words[i];
    /* A shell line of several commands is judged by the processes that it starts. */
    if (command->count != 1 || !strchr(words[0], ' ') || strpbrk(words[0], "|&;\n"))
        return outside_words(variables, words, record->host);

    struct text line = {0};
    char *rest = NULL;
    text_add(&line, words[0]);
    for (size_t i = 0; i < WORDS_MAX && line.data; i++)
        words[i] = strtok_r(i ? NULL : line.data, BLANKS, &rest);
    const char *via = outside_words(variables, words, record->host);
    text_free(&line);
    return via;
}

void outside_note_process(struct outside *outside, const char *name)
{
    if (!outside->launcher)
        outside->launcher = find_word(name, LAUNCHERS);
    if (!outside->launcher && outside->job_spans_nodes)
        outside->launcher = mpi_launcher(name);
    if (!outside->sender)
        outside->sender = find_word(name, SENDERS);
    if (!outside->sender)
        outside->sender = find_word(name, CONTAINER_CLIENTS);
}
