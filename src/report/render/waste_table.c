#include "peakmem/report/render/table.h"

/* Ids below these are the keys'. */
enum { RUNS = GROUP_KEY_COUNT, RESERVED, UNUSED, UNUSED_SHARE, USUAL_LIMIT, WOULD_DO };
enum { NAME_COLUMNS = 24, DATE_LENGTH = 10 };

const char WASTE_LEGEND[] =
    "In GiB-hours: reserved is limit x time on every node, and unused is that less peak x time. "
    "What would do is one request, for each node, that covers all of a row's runs.";

struct phrase gib_hours_phrase(double gib_h)
{
    if (gib_h < 0)
        return phrase_of("-");
    if (gib_h > 0 && gib_h < 0.005)
        return phrase_of("<0.01");
    return phrase_of("%.*f", gib_h >= 100 ? 0 : gib_h >= 10 ? 1 : 2, gib_h);
}

static struct phrase share_phrase(double unused_gib_h, double reserved_gib_h)
{
    return unused_gib_h >= 0 && reserved_gib_h > 0
               ? phrase_of("%.0f%%", 100 * unused_gib_h / reserved_gib_h)
               : phrase_of("-");
}

static struct phrase would_do_cell(const struct collection *collection, const struct group *group)
{
    struct record record;
    group_advise(group, &collection->advice, &record);
    if (!record.request)
        return phrase_of("-");
    return phrase_of("%s%s", request_size_phrase(record.request_bytes).text,
                     record.request_basis == BASIS_GUESS         ? " (a guess)"
                     : record.request_basis == BASIS_LOWER_BOUND ? " or more"
                                                                 : "");
}

static struct phrase cell_of(const void *rows, size_t row, int id)
{
    const struct collection *collection = rows;
    const struct group *group = &collection->groups[row];
    switch (id) {
    case RUNS:
        return phrase_of("%" PRId64, group->run_count);
    case RESERVED:
        return gib_hours_phrase(group->reserved_gib_h);
    case UNUSED:
        return gib_hours_phrase(group->unused_gib_h);
    case UNUSED_SHARE:
        return share_phrase(group->unused_gib_h, group->reserved_gib_h);
    case USUAL_LIMIT:
        return known(group->usual_limit_bytes) ? round_size_phrase(group->usual_limit_bytes)
                                               : phrase_of("-");
    case WOULD_DO:
        return would_do_cell(collection, group);
    default: {
        const char *value = group_key_value((enum group_key)id, group->runs[0]);
        return escaped_phrase(value ? value : "unknown", NAME_COLUMNS);
    }
    }
}

struct table waste_table_of(const struct collection *collection, size_t most_rows)
{
    size_t count = collection->group_count;
    struct table table = {
        .row_count = count < most_rows ? count : most_rows, .rows = collection, .cell = cell_of};
    if (count > most_rows)
        table.cut = phrase_of("the first %zu of %zu", most_rows, count);
    const struct group_keys *by = &collection->by;
    for (size_t i = 0; i < by->count; i++)
        table_add_column(&table, (int)by->keys[i], GROUP_KEY_NAMES[by->keys[i]], false);
    table_add_column(&table, RUNS, group_keys_take_jobs(by) ? "jobs" : "runs", true);
    table_add_column(&table, RESERVED, "reserved", true);
    table_add_column(&table, UNUSED, "unused", true);
    table_add_column(&table, UNUSED_SHARE, "share", true);
    table_add_column(&table, USUAL_LIMIT, "usual limit", true);
    table_add_column(&table, WOULD_DO, "would do", false);
    return table;
}

void waste_add_total(struct text *out, const struct collection *collection)
{
    double reserved_gib_h = UNKNOWN;
    double unused_gib_h = UNKNOWN;
    int64_t unassessed = 0;
    const struct job_run *first = NULL;
    EACH_OF (job, collection->jobs, collection->job_count) {
        add_known(&reserved_gib_h, job->reserved_gib_h);
        add_known(&unused_gib_h, job->unused_gib_h);
        unassessed += job->unused_gib_h < 0;
        first = !first && job->start >= 0 ? job : first;
    }
    text_add(out, counted((int64_t)collection->job_count, "job").text);
    if (first)
        text_printf(out, ", begun from %.*s to %.*s,", DATE_LENGTH,
                    run_cell(first, COLUMN_START).text, DATE_LENGTH,
                    run_cell(collection->jobs[collection->job_count - 1], COLUMN_START).text);
    if (reserved_gib_h < 0) {
        text_add(out, " had no known limit or time, so nothing can be said of waste.");
        return;
    }
    text_printf(out, " reserved %s GiB-hours", gib_hours_phrase(reserved_gib_h).text);
    if (unused_gib_h >= 0)
        text_printf(out, " and left %s unused (%s)", gib_hours_phrase(unused_gib_h).text,
                    share_phrase(unused_gib_h, reserved_gib_h).text);
    text_add_char(out, '.');
    if (unassessed > 0)
        text_printf(out, " For %" PRId64 " of them, what was unused is unknown.", unassessed);
}
