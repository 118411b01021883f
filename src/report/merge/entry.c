#include "peakmem/report/merge/entry.h"

#include <string.h>

#include "peakmem/base/escape.h"
#include "peakmem/record/store.h"
#include "peakmem/record/tool.h"
#include "peakmem/report/merge/kept_fields.h"

static const double LOST_AFTER_S = 5 * STORE_HEARTBEAT_S;
enum { COMMAND_BYTES_MAX = 1000 };

void entry_store_free(struct entry_store *store)
{
    arena_free(&store->arena);
    lookup_free(&store->names);
    text_free(&store->key);
    store->no_detail = NULL;
}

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

static void take_inputs(struct arena *arena, const struct record *record,
                        struct entry_detail *detail)
{
    struct input_file *inputs = arena_take(arena, record->input_count, sizeof *inputs);
    for (size_t i = 0; i < record->input_count; i++)
        inputs[i] = (struct input_file){arena_intern(arena, record->inputs[i].name),
                                        record->inputs[i].bytes};
    detail->inputs = inputs;
    detail->input_count = record->input_count;
}

static void take_parts(struct arena *arena, const struct record *record,
                       struct entry_detail *detail)
{
    struct part *parts = arena_take(arena, record->part_count, sizeof *parts);
    for (const struct part *part = record->parts; part < record->parts + record->part_count;
         part++) {
        if (!part->tool)
            continue;
        struct part *kept = &parts[detail->part_count++];
        *kept = *part;
        kept->tool = arena_intern(arena, part->tool);
        kept->command = (struct packed_words){0};
        kept->together_bytes = max_i64(part->together_bytes, part->peak_bytes);
        kept->ceiling_bytes = max_i64(part->ceiling_bytes, kept->together_bytes);
    }
    detail->parts = parts;
}

static const struct entry_detail *detail_of(struct entry_store *store, const struct record *record)
{
    bool is_blank = !record->timeline.count && !record->input_count && !record->part_count &&
                    !known(record->swap_bytes) && !kept_has_detail(record);
    if (is_blank && store->no_detail)
        return store->no_detail;
    struct entry_detail *detail = arena_take(&store->arena, 1, sizeof *detail);
    kept_fill(KEPT_IN_DETAIL, &store->arena, record, detail);
    if (is_blank)
        return store->no_detail = detail;
    detail->pss_bytes =
        known(record->peak_bytes) ? min_known(record->pss_bytes, record->peak_bytes) : UNKNOWN;
    detail->swap_high_bytes = max_i64(record->swap_high_bytes, record->swap_bytes);
    take_inputs(&store->arena, record, detail);
    take_parts(&store->arena, record, detail);
    take_shapes(&store->arena, record, detail);
    return detail;
}

static const char *command_of(struct arena *arena, const struct record *record)
{
    struct text command = {0};
    join_command(&command, record->command.words, record->command.count);
    if (command.length > COMMAND_BYTES_MAX) {
        size_t length = COMMAND_BYTES_MAX;
        while (length > 0 && ((unsigned char)command.data[length] & 0xc0) == 0x80)
            length--; /* back to the start of a UTF-8 character */
        text_truncate(&command, length);
    }
    const char *kept = arena_intern(arena, text_string(&command));
    text_free(&command);
    return kept;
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
    kept_add_names(key, record);
    struct entry_names *names = lookup_value(&store->names, key->data, key->length, sizeof *names);
    if (names->command)
        return names;
    kept_fill(KEPT_IN_NAMES, &store->arena, record, names);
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

struct entry *entry_of(struct entry_store *store, const struct record *record, double now)
{
    struct entry *entry = arena_take(&store->arena, 1, sizeof *entry);
    kept_fill(KEPT_IN_ENTRY, &store->arena, record, entry);
    entry->names = names_of(store, record);
    entry->detail = detail_of(store, record);
    entry->job_id = copy_of(&store->arena, record->job_id);
    entry->outcome = (uint8_t)outcome_of(record, now);

    if (record->state == STATE_UNKNOWN && known(record->exit_code))
        entry->state = STATE_EXITED;
    if (record->limit_bytes == 0)
        entry->limit_bytes = UNKNOWN;
    entry->ceiling_bytes = max_i64(record->ceiling_bytes, record->peak_bytes);
    /* A record may know a reason to be a lower bound that this version does not. */
    if (record->request_basis == BASIS_LOWER_BOUND && entry->outcome == OUTCOME_SUCCEEDED &&
        entry->coverage <= COVERAGE_WHOLE && record->unread_processes <= 0)
        entry->coverage = COVERAGE_GAPS;
    return entry;
}

struct shape entry_total(const struct entry *entry)
{
    return entry->detail->buckets ? entry->detail->total
                                  : (struct shape){or_zero(entry->peak_bytes)};
}

struct shape entry_shared_out(const struct entry *entry)
{
    const struct entry_detail *detail = entry->detail;
    return detail->buckets
               ? detail->shared_out
               : (struct shape){or_zero(min_known(detail->pss_bytes, entry->peak_bytes))};
}
