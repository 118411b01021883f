#include "peakmem/wrapper/arguments.h"

#include <stdio.h>
#include <stdlib.h>

#include "peakmem/base/complain.h"
#include "peakmem/base/duration.h"
#include "peakmem/base/number.h"
#include "peakmem/base/size.h"
#include "peakmem/text/format.h"
#include "peakmem/text/options.h"

static const double SHORTEST_INTERVAL_S = 0.01;
static const double LONGEST_INTERVAL_S = 1e9;

enum {
    KEY_HELP = FIRST_LONG_KEY,
    KEY_JSON,
    KEY_MARGIN,
    KEY_SYNTAX,
    KEY_CPUS,
    KEY_ALLOCATED,
    KEY_LABEL,
    KEY_INPUT,
    KEY_SIZE,
    KEY_RECORD,
    KEY_LOG,
    KEY_INTERVAL,
    KEY_LIVE,
    KEY_PID,
    KEY_KILL_ABOVE,
};

/* GNU time's come first: they are all that the name `time` takes. */
enum { GNU_OPTION_COUNT = 10 };

static const struct option_spec SPECS[] = {
    {'o', "output-file", "FILE", "write the report to FILE, not to standard error"},
    {'a', "append", NULL, "with -o, add to FILE instead of replacing it"},
    {'f', "format", "FORMAT", "print only FORMAT: GNU time's %M and so on, %{field}"},
    {'p', "portability", NULL, "print only real, user and sys, as POSIX has them"},
    {'v', "verbose", NULL, "GNU time's 23 lines, then the peak's breakdown"},
    {'q', "quiet", NULL, "leave out GNU time's line about a failed command"},
    {'V', "version", NULL, "print the version"},
    {KEY_HELP, "help", NULL, "print this help"},
    /* GNU time's abbreviations that our own options would make ambiguous. */
    {'a', "a", NULL, NULL},
    {'p', "p", NULL, NULL},

    {'h', NULL, NULL, "the same as --help"},
    {'c', NULL, "LINE", "measure a whole shell line, such as 'a | b'"},
    {KEY_JSON, "json", NULL, "print the record as one line of JSON"},
    {KEY_MARGIN, "margin", "PCT", "request at least PCT above the need (default 15)"},
    {KEY_SYNTAX, "syntax", "NAME", "the scheduler to write the request for"},
    {KEY_CPUS, "cpus", "N", "the CPUs that the job was given on this node"},
    {KEY_ALLOCATED, "allocated", "SIZE", "the memory that the job was given on this node"},
    {KEY_LABEL, "label", "TEXT", "a name for the run"},
    {KEY_INPUT, "input", "PATH", "count this file or folder as the input; repeatable"},
    {KEY_SIZE, "size", "N", "the input's size as any number: 2.5e6 rows, or 40G"},
    {KEY_RECORD, "record", "DIR", "keep a record in DIR that survives SIGKILL"},
    {KEY_LOG, "log", "FILE", "write memory over time as CSV; FILE takes %h %r %j %p"},
    {KEY_INTERVAL, "interval", "SECONDS", "between rows of --log and --live (default 1)"},
    {KEY_LIVE, "live", NULL, "show use, peak and limit while the command runs"},
    {KEY_PID, "pid", "PID", "watch a running process instead of starting one"},
    {KEY_KILL_ABOVE, "kill-above", "SIZE", "end the whole tree if it holds more than SIZE"},
};

_Static_assert(COUNT_OF(SPECS) <= OPTIONS_MAX, "options_parse has room for them all");

struct settings {
    struct plan *plan;
    char *shell_line;
    bool wants_help;
    bool wants_version;
};

static bool take_size(const char *option, const char *value, int64_t *bytes)
{
    *bytes = parse_size(value);
    if (!known(*bytes))
        complain("%s takes a size with a unit, such as 2500M, 2.5G or '4 GiB', above 0 and up to "
                 "1024T, not '%s'",
                 option, value);
    return known(*bytes);
}

static bool take_positive(const char *option, const char *value, int64_t *count)
{
    *count = parse_count(value);
    if (*count < 1)
        complain("%s takes a whole number from 1, not '%s'", option, value);
    return *count >= 1;
}

