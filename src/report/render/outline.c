#include "peakmem/report/render/outline.h"

#include <inttypes.h>
#include <string.h>

#include "peakmem/base/words.h"
#include "peakmem/report/sources/source.h"

static bool is_all_nested(const struct group *group)
{
    for (int64_t i = 0; i < group->run_count; i++)
        if (!group->runs[i]->is_nested)
            return false;
    return true;
}

static bool exceeds_its_commands(const struct group *jobs)
{
    for (int64_t i = 0; i < jobs->run_count; i++)
        if (jobs->runs[i]->exceeds_commands)
            return true;
    return false;
}

static struct grouping whole_jobs_of(struct collection *collection)
{
    struct group all = {.runs = collection->jobs, .run_count = (int64_t)collection->job_count};
    if (group_keys_take_jobs(&collection->by) || !exceeds_its_commands(&all))
        return (struct grouping){0};
    struct grouping jobs = grouping_of(&collection->arena, collection->jobs, collection->job_count,
                                       &ONE_KEY(BY_JOB_NAME), collection->advice.margin_percent);
    size_t kept = 0;
    for (size_t i = 0; i < jobs.count; i++)
        if (exceeds_its_commands(&jobs.groups[i]))
            jobs.groups[kept++] = jobs.groups[i];
    jobs.count = kept;
    return jobs;
}

static void add_latest(struct outline *outline, struct grouping grouping, size_t most,
                       bool is_whole_job)
{
    size_t first = grouping.count > most ? grouping.count - most : 0;
    outline->left_out += first;
    for (size_t i = first; i < grouping.count; i++)
        outline->sections[outline->count++] =
            (struct section){&grouping.groups[i], is_whole_job, is_all_nested(&grouping.groups[i])};
}

static const struct group *most_wasteful_in(struct collection *collection,
                                            const struct group *group)
{
    if (!group_keys_take_jobs(&collection->by))
        return group;
    struct group_keys keys = collection->by;
    group_keys_add(&keys, BY_JOB_NAME);
    return grouping_of(&collection->arena, group->runs, (size_t)group->run_count, &keys,
                       collection->advice.margin_percent)
        .groups;
}

struct outline outline_of(struct collection *collection, size_t most_sections)
{
    struct grouping groups = {collection->groups, collection->group_count};
    bool is_ranking = group_keys_rank_waste(&collection->by);
    struct grouping jobs = is_ranking ? (struct grouping){0} : whole_jobs_of(collection);
    struct outline outline = {
        arena_take(&collection->arena, groups.count + jobs.count, sizeof *outline.sections)};
    if (!is_ranking) {
        add_latest(&outline, groups, most_sections, false);
        add_latest(&outline, jobs, most_sections, true);
        return outline;
    }
    for (; outline.count < groups.count && outline.count < most_sections; outline.count++) {
        const struct group *group = most_wasteful_in(collection, &groups.groups[outline.count]);
        outline.sections[outline.count] = (struct section){group, false, is_all_nested(group)};
    }
    outline.left_out = groups.count - outline.count;
    return outline;
}

struct phrase section_extent(const struct collection *collection, const struct section *section)
{
    int64_t count = section->group->run_count;
    if (!section->is_whole_job && !group_keys_take_jobs(&collection->by))
        return phrase_of("%" PRId64 " run%s", count, plural(count, "s"));
    int64_t commands = 0;
    for (int64_t i = 0; i < count; i++)
        commands += section->group->runs[i]->command_count;
    return commands > count ? phrase_of("%" PRId64 " job%s, %" PRId64 " commands", count,
                                        plural(count, "s"), commands)
                            : phrase_of("%" PRId64 " job%s", count, plural(count, "s"));
}

void section_report(struct collection *collection, struct outline *outline,
                    const struct section *section, struct record *record)
{
    group_report(collection, section->group, record);
    if (section->is_nested) {
        record->request_bytes = UNKNOWN;
        record->note_count = 0;
        NOTE(record, "nested",
             "This ran inside another measured command, whose request covers it.");
    }
    size_t kept = 0;
    for (size_t i = 0; i < record->note_count; i++) {
        struct note note = record->notes[i];
        bool is_ranked =
            strcmp(note.code, "over_requested") == 0 && group_keys_rank_waste(&collection->by);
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
}
