#include "peakmem/report/inputs.h"
#include "peakmem/report/sources/program.h"
#include "peakmem/report/sources/slurm.h"

static const double LONGEST_ANSWER_S = 30;

/* Each call of sstat reaches all of a job's nodes. */
enum { LIVE_JOBS_MAX = 100 };

struct asking {
    struct inputs *inputs;
    struct text complaint;
    int live_jobs;
    struct lookup ids; /* of the jobs that were asked for or listed */
    double earliest_start;
    struct record live; /* the running job whose figures sstat is giving */
};

static void asking_free(struct asking *asking)
{
    asking->inputs->complete = NULL;
    text_free(&asking->complaint);
    lookup_free(&asking->ids);
}

static void take_live_figures(void *state, const struct record *now)
{
    struct record *job = &((struct asking *)state)->live;
    job->peak_bytes = max_i64(job->peak_bytes, now->peak_bytes);
    job->ceiling_bytes = max_i64(job->ceiling_bytes, now->ceiling_bytes);
    job->ceiling_cause = job->ceiling_bytes > job->peak_bytes ? DOUBT_STEPS : DOUBT_NONE;
    job->coverage = now->coverage;
}

static void take_live_fault(void *state, int64_t line, const char *what)
{
    (void)line;
    inputs_skip(((struct asking *)state)->inputs, what);
}

#define SSTAT_WORDS(id)                                                                            \
    (const char *[])                                                                               \
    {                                                                                              \
        "sstat", "-a", "-P", "--noconvert", "-j", id, "-o", SSTAT_COLUMNS, NULL                    \
    }

/* PBS writes its server's name after an id, and people leave that out. */
static bool *is_wanted(struct asking *asking, const char *id)
{
    return lookup_value(&asking->ids, id, strcspn(id, ".,"), sizeof(bool));
}

static const struct record *note_job(void *state, const struct record *record)
{
    struct asking *asking = state;
    if (record->job_id && !known(record->array_task_id))
        *is_wanted(asking, record->job_id) = true;
    if (record->start >= 0 &&
        (asking->earliest_start == 0 || record->start < asking->earliest_start))
        asking->earliest_start = record->start;
    return record;
}

/* sacct has figures only for the steps that have ended. */
static const struct record *add_running_steps(void *state, const struct record *record)
{
    static struct history history;
    struct asking *asking = state;
    note_job(asking, record);
    if (record->state != STATE_RUNNING || !record->job_id || asking->live_jobs++ >= LIVE_JOBS_MAX)
        return record;
    int fd = program_run(SSTAT_WORDS(record->job_id), LONGEST_ANSWER_S, &asking->complaint);
    if (fd < 0) {
        inputs_skip(asking->inputs, text_string(&asking->complaint));
        asking->live_jobs = LIVE_JOBS_MAX;
        return record;
    }
    record_copy(&asking->live, record);
    history = (struct history){.import = {take_live_figures, take_live_fault, asking}};
    history_read(&history, fd, false);
    if (history.import.runs == 0 && asking->complaint.length)
        complain("%s", asking->complaint.data);
    history_free(&history);
    close(fd);
    return &asking->live;
}

/* False if the program failed. */
static bool read_answer(struct asking *asking, const char *const *words)
{
    int fd = program_run(words, LONGEST_ANSWER_S, &asking->complaint);
    if (fd >= 0)
        inputs_read_stream(asking->inputs, fd, true);
    return fd >= 0;
}

static bool complained_of(const struct asking *asking, const char *words)
{
    return strstr(text_string(&asking->complaint), words);
}

static bool ask_sacct(struct asking *asking, const char *first, const char *second,
                      const char *third)
{
    static const char COLUMNS[] = SACCT_COLUMNS;
    /* --noconvert keeps sizes from being rounded to two decimals of a large unit. */
    const char *words[] = {"sacct", "-P", "--noconvert", "-o", COLUMNS, first, second, third, NULL};
    asking->inputs->complete = add_running_steps;
    return read_answer(asking, words);
}

/* A cluster without accounting still has sstat. */
static bool ask_slurm(struct asking *asking, const char *ids)
{
    if (ask_sacct(asking, "-j", ids, NULL))
        return true;
    SCOPED(asking) live = {asking->inputs};
    asking->inputs->complete = note_job;
    if (complained_of(asking, "disabled") && program_place("sstat") == program_place("sacct"))
        read_answer(&live, SSTAT_WORDS(ids));
    return asking->inputs->found > 0;
}

/* PBS needs -x for a finished job, and to Torque that means XML. -t lists an array's tasks. */
static bool ask_pbs(struct asking *asking, const char *id)
{
    const char *words[] = {"qstat", "-f", strstr(id, "[]") ? "-t" : id,
                           strstr(id, "[]") ? id : NULL, NULL};
    return read_answer(asking, words) ||
           (complained_of(asking, "-x") &&
            read_answer(asking, (const char *[]){"qstat", "-x", "-f", words[2], words[3], NULL}));
}

/* "7.2" is a task of an array. */
static bool ask_grid_engine(struct asking *asking, const char *id)
{
    struct phrase job = phrase_until(id, ".");
    const char *task = text_after(id, ".");
    bool has_answer = read_answer(
        asking, (const char *[]){"qacct", "-j", job.text, task ? "-t" : NULL, task, NULL});
    if (complained_of(asking, "not found"))
        text_add(&asking->complaint, " (qacct knows a job only once it has ended)");
    return has_answer;
}

