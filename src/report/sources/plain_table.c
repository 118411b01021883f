#include "peakmem/report/sources/plain_table.h"
#include "peakmem/report/sources/row.h"
#include "peakmem/report/sources/source.h"

/* Roles from FIRST_FIELD on are the record's fields, and need no code of their own. */
enum {
    PEAK_MIB,
    LIMIT_MIB,
    FIRST_FIELD,
    LABEL = FIRST_FIELD,
    TOOL,
    SOURCE,
    INPUT_SIZE,
    PEAK,
    LIMIT
};

// clang-format off
static const char *const COLUMNS[ROLES_MAX] = {
    "peak_mib", "limit_mib",
    "label|name", "tool", "source", "input_size", "peak_bytes", "limit_bytes", "elapsed_s", "start",
    "state", "exit_code", "signal", "killed_for", "user", "account", "partition", "scheduler",
    "job_id", "job_name", "array_job_id", "array_task_id", "step_id", "host", "pid", "nodes",
    "ranks", "cpus", "busiest_cpus", "user_s", "system_s", "time_limit_s", "limit_per_cpu",
    "input_unit", "input_origin", "coverage", "ceiling_bytes", "ceiling_cause", "other_bytes",
    "file_bytes", "swap_high_bytes", "virtual_bytes", "largest_process_bytes", "gpu_peak_bytes",
    "growth_bytes_per_s", "unread_processes", "outside_via", "nested_in", "job_start",
    "job_tasks", "job_cpus", "job_limit_bytes", "job_need_bytes", "step_per_cpu_bytes", "command",
    "limit_gpus", "select", "failed_part", "left_growing", "job_unmeasured_bytes",
    "job_commands", "job_gpus",
};
// clang-format on

const struct field *plain_table_field(size_t column)
{
    static const struct field *fields[ROLES_MAX];
    size_t role = FIRST_FIELD + column;
    if (role >= ROLES_MAX || !COLUMNS[role])
        return NULL;
    if (!fields[role])
        fields[role] = field_find(&RECORD_FIELDS, COLUMNS[role], strcspn(COLUMNS[role], "|"));
    return fields[role];
}

static unsigned choice_in(struct row *row, int role, const char *const *choices)
{
    for (unsigned i = 1; choices[i]; i++)
        if (strcasecmp(row_text(row, role), choices[i]) == 0)
            return i;
    row_check(row, role,
              cell_is_missing(row_text(row, role)) ? NULL : "is not a value that peakmem(5) lists");
    return 0;
}

static int64_t flag_in(struct row *row, int role)
{
    static const char *const WORDS[] = {NULL, "false", "true", NULL};
    return starts_with_digit(row_text(row, role)) ? row_count(row, role) > 0
                                                  : (int64_t)choice_in(row, role, WORDS) - 1;
}

/* A number, or with a unit a size. */
static void take_input_size(struct row *row, struct record *record)
{
    const char *text = row_text(row, INPUT_SIZE);
    if (cell_number(text, &record->input_size) == NULL) {
        record->input_size = row_number(row, INPUT_SIZE);
    } else {
        record->input_size = (double)row_size(row, INPUT_SIZE, 1);
        record->input_unit = record->input_size > 0 ? INPUT_UNIT_BYTES : INPUT_UNIT_UNKNOWN;
    }
}

static void take_field(struct row *row, int role, const struct field *field, struct record *record)
{
    void *value = member_at(record, field->offset);
    const char **text = &row->cells[row->column_of[role]];
    switch (field->type) {
    case FIELD_STRING:
    case FIELD_WORDS:
        *text += **text == '\'' && (*text)[1] && strchr(FORMULA_OPENINGS, (*text)[1]);
        if (field->type == FIELD_STRING)
            *(const char **)value = *text;
        else
            *(struct word_list *)value = (struct word_list){1, text};
        break;
    case FIELD_BYTES:
        /* No run peaks at 0, but one may well have swapped nothing. */
        *(int64_t *)value = role > LIMIT && strcmp(*text, "0") == 0 ? 0 : row_size(row, role, 1);
        break;
    case FIELD_DECIMAL:
        *(double *)value = row_duration(row, role, 1);
        break;
    case FIELD_TIMESTAMP:
        *(double *)value = row_moment(row, role);
        break;
    case FIELD_CHOICE:
        *(unsigned *)value = choice_in(row, role, field->choices);
        break;
    case FIELD_FLAG:
        *(int64_t *)value = flag_in(row, role);
        break;
    default:
        *(int64_t *)value = round_up(row_number(row, role));
    }
}

static void take_row(struct import *import, struct row *row)
{
    struct record *record = import_begin(import, &PLAIN_TABLE);
    record->peak_bytes = row_size(row, PEAK_MIB, MIB);
    record->limit_bytes = row_size(row, LIMIT_MIB, MIB);
    for (int role = FIRST_FIELD; role < ROLES_MAX; role++) {
        if (role == INPUT_SIZE)
            take_input_size(row, record);
        else if (*row_text(row, role))
            take_field(row, role, plain_table_field((size_t)(role - FIRST_FIELD)), record);
    }
    if (strcmp(record->source, source_name(source_named(record->source))) != 0)
        record->source = PLAIN_TABLE.name;
    /* A row that tells of no failure is a run that succeeded. */
    if (record->state == STATE_UNKNOWN) {
        record->state = record->signal > 0 ? STATE_SIGNALLED : STATE_EXITED;
        record->exit_code = record_failed(record) ? record->exit_code : 0;
    }
    if (!row->fault.why)
        import_deliver(import);
}

const struct source PLAIN_TABLE = {
    .name = "table",
    .can_hide = "These figures come from a table, and are only as good as what measured them.",
    .columns = COLUMNS,
    .key_roles = ROLE(PEAK) | ROLE(PEAK_MIB) | ROLE(LABEL),
    .take_row = take_row,
    .memory_roles = ROLE(PEAK) | ROLE(PEAK_MIB),
    .remedy = "this table has no memory column, so it is skipped. Call that column peak_bytes or "
              "peak_mib",
};
