/* The estimator on seeded histories of the model kernel, checked against the truth at every tick.
 */
#include <stdlib.h>

#include "invariant.h"
#include "model.h"

#include "peakmem/measure/estimator.h"

enum { SEEDS = 300, TICKS = 24, MANY_CPUS = 256, CGROUP_BATCH_PAGES = 64 };

enum place { NO_CGROUP, SHARED_CGROUP, OWN_CGROUP, PLACES };

struct setting {
    bool is_in_order; /* each interval keeps to the order that the estimator assumes */
    bool is_late;     /* processes also spike, grow and end between two ticks */
    bool has_huge_pages;
    int64_t cpus;
    int64_t rss_lag_bytes; /* the most by which the first process's RSS is too high */
    bool maps_briefly;     /* a process unmaps some of what it has just mapped */
};

static struct history {
    struct setting setting;
    int seed;
    enum place place;
    struct estimator estimator;
    struct estimate estimate;
    struct tick tick;
    int64_t last_id;
    int listed_pid;             /* the last pid at the tick before */
    bool has_grown;             /* some process has, since that tick */
    int64_t highest_seen_bytes; /* the truth's high mark over the ticks alone */
} history;

/* Calls `visit` for a random stretch of `count` blocks. */
static void each_of_stretch(struct task *task, int count, void (*visit)(struct task *, int))
{
    int first = roll(count);
    for (int at = first, end = first + 1 + roll(count - first); at < end; at++)
        visit(task, at);
}

static void map_block(struct task *task, int block)
{
    set_mapped(task, block, true);
}

static void unmap_block(struct task *task, int block)
{
    set_mapped(task, block, false);
}

static void replace_block(struct task *task, int slot)
{
    if (!task->frames[slot])
        return;
    free_block(task, slot);
    write_block(task, slot);
}

static void shrink(struct task *task)
{
    int choice = roll(6);
    if (choice < 2)
        each_of_stretch(task, SLOTS, free_block);
    else if (choice == 2)
        each_of_stretch(task, MAPPABLE, unmap_block);
    else if (choice == 3)
        exec_task(task);
    else if (task != &model.tasks[1])
        exit_task(task);
}

static void spike(struct task *task)
{
    struct task before = *task;
    for (int slot = 0, end = roll(SLOTS); slot < end; slot++)
        if (!before.frames[slot])
            write_block(task, slot);
    for (int slot = 0; slot < SLOTS; slot++)
        if (!before.frames[slot])
            free_block(task, slot);
}

/* All of one file goes, and the same stretch of the other of its kind comes, if none was mapped.
 * In order, nothing may go once another process has grown. */
static void swap_file(struct task *task)
{
    int file = roll(FILES);
    if ((files_of(task) & 1U << (file ^ 1)) || (history.setting.is_in_order && history.has_grown))
        return;
    struct task before = *task;
    for (int block = file * FILE_BLOCKS; block < (file + 1) * FILE_BLOCKS; block++)
        unmap_block(task, block);
    for (int block = file * FILE_BLOCKS; block < (file + 1) * FILE_BLOCKS; block++)
        set_mapped(task, block ^ FILE_BLOCKS, before.maps[block]);
}

static void map_more(struct task *task)
{
    struct task before = *task;
    each_of_stretch(task, MAPPABLE, map_block);
    for (int block = history.setting.maps_briefly ? roll(MAPPABLE) : 0; block-- > 0;)
        if (!before.maps[block])
            unmap_block(task, block);
}

static void grow(struct task *task)
{
    int choice = roll(history.setting.is_late ? 7 : 6);
    if (choice < 2)
        each_of_stretch(task, SLOTS, write_block);
    else if (choice < 4)
        map_more(task);
    else if (choice == 4)
        each_of_stretch(task, SLOTS, replace_block);
    else if (choice == 5)
        swap_file(task);
    else
        spike(task);
    history.has_grown = true;
}

static void start_child(struct task *task)
{
    struct task *child = fork_task(task);
    if (child && roll(3) == 0)
        exec_task(child);
    if (child && roll(2) == 0)
        each_of_stretch(child, SLOTS, write_block);
}

/* Children of one size, one after another, that no tick sees. */
static void run_brief_children(struct task *task)
{
    int blocks = 1 + roll(SLOTS);
    for (int left = 1 + roll(3); left > 0 && model.last_pid < PIDS; left--) {
        struct task *child = fork_task(task);
        exec_task(child);
        for (int slot = 0; slot < blocks; slot++)
            write_block(child, slot);
        exit_task(child);
        reap_task(child);
    }
}

static void end_late(struct task *task)
{
    each_of_stretch(task, SLOTS, write_block);
    exit_task(task);
}

/* Each process does one thing between two ticks, and may fork besides. The phases are in the order
 * that the estimator assumes. */
