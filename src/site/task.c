#include "peakmem/site/task.h"

#include <poll.h>
#include <stdlib.h>

#include "peakmem/base/words.h"
#include "peakmem/kernel/process.h"
#include "peakmem/record/tool.h"

/* The exec follows within milliseconds, unless the user has a slow prolog too. */
enum { QUICK_LOOKS = 100, QUICK_LOOK_MS = 1, SLOW_LOOK_MS = 20 };

/* A stand-in for slurmstepd, or one that has been renamed, is measured as it is. */
static const char STEP_DAEMON[] = "slurmstepd";

int64_t site_task_rss_bytes(pid_t task)
{
    struct procfs procfs;
    struct proc_status status;
    bool is_read = procfs_open_own(&procfs) && procfs_status(&procfs, task, task, &status);
    procfs_close(&procfs);
    return is_read ? or_zero(status.rss_bytes) : 0;
}

/* Under hidepid it cannot be read before the exec. During the exec it has no arguments yet. */
static bool is_before_exec(struct procfs *procfs, pid_t task)
{
    struct proc_stat stat;
    if (!procfs_stat(procfs, task, task, &stat))
        return known(process_cpu_ns(task));
    return stat.state != 'Z' &&
           (starts_with(stat.name, STEP_DAEMON) ||
            (procfs_read(procfs, task, "cmdline") && procfs->buffer.length == 0));
}

void site_task_await_exec(pid_t task, struct record *context)
{
    struct procfs procfs;
    struct phrase scratch;
    char **words = NULL;
    size_t count = 0;
    bool is_open = procfs_open_own(&procfs);
    for (int64_t looks = 0; is_open && is_before_exec(&procfs, task); looks++)
        poll(NULL, 0, looks < QUICK_LOOKS ? QUICK_LOOK_MS : SLOW_LOOK_MS);
    if (is_open && procfs_read(&procfs, task, "cmdline"))
        words = split_strings(procfs.buffer.data, procfs.buffer.length, &count);
    context->command = (struct word_list){words ? count : 0, (const char *const *)words};
    context->tool = record_keep(context, "%s", record_tool(context, &scratch));
    context->command = (struct word_list){1, &context->tool};
    free((void *)words);
    procfs_close(&procfs);
}
