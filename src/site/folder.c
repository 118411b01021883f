#include "peakmem/record/reader.h"
#include "peakmem/record/store.h"
#include "peakmem/site/site.h"
#include "peakmem/watch/signals.h"
#include <dirent.h>
#include <sys/wait.h>

enum { DAY_S = 24 * 3600, LONGEST_JOB_DAYS = 62 };

/* For a job of thousands of tasks. */
static const double LONGEST_READ_S = 3;

struct site_task site_task_of(environment variables, bool is_batch)
{
    int job = (int)environment_count(variables, "SLURM_JOB_ID", 0);
    int restarts = (int)environment_count(variables, "SLURM_RESTART_COUNT", 1);
    int step = (int)environment_count(variables, "SLURM_STEP_ID", 0);
    int task = (int)or_zero(environment_count(variables, "SLURM_PROCID", 0));
    return (struct site_task){
        .is_batch = is_batch,
        .job = known(restarts) ? phrase_of("%d-%d", job, restarts) : phrase_of("%d", job),
        .part = known(step) ? phrase_of("%d.%d", step, task) : phrase_of("shell.%d", task),
    };
}

/* -1 unless it is a real folder of ours. */
static int open_own(const char *name)
{
    struct stat found;
    int fd = open(name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || (fstat(fd, &found) == 0 && found.st_uid == geteuid() &&
                   (!(found.st_mode & (S_IRWXG | S_IRWXO)) || fchmod(fd, S_IRWXU) == 0)))
        return fd;
    close(fd);
    errno = EPERM;
    return -1;
}

/* The first by name, so that nodes which each made one agree from then on. */
static int open_spare(const char *prefix)
{
    struct dirent **entries = NULL;
    int count = scandir(".", &entries, NULL, alphasort);
    int fd = -1;
    for (int i = 0; i < count; i++) {
        if (fd < 0 && starts_with(entries[i]->d_name, prefix))
            fd = open_own(entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return fd;
}

int site_folder_enter(const char *site)
{
    struct phrase name = phrase_of("uid-%u", geteuid());
    umask(S_IRWXG | S_IRWXO);
    if (chdir(site) != 0)
        return -errno;
    int fd = open_own(name.text);
    if (fd < 0 && errno == ENOENT) {
        if (mkdir(name.text, S_IRWXU) != 0 && errno != EEXIST)
            return -errno;
        fd = open_own(name.text);
    }
    /* Someone else has taken our name. */
    if (fd < 0 && (errno == EPERM || errno == EACCES || errno == ENOTDIR || errno == ELOOP)) {
        struct phrase prefix = phrase_of("%s.", name.text);
        struct phrase pattern = phrase_of("%sXXXXXX", prefix.text);
        fd = open_spare(prefix.text);
        if (fd < 0 && mkdtemp(pattern.text))
            fd = open_spare(prefix.text);
    }
    if (fd < 0)
        return -EACCES;
    int status = fchdir(fd) == 0 ? 0 : -errno;
    close(fd);
    return status;
}

static struct phrase day_folder(double moment)
{
    struct phrase stamp = timestamp_phrase(moment);
    return phrase_of("%.7s/%.10s", stamp.text, stamp.text);
}

/* The last day up to `moment` that has files of the job, or else the day of `moment`. */
static struct phrase day_of_job(const struct site_task *task, double moment)
{
    for (int days = 0; days <= LONGEST_JOB_DAYS; days++) {
        struct phrase day = day_folder(moment - days * DAY_S);
        if (access(phrase_of("%s/%s.json", day.text, task->job.text).text, F_OK) == 0 ||
            access(phrase_of("%s/%s", day.text, task->job.text).text, F_OK) == 0)
            return day;
    }
    return day_folder(moment);
}

int site_folder_save(const struct site_task *task, const struct record *record)
{
    static struct phrase day;
    /* Before Slurm 23.02, a step away from the job's script does not know when the job began. */
    if (!*day.text)
        day = record->job_start >= 0 ? day_folder(record->job_start)
              : task->is_batch       ? day_folder(record->start)
                                     : day_of_job(task, record->start);
    struct phrase folder = task->is_batch ? day : phrase_of("%s/%s", day.text, task->job.text);
    const char *name = task->is_batch ? task->job.text : task->part.text;
    struct store store = {.folder = folder.text};
    text_printf(&store.path, "%s/%s.json", folder.text, name);
    text_printf(&store.draft_path, "%s/.%s.draft", folder.text, name);
    int status = store_save(&store, record);
    text_free(&store.path);
    text_free(&store.draft_path);
    return status;
}

static void pass_over(void *state, int64_t line, int64_t last_line, const char *what)
{
    (void)state, (void)line, (void)last_line, (void)what;
}

static void read_file(int folder, const char *name, struct reader *reader)
{
    int fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0)
        reader_read(reader, fd);
    close(fd);
}

static void read_job(const struct site_task *task, enum site_records which, struct reader *reader)
{
    struct phrase day = day_of_job(task, clock_seconds(CLOCK_REALTIME));
    struct phrase job = phrase_of("%s/%s", day.text, task->job.text);
    if (which == BATCH_RECORD)
        read_file(AT_FDCWD, phrase_of("%s.json", job.text).text, reader);
    DIR *steps = which == STEP_RECORDS ? opendir(job.text) : NULL;
    for (struct dirent *entry; steps && (entry = readdir(steps));)
        if (ends_with(entry->d_name, ".json"))
            read_file(dirfd(steps), entry->d_name, reader);
    if (steps)
        closedir(steps);
}

bool site_folder_read(const char *site, const struct site_task *task, enum site_records which,
                      void (*take)(void *state, const struct record *record), void *state)
{
    static struct reader reader;
    pid_t child = fork();
    if (child == 0) {
        reader = (struct reader){.on_record = take, .on_damage = pass_over, .state = state};
        if (site_folder_enter(site) == 0)
            read_job(task, which, &reader);
        _exit(0);
    }
    for (double end_s = monotonic_s() + LONGEST_READ_S;
         child > 0 && waitpid(child, NULL, WNOHANG) == 0;) {
        if (monotonic_s() >= end_s) {
            kill(child, SIGKILL);
            return false;
        }
        signals_wait_for(SIGCHLD, max_f64(end_s - monotonic_s(), 0));
    }
    return child > 0;
}
