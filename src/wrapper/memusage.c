#include "peakmem/env/environment.h"
#include "peakmem/kernel/procfs.h"
#include "peakmem/wrapper/arguments.h"
#include "peakmem/wrapper/report.h"

/* By that tool's own list of variables, which takes a plain batch script for task 0. */
static int64_t task_number(void)
{
    static const char *const NAMES[] = {"MPI_RANK",
                                        "MP_CHILD",
                                        "PMI_RANK",
                                        "PMIX_RANK",
                                        "OMPI_COMM_WORLD_RANK",
                                        "MV2_COMM_WORLD_RANK",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (known(environment_count(environ, NAMES[i], 0)))
            return environment_count(environ, NAMES[i], 0);
    return 0;
}

static void add_command(struct text *out, const struct record *record)
{
    for (size_t i = 0; i < record->command.count; i++) {
        escape_terminal(out, record->command.words[i]);
        text_add_char(out, ' ');
    }
}

void memusage_announce(const struct record *record)
{
    if (task_number() != 0)
        return;
    SCOPED(text) out = {0};
    text_add(&out, "Running: ");
    add_command(&out, record);
    text_add(&out, " - Please wait...\n");
    output_write(STDERR_FILENO, &out, 0);
}

static struct phrase in_units(int64_t bytes, int64_t unit_bytes)
{
    return known(bytes) ? phrase_of("%" PRId64, divide_up(bytes, unit_bytes)) : phrase_of("?");
}

/* Linux keeps no figures for code, data and stack; the original prints their zeros too. */
static void add_row(struct text *out, const struct record *record, int64_t bytes, const char *whose)
{
    text_printf(out, "%12.3f %12s %12d %12d %12d %12" PRId64 " %12" PRId64 " %12" PRId64 " ",
                record->elapsed_s, in_units(bytes, KIB).text, 0, 0, 0, task_number(),
                or_zero(record->exit_code), or_zero(record->signal));
    add_command(out, record);
    text_printf(out, "(%s)\n", whose);
}

void memusage_add(struct text *out, const struct record *record, bool has_details)
{
    /* Not getrusage, whose figure carries that of whatever exec'd us. */
    struct proc_status own = {.rss_high_bytes = UNKNOWN};
    procfs_status(procfs_own(), getpid(), getpid(), &own);
    if (has_details) {
        text_printf(out, "Memory usage:\n%12s %12s %12s %12s %12s %12s %12s %12s %12s\n", "Time(s)",
                    "Resident (KB)", "Code", "Allocated", "Stack", "Task #", "Exit Status",
                    "Signal", "command line");
        add_row(out, record, own.rss_high_bytes, "RUSAGE_SELF");
        add_row(out, record, record->peak_bytes, "RUSAGE_CHILDREN");
        return;
    }
    escape_terminal(out, record->host ? record->host : "unknown");
    text_printf(out,
                " used memory in task %" PRId64 ": %sMiB (+%sMiB overhead). ExitStatus: %" PRId64
                ". Signal: %" PRId64 "\n",
                task_number(), in_units(record->peak_bytes, MIB).text,
                in_units(own.rss_high_bytes, MIB).text, or_zero(record->exit_code),
                or_zero(record->signal));
}

static bool is_assignment(const char *word)
{
    const char *at = word;
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    return *at == '=' && at > word && !starts_with_digit(word);
}

/* The original joins its words and hands them to a shell. Here one word is a shell line, and
 * several keep their quoting; leading VAR=value words go through env. */
int arguments_parse_memusage(int argc, char **argv, struct plan *plan)
{
    static char *sh[] = {"/bin/sh", "-c", "--", NULL, NULL};
    plan->output = OUTPUT_MEMUSAGE;
    plan->verbose = argc > 1 && strcmp(argv[1], "--details") == 0;
    int first = 1 + plan->verbose;
    if (first >= argc || strcmp(argv[first], "--help") == 0) {
        fprintf(stderr, "Usage: %s [--details] COMMAND [ARGUMENT]...\n", argv[0]);
        return EXIT_FAILURE;
    }
    plan->shown_command =
        (struct word_list){(size_t)(argc - first), (const char *const *)argv + first};
    plan->command = argv + first;
    if (argc - first == 1) {
        sh[3] = argv[first];
        plan->command = sh;
    } else if (is_assignment(argv[first])) {
        argv[first - 1] = "env";
        plan->command = argv + first - 1;
    }
    return ARGUMENTS_GO_AHEAD;
}
