#include "peakmem/text/options.h"
#include "peakmem/wrapper/arguments.h"
#include "peakmem/wrapper/front.h"
#include <sys/auxv.h>
#include <sys/prctl.h>

/* Helpers write their names over the kernel's copy of the arguments, so the plan needs another. */
static bool copy_arguments(int argc, char **argv, struct plan *plan)
{
    static char *copy;
    plan->title = argv[0];
    plan->title_size = (size_t)(argv[argc - 1] - argv[0]) + strlen(argv[argc - 1]) + 1;
    copy = malloc(plan->title_size);
    if (!copy)
        return false;
    memcpy(copy, plan->title, plan->title_size);
    for (int i = 0; i < argc; i++)
        argv[i] = copy + (argv[i] - plan->title);
    return true;
}

/* The script whose first line, such as "#!/path/to/peakmem --record=mem bash", started us. */
static const char *first_line_script(int argc, char **argv)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how getauxval gives a string */
    const char *executed = (const char *)getauxval(AT_EXECFN);
    if (!executed || strcmp(base_name(executed), base_name(argv[0])) == 0)
        return NULL;
    for (int i = 1; i < argc && i <= 2; i++)
        if (strcmp(argv[i], executed) == 0)
            return argv[i];
    return NULL;
}

/* The kernel passes the rest of that line as one word. False when memory runs out. */
static bool first_line_split(int *argc, char ***argv, const char *script)
{
    static char **words;
    char **given = *argv;
    if (given[1] == script)
        return true;
    words = (char **)calloc((size_t)*argc + strlen(given[1]) + 1, sizeof *words);
    if (!words)
        return false;
    int count = 0;
    char *rest = NULL;
    words[count++] = given[0];
    for (char *word = strtok_r(given[1], BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
        words[count++] = word;
    for (int i = 2; i < *argc; i++)
        words[count++] = given[i];
    *argc = count;
    *argv = words;
    return true;
}

static enum persona persona_of(const char *program)
{
    const char *name = base_name(program);
    if (strcmp(name, "time") == 0)
        return PERSONA_TIME;
    return is_listed(name, "peak_memusage peak_memusage.exe") ? PERSONA_MEMUSAGE : PERSONA_PEAKMEM;
}

int main(int argc, char **argv)
{
    static struct plan plan = {
        .cpus = UNKNOWN, .allocated_bytes = UNKNOWN, .kill_above_bytes = UNKNOWN, .interval_s = 1};
    if (argc < 1 || !copy_arguments(argc, argv, &plan))
        return EXIT_OWN_FAILURE;
    const char *script = first_line_script(argc, argv);
    if (script && !first_line_split(&argc, &argv, script))
        return EXIT_OWN_FAILURE;
    plan.persona = persona_of(argv[0]);
    /* The kernel has named us after the script, and a peakmem inside looks for our own name. */
    if (script && plan.persona == PERSONA_PEAKMEM)
        prctl(PR_SET_NAME, "peakmem");
    complain_as(plan.persona == PERSONA_PEAKMEM ? "peakmem" : argv[0]);
    plan.advice = options_default_advice(plan.persona == PERSONA_PEAKMEM);

    int status = plan.persona == PERSONA_MEMUSAGE ? arguments_parse_memusage(argc, argv, &plan)
                                                  : arguments_parse(argc, argv, &plan);
    if (status != ARGUMENTS_GO_AHEAD)
        return status;
    if (script && plan.command && strcmp(plan.command[0], script) == 0) {
        complain("the first line of %s must name the script's shell: #!%s bash", script, argv[0]);
        return EXIT_OWN_FAILURE;
    }
    const char *default_folder = getenv("PEAKMEM_RECORD");
    if (!plan.record_folder && default_folder && *default_folder) {
        plan.record_folder = default_folder;
        plan.record_is_optional = true;
    }
    /* Nothing is buffered, and exit's tidying up is a fiftieth of our start-up. */
    _exit(plan.watched_pid ? front_watch(&plan) : front_run(&plan));
}
