#include "peakmem/report/rerun.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "peakmem/advice/request_notes.h"
#include "peakmem/advice/syntax.h"
#include "peakmem/base/array.h"
#include "peakmem/base/escape.h"
#include "peakmem/base/number.h"
#include "peakmem/base/size.h"
#include "peakmem/base/words.h"
#include "peakmem/report/render/submit.h"
#include "peakmem/report/script_file.h"
#include "peakmem/text/layout.h"

enum { MOST_ARRAYS = 10, NAME_COLUMNS = 40 };

enum cause { FOR_MEMORY = 1, FOR_TIME = 2 };

/* A rerun has a new job id, so an array is all of one user's tasks under one name. */
struct array {
    const char *name;
    struct job_run **killed; /* tasks whose latest attempt was, by id */
    size_t count;
    size_t capacity;
    int64_t first_limit_bytes; /* of the earliest attempt, so what the script asks for */
    int64_t first_limit_s;
    const char *tasks;
    const char *request;
    int64_t request_s;
    struct array *next;
};

static struct array *array_of(struct lookup *arrays, const struct job_run *job)
{
    const struct entry_names *names = job->entries[0]->names;
    const char *key[] = {names->job_name ? names->job_name : names->tool, names->user};
    struct array *array = lookup_value(arrays, key, sizeof key, sizeof *array);
    array->name = key[0];
    return array;
}

static int64_t task_of(const struct job_run *job)
{
    return job->entries[0]->array_task_id;
}

static unsigned cause_of(const struct job_run *job)
{
    if (job->request.basis == BASIS_GUESS || job->worst->outcome == OUTCOME_OOM)
        return FOR_MEMORY;
    return job->worst->killed_for == KILLED_FOR_TIME_LIMIT ? FOR_TIME : 0;
}

static int by_task(const void *a, const void *b)
{
    return ORDER_OF(task_of(*(struct job_run *const *)a), task_of(*(struct job_run *const *)b));
}

/* Returns those that have killed tasks, the latest last. */
static struct array *find_killed(struct lookup *arrays, const struct collection *collection)
{
    size_t first = 0;
    struct job_run **jobs = collection->jobs;
    while (first < collection->job_count && !(known(task_of(jobs[first])) && cause_of(jobs[first])))
        first++;
    struct array *list = NULL;
    struct lookup attempts = {0};
    for (size_t i = collection->job_count; i-- > first;) {
        if (!known(task_of(jobs[i])))
            continue;
        struct array *array = array_of(arrays, jobs[i]);
        const int64_t key[] = {(intptr_t)array, task_of(jobs[i])};
        bool *has_later = lookup_value(&attempts, key, sizeof key, sizeof *has_later);
        array->first_limit_bytes = jobs[i]->nodes->limit_bytes;
        array->first_limit_s = jobs[i]->entries[0]->time_limit_s;
        struct job_run **killed = *has_later || !cause_of(jobs[i])
                                      ? NULL
                                      : array_grow(array->killed, array->count, &array->capacity,
                                                   sizeof(struct job_run *));
        *has_later = true;
        if (killed && array->count == 0) {
            array->next = list;
            list = array;
        }
        if (killed)
            (array->killed = killed)[array->count++] = jobs[i];
    }
    lookup_free(&attempts);
    return list;
}

/* The tasks that were killed for any of some causes. */
struct rerun {
    struct group group;
    struct text tasks;
    struct record record;
    struct advice advice;
};

static bool rerun_of(struct collection *collection, const struct array *array, unsigned causes,
                     struct rerun *rerun)
{
    struct group *group = &rerun->group;
    int64_t *ids = arena_take(&collection->arena, array->count, sizeof *ids);
    int64_t time_s = UNKNOWN;
    *group = (struct group){
        .runs = arena_take(&collection->arena, array->count, sizeof(struct job_run *))};
    for (size_t i = 0; i < array->count; i++) {
        struct job_run *job = array->killed[i];
        if (!(cause_of(job) & causes))
            continue;
        ids[group->run_count] = task_of(job);
        group->runs[group->run_count++] = job;
        time_s = max_i64(time_s, max_i64(job->request.time_s, job->entries[0]->time_limit_s));
    }
    if (group->run_count == 0)
        return false;
    text_truncate(&rerun->tasks, 0);
    submit_add_tasks(&rerun->tasks, ids, (size_t)group->run_count);
    group_sum_up(group, &collection->advice, ids);
    rerun->advice = group_report(collection, group, &rerun->record);
    rerun->advice.request.time_s = known(time_s) ? divide_up(time_s, 60) * 60 : UNKNOWN;
    return true;
}

static bool is_script_of(const char *path, const char *job_name, struct text *text,
                         struct script *script)
{
    const char *ending = strrchr(path, '.');
    bool is_likely =
        strcmp(path, job_name) == 0 ||
        (ending && is_listed(ending + 1, "sh bash slurm sbatch sl job sub pbs qsub sge lsf bsub"));
    if (!is_likely || !is_plain_word(path) || script_file_read(path, text))
        return false;
    script_read(script, text, NULL);
    return !script->fault && script_names_job(script, path, job_name);
}

