#include "peakmem/site/outside.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "peakmem/base/file.h"
#include "peakmem/base/words.h"

static const char *const LAUNCHERS[] = {"srun", "aprun", "jsrun", "ibrun", NULL};
static const char *const SENDERS[] = {"sbatch", "qsub", "bsub", "condor_submit", "ssh", NULL};
static const char *const CONTAINER_CLIENTS[] = {"docker", "kubectl", NULL};
static const char *const MPI_LAUNCHERS[] = {"mpiexec", "mpirun", NULL};

static const char *const CONTAINER_VERBS[] = {"run", "exec", "start", "build", "compose", NULL};
static const char *const HOST_OPTIONS[] = {"-H", "-host", "--host", "-hosts", "--hosts", NULL};
static const char *const HOST_FILE_OPTIONS[] = {"-f",           "-hostfile",     "--hostfile",
                                                "-machinefile", "--machinefile", NULL};

static bool is_this_host(const char *name, const char *host)
{
    size_t length = strcspn(name, ".:, \t\r\n");
    if (starts_with(name, "localhost") || starts_with(name, "127.") || *name == '#' || length == 0)
        return true;
    return host && length == strcspn(host, ".") && strncmp(name, host, length) == 0;
}

/* Entries such as "node1:4" or "node1 slots=4", between commas or on lines. */
static bool names_another_host(const char *list, const char *host)
{
    for (const char *at = list; *at; at += strcspn(at, *at == '#' ? "\n" : ",\n")) {
        at += strspn(at, "," BLANKS);
        if (!is_this_host(at, host))
            return true;
    }
    return false;
}

static bool file_names_another_host(const char *path, const char *host)
{
    struct text hosts = {0};
    struct stat file;
    /* A pipe's content belongs to the command. */
    bool another = path && stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
                   file.st_size <= 16 * MIB && file_read(AT_FDCWD, path, &hosts) == 0 &&
                   names_another_host(hosts.data, host);
    text_free(&hosts);
    return another;
}

static bool spans_nodes(environment variables, const struct record *record)
{
    const char *const *words = record->command.words;
    for (size_t i = 1; i + 1 < record->command.count; i++) {
        if (find_word(words[i], HOST_OPTIONS))
            return names_another_host(words[i + 1], record->host);
        if (find_word(words[i], HOST_FILE_OPTIONS))
            return file_names_another_host(words[i + 1], record->host);
        /* Two words without a dash: the program has begun, and the options are its own. */
        if (words[i][0] != '-' && (i == 1 || words[i - 1][0] != '-'))
            break;
    }
    return known(environment_count(variables, "SLURM_JOB_NUM_NODES", 2)) ||
           known(environment_count(variables, "NHOSTS", 2)) ||
           file_names_another_host(environment_get(variables, "PBS_NODEFILE"), record->host) ||
           file_names_another_host(environment_get(variables, "LSB_DJOB_HOSTFILE"), record->host);
}

static bool has_container_verb(const struct word_list *command)
{
    for (size_t i = 1; i < command->count; i++)
        if (find_word(command->words[i], CONTAINER_VERBS))
            return true;
    return command->count == 1 && strchr(command->words[0], ' ');
}

const char *outside_command(environment variables, const struct record *record)
{
    struct phrase program = record_program(record);
    const char *via = find_word(program.text, LAUNCHERS);
    if (!via)
        via = find_word(program.text, SENDERS);
    if (!via && has_container_verb(&record->command))
        via = find_word(program.text, CONTAINER_CLIENTS);
    if (via)
        return via;
    program.text[strcspn(program.text, "._")] = '\0'; /* mpiexec.hydra, mpirun_rsh */
    const char *mpi = find_word(program.text, MPI_LAUNCHERS);
    return mpi && spans_nodes(variables, record) ? mpi : NULL;
}

const char *outside_process(const char *name)
{
    return find_word(name, LAUNCHERS);
}
