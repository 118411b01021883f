#include "peakmem/report/update_command.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "peakmem/advice/syntax.h"
#include "peakmem/base/complain.h"
#include "peakmem/base/path_size.h"
#include "peakmem/base/words.h"
#include "peakmem/env/runtime.h"
#include "peakmem/report/script/diff.h"
#include "peakmem/report/script/lines.h"
#include "peakmem/report/script_file.h"

struct update {
    const char *path;
    struct collection *collection;
    const struct query *query;
    struct script script;
    struct group group; /* the script's jobs, or the tests of a prediction */
    struct record record;
    struct advice advice;
    struct edits edits;
};

static bool refuse(struct update *update, const char *why)
{
    text_add(&update->edits.refusal, why);
    return false;
}

static bool script_says(const struct update *update, const char *words)
{
    struct span text = update->script.text;
    return memmem(text.start, (size_t)(text.end - text.start), words, strlen(words));
}

/* The same for the tasks of an array, and for the runs of one tool outside any job. */
static const char *submission_of(const struct job_run *job)
{
    const struct entry *entry = job->entries[0];
    return entry->array_job_id ? entry->array_job_id
           : entry->job_id     ? entry->job_id
                               : entry->names->tool;
}

static bool pick_jobs(struct update *update)
{
    struct collection *all = update->collection;
    struct group *group = &update->group;
    group->runs = arena_take(&all->arena, all->job_count, sizeof(struct job_run *));
    bool is_one = true;
    for (size_t i = 0; i < all->job_count; i++)
        is_one &= compare_strings(submission_of(all->jobs[i]), submission_of(all->jobs[0])) == 0;
    for (size_t i = 0; i < all->job_count; i++) {
        const struct entry_names *names = all->jobs[i]->entries[0]->names;
        const char *name = names->job_name ? names->job_name : names->tool;
        if (!is_one && !script_names_job(&update->script, update->path, name))
            continue;
        group->runs[group->run_count++] = all->jobs[i];
        const char *user = group->runs[0]->entries[0]->names->user;
        if (user && names->user && user != names->user)
            return refuse(update, "several users have jobs of that name; give only your own");
    }
    if (group->run_count == 0)
        return refuse(update, "the input holds several jobs, and none has the script's name or "
                              "job name; give only the job that ran this script");
    group_sum_up(group, &all->advice,
                 arena_take(&all->arena, (size_t)group->run_count, sizeof(int64_t)));
    update->advice = group_report(all, group, &update->record);
    return true;
}

static bool take_predictions(const struct prediction *predictions, void *state)
{
    struct update *update = state;
    if (predictions->role == PREDICTED_STEP)
        return true;
    if (update->group.runs)
        return refuse(update, "the tests are of several tools; give only those of this script");
    update->group = predictions->group;
    for (size_t i = 0; i < update->query->count && (i == 0 || advice_has_line(&update->advice));
         i++) {
        struct request earlier = update->advice.request;
        update->advice =
            prediction_advise(&predictions[i], &update->collection->advice, &update->record);
        if (i > 0 && advice_has_line(&update->advice))
            advice_cover(&update->advice, &earlier);
    }
    update->advice.usage.flags |= predictions->role == PREDICTED_JOB ? USAGE_WHOLE_JOB : 0;
    return true;
}

static bool pick_prediction(struct update *update)
{
    predictions_for_each(update->collection, update->query, take_predictions, update);
    return update->edits.refusal.length == 0;
}

/* A job's records count what ran before and beside their commands, but not what came after. */
static bool covers_script(const struct update *update)
{
    const struct entry *entry = update->group.runs[0]->entries[0];
    struct script_work work = script_work_of(update->script.text);
    const char *text = update->script.text.start;
    if (strcmp(entry->names->tool, base_name(update->path)) == 0)
        return true;
    if (!(update->advice.usage.flags & USAGE_WHOLE_JOB))
        return work.commands <= 1;
    bool is_ours = entry_is_own(entry) || compare_strings(update->record.source, "report") == 0;
    return !is_ours || !work.uses_peakmem || !work.unwrapped_line ||
           memmem(text, strcspn(text, "\n"), "peakmem", strlen("peakmem"));
}

/* More than what was killed is right whatever else is in doubt. */
static bool is_safe(struct update *update)
{
    const struct record *record = &update->record;
    if (!advice_has_line(&update->advice))
        return refuse(update, "these runs do not show what the whole job needs");
    if (record->request_basis == BASIS_GUESS)
        return true;
    if (update->collection->skipped > 0)
        return refuse(update, "some input was skipped, so the request may be too low");
    if (!covers_script(update))
        return refuse(update, "it runs more than was measured. To measure the whole job, make its "
                              "first line #!/usr/bin/env -S peakmem bash");
    if (known(record->request_heap_bytes) &&
        !script_says(update, runtime_setting(record->runtime, record->request_heap_bytes).text))
        return refuse(update, "the request works only with that heap setting; add it first");
    return true;
}

static void print_notes(const struct update *update)
{
    for (size_t i = 0; i < update->record.note_count; i++)
        if (!is_listed(update->record.notes[i].code, "over_requested source"))
            complain("%s", update->record.notes[i].text);
    for (size_t i = 0; i < update->edits.note_count; i++)
        complain("%s: %s", update->path, text_string(&update->edits.notes[i]));
    const struct script *script = &update->script;
    if (update->edits.count == 0 || !script->dialect->reads_past_commands)
        return;
    /* LSF and Grid Engine leave the meaning of a size to each site. */
    struct record record = update->record;
    record.syntax = script->dialect->syntaxes;
    const char *assumption = syntax_write(&record, &update->advice).assumption;
    if (assumption)
        complain("%s: %s", update->path, assumption);
}

static bool write_script(struct update *update, struct text *out, bool is_dry_run)
{
    const struct edits *edits = &update->edits;
    struct text changed = {0};
    edits_apply(&changed, update->script.text, edits->list, edits->count);
    const char *fault =
        is_dry_run || edits->count == 0 ? NULL : script_file_replace(update->path, &changed);
    text_free(&changed);
    if (fault)
        return refuse(update, fault);
    diff_add(out, update->path, update->script.text, edits, isatty(STDOUT_FILENO));
    if (edits->count == 0)
        complain("%s needs no change", update->path);
    return true;
}

bool update_script(struct text *out, struct collection *collection,
                   const struct report_settings *settings)
{
    struct update *update = arena_take(&collection->arena, 1, sizeof *update);
    struct text home = {0};
    struct text text = {0};
    update->path = path_from_home(&home, settings->script_path);
    update->collection = collection;
    update->query = &settings->query;
    const struct syntax *asked = settings->advice.syntax;
    const char *scheduler =
        collection->runs[collection->run_count - 1]->entries[0]->names->scheduler;
    if (!asked && !scheduler)
        asked = settings->advice.fallback;
    const char *fault = script_file_read(update->path, &text);
    script_read(&update->script, &text, asked ? syntax_name(asked) : scheduler);
    bool is_done = (!fault || refuse(update, fault)) &&
                   (settings->query.count ? pick_prediction(update) : pick_jobs(update)) &&
                   is_safe(update) && edits_plan(&update->edits, &update->script, &update->advice);
    print_notes(update);
    is_done = is_done && write_script(update, out, settings->is_dry_run);
    if (!is_done)
        complain("%s is unchanged: %s", update->path, text_string(&update->edits.refusal));
    edits_free(&update->edits);
    text_free(&text);
    text_free(&home);
    return is_done;
}