/* Grid Engine has a qstat of another kind, and Slurm may have an imitation. */
static const struct scheduler {
    const char *program;
    bool takes_lists;
    bool (*ask)(struct asking *asking, const char *ids);
} SCHEDULERS[] = {
    {"sacct", true, ask_slurm}, {"qacct", false, ask_grid_engine}, {"qstat", false, ask_pbs}};

/* That of the job's own id, else the one that comes first on PATH. */
static const struct scheduler *scheduler_for(const char *ids)
{
    const char *dot = strchr(ids, '.');
    if (strstr(ids, "[]") ||
        (dot && isalpha((unsigned char)dot[1]) && !is_listed(dot + 1, "batch extern")))
        return &SCHEDULERS[2];
    if (getenv("SGE_ROOT") && known(program_place("qacct")))
        return &SCHEDULERS[1];
    const struct scheduler *first = NULL;
    EACH_IN (each, SCHEDULERS)
        if (known(program_place(each->program)) &&
            (!first || program_place(each->program) < program_place(first->program)))
            first = each;
    return first;
}

static void ask_and_explain(struct asking *asking, const struct scheduler *scheduler,
                            const char *ids)
{
    struct inputs *inputs = asking->inputs;
    inputs_name(inputs, "--job=", ids);
    if (!starts_with_digit(ids) || strpbrk(ids, BLANKS ";"))
        inputs_skip(inputs, "not a job's id, such as 1234 or 1234_5");
    else if (!scheduler)
        inputs_skip(inputs, "there is no sacct, qstat or qacct here to ask");
    else if (!scheduler->ask(asking, ids))
        inputs_skip(inputs, text_string(&asking->complaint));
    else if (inputs->found == 0 && inputs->history.import.waiting_jobs > 0)
        inputs_skip(inputs, "the job has not started, so it has used nothing yet");
    else if (inputs->found == 0)
        inputs_skip(inputs,
                    phrase_of("%s knows of no such job (a new one takes a moment to appear)",
                              scheduler->program)
                        .text);
}

/* An id may have been used before, by a job that began over a day earlier. */
static const struct record *keep_if_wanted(void *state, const struct record *record)
{
    struct asking *asking = state;
    struct phrase task = phrase_of("%s_%d", record->array_job_id ? record->array_job_id : "",
                                   (int)record->array_task_id);
    const char *ids[] = {record->job_id, record->array_job_id, task.text};
    for (size_t i = 0; i < COUNT_OF(ids) && record->start >= asking->inputs->since; i++)
        if (ids[i] && *is_wanted(asking, ids[i]))
            return record;
    return NULL;
}

/* A site's hook, installed with this program, names the folder in which it keeps records. */
static void add_site_folder(struct text *path)
{
    SCOPED(text) hook = {0};
    char *program = realpath("/proc/self/exe", NULL);
    if (program)
        text_printf(path, "%.*s../share/peakmem/slurm/task-prolog.sh",
                    (int)(base_name(program) - program), program);
    const char *folder = file_read(AT_FDCWD, text_string(path), &hook) == 0
                             ? text_after(text_string(&hook), "\nfolder='")
                             : NULL;
    text_truncate(path, 0);
    if (folder)
        text_printf(path, "%.*s/uid-%u", (int)strcspn(folder, "'"), folder, (unsigned)getuid());
    free(program);
}

/* Nobody named these folders, so what is wrong in them is passed over. */
static void read_kept_records(struct asking *asking)
{
    struct inputs *inputs = asking->inputs;
    SCOPED(text) site = {0};
    add_site_folder(&site);
    inputs->complete = keep_if_wanted;
    inputs->since = asking->earliest_start - 86400;
    inputs->is_quiet = true;
    const char *folders[] = {getenv("PEAKMEM_RECORD"), text_string(&site)};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        struct stat folder;
        inputs->recursive = i > 0;
        if (folders[i] && stat(folders[i], &folder) == 0 && S_ISDIR(folder.st_mode))
            inputs_read(inputs, folders[i]);
    }
    inputs->is_quiet = false;
}

void ask_for_jobs(struct inputs *inputs, const char *ids)
{
    SCOPED(asking) asking = {inputs};
    inputs->complete = note_job;
    inputs->complete_state = &asking;
    const struct scheduler *scheduler = scheduler_for(ids);
    for (const char *id = ids; id; id = text_after(id, ",")) {
        *is_wanted(&asking, id) = true;
        if (scheduler && !scheduler->takes_lists)
            ask_and_explain(&asking, scheduler, phrase_until(id, ",").text);
    }
    if (!scheduler || scheduler->takes_lists)
        ask_and_explain(&asking, scheduler, ids);
    read_kept_records(&asking);
}

static struct phrase time_option(const char *name, double moment)
{
    struct phrase option = phrase_of("%s", name);
    struct tm local = {0};
    localtime_r(&(time_t){(time_t)moment}, &local);
    strftime(option.text + strlen(name), sizeof option.text - strlen(name), "%Y-%m-%dT%H:%M:%S",
             &local);
    return option;
}

void ask_for_period(struct inputs *inputs, double since, double until)
{
    SCOPED(asking) asking = {inputs};
    inputs->complete_state = &asking;
    inputs_name(inputs, "", "your jobs");
    if (!ask_sacct(&asking, phrase_of("--user=%u", (unsigned)getuid()).text,
                   time_option("--starttime=", since).text,
                   until > 0 ? time_option("--endtime=", until).text : "--endtime=now"))
        inputs_skip(inputs, text_string(&asking.complaint));
}