/* Without exactly one that fits, the script has no settings. */
static struct phrase find_script(const char *job_name, struct text *text, struct script *script)
{
    struct phrase path = {""};
    int count = 0;
    DIR *folder = opendir(".");
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (is_script_of(entry->d_name, job_name, text, script) && count++ == 0)
            path = phrase_of("%s", entry->d_name);
    if (folder)
        closedir(folder);
    if (count == 1 && is_script_of(path.text, job_name, text, script))
        return path;
    script->count = 0;
    return phrase_of("YOUR_SCRIPT");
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

static void add_command(struct text *out, const struct array *array, struct rerun *rerun,
                        enum cause cause, const struct script *script, const char *path)
{
    struct record *record = &rerun->record;
    const struct request *request = &rerun->advice.request;
    if (cause == FOR_MEMORY ? !record->request : !known(request->time_s)) {
        layout_entry(out, "", "their limit is unknown: ask for more than they had");
        return;
    }
    if (cause == FOR_MEMORY && is_beyond_node(request->bytes, record->node_bytes)) {
        layout_entry(out, "",
                     "they had all that a node of %s can give, and need more nodes or less data",
                     size_phrase(record->node_bytes).text);
        return;
    }
    /* sbatch refuses one form on its command line beside another in the script. */
    if (script_is(script, DIALECT_SLURM) && script->count > 0) {
        record->limit_per_cpu = script_find(script, MEMORY_PER_CPU) != NULL;
        record->limit_gpus =
            script_find(script, MEMORY_PER_GPU)
                ? script_gpus_on_node(script, max_i64(rerun->advice.usage.nodes, 1))
                : UNKNOWN;
    }
    /* What an earlier rerun raised stays raised. */
    struct directives lines = syntax_write(record, &rerun->advice);
    bool sets_memory = cause == FOR_MEMORY || (known(array->first_limit_bytes) &&
                                               request->bytes > array->first_limit_bytes);
    bool sets_time = cause == FOR_TIME || request->time_s > or_zero(array->first_limit_s) + 59;
    struct submission submission = {
        record->syntax,
        text_string(&rerun->tasks),
        throttle_of(script),
        {sets_time ? lines.time.line.text : "", sets_memory ? lines.memory.line.text : ""},
        array->name,
        path};
    struct text commands = {0};
    submit_add(&commands, &submission);
    for (const char *line = commands.data; line; line = next_line(line)) {
        layout_label(out, "");
        text_add_bytes(out, line, strcspn(line, "\n"));
        text_add_char(out, '\n');
    }
    text_free(&commands);
}

static void add_lines(struct text *out, struct collection *collection, const struct array *array,
                      struct rerun *rerun)
{
    struct text text = {0};
    struct script script = {0};
    struct phrase path = find_script(array->name, &text, &script);
    for (enum cause cause = FOR_MEMORY; cause <= FOR_TIME; cause++) {
        if (!rerun_of(collection, array, cause, rerun))
            continue;
        int64_t count = rerun->group.run_count;
        layout_entry(out, "rerun", "%" PRId64 " task%s of %s ran out of %s:", count,
                     plural(count, "s"), escaped_phrase(array->name, NAME_COLUMNS).text,
                     cause == FOR_MEMORY ? "memory" : "time");
        add_command(out, array, rerun, cause, &script, path.text);
    }
    text_free(&text);
}

/* Of the latest array that the group has a part in. */
static void set_fields(struct group *group, struct lookup *arrays)
{
    for (int64_t i = group->run_count; i-- > 0 && !group->rerun_tasks;) {
        const struct job_run *run = group->runs[i];
        const struct array *array = known(task_of(run)) ? array_of(arrays, run) : NULL;
        if (array && array->tasks) {
            group->rerun_tasks = array->tasks;
            group->rerun_request = array->request;
            group->rerun_request_s = array->request_s;
        }
    }
}

void reruns_add(struct collection *collection, bool shows_all)
{
    struct lookup arrays = {0};
    struct text lines = {0};
    struct rerun rerun = {0};
    struct array *list = find_killed(&arrays, collection);
    size_t left = 0;
    for (const struct array *array = list; array; array = array->next)
        left++;
    for (struct array *array = list; array; array = array->next, left--) {
        qsort(array->killed, array->count, sizeof(struct job_run *), by_task);
        rerun_of(collection, array, FOR_MEMORY | FOR_TIME, &rerun);
        array->tasks = arena_intern(&collection->arena, text_string(&rerun.tasks));
        bool fits = !is_beyond_node(rerun.record.request_bytes, rerun.record.node_bytes);
        array->request = fits ? arena_intern(&collection->arena, rerun.record.request) : NULL;
        array->request_s = rerun.advice.request.time_s;
        if (shows_all || left <= MOST_ARRAYS)
            add_lines(&lines, collection, array, &rerun);
        free(array->killed);
    }
    for (size_t i = 0; list && i < collection->group_count; i++)
        set_fields(&collection->groups[i], &arrays);
    collection->rerun_lines = arena_intern(&collection->arena, lines.data);
    text_free(&lines);
    text_free(&rerun.tasks);
    lookup_free(&arrays);
}
