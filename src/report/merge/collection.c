#include "peakmem/report/merge/collection.h"
#include "peakmem/report/merge/parts.h"

/* An array's task goes by the array's id, since listings often lack the task's own. */
static uint32_t job_number_of(struct collection *collection, const struct record *record)
{
    bool is_task = record->array_job_id && known(record->array_task_id);
    const char *id = is_task ? record->array_job_id : record->job_id;
    if (!id)
        return 0;
    struct text *key = &collection->store.key;
    text_truncate(key, 0);
    text_add(key, id);
    if (known(record->array_task_id))
        text_add_bytes(key, (const char *)&record->array_task_id, sizeof record->array_task_id);
    return lookup_number(&collection->job_numbers, text_string(key), key->length);
}

/* When a job began, as all of its records tell it. */
struct job_dates {
    double first_command;
    double last_stated; /* an id is used again for a job that is requeued */
};

static struct job_dates *dates_of(struct collection *collection, const char *job_id)
{
    return lookup_value(&collection->job_dates, job_id, strlen(job_id), sizeof(struct job_dates));
}

static bool is_in_period(const struct collection *collection, double start)
{
    return start >= collection->since && (collection->until == 0 || start < collection->until);
}

/* A job belongs to the period in which it began, so that no two periods count it. A command that
 * does not know when that was is kept until the rest of its job has been read. */
static bool may_be_in_period(struct collection *collection, const struct record *record)
{
    if (collection->since == 0 && collection->until == 0)
        return true;
    double start = record->job_start >= 0 ? record->job_start : record->start;
    if (start < 0 && collection->keeps_undated)
        return true;
    collection->undated += start < 0;
    if (start <= 0 || !record->job_id || source_named(record->source))
        return is_in_period(collection, start);
    struct job_dates *dates = dates_of(collection, record->job_id);
    dates->first_command = dates->first_command > 0 ? min_f64(dates->first_command, start) : start;
    dates->last_stated = max_f64(dates->last_stated, record->job_start);
    return record->job_start < 0 || is_in_period(collection, start);
}

void collection_close(struct collection *collection)
{
    if (collection->job_dates.count == 0)
        return;
    size_t kept = 0;
    EACH_OF (entry, collection->entries, collection->entry_count) {
        if (entry->job_id && entry_is_own(entry) && entry->start > 0 &&
            entry->detail->job_start < 0) {
            const struct job_dates *dates = dates_of(collection, entry->job_id);
            bool is_stated = dates->last_stated > 0 && dates->last_stated <= entry_end(entry);
            if (!is_in_period(collection, is_stated ? dates->last_stated : dates->first_command))
                continue;
        }
        collection->entries[kept++] = entry;
    }
    collection->entry_count = kept;
    lookup_free(&collection->job_dates);
}

static void add_entry(struct collection *collection, const struct record *record)
{
    if (collection->entry_count == collection->entry_capacity) {
        collection->entry_capacity = 4 * collection->entry_capacity + 64;
        struct entry **entries =
            arena_take(&collection->arena, collection->entry_capacity, sizeof(struct entry *));
        if (collection->entries)
            memcpy(entries, collection->entries, collection->entry_count * sizeof(struct entry *));
        collection->entries = entries;
    }
    struct entry *entry = entry_of(&collection->store, record, collection->now);
    entry->job = job_number_of(collection, record);
    collection->entries[collection->entry_count++] = entry;
    const char *user = entry->names->user;
    collection->has_several_users |= user && collection->user && user != collection->user;
    collection->user = user ? user : collection->user;
}

/* A rank stays whole, since its launch has one request. */
void collection_add(struct collection *collection, const struct record *record)
{
    if (!may_be_in_period(collection, record))
        return;
    size_t count = collection->entry_count;
    if (record->part_count > 0 && group_keys_have(&collection->by, BY_PART) &&
        !record_is_rank(record)) {
        struct record alone;
        const char *words[COMMAND_WORDS_MAX];
        for (size_t i = 0; i < record->part_count; i++)
            if (part_as_record(record, &record->parts[i], &alone, words))
                add_entry(collection, &alone);
    }
    if (collection->entry_count == count)
        add_entry(collection, record);
}

/* A run is shown under the name that it is grouped by, and a job under its own. */
static void name_runs(const struct collection *collection)
{
    enum group_key key = group_keys_have(&collection->by, BY_PROGRAM) ? BY_PROGRAM : BY_JOB_NAME;
    if (group_keys_have(&collection->by, BY_TOOL) || group_keys_have(&collection->by, BY_PART))
        return;
    for (size_t i = 0; i < collection->run_count; i++)
        collection->runs[i]->name = group_key_value(key, collection->runs[i]);
}

void collection_add_waiting_array(struct collection *collection, const char *array_job_id)
{
    lookup_add(&collection->waiting_arrays, array_job_id, strlen(array_job_id));
}

void collection_merge(struct collection *collection, const struct policy *advice)
{
    collection->advice = *advice;
    collection->adds_whole_jobs = collection->by.count == 0;
    if (collection->adds_whole_jobs)
        collection->by = ONE_KEY(BY_TOOL);
    collection->by.parts_users =
        collection->has_several_users && !group_keys_rank_waste(&collection->by);
    size_t last_waiting = collection->waiting_arrays.count;
    for (size_t i = 0; i < collection->entry_count && last_waiting > 0; i++) {
        const char *id = collection->entries[i]->array_job_id;
        collection->entries[i]->array_is_waiting =
            id && lookup_number(&collection->waiting_arrays, id, strlen(id)) <= last_waiting;
    }
    lookup_free(&collection->waiting_arrays);
    size_t last_job = collection->job_numbers.count;
    lookup_free(&collection->job_numbers);
    lookup_forget(&collection->store.names);
    collection_make_runs(collection, last_job);
    name_runs(collection);

    struct grouping grouping =
        grouping_of(&collection->arena, collection->runs, collection->run_count, &collection->by,
                    &collection->advice);
    collection->groups = grouping.groups;
    collection->group_count = grouping.count;
    for (size_t i = 0; i < grouping.count; i++)
        grouping.groups[i].deciding->decides_request = true;
}

void collection_free(struct collection *collection)
{
    arena_free(&collection->arena);
    arena_free(&collection->store.arena);
    lookup_free(&collection->store.names);
    text_free(&collection->store.key);
    lookup_free(&collection->job_numbers);
}

struct advice group_report(const struct collection *collection, const struct group *group,
                           struct record *record)
{
    struct advice advice = group_advise(group, &collection->advice, record);
    SCOPED(lookup) seen = {0};
    size_t most = (size_t)group->run_count;
    struct group jobs = {.runs = arena_take(&seen.arena, most, sizeof(struct job_run *))};
    bool knows_job = false;
    for (size_t i = 0; i < most; i++) {
        struct job_run *job = group->runs[i]->is_job ? group->runs[i] : group->runs[i]->job;
        if (!job || !lookup_add(&seen, &job, sizeof(struct job_run *)))
            continue;
        jobs.runs[jobs.run_count++] = job;
        /* A lone command that says nothing of its job is all that we know of that. */
        knows_job |= known(record->job_commands) || job->command_count > 1;
    }
    record->job_need_bytes = UNKNOWN;
    if (knows_job) {
        struct record scratch;
        group_sum_up(&jobs, &collection->advice);
        struct advice whole = group_advise(&jobs, &collection->advice, &scratch);
        usage_report_job(&whole.usage, record);
        advice_report_job(&whole, record);
    }
    return advice;
}
