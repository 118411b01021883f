/* Slurm runs this outside the task's cgroup, so it outlives a kill of all that is in there. */
#include "peakmem/kernel/cgroup.h"
#include "peakmem/site/site.h"
#include "peakmem/watch/signals.h"

/* task-epilog moves standard error here. */
enum { JOB_ERROR_FD = 3 };

/* Slurm 22.05 gives the epilog the job's standard error. Nothing promises that, so where we have
 * no such file, we append to the one that the watcher saw. */
static void print(const char *log_path, const char *report)
{
    struct stat own;
    bool has_log = fstat(JOB_ERROR_FD, &own) == 0 && S_ISREG(own.st_mode);
    int fd = has_log ? -1 : open(log_path, O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC);
    SCOPED(text) out = {0};
    text_add(&out, report);
    output_write(fd < 0 ? JOB_ERROR_FD : fd, &out, SITE_PATIENCE_S);
    close(fd);
}

static bool job_had_oom_kill(const char *job_id)
{
    struct cgroup cgroup;
    cgroup_open(&cgroup, "", 0, job_id);
    bool is_in_job = cgroup.job_length > 0;
    text_truncate(&cgroup.folder, cgroup.job_length);
    bool had_kill = is_in_job && cgroup_read_oom_kills(&cgroup) > 0;
    cgroup_close(&cgroup);
    return had_kill;
}

static void report_saved(void *state, const struct record *saved)
{
    static struct record record;
    const struct site *site = state;
    SCOPED(text) out = {0};
    record_copy(&record, saved);
    if (record.state == STATE_RUNNING && job_had_oom_kill(record.job_id)) {
        record.state = STATE_SIGNALLED;
        record.signal = SIGKILL;
        record.killed_for = KILLED_FOR_OOM;
        record.updated = clock_seconds(CLOCK_REALTIME);
        record.elapsed_s = record.updated - record.start;
        site_folder_save(&site->task, &record);
    }
    if (!site->is_quiet)
        site_summary_add(&out, site, &record, &(struct job_view){0}, true);
    print("", text_string(&out));
}

void site_epilog(const struct site *site)
{
    SCOPED(text) answer = {0};
    signals_take_over();
    int link = site_link_connect(environ);
    site_link_send(link, site->wait_status ? site->wait_status : "");
    site_link_receive(link, &answer);
    char *end = answer.length > 0 ? strchr(answer.data, '\n') : NULL;
    if (end) {
        *end = '\0';
        print(answer.data, end + 1);
    } else if (site->task.is_batch) {
        struct site copy = *site;
        site_folder_read(site->folder, &site->task, BATCH_RECORD, report_saved, &copy);
    }
}
