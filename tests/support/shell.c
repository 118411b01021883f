#include "shell.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peakmem/base/clock.h"
#include "peakmem/base/file.h"
#include "peakmem/kernel/procfs.h"

enum { PATIENCE_S = 60, POLL_MS = 5, JOBS_MAX = 16 };

static struct job jobs[JOBS_MAX];

static struct job *new_job(void)
{
    struct job *job = jobs;
    while (job->pid != 0)
        assert_true(++job < jobs + JOBS_MAX);
    return job;
}

static _Noreturn void become_shell(const char *line, int input, int out, int err)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    dup2(input, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    execlp("bash", "bash", "-c", line, (char *)NULL);
    _exit(127);
}

struct job *start(const char *pattern, ...)
{
    char line[8192];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(line, sizeof line, pattern, arguments);
    va_end(arguments);

    int pipes[3][2];
    for (int i = 0; i < 3; i++)
        assert_int_equal(pipe2(pipes[i], O_CLOEXEC), 0);
    signal(SIGPIPE, SIG_IGN);
    struct job *job = new_job();
    *job = (struct job){fork(), pipes[0][1], {pipes[1][0], pipes[2][0]}};
    if (job->pid == 0) {
        setsid();
        become_shell(line, pipes[0][0], pipes[1][1], pipes[2][1]);
    }
    close(pipes[0][0]);
    close(pipes[1][1]);
    close(pipes[2][1]);
    return job;
}

struct job *start_on_terminal(const char *line)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0);
    ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 80});
    int terminal = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct job *job = new_job();
    *job = (struct job){fork(), fcntl(master, F_DUPFD_CLOEXEC, 0), {master, -1}};
    if (job->pid == 0) {
        setsid();
        ioctl(terminal, TIOCSCTTY, 0);
        become_shell(line, terminal, terminal, terminal);
    }
    close(terminal);
    return job;
}

static void give_up(const struct job *job, const char *what)
{
    fprintf(stderr, "output:\n%s\nerrors:\n%s\n", text_string(&job->seen[0]),
            text_string(&job->seen[1]));
    fail_msg("waited in vain for %s", what);
}

static void read_more(struct job *job, const char *what)
{
    struct pollfd ready[] = {{job->outputs[0], POLLIN, 0}, {job->outputs[1], POLLIN, 0}};
    if ((ready[0].fd < 0 && ready[1].fd < 0) || poll(ready, 2, PATIENCE_S * 1000) <= 0)
        give_up(job, what);
    for (int i = 0; i < 2; i++) {
        char chunk[1 << 14];
        ssize_t got = ready[i].revents ? read(ready[i].fd, chunk, sizeof chunk) : 0;
        if (got > 0) {
            text_add_bytes(&job->seen[i], chunk, (size_t)got);
        } else if (ready[i].revents) {
            close(ready[i].fd);
            job->outputs[i] = -1;
        }
    }
}

static void await_text(struct job *job, int stream, const char *text)
{
    const char *found = NULL;
    double deadline_s = monotonic_s() + PATIENCE_S;
    while (!(found = strstr(text_string(&job->seen[stream]) + job->matched[stream], text))) {
        if (monotonic_s() > deadline_s)
            give_up(job, text);
        read_more(job, text);
    }
    job->matched[stream] = (size_t)(found - job->seen[stream].data) + strlen(text);
}

void await_out(struct job *job, const char *text)
{
    await_text(job, 0, text);
}

void await_err(struct job *job, const char *text)
{
    await_text(job, 1, text);
}

void send_text(struct job *job, const char *text)
{
    assert_int_equal(write_all(job->input, text, strlen(text)), 0);
}

static void pause_or_fail(double since_s, const char *what)
{
    if (monotonic_s() - since_s > PATIENCE_S)
        fail_msg("waited in vain for %s", what);
    poll(NULL, 0, monotonic_s() - since_s < 0.05 ? 1 : POLL_MS);
}

/* The process stays a zombie, so that its pid names its group until the job is released. */
int await_exit(struct job *job)
{
    siginfo_t info = {0};
    double since_s = monotonic_s();
    while (waitid(P_PID, (id_t)job->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !info.si_pid)
        pause_or_fail(since_s, "the job to end");
    return info.si_code == CLD_EXITED ? info.si_status : -info.si_status;
}

static void release(struct job *job)
{
    kill(-job->pid, SIGKILL);
    kill(job->pid, SIGKILL);
    waitpid(job->pid, NULL, 0);
    close(job->input);
    for (int i = 0; i < 2; i++) {
        close(job->outputs[i]);
        text_free(&job->seen[i]);
    }
    job->pid = 0;
}

struct ran finish(struct job *job)
{
    close(job->input);
    job->input = -1;
    while (job->outputs[0] >= 0 || job->outputs[1] >= 0)
        read_more(job, "the end of the output");
    struct ran ran = {await_exit(job), format("%s", text_string(&job->seen[0])),
                      format("%s", text_string(&job->seen[1]))};
    release(job);
    return ran;
}

void end_jobs(void)
{
    for (struct job *job = jobs; job < jobs + JOBS_MAX; job++)
        if (job->pid > 0)
            release(job);
}

struct record *measure_after(const char *prefix, const char *arguments)
{
    struct ran ran = sh("rm -f measured; %s peakmem --json -o measured %s", prefix, arguments);
    if (access("measured", F_OK) != 0)
        fail_msg("no record: %s", ran.err);
    return record_from(read_file("measured"));
}

void await_true(const char *line)
{
    for (double since_s = monotonic_s(); sh("%s", line).status != 0;)
        pause_or_fail(since_s, line);
}

static bool stat_of(pid_t pid, struct proc_stat *stat)
{
    struct procfs procfs;
    bool exists = procfs_open_own(&procfs) && procfs_stat(&procfs, pid, pid, stat);
    procfs_close(&procfs);
    return exists;
}

pid_t await_child(pid_t parent, const char *name)
{
    for (double since_s = monotonic_s();; pause_or_fail(since_s, name)) {
        struct pid_list children = {0};
        struct proc_stat stat;
        pid_t found = 0;
        pid_list_parse(&children, read_file(format("/proc/%d/task/%d/children", parent, parent)));
        for (size_t i = 0; i < children.count; i++)
            if (stat_of(children.pids[i], &stat) && strcmp(stat.name, name) == 0)
                found = children.pids[i];
        pid_list_free(&children);
        if (found)
            return found;
    }
}

void await_state(pid_t pid, const char *states)
{
    struct proc_stat stat;
    for (double since_s = monotonic_s(); !strchr(states, stat_of(pid, &stat) ? stat.state : 'X');)
        pause_or_fail(since_s, format("process %d to be in state %s", pid, states));
}

void require(const char *line)
{
    if (sh("%s", line).status == 0)
        return;
    if (getenv("CI"))
        fail_msg("CI must be able to run: %s", line);
    print_message("this needs: %s\n", line);
    skip();
}
