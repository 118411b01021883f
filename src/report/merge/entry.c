#include "peakmem/report/merge/entry.h"
#include "peakmem/job/usage.h"
#include "peakmem/record/command.h"
#include "peakmem/record/store.h"

static const double LOST_AFTER_S = 5 * STORE_HEARTBEAT_S;
enum { COMMAND_BYTES_MAX = 1000 };

// clang-format off
#define IS_KNOWN(value) \
    _Generic(value, const char *: (value) != 0, unsigned: (value) != 0, default: AS_NUMBER(value) >= 0)
#define AS_NUMBER(value) _Generic(value, const char *: 0, unsigned: 0, default: (value))
#define AS_STRING(value) _Generic(value, const char *: (value), default: NULL)
#define KEEP(name, rule) kept->name = _Generic(record->name, \
    const char *: arena_intern(&store->arena, AS_STRING(record->name)), default: record->name);
#define OR_KNOWN(name, rule) || IS_KNOWN(record->name)
/* An absent name must not look like an empty one, and no UTF-8 holds this byte. */
#define ADD_TO_KEY(name, rule) text_add_bytes(key, record->name ? record->name : "\xff", \
    record->name ? strlen(record->name) + 1 : 1);

#define REPORT_NAME(name, rule) REPORT_##rule(record->name, entry->names->name)
#define REPORT_DETAIL(name, rule) REPORT_##rule(record->name, entry->detail->name)
#define REPORT_APART(to, from)
#define REPORT_FIRST(to, from) (to) = IS_KNOWN(to) ? (to) : (from);
#define REPORT_HIGHEST(to, from) (to) = (from) > (to) ? (from) : (to);
// clang-format on

static enum outcome outcome_of(const struct record *record, double now)
{
    if (record->killed_for == KILLED_FOR_OOM)
        return OUTCOME_OOM;
    if (record->state == STATE_SIGNALLED || record->killed_for)
        return OUTCOME_KILLED;
    if (record->exit_code > 0)
        return OUTCOME_FAILED;
    double updated = record->updated >= 0 ? record->updated : record->start + record->elapsed_s;
    if (record->state == STATE_RUNNING)
        return now - updated > LOST_AFTER_S ? OUTCOME_LOST : OUTCOME_RUNNING;
    return record->exit_code == 0 ? OUTCOME_SUCCEEDED : OUTCOME_UNKNOWN;
}

/* Levels are rounded up, by at most a 65,535th of the highest. */
static const uint16_t *levels_of(struct arena *arena, const struct series *series,
                                 int64_t high_bytes)
{
    uint16_t *levels = arena_take(arena, series->count, sizeof *levels);
    double per_byte = SHAPE_FULL / (double)high_bytes;
    for (size_t i = 0; i < series->count; i++)
        levels[i] = (uint16_t)((double)series->bytes[i] * per_byte + 0.999);
    return levels;
}

static void take_shapes(struct arena *arena, const struct record *record,
                        struct entry_detail *detail)
{
    const struct series *total = &record->timeline;
    const struct series *pss = &record->timeline_pss;
    int64_t high_bytes = total->count ? series_high(total, 0, 1) : 0;
    if (high_bytes == 0 || record->timeline_bucket_s <= 0)
        return;
    detail->bucket_s = record->timeline_bucket_s;
    detail->buckets = total->count;
    detail->total =
        (struct shape){or_zero(record->peak_bytes), levels_of(arena, total, high_bytes)};
    detail->shared_out = (struct shape){or_zero(detail->pss_bytes), detail->total.levels};
    int64_t pss_high_bytes = pss->count == total->count ? series_high(pss, 0, 1) : 0;
    if (pss_high_bytes > 0 && high_bytes == record->peak_bytes)
        detail->shared_out = (struct shape){min_i64(pss_high_bytes, high_bytes),
                                            levels_of(arena, pss, pss_high_bytes)};
}

static const struct entry_detail *detail_of(struct entry_store *store, const struct record *record)
{
    bool is_blank = !record->timeline.count && !record->input_count && !record->part_count &&
                    !known(record->swap_bytes) && !(false KEPT_DETAILS(OR_KNOWN));
    if (is_blank && store->no_detail)
        return store->no_detail;
    struct entry_detail *kept = arena_take(&store->arena, 1, sizeof *kept);
    KEPT_DETAILS(KEEP)
    if (is_blank)
        return store->no_detail = kept;
    kept->pss_bytes =
        known(record->peak_bytes) ? min_known(record->pss_bytes, record->peak_bytes) : UNKNOWN;
    kept->swap_high_bytes = max_i64(record->swap_high_bytes, record->swap_bytes);
    struct input_file *inputs = arena_take(&store->arena, record->input_count, sizeof *inputs);
    for (size_t i = 0; i < record->input_count; i++) {
        inputs[i] = record->inputs[i];
        inputs[i].name = arena_intern(&store->arena, inputs[i].name);
    }
    struct part *parts = arena_take(&store->arena, record->part_count, sizeof *parts);
    for (size_t i = 0; i < record->part_count; i++) {
        parts[i] = record->parts[i];
        parts[i].tool = arena_intern(&store->arena, parts[i].tool);
        parts[i].command = (struct packed_words){0};
    }
    kept->inputs = inputs;
    kept->input_count = record->input_count;
    kept->parts = parts;
    kept->part_count = record->part_count;
    take_shapes(&store->arena, record, kept);
    return kept;
}

