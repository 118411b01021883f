#include "peakmem/report/merge/kept_fields.h"

#include <string.h>

/* How a member is held. A narrow one takes the largest value that it can. */
enum width { AS_INT64, AS_INT32, AS_INT8, AS_ENUM, AS_SMALL_ENUM, AS_DOUBLE, AS_STRING };

/* What a run makes of its entries' values. APART ones are left to code that knows more. */
enum rule { APART, FIRST, HIGHEST, SUM };

struct kept_field {
    uint16_t offset;
    uint16_t record_offset;
    enum width width;
    enum rule rule;
};

// clang-format off
#define WIDTH_OF(member) _Generic(member, int64_t: AS_INT64, int32_t: AS_INT32, int8_t: AS_INT8, \
    unsigned: AS_ENUM, uint8_t: AS_SMALL_ENUM, double: AS_DOUBLE, const char *: AS_STRING)
#define KEPT(owner, member, rule) {offsetof(struct owner, member), \
    offsetof(struct record, member), WIDTH_OF(((struct owner *)NULL)->member), rule}
// clang-format on

static const struct kept_field IN_ENTRY[] = {
    KEPT(entry, host, APART),           KEPT(entry, array_job_id, FIRST),
    KEPT(entry, start, APART),          KEPT(entry, elapsed_s, APART),
    KEPT(entry, user_s, APART),         KEPT(entry, peak_bytes, APART),
    KEPT(entry, ceiling_bytes, APART),  KEPT(entry, limit_bytes, APART),
    KEPT(entry, array_task_id, FIRST),  KEPT(entry, rank, APART),
    KEPT(entry, cpus, APART),           KEPT(entry, nodes, HIGHEST),
    KEPT(entry, time_limit_s, HIGHEST), KEPT(entry, exit_code, APART),
    KEPT(entry, signal, APART),         KEPT(entry, limit_per_cpu, APART),
    KEPT(entry, state, APART),          KEPT(entry, killed_for, APART),
    KEPT(entry, coverage, HIGHEST),     KEPT(entry, ceiling_cause, APART),
    KEPT(entry, limit_source, APART),
};

static const struct kept_field IN_NAMES[] = {
    KEPT(entry_names, label, FIRST),    KEPT(entry_names, scheduler, FIRST),
    KEPT(entry_names, job_name, FIRST), KEPT(entry_names, user, FIRST),
    KEPT(entry_names, account, FIRST),  KEPT(entry_names, partition, FIRST),
};

static const struct kept_field IN_DETAIL[] = {
    KEPT(entry_detail, pid, APART),
    KEPT(entry_detail, nested_in, APART),
    KEPT(entry_detail, step_id, APART),
    KEPT(entry_detail, launch_id, FIRST),
    KEPT(entry_detail, ranks, FIRST),
    KEPT(entry_detail, outside_via, FIRST),
    KEPT(entry_detail, partly_via, FIRST),
    KEPT(entry_detail, unread_processes, APART),
    KEPT(entry_detail, left_running, APART),
    KEPT(entry_detail, input_size, FIRST),
    KEPT(entry_detail, input_unit, FIRST),
    KEPT(entry_detail, input_origin, FIRST),
    KEPT(entry_detail, system_s, APART),
    KEPT(entry_detail, busiest_cpus, APART),
    KEPT(entry_detail, pss_bytes, APART),
    KEPT(entry_detail, unmapped_bytes, APART),
    KEPT(entry_detail, other_bytes, APART),
    KEPT(entry_detail, shmem_bytes, APART),
    KEPT(entry_detail, file_bytes, APART),
    KEPT(entry_detail, swap_high_bytes, HIGHEST),
    KEPT(entry_detail, nonfile_high_bytes, HIGHEST),
    KEPT(entry_detail, lazy_free_bytes, SUM),
    KEPT(entry_detail, mapped_data_id, APART),
    KEPT(entry_detail, mapped_data_bytes, APART),
    KEPT(entry_detail, beside_data_bytes, APART),
    KEPT(entry_detail, growth_bytes_per_s, SUM),
    KEPT(entry_detail, virtual_bytes, SUM),
    KEPT(entry_detail, largest_process_bytes, HIGHEST),
    KEPT(entry_detail, runtime_bytes, HIGHEST),
    KEPT(entry_detail, heap_limit_bytes, HIGHEST),
    KEPT(entry_detail, gpu_peak_bytes, HIGHEST),
    KEPT(entry_detail, runtime, FIRST),
    KEPT(entry_detail, gpu_fault, FIRST),
    KEPT(entry_detail, node_bytes, APART),
    KEPT(entry_detail, job_start, FIRST),
    KEPT(entry_detail, job_tasks, HIGHEST),
    KEPT(entry_detail, job_cpus, HIGHEST),
    KEPT(entry_detail, job_limit_bytes, HIGHEST),
    KEPT(entry_detail, job_need_bytes, APART),
    KEPT(entry_detail, step_per_cpu_bytes, HIGHEST),
    KEPT(entry_detail, limit_gpus, HIGHEST),
    KEPT(entry_detail, select, FIRST),
};

