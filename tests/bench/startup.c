/* startup RUNS COMMAND...: the time of `COMMAND /bin/true` over that of `time -v /bin/true`, run
 * in turn. Prints the median and the quartiles. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peakmem/base/array.h"
#include "peakmem/base/clock.h"
#include "peakmem/base/number.h"

enum { RUNS_MAX = 10000, WORDS_MAX = 16 };

static double time_of(char **words)
{
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
    pid_t pid = 0;
    int status = 0;
    double start_s = monotonic_s();
    if (posix_spawn(&pid, words[0], &quiet, NULL, words, environ) || waitpid(pid, &status, 0) < 0 ||
        status)
        exit(1);
    double took_s = monotonic_s() - start_s;
    posix_spawn_file_actions_destroy(&quiet);
    return took_s;
}

static int ascending(const void *a, const void *b)
{
    return ORDER_OF(*(const double *)a, *(const double *)b);
}

int main(int argc, char **argv)
{
    static double ratios[RUNS_MAX];
    char *gnu[] = {"/usr/bin/time", "-v", "/bin/true", NULL};
    char *words[WORDS_MAX] = {0};
    if (argc < 3 || argc > WORDS_MAX)
        return 2;
    size_t runs = (size_t)clamp_i64(parse_count(argv[1]), 1, RUNS_MAX);
    for (int i = 2; i < argc; i++)
        words[i - 2] = argv[i];
    words[argc - 2] = "/bin/true";
    for (size_t i = 0; i < runs; i++) {
        double ours_s = time_of(words);
        ratios[i] = ours_s / time_of(gnu);
    }
    qsort(ratios, runs, sizeof *ratios, ascending);
    printf("%.2f (%.2f-%.2f)\n", ratios[runs / 2], ratios[runs / 4], ratios[runs * 3 / 4]);
    return 0;
}
