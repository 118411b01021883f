#include "peakmem/report/render/outline.h"
#include "peakmem/report/render/table.h"

/* Whether every run is part of one in another section, which has the request. */
static bool is_covered(const struct group *group)
{
    EACH_OF (run, group->runs, group->run_count) {
        if (!run->is_nested && !(run->job && run->job->has_section))
            return false;
    }
    return true;
}

/* The jobs of each name that one which exceeds its commands has. Marks them. */
static struct grouping whole_jobs_of(struct collection *collection)
{
    bool has_any = false;
    for (size_t i = 0; i < collection->job_count && collection->adds_whole_jobs; i++)
        has_any |= collection->jobs[i]->exceeds_commands;
    if (!has_any)
        return (struct grouping){0};
    struct grouping jobs = grouping_of(
        &collection->arena, collection->jobs, collection->job_count,
        &(struct group_keys){1, {BY_JOB_NAME}, collection->has_several_users}, &collection->advice);
    size_t kept = 0;
    EACH (group, jobs.groups, jobs.count) {
        bool exceeds = false;
        for (int64_t k = 0; k < group->run_count; k++)
            exceeds |= group->runs[k]->exceeds_commands;
        for (int64_t k = 0; k < group->run_count; k++)
            group->runs[k]->has_section = exceeds;
        if (exceeds)
            jobs.groups[kept++] = *group;
    }
    jobs.count = kept;
    return jobs;
}

/* A single run that another section covers has its row, and needs no more. */
static void add_latest(struct outline *outline, struct grouping grouping, size_t most,
                       bool is_whole_job)
{
    size_t first = grouping.count > most ? grouping.count - most : 0;
    outline->left_out += first;
    for (size_t i = first; i < grouping.count; i++) {
        const struct group *group = &grouping.groups[i];
        if (group->run_count > 1 || !is_covered(group))
            outline->sections[outline->count++] = (struct section){group, is_whole_job};
    }
}

static const struct group *most_wasteful_in(struct collection *collection,
                                            const struct group *group)
{
    if (!group_keys_take_jobs(&collection->by))
        return group;
    struct group_keys keys = collection->by;
    group_keys_add(&keys, BY_JOB_NAME);
    keys.parts_users = collection->has_several_users;
    return grouping_of(&collection->arena, group->runs, (size_t)group->run_count, &keys,
                       &collection->advice)
        .groups;
}

struct outline outline_of(struct collection *collection, size_t most_sections)
{
    struct grouping groups = {collection->groups, collection->group_count};
    struct grouping jobs = whole_jobs_of(collection);
    struct outline outline = {
        arena_take(&collection->arena, groups.count + jobs.count, sizeof *outline.sections)};
    if (!group_keys_rank_waste(&collection->by)) {
        add_latest(&outline, groups, most_sections, false);
        add_latest(&outline, jobs, most_sections, true);
        return outline;
    }
    for (; outline.count < groups.count && outline.count < most_sections; outline.count++)
        outline.sections[outline.count].group =
            most_wasteful_in(collection, &groups.groups[outline.count]);
    outline.left_out = groups.count - outline.count;
    return outline;
}

struct phrase section_extent(const struct collection *collection, const struct section *section)
{
    const struct group *group = section->group;
    bool has_jobs = section->is_whole_job || group_keys_take_jobs(&collection->by);
    struct phrase extent = counted(group->run_count, has_jobs ? "job" : "run");
    int64_t commands = 0;
    for (int64_t i = 0; i < group->run_count; i++)
        commands += group->runs[i]->command_count;
    if (commands > group->run_count)
        extent = phrase_of("%s, %" PRId64 " commands", extent.text, commands);
    if (group_keys_rank_waste(&collection->by) && group->unused_gib_h >= 0)
        extent = phrase_of("%s, %s GiB-hours unused", extent.text,
                           gib_hours_phrase(group->unused_gib_h).text);
    return extent;
}

struct advice section_report(struct collection *collection, struct outline *outline,
                             const struct section *section, struct record *record)
{
    struct advice advice = group_advise(section->group, &collection->advice, record);
    if (is_covered(section->group)) {
        record->note_count = 0;
        return advice_for(&(struct usage){0}, &collection->advice);
    }
    size_t kept = 0;
    for (size_t i = 0; i < record->note_count; i++) {
        struct note note = record->notes[i];
        bool is_ranked =
            strcmp(note.code, "over_requested") == 0 &&
            (group_keys_rank_waste(&collection->by) || group_keys_have(&collection->by, BY_PART));
        const struct source *source = source_named(record->source);
        bool is_said = false;
        if (source && note.text == source->can_hide) {
            is_said = outline->described_sources & 1U << source_rank(source);
            outline->described_sources |= 1U << source_rank(source);
        }
        if (!is_ranked && !is_said)
            record->notes[kept++] = note;
    }
    record->note_count = kept;
    return advice;
}