/* Unrolled over a constant table, a loop compiles to the plain assignments. */
#if __GNUC__ >= 8
#define UNROLLED _Pragma("GCC unroll 64")
#else
#define UNROLLED
#endif
#define EACH_FIELD(field, table)                                                                   \
    UNROLLED for (const struct kept_field *(field) = (table); (field) < (table) + COUNT_OF(table); \
                  (field)++)
#define INLINED static inline __attribute__((always_inline))

#define AT(type, object, offset) (*(type *)((char *)(object) + (offset)))
#define READ(type, object, offset) (*(type const *)((const char *)(object) + (offset)))

INLINED void fill(const struct kept_field *field, struct arena *arena, const struct record *record,
                  void *object)
{
    size_t to = field->offset;
    size_t from = field->record_offset;
    switch (field->width) {
    case AS_INT64:
        AT(int64_t, object, to) = READ(int64_t, record, from);
        break;
    case AS_INT32:
        AT(int32_t, object, to) = (int32_t)min_i64(READ(int64_t, record, from), INT32_MAX);
        break;
    case AS_INT8:
        AT(int8_t, object, to) = (int8_t)min_i64(READ(int64_t, record, from), INT8_MAX);
        break;
    case AS_ENUM:
        AT(unsigned, object, to) = READ(unsigned, record, from);
        break;
    case AS_SMALL_ENUM:
        AT(uint8_t, object, to) = (uint8_t)READ(unsigned, record, from);
        break;
    case AS_DOUBLE:
        AT(double, object, to) = READ(double, record, from);
        break;
    case AS_STRING:
        AT(const char *, object, to) = arena_intern(arena, READ(const char *, record, from));
        break;
    }
}

void kept_fill(enum kept_part part, struct arena *arena, const struct record *record, void *object)
{
    if (part == KEPT_IN_ENTRY) {
        EACH_FIELD(field, IN_ENTRY)
        fill(field, arena, record, object);
    } else if (part == KEPT_IN_NAMES) {
        EACH_FIELD(field, IN_NAMES)
        fill(field, arena, record, object);
    } else {
        EACH_FIELD(field, IN_DETAIL)
        fill(field, arena, record, object);
    }
}

INLINED bool is_known(const struct kept_field *field, const struct record *record)
{
    size_t at = field->record_offset;
    switch (field->width) {
    case AS_ENUM:
    case AS_SMALL_ENUM:
        return READ(unsigned, record, at) != 0;
    case AS_DOUBLE:
        return READ(double, record, at) >= 0;
    case AS_STRING:
        return READ(const char *, record, at) != NULL;
    default:
        return known(READ(int64_t, record, at));
    }
}

bool kept_has_detail(const struct record *record)
{
    bool has_any = false;
    EACH_FIELD(field, IN_DETAIL)
    has_any |= is_known(field, record);
    return has_any;
}

void kept_add_names(struct text *key, const struct record *record)
{
    EACH_FIELD(field, IN_NAMES)
    {
        const char *name = READ(const char *, record, field->record_offset);
        /* An absent name must not look like an empty one, and no UTF-8 holds this byte. */
        text_add_bytes(key, name ? name : "\xff", name ? strlen(name) + 1 : 1);
    }
}

INLINED int64_t integer_in(const struct kept_field *field, const void *object)
{
    switch (field->width) {
    case AS_INT32:
        return READ(int32_t, object, field->offset);
    case AS_INT8:
        return READ(int8_t, object, field->offset);
    case AS_ENUM:
        return READ(unsigned, object, field->offset);
    case AS_SMALL_ENUM:
        return READ(uint8_t, object, field->offset);
    default:
        return READ(int64_t, object, field->offset);
    }
}

INLINED void report(const struct kept_field *field, const void *object, struct record *record)
{
    size_t to = field->record_offset;
    if (field->rule == APART || (field->rule == FIRST && is_known(field, record)))
        return;
    if (field->width == AS_STRING)
        AT(const char *, record, to) = READ(const char *, object, field->offset);
    else if (field->width == AS_DOUBLE)
        AT(double, record, to) =
            max_f64(AT(double, record, to), READ(double, object, field->offset));
    else if (field->width == AS_ENUM || field->width == AS_SMALL_ENUM)
        AT(unsigned, record, to) =
            (unsigned)max_i64(AT(unsigned, record, to), integer_in(field, object));
    else
        AT(int64_t, record, to) = max_i64(AT(int64_t, record, to), integer_in(field, object));
}

void kept_report(const struct entry *entry, struct record *record)
{
    if (!record->source)
        record->source = source_name(entry->names->source);
    EACH_FIELD(field, IN_ENTRY)
    report(field, entry, record);
    EACH_FIELD(field, IN_NAMES)
    report(field, entry->names, record);
    EACH_FIELD(field, IN_DETAIL)
    report(field, entry->detail, record);
}

void kept_report_sums(struct entry *const *entries, size_t count, struct record *record)
{
    for (size_t row = 0; row < COUNT_OF(IN_DETAIL) && count > 1; row++) {
        const struct kept_field *field = &IN_DETAIL[row];
        if (field->rule != SUM || !is_known(field, record))
            continue;
        int64_t sum = 0;
        for (size_t i = 0; i < count; i++)
            sum = min_i64(sum + or_zero(integer_in(field, entries[i]->detail)), QUANTITY_MAX);
        AT(int64_t, record, field->record_offset) =
            max_i64(AT(int64_t, record, field->record_offset), sum);
    }
}
