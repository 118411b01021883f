#include "peakmem/advice/notes.h"
#include "peakmem/report/commands.h"
#include "peakmem/report/render/submit.h"
#include "peakmem/text/layout.h"

enum { MOST_ARRAYS = 10, NAME_COLUMNS = 40 };

enum cause { FOR_MEMORY = 1, FOR_TIME = 2 };

/* A rerun has a new job id, so an array is all of one user's tasks under one name. */
static const struct group_keys BY_ARRAY = {1, {BY_JOB_NAME}, .parts_users = true};

static int64_t task_of(const struct job_run *job)
{
    return job->entries[0]->array_task_id;
}

/* A place for one of the array's tasks, or with UNKNOWN for the array. */
static void **slot_of(struct lookup *slots, const struct job_run *job, int64_t task)
{
    const int64_t key[] = {(intptr_t)group_key_value(BY_JOB_NAME, job),
                           (intptr_t)group_key_value(BY_USER, job), task};
    return lookup_value(slots, key, sizeof key, sizeof(void *));
}

static unsigned cause_of(const struct job_run *job)
{
    if (!known(task_of(job)))
        return 0;
    if (job->request.basis == BASIS_GUESS || job->worst->outcome == OUTCOME_OOM)
        return FOR_MEMORY;
    return job->worst->killed_for == KILLED_FOR_TIME_LIMIT ? FOR_TIME : 0;
}

/* The tasks whose latest attempt ended for one of the causes, by array. */
static struct grouping killed_for(unsigned causes, struct collection *all, struct lookup *latest)
{
    struct job_run **killed = arena_take(&all->arena, latest->count, sizeof(struct job_run *));
    size_t count = 0;
    EACH_OF (job, all->jobs, all->job_count) {
        if (cause_of(job) & causes && *slot_of(latest, job, task_of(job)) == job)
            killed[count++] = job;
    }
    return grouping_of(&all->arena, killed, count, &BY_ARRAY, &all->advice);
}

/* Sets the group's rerun fields. No task gets less time than it had. */
static struct advice advise_rerun(struct collection *all, struct group *group,
                                  struct record *record)
{
    struct advice advice = group_report(all, group, record);
    int64_t *ids = arena_take(&all->arena, (size_t)group->run_count, sizeof *ids);
    int64_t time_s = UNKNOWN;
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct job_run *job = group->runs[i];
        ids[i] = task_of(job);
        time_s = max_i64(time_s, max_i64(job->request.time_s, job->entries[0]->time_limit_s));
    }
    bool fits = !is_beyond_node(record->request_bytes, record->node_bytes);
    group->rerun_tasks = submit_list_tasks(&all->arena, ids, (size_t)group->run_count);
    group->rerun_request = fits ? arena_intern(&all->arena, record->request) : NULL;
    group->rerun_request_s = advice.request.time_s =
        known(time_s) ? divide_up(time_s, 60) * 60 : UNKNOWN;
    return advice;
}

/* "%5" after the tasks, or after the name of LSF's array. */
static int64_t throttle_of(const struct script *script)
{
    const struct setting *setting =
        script_find(script, script_is(script, DIALECT_LSF) ? JOB_NAME : ARRAY);
    const char *at =
        setting ? memchr(setting->value.start, '%', span_length(setting->value)) : NULL;
    return at++ ? take_integer(&at, INT32_MAX) : UNKNOWN;
}

/* `first` is the earliest killed task, whose limits are those that the script asks for. What a
 * rerun has raised since then stays raised. */
