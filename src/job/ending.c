#include "peakmem/job/need.h"

/* The last sample before a kill may be a tenth behind. */
static const double NEAR_LIMIT = 0.85;

/* A job that follows our advice uses up to 87%, and being unfinished is no sign of trouble. */
static const double NEAR_LIMIT_WHILE_RUNNING = 0.9;

/* The job's start is known to a second, and by the clock of another machine. */
static const double TIME_LIMIT_SLACK_S = 5;

bool died_of(const struct record *record, int signal_number)
{
    return record->signal == signal_number || record->exit_code == 128 + signal_number;
}

bool is_near_limit(const struct record *record)
{
    int64_t virtual_bytes = limit_is_virtual(record) ? record->virtual_bytes : 0;
    return ratio(max_i64(nonfile_need_of(record), virtual_bytes), record->limit_bytes) >=
           (record->state == STATE_RUNNING ? NEAR_LIMIT_WHILE_RUNNING : NEAR_LIMIT);
}

bool ran_out_of_memory(const struct record *record)
{
    if (record->killed_for != KILLED_FOR_NOTHING)
        return record->killed_for == KILLED_FOR_OOM;
    /* LSF enforces its limit with SIGINT, then SIGTERM. */
    bool by_lsf = compare_strings(record->scheduler, "lsf") == 0 &&
                  (died_of(record, SIGINT) || died_of(record, SIGTERM));
    /* A record that peakmem left unfinished may be all that a kill has left. */
    bool is_left = record->state == STATE_RUNNING && record_is_own(record);
    return is_near_limit(record) &&
           (is_left || by_lsf || died_of(record, SIGKILL) || died_of(record, SIGBUS));
}

bool failed_far_from_limit(const struct record *record)
{
    bool may_be_nodes_memory = died_of(record, SIGKILL) && !known(record->limit_bytes);
    return record_failed(record) && record->killed_for == KILLED_FOR_NOTHING &&
           !is_near_limit(record) && !may_be_nodes_memory;
}

bool met_time_limit(const struct record *record, bool was_told_to_stop)
{
    if (record->job_start < 0 || !known(record->time_limit_s) ||
        record->updated < record->job_start + (double)record->time_limit_s - TIME_LIMIT_SLACK_S)
        return false;
    /* LSF ends a job with SIGUSR2, and Grid Engine with SIGUSR1. */
    return was_told_to_stop || died_of(record, SIGTERM) || died_of(record, SIGKILL) ||
           died_of(record, SIGUSR1) || died_of(record, SIGUSR2);
}
