/* Run by the task-prolog and task-epilog that peakmem-site(7) describes, and by nobody else. */
#include "peakmem/env/scheduler.h"
#include "peakmem/site/site.h"
#include "peakmem/text/options.h"
#include "peakmem/watch/plan.h"

static bool says_no(const char *word)
{
    word = word ? word + strspn(word, BLANKS) : "";
    return is_listed_in_any_case(word, strcspn(word, BLANKS), "off no false 0");
}

int main(int argc, char **argv)
{
    static struct site site;
    complain_as("peakmem-site");
    bool is_prolog = argc >= 4 && strcmp(argv[1], "prolog") == 0;
    if (argc < 4 || argv[2][0] != '/' || (!is_prolog && strcmp(argv[1], "epilog") != 0)) {
        complain("usage: peakmem-site prolog|epilog /FOLDER yes|no [STATUS]; see peakmem-site(7)");
        return EXIT_OWN_FAILURE;
    }
    if (says_no(environment_get(environ, "PEAKMEM")) ||
        !known(environment_count(environ, "SLURM_JOB_ID", 0)))
        return 0;
    /* Helpers write their names over the arguments. */
    site.folder = strdup(argv[2]);
    site.title = argv[0];
    site.title_size = (size_t)(argv[argc - 1] - argv[0]) + strlen(argv[argc - 1]) + 1;
    site.wait_status = argv[4];
    site.is_quiet = says_no(argv[3]);
    site.advice = options_default_advice(false);
    site.task = site_task_of(environ, slurm_runs_batch_script(environ));
    if (site.folder)
        (is_prolog ? site_prolog : site_epilog)(&site);
    _exit(0);
}
