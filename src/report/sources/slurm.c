#include "peakmem/report/sources/slurm.h"
#include "peakmem/env/scheduler.h"

static const struct {
    const char *name;
    enum slurm_state state;
} STATES[] = {
    {"COMPLETED", SLURM_COMPLETED}, {"FAILED", SLURM_FAILED},
    {"CANCELLED", SLURM_STOPPED},   {"OUT_OF_MEMORY", SLURM_OUT_OF_MEMORY},
    {"TIMEOUT", SLURM_TIMEOUT},     {"RUNNING", SLURM_RUNNING},
    {"PENDING", SLURM_PENDING},     {"NODE_FAIL", SLURM_STOPPED},
    {"PREEMPTED", SLURM_STOPPED},   {"REQUEUED", SLURM_STOPPED},
    {"DEADLINE", SLURM_STOPPED},    {"BOOT_FAIL", SLURM_STOPPED},
    {"REVOKED", SLURM_PENDING},     {"SUSPENDED", SLURM_RUNNING},
    {"RESIZING", SLURM_RUNNING},    {"COMPLETING", SLURM_RUNNING},
    {"CONFIGURING", SLURM_PENDING}, {"SPECIAL_EXIT", SLURM_FAILED},
};

enum slurm_state slurm_state_in(struct row *row, int role)
{
    const char *text = row_text(row, role);
    if (strcmp(text, STATES[0].name) == 0)
        return STATES[0].state;
    size_t length = strcspn(text, " +");
    for (size_t i = 0; i < COUNT_OF(STATES) && length > 0; i++)
        if (strncasecmp(text, STATES[i].name, length) == 0 &&
            (text[length] == '+' || !STATES[i].name[length]))
            return STATES[i].state;
    row_check(row, role, cell_is_missing(text) ? NULL : "is not a job's state");
    return SLURM_UNKNOWN;
}

void slurm_set_outcome(struct record *record, enum slurm_state state)
{
    bool was_ended = state == SLURM_OUT_OF_MEMORY || state == SLURM_TIMEOUT ||
                     state == SLURM_STOPPED || state == SLURM_RUNNING;
    /* With OUT_OF_MEMORY Slurm writes "0:125", which is no signal. */
    if (record->signal <= 0 || record->signal > 64 || state == SLURM_RUNNING)
        record->signal = UNKNOWN;
    if (state == SLURM_COMPLETED)
        record->exit_code = 0;
    else if (known(record->signal) || (was_ended && record->exit_code == 0))
        record->exit_code = UNKNOWN;

    bool has_failed = was_ended || state == SLURM_FAILED || known(record->signal);
    record->state = has_failed && record->exit_code <= 0 ? STATE_SIGNALLED : STATE_EXITED;
    if (state == SLURM_RUNNING)
        record->state = STATE_RUNNING;
    if (state == SLURM_OUT_OF_MEMORY)
        record->killed_for = KILLED_FOR_OOM;
    if (state == SLURM_TIMEOUT)
        record->killed_for = KILLED_FOR_TIME_LIMIT;
}

void slurm_set_id(struct import *import, const char *id, size_t length)
{
    struct record *record = &import->record;
    const char *task = memchr(id, '_', length);
    bool is_cut = length > 0 && id[length - 1] == '+';
    if (!record->job_id && !is_cut)
        record->job_id = import_keep(import, id, length);
    if (task) {
        record->array_job_id = import_keep(import, id, (size_t)(task++ - id));
        record->array_task_id = is_cut ? UNKNOWN : take_integer(&task, INT32_MAX);
    }
}

int64_t slurm_count_hosts(const char *list)
{
    if (!*list || cell_is_cut(list) || strchr(list, ' '))
        return UNKNOWN;
    int64_t count = 0;
    struct host_range range = {list};
    while (hosts_next_range(&range))
        count += range.count;
    return range.at ? min_i64(count, INT32_MAX) : UNKNOWN;
}