static bool take_interval(const char *value, struct plan *plan)
{
    double interval_s = parse_seconds(value);
    if (interval_s <= 0)
        complain("--interval takes a positive number of seconds, such as 10 or 0.5, not '%s'",
                 value);
    plan->interval_s = max_f64(min_f64(interval_s, LONGEST_INTERVAL_S), SHORTEST_INTERVAL_S);
    return interval_s > 0;
}

static bool take_path(const char *option, const char *value, const char **path)
{
    *path = value;
    if (!*value)
        complain("%s needs a name, and was given an empty one", option);
    return *value != '\0';
}

static bool take_input(const char *value, struct word_list *paths)
{
    const char **words = realloc((void *)paths->words, (paths->count + 1) * sizeof *words);
    if (!words)
        return false;
    paths->words = words;
    return take_path("--input", value, &words[paths->count++]);
}

static bool take_input_size(const char *value, struct plan *plan)
{
    plan->size = parse_amount(value);
    plan->has_size = plan->size.value >= 0;
    if (!plan->has_size)
        complain("--size takes a number or a size, such as 2500000, 2.5e6 or 40G, not '%s'", value);
    return plan->has_size;
}

static bool take_checked(int key, const char *value, struct plan *plan)
{
    int64_t pid = 0;
    switch (key) {
    case 'o':
        return take_path("-o", value, &plan->output_path);
    case KEY_RECORD:
        return take_path("--record", value, &plan->record_folder);
    case KEY_LOG:
        return take_path("--log", value, &plan->log_path);
    case KEY_INPUT:
        return take_input(value, &plan->input_paths);
    case KEY_SIZE:
        return take_input_size(value, plan);
    case KEY_MARGIN:
        return options_take_margin(value, &plan->advice);
    case KEY_SYNTAX:
        return options_take_syntax(value, &plan->advice);
    case KEY_CPUS:
        return take_positive("--cpus", value, &plan->cpus);
    case KEY_ALLOCATED:
        return take_size("--allocated", value, &plan->allocated_bytes);
    case KEY_KILL_ABOVE:
        return take_size("--kill-above", value, &plan->kill_above_bytes);
    case KEY_INTERVAL:
        return take_interval(value, plan);
    default:
        if (!take_positive("--pid", value, &pid))
            return false;
        plan->watched_pid = (pid_t)pid;
        return true;
    }
}

static bool take_option(int key, const char *value, void *state)
{
    struct settings *settings = state;
    struct plan *plan = settings->plan;
    if (key == 'f' || key == 'p') {
        plan->output = OUTPUT_FORMAT;
        plan->format = key == 'f' ? value : GNU_PORTABLE_FORMAT;
    } else if (key == KEY_JSON) {
        plan->output = OUTPUT_JSON;
    } else if (key == 'c') {
        settings->shell_line = (char *)value;
    } else if (key == KEY_LABEL) {
        plan->label = *value ? value : NULL;
    } else if (value) {
        return take_checked(key, value, plan);
    }
    plan->appends |= key == 'a';
    plan->verbose |= key == 'v';
    plan->quiet |= key == 'q';
    plan->live |= key == KEY_LIVE;
    settings->wants_help |= key == KEY_HELP || key == 'h';
    settings->wants_version |= key == 'V';
    return true;
}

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

static bool settle_command(struct settings *settings, char **words, size_t count)
{
    static char *bash[] = {"bash", "-o", "pipefail", "-c", "--", NULL, NULL};
    static char *sh[] = {"sh", "-c", "--", NULL, NULL};
    struct plan *plan = settings->plan;
    int ways = (count > 0) + (settings->shell_line != NULL) + (plan->watched_pid != 0);
    if (ways == 0)
        complain("%s; try --help",
                 plan->persona == PERSONA_TIME ? "missing program to run" : "no command given");
    else if (ways > 1 && plan->watched_pid)
        complain("--pid watches a running process, and cannot be given with a command");
    else if (ways > 1)
        complain("-c takes the whole shell line as one word; put it in quotes");

    plan->command = words;
    plan->shown_command = (struct word_list){count, (const char *const *)words};
    if (settings->shell_line) {
        bash[5] = sh[3] = settings->shell_line;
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
    struct settings settings = {.plan = plan};
    int first = options_parse(&table, argc, argv, take_option, &settings);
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
    return settle_command(&settings, argv + first, (size_t)(argc - first)) && settle_format(plan)
               ? ARGUMENTS_GO_AHEAD
               : EXIT_OWN_FAILURE;
}
