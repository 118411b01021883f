#include "peakmem/report/sources/pbs.h"

/* The statuses of a job that was killed, and what is added to a signal's number. */
enum { PBS_OVER_VIRTUAL = -26, PBS_OVER_MEMORY = -27, PBS_OVER_TIME = -29, SIGNALLED = 256 };
enum { TORQUE_OVER_MEMORY = -10, TORQUE_OVER_TIME = -11 };

bool pbs_set_id(struct import *import, const char *id)
{
    struct record *record = &import->record;
    const char *task = strchr(id, '[');
    record->job_id = *id ? id : NULL;
    if (task) {
        record->array_job_id = import_keep(import, id, (size_t)(task++ - id));
        record->array_task_id = take_integer(&task, INT32_MAX);
    }
    return !task || known(record->array_task_id);
}

void pbs_set_outcome(struct row *row, int role, struct record *record)
{
    const char *text = row_text(row, role);
    bool is_late = record->time_limit_s > 0 && record->elapsed_s >= (double)record->time_limit_s;
    if (cell_is_missing(text)) {
        record->state = is_late ? STATE_SIGNALLED : STATE_EXITED;
        record->killed_for = is_late ? KILLED_FOR_TIME_LIMIT : KILLED_FOR_NOTHING;
        return;
    }
    int64_t status = parse_count(text + (*text == '-'));
    row_check(row, role, known(status) ? NULL : "is not a number");
    status = *text == '-' ? -status : status;
    record->state = status >= 0 && status <= SIGNALLED ? STATE_EXITED : STATE_SIGNALLED;
    record->exit_code = record->state == STATE_EXITED ? status : UNKNOWN;
    record->signal = status > SIGNALLED && status <= SIGNALLED + 64 ? status - SIGNALLED : UNKNOWN;

    /* Torque's statuses do not always tell, but it kills a job only once that is over a limit. */
    bool is_torque = strcmp(record->scheduler, "torque") == 0;
    bool was_killed = record->state == STATE_SIGNALLED;
    bool says_time = status == PBS_OVER_TIME || (is_torque && status == TORQUE_OVER_TIME);
    bool is_over = known(record->limit_bytes) && record->peak_bytes > record->limit_bytes;
    if (status == PBS_OVER_MEMORY || status == PBS_OVER_VIRTUAL ||
        (is_torque && status == TORQUE_OVER_MEMORY) || (was_killed && is_over && !says_time))
        record->killed_for = KILLED_FOR_OOM;
    else if (says_time || (was_killed && is_late))
        record->killed_for = KILLED_FOR_TIME_LIMIT;
}
