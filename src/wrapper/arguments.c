#include "peakmem/wrapper/arguments.h"
#include "peakmem/text/format.h"
#include "peakmem/text/options.h"

static const double SHORTEST_INTERVAL_S = 0.01;
static const double LONGEST_INTERVAL_S = 1e9;

struct settings {
    struct plan plan; /* first, so that an option without an offset gets the whole of it */
    const char *shell_line;
    int64_t watched_pid;
    bool wants_help;
    bool wants_version;
};

static const char *take_path(const char *value, void *member)
{
    return *value ? option_text(value, member) : "a name, which cannot be empty";
}

static const char *take_size(const char *value, void *member)
{
    return known(*(int64_t *)member = parse_size(value))
               ? NULL
               : "a size with a unit, such as 2500M, 2.5G or '4 GiB', above 0 and up to 1024T";
}

static const char *take_count(const char *value, void *member)
{
    return (*(int64_t *)member = parse_count(value)) >= 1 ? NULL : "a whole number from 1";
}

static const char *take_interval(const char *value, void *member)
{
    double interval_s = parse_seconds(value);
    *(double *)member = clamp_f64(interval_s, SHORTEST_INTERVAL_S, LONGEST_INTERVAL_S);
    return interval_s > 0 ? NULL : "a positive number of seconds, such as 10 or 0.5";
}

static const char *take_input(const char *value, void *member)
{
    struct word_list *paths = member;
    const char **words = realloc((void *)paths->words, (paths->count + 1) * sizeof *words);
    if (!words)
        return "";
    paths->words = words;
    return take_path(value, (void *)&words[paths->count++]);
}

static const char *take_input_size(const char *value, void *member)
{
    struct plan *plan = member;
    plan->size = parse_amount(value);
    plan->has_size = plan->size.value >= 0;
    return plan->has_size ? NULL : "a number or a size, such as 2500000, 2.5e6 or 40G";
}

static const char *take_format(const char *value, void *member)
{
    struct plan *plan = member;
    plan->output = OUTPUT_FORMAT;
    plan->format = value ? value : GNU_PORTABLE_FORMAT;
    return NULL;
}

#define AT(member) offsetof(struct settings, member)

/* GNU time's come first: they are all that the name `time` takes. */
enum { GNU_OPTION_COUNT = 10 };

static const struct option_spec SPECS[] = {
    {'o', "output-file", "FILE", "write the report to FILE, not to standard error", take_path,
     AT(plan.output_path)},
    {'a', "append", NULL, "with -o, add to FILE instead of replacing it", option_flag,
     AT(plan.appends)},
    {'f', "format", "FORMAT", "print only FORMAT: GNU time's %M and so on, %{field}", take_format},
    {'p', "portability", NULL, "print only real, user and sys, as POSIX has them", take_format},
    {'v', "verbose", NULL, "GNU time's 23 lines, then the peak's breakdown", option_flag,
     AT(plan.verbose)},
    {'q', "quiet", NULL, "leave out GNU time's line about a failed command", option_flag,
     AT(plan.quiet)},
    {'V', "version", NULL, "print the version", option_flag, AT(wants_version)},
    {0, "help", NULL, "print this help", option_flag, AT(wants_help)},
    /* GNU time's abbreviations that our own options would make ambiguous. */
    {'a', "a", NULL, NULL, option_flag, AT(plan.appends)},
    {'p', "p", NULL, NULL, take_format},

    {'h', NULL, NULL, "the same as --help", option_flag, AT(wants_help)},
    {'c', NULL, "LINE", "measure a whole shell line, such as 'a | b'", option_text, AT(shell_line)},
    {0, "json", NULL, "print the record as one line of JSON", NULL, AT(plan.output), OUTPUT_JSON},
    {0, "margin", "PCT", "request at least PCT above the need (default 15)", option_margin,
     AT(plan.advice.margin_percent)},
    {0, "syntax", "NAME", "the scheduler to write the request for", option_syntax,
     AT(plan.advice.syntax)},
    {0, "cpus", "N", "the CPUs that the job was given on this node", take_count, AT(plan.cpus)},
    {0, "allocated", "SIZE", "the memory that the job was given on this node", take_size,
     AT(plan.allocated_bytes)},
    {0, "label", "TEXT", "a name for the run", option_text, AT(plan.label)},
    {0, "input", "PATH", "count this file or folder as the input; repeatable", take_input,
     AT(plan.input_paths)},
    {0, "size", "N", "the input's size as any number: 2.5e6 rows, or 40G", take_input_size},
    {0, "record", "DIR", "keep a record in DIR that survives SIGKILL", take_path,
     AT(plan.record_folder)},
    {0, "log", "FILE", "write memory over time as CSV; FILE takes %h %r %j %p", take_path,
     AT(plan.log_path)},
    {0, "interval", "SECONDS", "between rows of --log and --live (default 1)", take_interval,
     AT(plan.interval_s)},
    {0, "live", NULL, "show use, peak and limit while the command runs", option_flag,
     AT(plan.live)},
    {0, "pid", "PID", "watch a running process instead of starting one", take_count,
     AT(watched_pid)},
    {0, "kill-above", "SIZE", "end the whole tree if it holds more than SIZE", take_size,
     AT(plan.kill_above_bytes)},
};