static void add_command(struct text *out, const struct group *group, struct record *record,
                        const struct advice *advice, const struct job_run *first)
{
    SCOPED(text) text = {0};
    struct script script = {0};
    struct phrase path = script_file_find(group->name, &text, &script);
    /* sbatch refuses one form on its command line beside another in the script. */
    if (*path.text && script_is(&script, DIALECT_SLURM)) {
        record->limit_per_cpu = script_find(&script, MEMORY_PER_CPU) != NULL;
        record->limit_gpus = script_find(&script, MEMORY_PER_GPU)
                                 ? script_gpus_on_node(&script, max_i64(advice->usage.nodes, 1))
                                 : UNKNOWN;
    }
    struct directives lines = syntax_write(record, advice);
    enum cause cause = cause_of(group->runs[0]);
    int64_t limit_bytes = first->nodes->limit_bytes;
    bool sets_memory =
        cause == FOR_MEMORY || (known(limit_bytes) && advice->request.bytes > limit_bytes);
    bool sets_time = cause == FOR_TIME ||
                     advice->request.time_s >= or_zero(first->entries[0]->time_limit_s) + 60;
    layout_label(out, "");
    submit_add(out, &(struct submission){record->syntax,
                                         group->rerun_tasks,
                                         throttle_of(&script),
                                         {sets_time ? lines.time.line.text : "",
                                          sets_memory ? lines.memory.line.text : ""},
                                         group->name,
                                         *path.text ? path.text : "YOUR_SCRIPT"});
    text_add_char(out, '\n');
}

static void add_lines(struct text *out, struct collection *all, struct group *group,
                      struct lookup *attempts)
{
    struct record record;
    struct advice advice = advise_rerun(all, group, &record);
    bool for_memory = cause_of(group->runs[0]) == FOR_MEMORY;
    layout_entry(out, "rerun", "%s of %s ran out of %s:", counted(group->run_count, "task").text,
                 escaped_phrase(group->name, NAME_COLUMNS).text, for_memory ? "memory" : "time");
    if (for_memory ? group->rerun_request != NULL : known(group->rerun_request_s))
        add_command(out, group, &record, &advice, *slot_of(attempts, group->runs[0], UNKNOWN));
    else if (for_memory && record.request)
        layout_entry(out, "", "a node of %s has no more to give: use more nodes or less data",
                     size_phrase(record.node_bytes).text);
    else
        layout_entry(out, "", "their limit is unknown: ask for more than they had");
}

/* Each group gets those of the latest array that it has a part in. */
static void set_fields(struct collection *all, struct grouping killed)
{
    SCOPED(lookup) arrays = {0};
    EACH (array, killed.groups, killed.count) {
        struct record record;
        advise_rerun(all, array, &record);
        *slot_of(&arrays, array->runs[0], UNKNOWN) = array;
    }
    EACH (group, all->groups, all->group_count) {
        for (int64_t i = group->run_count; i-- > 0 && !group->rerun_tasks;) {
            const struct job_run *job = group->runs[i]->job ? group->runs[i]->job : group->runs[i];
            const struct group *array =
                known(task_of(job)) ? *slot_of(&arrays, job, UNKNOWN) : NULL;
            if (array) {
                group->rerun_tasks = array->rerun_tasks;
                group->rerun_request = array->rerun_request;
                group->rerun_request_s = array->rerun_request_s;
            }
        }
    }
}

void reruns_add(struct collection *all, bool shows_all)
{
    /* The latest attempt at each task since the first kill, and each array's first kill. */
    SCOPED(lookup) attempts = {0};
    EACH_OF (job, all->jobs, all->job_count) {
        if (cause_of(job) && !*slot_of(&attempts, job, UNKNOWN))
            *slot_of(&attempts, job, UNKNOWN) = job;
        if (attempts.count > 0 && known(task_of(job)))
            *slot_of(&attempts, job, task_of(job)) = job;
    }
    if (attempts.count == 0)
        return;
    SCOPED(text) lines = {0};
    for (enum cause cause = FOR_MEMORY; cause <= FOR_TIME; cause++) {
        struct grouping killed = killed_for(cause, all, &attempts);
        for (size_t i = shows_all ? 0 : (size_t)excess((int64_t)killed.count, MOST_ARRAYS);
             i < killed.count; i++)
            add_lines(&lines, all, &killed.groups[i], &attempts);
    }
    all->rerun_lines = arena_intern(&all->arena, lines.data);
    set_fields(all, killed_for(FOR_MEMORY | FOR_TIME, all, &attempts));
}
