/* The helper that asks GPU drivers, any of which may hang or crash and take only this with it. */
#include "peakmem/watch/helper.h"
#include "peakmem/watch/signals.h"

/* Shares of one core, and the shortest intervals, before and after the job has opened a GPU. */
static const double SEARCH_SHARE = 0.0003;
static const double SEARCH_S = 0.2;
static const double SAMPLE_SHARE = 0.005;
static const double SAMPLE_S = 0.1;
static const double SLOWEST_S = 2;

/* A driver that takes longer over one sample has hidden part of the run. */
static const double STALL_S = 5;

struct watcher {
    struct run *run;
    bool pids_may_differ;
    bool has_tried_nvml;
    struct pid_table members;
    struct gpu_readings readings;
    struct gpu_peaks peaks;
};

static void ask_nvidia(struct watcher *watcher, const struct pid_list *pids)
{
    struct shared_state *shared = watcher->run->shared;
    shared->gpu.is_starting = !watcher->has_tried_nvml;
    double asked_s = run_elapsed_s(watcher->run);
    shared->gpu.asked_at_ms = (int64_t)(asked_s * 1000) + 1;
    if (!watcher->has_tried_nvml)
        nvml_open("libnvidia-ml.so.1");
    bool answered = nvml_read(pids, watcher->pids_may_differ, &watcher->readings);
    if (watcher->has_tried_nvml && run_elapsed_s(watcher->run) - asked_s > STALL_S)
        watcher->peaks.fault = GPU_FAULT_STALLED;
    if (!answered)
        watcher->peaks.fault = GPU_FAULT_UNAVAILABLE;
    watcher->has_tried_nvml = true;
    shared->gpu.asked_at_ms = 0;
    shared->gpu.is_starting = false;
    /* The library's own memory is in the job's cgroup, but is not the job's. */
    struct proc_status own;
    if (procfs_status(procfs_own(), getpid(), getpid(), &own))
        shared->gpu.own_kib = (int)(own.anon_bytes / KIB);
}

/* Returns whether the job has a GPU open. */
static bool sample(struct watcher *watcher)
{
    struct shared_state *shared = watcher->run->shared;
    if (!FETCH(shared->observer.members, &watcher->members))
        return false;
    struct pid_list pids = {.pids = watcher->members.pids, .count = watcher->members.count};
    watcher->readings.count = 0;
    struct gpu_openings opened =
        drm_read(procfs_own(), "/sys", &pids, watcher->pids_may_differ, &watcher->readings);
    if (opened.nvidia)
        ask_nvidia(watcher, &pids);
    if (opened.kfd && watcher->pids_may_differ && watcher->peaks.highs.count == 0)
        watcher->peaks.fault = opened.drm ? GPU_FAULT_NONE : GPU_FAULT_UNAVAILABLE;

    int64_t fullest_bytes = or_zero(gpu_peaks_observe(&watcher->peaks, &watcher->readings));
    shared->gpu.now_bytes = fullest_bytes;
    if (fullest_bytes > shared->gpu.row_bytes)
        shared->gpu.row_bytes = fullest_bytes;
    if (!opened.nvidia && !opened.kfd && !opened.drm)
        return false;
    POST(shared->gpu.peaks, &watcher->peaks);
    return true;
}

void gpu_watcher_main(struct run *run)
{
    static struct watcher watcher;
    watcher.run = run;
    watcher.pids_may_differ = procfs_in_pid_namespace(procfs_own());
    for (double interval_s = SAMPLE_S;;) {
        signals_wait(NULL, interval_s);
        bool is_first = !watcher.has_tried_nvml;
        double before_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
        bool is_open = sample(&watcher);
        double cost_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - before_s;
        /* Starting the library is paid for once. Early on, a short job must not slip through. */
        if (is_open)
            interval_s =
                max_f64(is_first && watcher.has_tried_nvml ? 0 : cost_s / SAMPLE_SHARE, SAMPLE_S);
        else
            interval_s = min_f64(max_f64(cost_s / SEARCH_SHARE, SEARCH_S), run_elapsed_s(run) / 2);
        interval_s = min_f64(interval_s, SLOWEST_S);
    }
}