_Static_assert(COUNT_OF(SPECS) <= OPTIONS_MAX, "options_parse has room for them all");

/* Job scripts use $TIME for other things, so only the name `time` reads it. */
static bool settle_format(struct plan *plan)
{
    if (plan->format && !format_check(plan->format, NULL))
        return false;
    if (plan->verbose && plan->output != OUTPUT_JSON) {
        plan->output = OUTPUT_FORMAT;
        plan->format = GNU_VERBOSE_FORMAT;
    } else if (plan->persona == PERSONA_TIME && plan->output == OUTPUT_REPORT) {
        const char *from_environment = getenv("TIME");
        plan->output = OUTPUT_FORMAT;
        plan->format = from_environment ? from_environment : GNU_DEFAULT_FORMAT;
        return format_check(plan->format, NULL);
    }
    return true;
}

static bool settle_command(struct plan *plan, const char *shell_line, char **words, size_t count)
{
    static char *bash[] = {"bash", "-o", "pipefail", "-c", "--", NULL, NULL};
    static char *sh[] = {"sh", "-c", "--", NULL, NULL};
    int ways = (count > 0) + (shell_line != NULL) + (plan->watched_pid != 0);
    if (ways == 0)
        complain("%s; try --help",
                 plan->persona == PERSONA_TIME ? "missing program to run" : "no command given");
    else if (ways > 1 && plan->watched_pid)
        complain("--pid watches a running process, and cannot be given with a command");
    else if (ways > 1)
        complain("-c takes the whole shell line as one word; put it in quotes");

    plan->command = words;
    plan->shown_command = (struct word_list){count, (const char *const *)words};
    if (shell_line) {
        bash[5] = sh[3] = (char *)shell_line;
        plan->command = bash;
        plan->fallback_command = sh;
        plan->shown_command = (struct word_list){1, (const char *const *)&sh[3]};
    }
    return ways == 1;
}

static int print_help(const struct option_table *table, const struct plan *plan)
{
    if (plan->persona == PERSONA_TIME)
        return options_print_help(
            table,
            "Usage: time [OPTION]... COMMAND [ARGUMENT]...\n"
            "Run COMMAND and print what it used, as GNU time does.\n",
            "This is peakmem. For the whole tree's peak: -f '%{peak_mib}'.\n");
    return options_print_help(
        table,
        "Usage: peakmem [OPTION]... COMMAND [ARGUMENT]...\n"
        "       peakmem [OPTION]... -c 'SHELL LINE'\n"
        "       peakmem [OPTION]... --pid=PID\n"
        "Run COMMAND, then print the peak memory of its whole process tree and the\n"
        "request to make next time.\n",
        "To measure a whole job script, make its first line\n"
        "  #!/usr/bin/env -S peakmem bash\n"
        "A SIZE needs a unit: 2500M, 2.5G, '4 GiB'. For one value in a script:\n"
        "  peakmem -o peak.txt -f '%{peak_mib}' COMMAND\n"
        "peakmem exits as COMMAND did; 125 is its own failure. More: man peakmem\n");
}

int arguments_parse(int argc, char **argv, struct plan *plan)
{
    bool is_time = plan->persona == PERSONA_TIME;
    struct option_table table = {SPECS, is_time ? GNU_OPTION_COUNT : COUNT_OF(SPECS), true};
    struct settings settings = {*plan};
    int first = options_parse(&table, argc, argv, &settings);
    *plan = settings.plan;
    plan->watched_pid = (pid_t)settings.watched_pid;
    plan->label = plan->label && *plan->label ? plan->label : NULL;
    if (first < 0)
        return EXIT_OWN_FAILURE;
    if (settings.wants_help)
        return print_help(&table, plan);
    if (settings.wants_version)
        return options_print_version(is_time ? "time (compatible with GNU Time) peakmem"
                                             : "peakmem");
    if (plan->has_size && plan->input_paths.count > 0) {
        complain("--size and --input both say how large the input is: give only one");
        return EXIT_OWN_FAILURE;
    }
    return settle_command(plan, settings.shell_line, argv + first, (size_t)(argc - first)) &&
                   settle_format(plan)
               ? ARGUMENTS_GO_AHEAD
               : EXIT_OWN_FAILURE;
}
