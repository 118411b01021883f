#include "peakmem/report/render/table.h"

enum { NAME, PEAK_BEFORE, PEAK_AFTER, PEAK_CHANGE, TIME_BEFORE, TIME_AFTER, TIME_CHANGE, VERDICT };
enum { NAME_COLUMNS = 32 };

static struct phrase peak_cell(const struct side *side, int64_t bytes, bool is_sure)
{
    if (side->runs == 0)
        return phrase_of("-");
    return phrase_of("%s%s", known(bytes) && !is_sure ? ">" : "", size_phrase(bytes).text);
}

static struct phrase change_cell(double percent)
{
    return isfinite(percent) ? phrase_of(fabs(percent) <= 0.5 ? "0%%" : "%+.0f%%", percent)
                             : phrase_of("-");
}

static struct phrase cell(const void *rows, size_t row, int id)
{
    const struct change *change = (const struct change *)rows + row;
    double old_s = change->baseline_elapsed_s;
    double seconds = id == TIME_BEFORE ? old_s : change->elapsed_s;
    switch (id) {
    case NAME:
        return phrase_of(
            "%s%s", change->part ? "  " : "",
            escaped_phrase(change->part ? change->part : change->name, NAME_COLUMNS).text);
    case PEAK_BEFORE:
        return peak_cell(&change->before, change->baseline_peak_bytes, change->before.finished > 0);
    case PEAK_AFTER:
        return peak_cell(&change->after, change->peak_bytes, side_is_sure(&change->after));
    case PEAK_CHANGE:
        return change_cell(change->change_percent);
    case TIME_CHANGE:
        return change_cell(old_s > 0 && seconds >= 0 ? 100 * seconds / old_s - 100 : NAN);
    case VERDICT:
        return phrase_of("%s", VERDICTS[change->verdict]);
    default:
        return seconds >= 0 ? elapsed_phrase(seconds) : phrase_of("-");
    }
}

static bool is_bad(const void *rows, size_t row)
{
    return ((const struct change *)rows)[row].verdict >= VERDICT_UNKNOWN;
}

struct table comparison_table_of(const struct comparison *comparison)
{
    static const char *const TITLES[] = {"name",        "peak before", "after",  "change",
                                         "time before", "after",       "change", "memory"};
    struct table table = {.row_count = comparison->count,
                          .rows = comparison->changes,
                          .cell = cell,
                          .is_bad = is_bad};
    for (int id = NAME; id <= VERDICT; id++)
        table_add_column(&table, id, TITLES[id], id != NAME && id != VERDICT);
    return table;
}

struct phrase comparison_result(const struct comparison *comparison)
{
    if (comparison->verdict == VERDICT_KILLED)
        return phrase_of("A run that succeeded before is now killed for memory.");
    if (comparison->verdict == VERDICT_UNKNOWN)
        return phrase_of("Cannot tell: a run failed, is unfinished or was not fully measured.");
    if (comparison->verdict <= VERDICT_NEW)
        return phrase_of("Cannot tell: no name is on both sides. Give both runs the same --label.");
    return phrase_of("%s peak grew by more than %g%% and 16 MiB above the baseline's highest.",
                     comparison->verdict == VERDICT_GREW ? "A" : "No",
                     comparison->tolerance_percent);
}