static void live_interval(void)
{
    enum { IDLE = -1, END_LATE, SHRINK, GROW, RUN_BRIEF, START_CHILD, PHASES };
    void (*const phases[])(struct task *) = {end_late, shrink, grow, run_brief_children,
                                             start_child};
    int plans[PIDS + 1] = {0};
    int last_pid = model.last_pid;
    for (int pid = 1; pid <= last_pid; pid++)
        plans[pid] = roll(5) == 0 ? SHRINK : roll(3) == 0 ? GROW : IDLE;
    int late_pid = 1 + roll(last_pid);
    if (history.setting.is_late && roll(2))
        plans[late_pid] = late_pid > 1 && roll(2) ? END_LATE : RUN_BRIEF;
    for (int round = 0; round < PHASES; round++) {
        for (int pid = 1; pid <= last_pid; pid++) {
            int phase = history.setting.is_in_order ? round : (round + pid) % PHASES;
            if (model.tasks[pid].life == ALIVE &&
                (phase == START_CHILD ? roll(5) == 0 : phase == plans[pid]))
                phases[phase](&model.tasks[pid]);
        }
    }
    EACH_TASK(task)
    if (task->life == ZOMBIE && roll(4) > 0)
        reap_task(task);
}

static void stranger_acts(void)
{
    if (history.place == OWN_CGROUP || roll(3) > 0)
        return;
    model.stranger_anon_bytes = (4 + roll(20)) * BLOCK;
    model.huge_faults += roll(100);
}

static int64_t lag_bytes(void)
{
    return history.setting.cpus * CGROUP_BATCH_PAGES * PAGE;
}

static struct cgroup_reading read_surroundings(void)
{
    struct cgroup_reading reading = CGROUP_NOT_READ;
    reading.stats.huge_faults = model.huge_faults;
    if (history.place == NO_CGROUP)
        return reading;
    reading.stats = read_cgroup();
    reading.stats.anon_bytes += roll((int)(2 * lag_bytes())) - lag_bytes();
    reading.is_ours = reading.was_still = history.place == OWN_CGROUP;
    reading.cpus = history.setting.cpus;
    return reading;
}

static void assert_at_most(int64_t low_bytes, int64_t high_bytes, const char *claim)
{
    if (low_bytes >
        high_bytes + noise_bytes(high_bytes) + 2 * lag_bytes() + 2 * history.setting.rss_lag_bytes)
        fail_msg("seed %d, place %d, at %.0f s: not %s, with %.1f and %.1f blocks", history.seed,
                 history.place, history.tick.at_s, claim, ratio(low_bytes, BLOCK),
                 ratio(high_bytes, BLOCK));
}