static const char *command_of(struct arena *arena, const struct record *record)
{
    SCOPED(text) command = {0};
    join_command(&command, record->command.words, record->command.count);
    size_t length = COMMAND_BYTES_MAX;
    while (length > 0 && length < command.length && columns_of(command.data + length, 1) == 0)
        length--; /* back to the start of a UTF-8 character */
    text_truncate(&command, length < command.length ? length : command.length);
    return arena_intern(arena, text_string(&command));
}

static const struct entry_names *names_of(struct entry_store *store, const struct record *record)
{
    struct phrase scratch;
    const char *tool = record_tool(record, &scratch);
    const char *command = record->command.count ? command_of(&store->arena, record) : NULL;
    const struct source *source = source_named(record->source);
    struct text *key = &store->key;
    text_truncate(key, 0);
    text_add_bytes(key, (const char *)&command, sizeof command);
    text_add_bytes(key, (const char *)&source, sizeof(const struct source *));
    text_add_bytes(key, tool, strlen(tool) + 1);
    KEPT_NAMES(ADD_TO_KEY)
    struct entry_names *names = lookup_value(&store->names, key->data, key->length, sizeof *names);
    if (names->command)
        return names;
    struct entry_names *kept = names;
    KEPT_NAMES(KEEP)
    names->source = source;
    names->command = command ? command : arena_intern(&store->arena, "");
    names->program = arena_intern(&store->arena, record_program(record).text);
    names->tool = *tool ? arena_intern(&store->arena, tool) : names->program;
    if (names->label && !*names->label)
        names->label = NULL;
    return names;
}

/* Most ids come only once, so sharing them would cost more than it saves. */
static const char *copy_of(struct arena *arena, const char *string)
{
    size_t size = string ? strlen(string) + 1 : 0;
    return size ? memcpy(arena_take(arena, size, 1), string, size) : NULL;
}

static int32_t narrow(int64_t count)
{
    return (int32_t)min_i64(count, INT32_MAX);
}

struct entry *entry_of(struct entry_store *store, const struct record *record, double now)
{
    struct entry *entry = arena_take(&store->arena, 1, sizeof *entry);
    *entry = (struct entry){
        .names = names_of(store, record),
        .detail = detail_of(store, record),
        .host = arena_intern(&store->arena, record->host),
        .job_id = copy_of(&store->arena, record->job_id),
        .array_job_id = arena_intern(&store->arena, record->array_job_id),
        .start = record->start,
        .elapsed_s = record->elapsed_s,
        .user_s = record->user_s,
        .peak_bytes = record->peak_bytes,
        .ceiling_bytes = max_i64(record->ceiling_bytes, record->peak_bytes),
        .limit_bytes = positive_or_unknown(record->limit_bytes),
        .array_task_id = narrow(record->array_task_id),
        .rank = narrow(record->rank),
        .cpus = narrow(record->cpus),
        .nodes = narrow(record->nodes),
        .time_limit_s = narrow(record->time_limit_s),
        .exit_code = narrow(record->exit_code),
        .signal = (int8_t)min_i64(record->signal, INT8_MAX),
        .limit_per_cpu = (int8_t)min_i64(record->limit_per_cpu, 1),
        .outcome = (uint8_t)outcome_of(record, now),
        .state =
            (uint8_t)(!record->state && known(record->exit_code) ? STATE_EXITED : record->state),
        .killed_for = (uint8_t)record->killed_for,
        .coverage = (uint8_t)record->coverage,
        .ceiling_cause = (uint8_t)record->ceiling_cause,
        .limit_source = (uint8_t)record->limit_source,
    };
    /* A record may know a reason to be a lower bound that this version does not. */
    if (record->request_basis == BASIS_LOWER_BOUND && entry->outcome == OUTCOME_SUCCEEDED &&
        !(usage_of(record).flags & (USAGE_PARTIAL | USAGE_GROWING | USAGE_FAILED)) &&
        !record->outside_via)
        entry->coverage = COVERAGE_GAPS;
    return entry;
}

void entry_report(const struct entry *entry, struct record *record)
{
    record->source = record->source ? record->source : source_name(entry->names->source);
    REPORT_FIRST(record->array_job_id, entry->array_job_id)
    REPORT_FIRST(record->array_task_id, entry->array_task_id)
    REPORT_HIGHEST(record->nodes, entry->nodes)
    REPORT_HIGHEST(record->time_limit_s, entry->time_limit_s)
    REPORT_HIGHEST(record->coverage, entry->coverage)
    KEPT_NAMES(REPORT_NAME)
    KEPT_DETAILS(REPORT_DETAIL)
}
