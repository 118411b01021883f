#include "peakmem/measure/tree.h"

#include "peakmem/kernel/process.h"
#include "peakmem/measure/sample.h"

/* A running process's CPU clock moves only at the scheduler's tick, every 10 ms at the slowest. */
static const double CLOCK_LAG_S = 0.012;

/* Peers and the kernel change idle processes too, so they are reread in rotation. */
static const double ROTATION_S = 20;
static const double FEWEST_REREADS_PER_S = 1;
static const double MOST_REREADS_PER_S = 15;

/* In a large tree at rest, long sleepers take turns to have even their clocks read. */
static const double ASLEEP_S = 1;
static const double SHORTEST_ROUND_S = 0.25;
static const double LONGEST_ROUND_S = 1;
static const double SLEEPERS_PER_S = 4000;
enum { FEWEST_SLEEPERS = 64 };

bool lineage_is_helper(const struct lineage *lineage, pid_t pid)
{
    for (size_t i = 0; i < HELPERS_MAX; i++)
        if (lineage->helpers[i] == pid)
            return true;
    return false;
}

void tree_sample(struct tree *tree, struct member *member, bool thorough, struct activity *activity)
{
    bool was_hidden = member->trail.is_hidden;
    enum sample_result result =
        sample_member(tree->procfs, &tree->ledger.roster, member, thorough, &tree->unsplit);
    tree->unread_processes += member->trail.is_hidden && !was_hidden;
    activity->worked = activity->worked || result == SAMPLE_WORKED;
    activity->reshaped = activity->reshaped || member->gone;
    if (result != SAMPLE_CHANGED)
        return;
    activity->changed = true;
    outside_note_process(&tree->outside, member->trail.stat.name);
}

static void visit(struct tree *tree, struct member *member, struct activity *activity)
{
    struct trail *trail = &member->trail;
    int64_t cpu_ns = process_cpu_ns(member->pid);
    if (cpu_ns != trail->cpu_ns || !known(cpu_ns)) {
        activity->cpu_s += (double)excess(cpu_ns, or_zero(trail->cpu_ns)) / 1e9;
        trail->cpu_ns = cpu_ns;
        trail->ran_s = tree->refreshed_s;
    } else if (trail->stat.state != 'R' && !trail->is_alias &&
               tree->refreshed_s - trail->ran_s > CLOCK_LAG_S) {
        return;
    }
    activity->ran = trail->may_have_forked = true;
    tree_sample(tree, member, false, activity);
}

bool tree_adopt(struct tree *tree, pid_t pid, pid_t parent, struct activity *activity)
{
    struct member *member = roster_add(&tree->ledger.roster, pid, parent);
    if (!member) {
        tree->unread_processes = max_i64(tree->unread_processes, 1);
        return false;
    }
    member->trail.thread = pid;
    member->trail.cpu_ns = UNKNOWN;
    visit(tree, member, activity);
    activity->changed = activity->reshaped = true;
    return true;
}

static void reread_in_rotation(struct tree *tree, double elapsed_s, struct activity *activity)
{
    struct roster *roster = &tree->ledger.roster;
    double per_s =
        clamp_f64((double)roster->count / ROTATION_S, FEWEST_REREADS_PER_S, MOST_REREADS_PER_S);
    tree->rereads_due = min_f64(tree->rereads_due + per_s * elapsed_s, (double)roster->count);
    while (tree->rereads_due >= 1 && roster->count > 0) {
        tree->rereads_due--;
        struct member *member = &roster->members[tree->next_reread++ % roster->count];
        /* An idle subreaper in the tree is handed orphans without running. */
        member->trail.may_have_forked =
            member->trail.may_have_forked || member->trail.stat.threads == 1;
        if (!member->gone)
            tree_sample(tree, member, true, activity);
    }
}

static bool is_asleep(const struct tree *tree, const struct member *member)
{
    return tree->refreshed_s - member->trail.ran_s > ASLEEP_S && member->trail.stat.state != 'R';
}

/* Visits those awake and, of the sleepers, those whose turn it is. Returns whether that was all. */
static bool visit_some(struct tree *tree, double elapsed_s, struct activity *activity)
{
    struct roster *roster = &tree->ledger.roster;
    double round_s =
        clamp_f64((double)roster->count / SLEEPERS_PER_S, SHORTEST_ROUND_S, LONGEST_ROUND_S);
    size_t turns = (size_t)((double)roster->count * min_f64(elapsed_s / round_s, 1));
    turns = turns < FEWEST_SLEEPERS ? FEWEST_SLEEPERS : turns;
    size_t first = roster->count ? tree->next_sleeper % roster->count : 0;
    for (size_t i = 0; i < roster->count; i++) {
        struct member *member = &roster->members[i];
        size_t place = i >= first ? i - first : i + roster->count - first;
        bool sleeps = is_asleep(tree, member);
        activity->sleepers += sleeps;
        if (!member->gone && (place < turns || !sleeps))
            visit(tree, member, activity);
    }
    tree->next_sleeper = first + turns;
    return turns >= roster->count;
}

struct activity tree_refresh(struct tree *tree, double at_s)
{
    struct activity activity = {0};
    double elapsed_s = at_s - tree->refreshed_s;
    tree->refreshed_s = at_s;
    bool visited_all = visit_some(tree, elapsed_s, &activity);
    reread_in_rotation(tree, elapsed_s, &activity);
    /* A sleeper that woke without its turn may have forked: the search has to look for itself. */
    if (!visited_all)
        tree->search.ticks_left = tree->search.ticks_left ? tree->search.ticks_left : 1;
    /* Growth is followed up, so that the ledger learns when it has stopped. */
    activity.changed = activity.changed || tree->ledger.bounds.huge_growth_bytes > 0;
    search_run(tree, &activity);
    /* Readings from different moments must not be added up. */
    if (activity.changed && !visited_all) {
        EACH_MEMBER (member, &tree->ledger.roster)
            if (!member->gone && is_asleep(tree, member))
                visit(tree, member, &activity);
    }
    reapers_catch_up(tree, &activity);
    if (activity.changed)
        activity.sleepers = 0;
    return activity;
}

void tree_search_fully(struct tree *tree)
{
    tree->search.due_s = 0;
    EACH_MEMBER (member, &tree->ledger.roster)
        member->trail.may_have_forked = true;
}

int64_t tree_living(const struct tree *tree)
{
    int64_t living = 0;
    EACH_MEMBER (member, &tree->ledger.roster)
        living += member_is_alive(member);
    return living;
}

void tree_open(struct tree *tree, struct procfs *procfs, const struct lineage *lineage)
{
    *tree = (struct tree){
        .procfs = procfs,
        .lineage = *lineage,
        .ledger = {.page_bytes = procfs->page_bytes, .came_late = lineage->reaper == 0},
    };
    search_open(tree);
    reapers_open(tree);
}

void tree_close(struct tree *tree)
{
    ledger_free(&tree->ledger);
    pid_list_free(&tree->search.found);
    pid_list_free(&tree->search.threads);
    pid_list_free(&tree->search.machine);
}
