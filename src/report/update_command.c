#include "peakmem/base/path_size.h"
#include "peakmem/env/runtime.h"
#include "peakmem/report/commands.h"
#include "peakmem/report/script/edit.h"

struct update {
    const char *path;
    struct collection *collection;
    const struct query *query;
    struct script script;
    struct group group; /* the script's jobs, or the tests of a prediction */
    struct record record;
    struct advice advice;
    struct edited edited;
};

/* The same for the tasks of an array, and for the runs of one tool outside any job. */
static const char *submission_of(const struct job_run *job)
{
    const struct entry *entry = job->entries[0];
    return entry->array_job_id ? entry->array_job_id
           : entry->job_id     ? entry->job_id
                               : entry->names->tool;
}

/* Returns NULL, or why it cannot. */
static const char *pick_jobs(struct update *update)
{
    struct collection *all = update->collection;
    struct group *group = &update->group;
    group->runs = arena_take(&all->arena, all->job_count, sizeof(struct job_run *));
    const char *user = NULL;
    bool is_one = true;
    for (size_t i = 0; i < all->job_count; i++)
        is_one &= compare_strings(submission_of(all->jobs[i]), submission_of(all->jobs[0])) == 0;
    for (size_t i = 0; i < all->job_count; i++) {
        const struct entry_names *names = all->jobs[i]->entries[0]->names;
        const char *name = names->job_name ? names->job_name : names->tool;
        if (!is_one && !script_names_job(&update->script, update->path, name))
            continue;
        group->runs[group->run_count++] = all->jobs[i];
        user = user ? user : names->user;
        if (names->user && user != names->user)
            return "several users have jobs of that name; give only your own";
    }
    if (group->run_count == 0)
        return "the input holds several jobs, and none has the script's name or job name; give "
               "only the job that ran this script";
    group_sum_up(group, &all->advice);
    update->advice = group_report(all, group, &update->record);
    return NULL;
}

static bool take_predictions(const struct prediction *predictions, void *state)
{
    struct update *update = state;
    if (predictions->role == PREDICTED_STEP)
        return true;
    if (update->group.runs) {
        update->edited.refusal = "the tests are of several tools; give only those of this script";
        return false;
    }
    update->group = predictions->group;
    const struct policy *policy = &update->collection->advice;
    const struct prediction *heaviest = predictions;
    update->advice = prediction_advise(predictions, policy, &update->record);
    for (size_t i = 1; i < update->query->count && advice_has_line(&update->advice); i++) {
        struct request earlier = update->advice.request;
        update->advice = prediction_advise(&predictions[i], policy, &update->record);
        heaviest = update->advice.request.bytes > earlier.bytes ? &predictions[i] : heaviest;
        if (advice_has_line(&update->advice))
            advice_cover(&update->advice, &earlier);
    }
    /* The heap setting and the notes must be those of the request. */
    if (advice_has_line(&update->advice))
        prediction_advise(heaviest, policy, &update->record);
    update->advice.usage.flags |= predictions->role == PREDICTED_JOB ? USAGE_WHOLE_JOB : 0;
    return true;
}

/* A job's records count what ran before and beside their commands, but not what came after. */
static bool covers_script(const struct update *update)
{
    const struct entry *entry = update->group.runs[0]->entries[0];
    const char *text = update->script.text.start;
    if (strcmp(entry->names->tool, base_name(update->path)) == 0)
        return true;
    if (!(update->advice.usage.flags & USAGE_WHOLE_JOB))
        return update->script.work.commands <= 1;
    bool is_ours = entry_is_own(entry) || compare_strings(update->record.source, "report") == 0;
    return !is_ours || !update->script.work.ends_unwrapped ||
           memmem(text, strcspn(text, "\n"), "peakmem", strlen("peakmem"));
}

/* Why the request may be too low, or NULL. More than what was killed is right whatever else is in
 * doubt. */
static const char *doubt_of(const struct update *update)
{
    const struct record *record = &update->record;
    if (!advice_has_line(&update->advice))
        return "these runs do not show what the whole job needs";
    if (record->request_basis == BASIS_GUESS)
        return NULL;
    if (update->collection->skipped > 0)
        return "some input was skipped, so the request may be too low";
    if (!covers_script(update))
        return "it runs more than was measured. To measure the whole job, make its first line "
               "#!/usr/bin/env -S peakmem bash";
    if (known(record->request_heap_bytes) &&
        !strstr(update->script.text.start,
                runtime_setting(record->runtime, record->request_heap_bytes).text))
        return "the request works only with that heap setting; add it first";
    return NULL;
}

static void print_notes(struct update *update)
{
    struct record *record = &update->record;
    for (size_t i = 0; i < record->note_count; i++)
        if (!is_listed(record->notes[i].code, "over_requested source"))
            complain("%s", record->notes[i].text);
    for (const char *line = update->edited.notes.data; line; line = next_line(line))
        complain("%s: %.*s", update->path, (int)strcspn(line, "\n"), line);
    /* LSF and Grid Engine leave the meaning of a size to each site. */
    record->syntax = update->script.dialect->syntax;
    bool assumes = !update->edited.refusal && is_listed(record->syntax, "lsf sge");
    const char *assumption = assumes ? syntax_write(record, &update->advice).assumption : NULL;
    if (assumption)
        complain("%s: %s", update->path, assumption);
}

bool update_script(struct text *out, struct collection *collection,
                   const struct report_settings *settings)
{
    SCOPED(text) home = {0};
    SCOPED(text) text = {0};
    struct update update = {path_from_home(&home, settings->script_path), collection,
                            &settings->query};
    struct edited *edited = &update.edited;
    struct record latest;
    group_report(collection, &collection->groups[collection->group_count - 1], &latest);
    edited->refusal = script_file_read(update.path, &text);
    script_read(&update.script, &text, latest.syntax);
    if (!edited->refusal && settings->query.count > 0)
        predictions_for_each(collection, update.query, take_predictions, &update);
    else if (!edited->refusal)
        edited->refusal = pick_jobs(&update);
    edited->refusal = edited->refusal ? edited->refusal : doubt_of(&update);
    if (!edited->refusal)
        script_edit(edited, &update.script, &update.advice);
    print_notes(&update);

    bool is_same = script_reads(&update.script, &edited->text);
    if (!edited->refusal && !is_same && !settings->is_dry_run)
        edited->refusal = script_file_replace(update.path, &edited->text);
    if (edited->refusal)
        complain("%s is unchanged: %s%s", update.path,
                 edited->refused_line ? phrase_of("line %" PRId64 ": ", edited->refused_line).text
                                      : "",
                 edited->refusal);
    else if (is_same)
        complain("%s needs no change", update.path);
    else
        script_add_diff(out, update.path, &update.script, &edited->text, isatty(STDOUT_FILENO));
    text_free(&edited->text);
    text_free(&edited->notes);
    return !edited->refusal;
}
