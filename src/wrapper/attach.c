/* The front for --pid: it starts nothing, forwards nothing, and learns no exit status. */
#include "peakmem/watch/ancestors.h"
#include "peakmem/watch/helper.h"
#include "peakmem/watch/job_share.h"
#include "peakmem/watch/target.h"
#include "peakmem/wrapper/front.h"

/* What a process does in its first second is its start-up, and its own high mark shows that. */
static const double WHOLE_WITHIN_S = 1;

/* An exec mostly comes early, so the wait between looks for one is a share of the time so far. */
static const double LOOK_SHARE = 0.05;
static const double SHORTEST_LOOK_S = 0.01;
static const double LONGEST_LOOK_S = 1;

/* Until the observer leaves, as it does when the process has ended, or the user has had enough. */
static void await_end(struct run *run)
{
    signals_allow(SIGTSTP);
    while (run->shared->helpers[HELPER_OBSERVER]) {
        target_follow_exec(run);
        int number = signals_wait(
            NULL, clamp_f64(LOOK_SHARE * run_elapsed_s(run), SHORTEST_LOOK_S, LONGEST_LOOK_S));
        if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
            return;
        if (number == SIGCONT)
            run_note_continued(run);
        helpers_reap(run);
    }
}

static void date_from_birth(struct run *run)
{
    double age_s = ancestors_age_s(run->plan->watched_pid);
    run->missed_start = age_s < 0 || age_s > WHOLE_WITHIN_S;
    if (!run->missed_start) {
        run->started_s -= age_s;
        run->context.start -= age_s;
    }
}

int front_watch(struct plan *plan)
{
    static struct run run;
    static struct findings findings;
    environment variables = NULL;
    const char *fault = target_read(plan->watched_pid, &plan->shown_command, &variables);
    if (fault) {
        complain("cannot watch process %d: %s", plan->watched_pid, fault);
        return EXIT_OWN_FAILURE;
    }
    setup_run(&run, plan, variables);
    run.context.pid = plan->watched_pid;
    run.lineage = (struct lineage){.root = plan->watched_pid, .launch_ticks = UNKNOWN};
    if (!setup_outputs(&run) || !setup_log(&run))
        return EXIT_OWN_FAILURE;

    signals_take_over();
    setup_cgroup(&run);
    setup_clock(&run);
    date_from_birth(&run);
    job_slot_join(&run);
    job_share_look_around(&run);
    input_watcher_start(&run);
    helpers_start_measuring(&run);

    await_end(&run);
    findings.outcome = (struct outcome){
        .state = run.shared->observer.root_has_ended ? STATE_EXITED : STATE_DETACHED,
        .elapsed_s = run_elapsed_s(&run),
    };
    deliver_final(&run, &findings);
    return 0;
}
