#include "peakmem/report/merge/spread.h"
#include "peakmem/report/render/table.h"
#include "peakmem/text/layout.h"

enum { NAME_COLUMNS = 24 };

static struct phrase job_cell(const struct entry *entry)
{
    if (entry->array_job_id && known(entry->array_task_id))
        return phrase_of("%s_%" PRId32, escaped_phrase(entry->array_job_id, NAME_COLUMNS).text,
                         entry->array_task_id);
    return escaped_phrase(entry->job_id ? entry->job_id : "-", NAME_COLUMNS);
}

static struct phrase start_cell(double start)
{
    struct phrase cell = {"-"};
    struct tm local;
    time_t whole = (time_t)start;
    if (start >= 0 && localtime_r(&whole, &local))
        strftime(cell.text, sizeof cell.text, "%Y-%m-%d %H:%M", &local);
    return cell;
}

static struct phrase ranks_cell(const struct job_run *run)
{
    if (run->command_count > 1)
        return phrase_of("-");
    if (run->missing_ranks)
        return phrase_of("%" PRId32 "/%" PRId64, run->entry_count, job_run_ranks(run));
    return phrase_of("%" PRId32, run->entry_count);
}

static struct phrase outcome_cell(const struct job_run *run)
{
    const struct entry *worst = run->worst;
    if (worst->outcome == OUTCOME_LOST || worst->outcome == OUTCOME_RUNNING)
        return phrase_of("%s", worst->outcome == OUTCOME_LOST ? "lost" : "running");
    if (worst->outcome == OUTCOME_OOM)
        return phrase_of("killed for memory");
    if (worst->outcome == OUTCOME_UNKNOWN && worst->state == STATE_EXITED)
        return phrase_of("ended");
    if (worst->state == STATE_SIGNALLED && !known(worst->signal) && !worst->killed_for)
        return phrase_of("stopped");
    struct record record;
    job_run_report(run, &record);
    return outcome_phrase(&record);
}

struct phrase run_cell(const struct job_run *run, enum column column)
{
    static const struct phrase NOTHING = {"-"};
    const struct node *node = &run->nodes[0];
    const char *user = group_key_value(BY_USER, run);
    bool is_in_step = node->limit_bytes < run->entries[0]->detail->job_limit_bytes;
    switch (column) {
    case COLUMN_JOB:
        return job_cell(run->entries[0]);
    case COLUMN_START:
        return start_cell(run->start);
    case COLUMN_USER:
        return escaped_phrase(user ? user : "-", NAME_COLUMNS);
    case COLUMN_ACCOUNTING:
        return run->accounting ? size_phrase(run->accounting->peak_bytes) : NOTHING;
    case COLUMN_NAME:
        return escaped_phrase(run->name, NAME_COLUMNS);
    case COLUMN_RANKS:
        return ranks_cell(run);
    case COLUMN_NODES:
        return phrase_of("%" PRId64, job_run_nodes(run));
    case COLUMN_PEAK:
        return phrase_of("%s%s", job_run_is_partial(run) && known(node->peak_bytes) ? ">=" : "",
                         size_phrase(node->peak_bytes).text);
    case COLUMN_LIMIT:
        return known(node->limit_bytes) ? round_size_phrase(node->limit_bytes) : NOTHING;
    case COLUMN_USED:
        return known(node->limit_bytes) && known(node->peak_bytes)
                   ? percent_phrase(node->peak_bytes +
                                        (is_in_step ? 0 : or_zero(node->other_bytes)),
                                    node->limit_bytes)
                   : NOTHING;
    case COLUMN_ELAPSED:
        return run->elapsed_s >= 0 ? clock_phrase(run->elapsed_s) : NOTHING;
    default:
        return phrase_of("%s%s", outcome_cell(run).text, run->is_nested ? ", inside another" : "");
    }
}

/* Why a run has a row where not all can, the best reason first. */
enum reason { DECIDES, FAILED, IS_HEAVY, IS_LATE };