#define assert_order(low_bytes, high_bytes)                                                        \
    assert_at_most(low_bytes, high_bytes, #low_bytes " <= " #high_bytes)

static void assert_truth_is_bracketed(const struct estimate *estimate)
{
    history.highest_seen_bytes = max_i64(history.highest_seen_bytes, true_bytes());
    assert_order(snapshot_total(&estimate->certain), true_bytes());
    assert_order(true_bytes(), estimate->ceiling_now_bytes);
    assert_order(estimate->certain_peak_bytes, model.true_peak_bytes);
    assert_order(history.highest_seen_bytes, estimate->ceiling.bytes);
    if (history.setting.is_in_order)
        assert_order(model.true_peak_bytes, estimate->ceiling.bytes);
    if (history.place != OWN_CGROUP)
        return;
    assert_int_equal(estimate->certain.source, SOURCE_CGROUP);
    assert_order(model.anon_bytes, estimate->corroborated.bytes[KIND_ANON]);
}

static void take_tick(double cpu_s)
{
    const struct process *listed[PIDS];
    struct tick *tick = &history.tick;
    unsigned files = 0;
    tick->process_count = 0;
    tick->unseen_births = 0;
    EACH_TASK(task)
    {
        tick->unseen_births += task->life == REAPED && task - model.tasks > history.listed_pid;
        if (task->life == REAPED)
            continue;
        task->id = task->id ? task->id : ++history.last_id;
        const struct proc_shares *shares = task->listed.shares;
        task->listed = read_task(task);
        task->listed.shares = shares;
        task->listed_files = files_of(task);
        listed[tick->process_count++] = &task->listed;
        files |= files_of(task);
    }
    if (history.setting.rss_lag_bytes > 0)
        model.tasks[1].listed.counters.held_bytes[KIND_ANON] +=
            roll((int)history.setting.rss_lag_bytes);
    history.listed_pid = model.last_pid;
    history.has_grown = false;
    tick->at_s++;
    tick->system_s = tick->cpu_s += cpu_s;
    tick->processes = listed;
    tick->mapped_data.bytes = files_bytes(files);
    tick->orphan_faults = model.orphan_faults;
    tick->cgroup = read_surroundings();

    struct estimate before = history.estimate;
    history.estimate = tick->is_last ? estimator_finish(&history.estimator.state, tick)
                                     : estimator_tick(&history.estimator, tick);
    assert_invariant(&before, tick, &history.estimate);
    assert_truth_is_bracketed(&history.estimate);
    tick->processes = NULL;
    tick->has_walk = false;
    EACH_TASK(task)
    task->listed.shares = NULL;
}

/* A walk takes the processes in turn, and one that is not whole skips some. */
static void walk(int first_pid, int last_pid, bool is_whole)
{
    history.tick.has_walk = true;
    for (struct task *task = &model.tasks[first_pid]; task <= &model.tasks[last_pid]; task++) {
        task->shares = walk_task(task);
        task->listed.shares = task->life == ALIVE && (is_whole || roll(4)) ? &task->shares : NULL;
    }
}

/* In the middle of a walk, a process may free, end or fork. */
static void walk_while_one_changes(void)
{
    int last_pid = model.last_pid;
    int pause_pid = roll(last_pid + 1);
    bool is_whole = roll(2);
    struct task *task = &model.tasks[1 + roll(last_pid)];
    walk(1, pause_pid, is_whole);
    if (task->life == ALIVE && roll(2))
        shrink(task);
    else if (task->life == ALIVE)
        fork_task(task);
    walk(pause_pid + 1, last_pid, is_whole);
    take_tick(1);
}

/* A stranger's tmpfs data comes while the tree is idle, since only then can it be told apart. */
static void assert_ceiling_comes_down_at_rest(void)
{
    take_tick(0);
    take_tick(0);
    model.stranger_shmem_bytes += history.place == SHARED_CGROUP ? roll(8) * BLOCK : 0;
    walk(1, model.last_pid, true);
    take_tick(0);
    assert_order(history.estimate.ceiling_now_bytes, true_bytes());
    assert_order(true_bytes(), snapshot_total(&history.estimate.certain));
}

static void end_history(void)
{
    EACH_TASK(task)
    if (task->life == ALIVE)
        exit_task(task);
    EACH_TASK(task)
    if (task->life == ZOMBIE)
        reap_task(task);
    history.tick.is_last = true;
    history.tick.largest_rss_bytes = model.largest_rss_bytes;
    take_tick(1);
    members_free(&history.estimator.members);
}

static void play(struct setting setting, int seed)
{
    history = (struct history){setting, seed, (enum place)(seed % PLACES), .listed_pid = 1};
    model = (struct model){(uint64_t)seed, setting.has_huge_pages, .last_pid = 1,
                           .stranger_anon_bytes = 4 * BLOCK};
    model.tasks[1] = (struct task){ALIVE, .image = -1, .waits = 1};
    struct launch_facts launch = {PAGE, .stats = read_surroundings().stats, .job_bytes = UNKNOWN};
    history.estimate = estimator_init(&history.estimator, &launch);
    each_of_stretch(&model.tasks[1], SLOTS, write_block);
    for (int tick = 0; tick < TICKS; tick++) {
        take_tick(1);
        if (roll(12) == 0)
            assert_ceiling_comes_down_at_rest();
        if (roll(8) == 0)
            walk_while_one_changes();
        else if (roll(8) == 0)
            walk(1, model.last_pid, roll(2));
        live_interval();
        stranger_acts();
    }
    take_tick(1);
    end_history();
}

/* MODEL_SEEDS asks for a longer search. */
static void play_all(struct setting setting)
{
    const char *asked = getenv("MODEL_SEEDS");
    for (int seed = 1; seed <= (asked ? strtol(asked, NULL, 10) : SEEDS); seed++)
        play(setting, seed);
}

TEST(the_truth_at_each_tick_is_bracketed_whatever_the_order_of_events)
{
    play_all((struct setting){.cpus = 2});
}

TEST(the_ceiling_covers_the_time_between_ticks)
{
    play_all((struct setting){.is_in_order = true, .cpus = 2});
}

TEST(the_ceiling_covers_what_a_late_tick_misses)
{
    play_all((struct setting){.is_in_order = true, .is_late = true, .cpus = 2});
}

TEST(pages_mapped_between_ticks_are_never_certain_twice)
{
    play_all((struct setting){.cpus = 2, .maps_briefly = true});
}

TEST(huge_pages_hide_nothing)
{
    play_all((struct setting){true, true, .has_huge_pages = true, .cpus = 2});
}

TEST(counts_that_lag_on_256_cpus_hide_nothing)
{
    play_all((struct setting){true, true, .has_huge_pages = true, .cpus = MANY_CPUS});
}

TEST(our_own_cgroup_is_kept_though_rss_lags_on_256_cpus)
{
    play_all(
        (struct setting){.cpus = MANY_CPUS, .rss_lag_bytes = PAGE * MANY_CPUS * 2 * MANY_CPUS});
}

RUN_TESTS(T(the_truth_at_each_tick_is_bracketed_whatever_the_order_of_events),
          T(the_ceiling_covers_the_time_between_ticks),
          T(the_ceiling_covers_what_a_late_tick_misses),
          T(pages_mapped_between_ticks_are_never_certain_twice), T(huge_pages_hide_nothing),
          T(counts_that_lag_on_256_cpus_hide_nothing),
          T(our_own_cgroup_is_kept_though_rss_lags_on_256_cpus))
