#include "peakmem/site/summary.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peakmem/base/clock.h"
#include "peakmem/site/report.h"
#include "peakmem/watch/signals.h"

/* For a job of thousands of tasks. Those that are not read by then count as missing. */
static const double LONGEST_READ_S = 3;

static void take_step(void *totals, const struct record *record)
{
    steps_add(totals, record);
}

/* In a child, which can be left behind if the file system hangs. */
static void read_steps(const struct site *site, const struct record *script,
                       struct step_totals *result)
{
    struct step_totals *totals =
        mmap(NULL, sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t reader = totals == MAP_FAILED ? -1 : fork();
    if (reader == 0) {
        if (site_folder_enter(site->folder) == 0)
            site_folder_read_steps(&site->task, script->start, clock_seconds(CLOCK_REALTIME),
                                   take_step, totals);
        _exit(0);
    }
    if (reader < 0)
        return;
    double began_s = monotonic_s();
    double heard_s = began_s;
    bool has_ended = false;
    for (int64_t records = 0; !(has_ended = waitpid(reader, NULL, WNOHANG) != 0);) {
        heard_s = totals->records > records ? monotonic_s() : heard_s;
        records = totals->records;
        double left_s =
            min_f64(heard_s + SITE_PATIENCE_S, began_s + LONGEST_READ_S) - monotonic_s();
        if (left_s <= 0)
            break;
        signals_wait_for(SIGCHLD, left_s);
    }
    if (!has_ended)
        kill(reader, SIGKILL);
    *result = *totals;
    result->whole_steps = has_ended ? result->whole_steps : 0;
    munmap(totals, sizeof *totals);
}

void site_summary_add(struct text *out, const struct site *site, const struct record *script,
                      const struct job_view *view, bool may_read)
{

    struct step_totals steps = {0};
    bool needs_steps = script->nodes > 1 || !view->is_known;
    if (needs_steps && may_read)
        read_steps(site, script, &steps);
    site_report_add(out, script, view, &steps, &site->advice);
}