/* Each reason adds about a quarter of the rows. `picked` has a flag for each run. */
static void pick_notable(const struct collection *collection, size_t most_rows, bool *picked)
{
    struct job_run *const *runs = collection->runs;
    size_t count = collection->run_count;
    size_t quarter = most_rows / 4;
    SCOPED(arena) scratch = {0};
    int64_t *peaks = arena_take(&scratch, count, sizeof *peaks);
    for (size_t i = 0; i < count; i++)
        peaks[i] = runs[i]->nodes[0].peak_bytes;
    int64_t heavy_bytes = nth_smallest(peaks, count, count - quarter);
    size_t rows = 0;
    for (enum reason reason = DECIDES; reason <= IS_LATE; reason++) {
        const size_t up_to[] = {quarter, 2 * quarter, rows + quarter, most_rows};
        for (size_t i = count; i-- > 0 && rows < up_to[reason];) {
            bool applies = reason == IS_LATE || (reason == DECIDES && runs[i]->decides_request) ||
                           (reason == FAILED && job_run_failed(runs[i])) ||
                           (reason == IS_HEAVY && runs[i]->nodes[0].peak_bytes > heavy_bytes);
            rows += applies && !picked[i];
            picked[i] |= applies;
        }
    }
}

static struct phrase cell_of(const void *rows, size_t row, int id)
{
    return run_cell(((const struct job_run *const *)rows)[row], (enum column)id);
}

static bool has_failed(const void *rows, size_t row)
{
    return job_run_failed(((const struct job_run *const *)rows)[row]);
}

static const char *name_title(const struct group_keys *by)
{
    enum group_key key = group_keys_have(by, BY_TOOL) ? BY_TOOL : BY_PROGRAM;
    key = group_keys_have(by, BY_PART) ? BY_PART : key;
    return group_keys_take_jobs(by) ? "name" : GROUP_KEY_NAMES[key];
}

/* Only those that have something to say. */
static void add_columns(struct table *table, const struct group_keys *by)
{
    const char *titles[COLUMN_COUNT] = {
        [COLUMN_NAME] = name_title(by), [COLUMN_PEAK] = "peak", [COLUMN_OUTCOME] = "outcome"};
    const struct job_run *const *rows = table->rows;
    EACH_OF (run, rows, table->row_count) {
        const char *user = group_key_value(BY_USER, run);
        if (run->entries[0]->job_id || run->entries[0]->array_job_id)
            titles[COLUMN_JOB] = "job";
        if (run->start >= 0)
            titles[COLUMN_START] = "start";
        if (user && group_key_value(BY_USER, rows[0]) && user != group_key_value(BY_USER, rows[0]))
            titles[COLUMN_USER] = "user";
        if (job_run_ranks(run) > 1)
            titles[COLUMN_RANKS] = "ranks";
        if (job_run_ranks(run) > 1 || job_run_nodes(run) > 1)
            titles[COLUMN_NODES] = "nodes";
        if (run->accounting)
            titles[COLUMN_ACCOUNTING] = run->accounting->names->source->name;
        if (known(run->nodes[0].limit_bytes)) {
            titles[COLUMN_LIMIT] = "limit";
            titles[COLUMN_USED] = "used";
        }
        if (run->elapsed_s >= 0)
            titles[COLUMN_ELAPSED] = "elapsed";
    }
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (titles[column])
            table_add_column(table, column, titles[column],
                             column >= COLUMN_RANKS && column <= COLUMN_ELAPSED);
}

struct table run_table_of(struct collection *collection, size_t most_rows)
{
    size_t count = collection->run_count;
    struct table table = {
        .rows = collection->runs, .row_count = count, .cell = cell_of, .is_bad = has_failed};
    if (count > most_rows) {
        bool *picked = arena_take(&collection->arena, count, sizeof(bool));
        struct job_run **rows = arena_take(&collection->arena, most_rows, sizeof(struct job_run *));
        pick_notable(collection, most_rows, picked);
        for (size_t i = 0, row = 0; i < count; i++)
            if (picked[i])
                rows[row++] = collection->runs[i];
        table.rows = rows;
        table.row_count = most_rows;
        table.cut =
            phrase_of("%zu of %zu runs: the failed, the heaviest and the latest", most_rows, count);
    }
    add_columns(&table, &collection->by);
    return table;
}
