/* Installed as task-prolog and task-epilog: runs the script of its own name plus ".sh". Slurm gives
 * a hook the job's environment and fails the task if the hook fails. So this is linked statically,
 * where LD_PRELOAD cannot reach it, and always exits 0. */
#include "peakmem/base/base.h"
#include <sys/wait.h>

/* What the loader, the C library or a shell would act on. */
static bool is_harmful(const char *variable)
{
    static const char *const PREFIXES[] = {"LD_", "GLIBC_", "MALLOC_", "BASH", "SHELLOPTS="};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (starts_with(variable, PREFIXES[i]))
            return true;
    return false;
}

int main(int argc, char **argv)
{
    char script[PATH_MAX] = "";
    ssize_t length = readlink("/proc/self/exe", script, sizeof script - sizeof ".sh");
    if (length <= 0)
        return 0;
    memcpy(script + length, ".sh", sizeof ".sh");
    char **kept = environ;
    for (char **variable = environ; *variable; variable++)
        if (!is_harmful(*variable))
            *kept++ = *variable;
    *kept = NULL;
    pid_t child = fork();
    if (child == 0)
        execl(script, script, argc > 1 ? argv[1] : NULL, (char *)NULL);
    else if (child > 0)
        waitpid(child, NULL, 0);
    return 0;
}
