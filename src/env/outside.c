#include "peakmem/env/outside.h"
#include "peakmem/env/scheduler.h"
#include "peakmem/record/command.h"

static const char *const LAUNCHERS[] = {"srun",      "aprun",   "jsrun", "ibrun", "pbsdsh",
                                        "pbs_tmrsh", "blaunch", "lsrun", "qrsh",  NULL};
static const char *const SENDERS[] = {"sbatch", "qsub", "bsub", "condor_submit", "ssh", NULL};
static const char *const CONTAINER_CLIENTS[] = {"docker", "kubectl", NULL};

static const char *const FLUX_COMMANDS[] = {"flux run",        "flux mini", "flux submit",
                                            "flux bulksubmit", "flux exec", "flux batch",
                                            "flux alloc",      NULL};

/* mpiexec.hydra and mpirun_rsh too. */
static const char *mpi_launcher(const char *name)
{
    static const char *const NAMES[] = {"mpiexec", "mpirun", NULL};
    return name[0] == 'm' ? find_word(phrase_until(name, "._").text, NAMES) : NULL;
}

static bool has_others(struct host_counts counts)
{
    return counts.here < counts.slots;
}

static bool is_in_daemons_folder(const char *path)
{
    return path && (strstr(path, "/pals/") || strstr(path, "/parastation/"));
}

/* Cray PALS's and ParaStation's mpiexec asks a daemon to start the ranks, even on one node. */
static bool has_mpi_daemon(environment variables)
{
    for (environment entry = variables; *entry; entry++)
        if (starts_with(*entry, "PALS_"))
            return true;
    return is_in_daemons_folder(environment_get(variables, "PATH"));
}

static bool job_spans_nodes(environment variables, const char *host)
{
    return known(environment_count(variables, "SLURM_JOB_NUM_NODES", 2)) ||
           known(environment_count(variables, "NHOSTS", 2)) ||
           has_others(hosts_count_file(environment_get(variables, "PBS_NODEFILE"), host)) ||
           has_others(hosts_count_file(environment_get(variables, "LSB_DJOB_HOSTFILE"), host));
}

bool outside_job_spans_nodes(environment variables, const char *host)
{
    return has_mpi_daemon(variables) || job_spans_nodes(variables, host);
}

/* `words` are mpiexec's and its program's, and end in NULL. */
static bool spans_nodes(environment variables, const char *const *words, const char *host)
{
    bool in_own_options = true; /* after them, -f is more likely the program's */
    for (size_t i = 1; words[i]; i++) {
        const char *option = words[i] + strspn(words[i], "-");
        if (option == words[i]) {
            in_own_options = in_own_options && words[i - 1][0] == '-';
            continue;
        }
        struct phrase name = phrase_until(option, "=");
        const char *value = strchr(option, '=') ? text_after(option, "=") : words[i + 1];
        if (value && is_listed(name.text, "H host hosts"))
            return has_others(hosts_count(value, host, false));
        if (is_listed(name.text,
                      in_own_options ? "hostfile machinefile f" : "hostfile machinefile"))
            return has_others(hosts_count_file(value, host));
    }
    return job_spans_nodes(variables, host);
}

static const char *outside_words(environment variables, const char *const *words, const char *host)
{
    words = command_past_prefixes(words, false);
    const char *name = *words ? base_name(*words) : "";
    if (mpi_launcher(name)) {
        bool by_daemon = name == *words ? has_mpi_daemon(variables) : is_in_daemons_folder(*words);
        return by_daemon || spans_nodes(variables, words, host) ? mpi_launcher(name) : NULL;
    }
    if (strcmp(name, "flux") == 0) {
        const char *verb = *command_past_options(words + 1, "");
        return verb ? find_word(phrase_of("flux %s", verb).text, FLUX_COMMANDS) : NULL;
    }
    for (size_t i = 1; find_word(name, CONTAINER_CLIENTS) && words[i]; i++)
        if (is_listed(words[i], "run exec start build compose"))
            return find_word(name, CONTAINER_CLIENTS);
    const char *launcher = find_word(name, LAUNCHERS);
    return launcher ? launcher : find_word(name, SENDERS);
}

const char *outside_command(environment variables, const struct record *record)
{
    const char *words[COMMAND_WORDS_MAX + 1] = {0};
    const struct word_list *command = &record->command;
    for (size_t i = 0; i < command->count && i < COMMAND_WORDS_MAX; i++)
        words[i] = command->words[i];
    /* A shell line of several commands is judged by the processes that it starts. */
    if (command->count != 1 || !strchr(words[0], ' ') || strpbrk(words[0], "|&;\n"))
        return outside_words(variables, words, record->host);

    struct simple_command line;
    return command_take(&words[0], &line) ? outside_words(variables, line.words, record->host)
                                          : NULL;
}

void outside_note_process(struct outside *outside, const char *name)
{
    if (!outside->launcher)
        outside->launcher = find_word(name, LAUNCHERS);
    /* What `flux run` becomes while it waits. */
    if (!outside->launcher && strcmp(name, "flux-job") == 0)
        outside->launcher = FLUX_COMMANDS[0];
    if (!outside->launcher && outside->job_spans_nodes)
        outside->launcher = mpi_launcher(name);
    if (!outside->sender)
        outside->sender = find_word(name, SENDERS);
    if (!outside->sender)
        outside->sender = find_word(name, CONTAINER_CLIENTS);
}
