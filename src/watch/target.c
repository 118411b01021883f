#include "peakmem/watch/target.h"
#include <poll.h>

enum { EXEC_PATIENCE_MS = 200 };

static struct text first_cmdline;

/* The first thread's files are empty once it has exited, so any thread's will do. */
static bool read_from_any_thread(pid_t pid, const char *name, struct text *content)
{
    struct procfs *procfs = procfs_own();
    SCOPED(pid_list) threads = {0};
    bool was_read = false;
    procfs_threads(procfs, pid, &threads);
    for (size_t i = 0; i < threads.count && content->length == 0; i++) {
        struct phrase path = phrase_of("%d/task/%d/%s", pid, threads.pids[i], name);
        was_read |= file_read(procfs->dir, path.text, content) == 0;
    }
    return was_read;
}

const char *target_read(pid_t pid, struct word_list *command, environment *variables)
{
    if (!known(process_cpu_ns(pid)))
        return "there is no such process";
    if (procfs_own()->dir < 0)
        return "/proc is not mounted";
    static struct text environ_text;
    bool is_visible = read_from_any_thread(pid, "cmdline", &first_cmdline);
    /* In the middle of exec, as just after `job &`, there is no command line for a moment. */
    for (int ms = 0; is_visible && first_cmdline.length == 0 && ms < EXEC_PATIENCE_MS; ms++) {
        poll(NULL, 0, 1);
        read_from_any_thread(pid, "cmdline", &first_cmdline);
    }
    if (is_visible && first_cmdline.length == 0)
        return "it has ended, or is part of the kernel";
    if (!is_visible || !read_from_any_thread(pid, "environ", &environ_text))
        return "it is not yours to read";
    command->words = (const char *const *)split_strings(first_cmdline.data, first_cmdline.length,
                                                        &command->count);
    *variables = split_strings(environ_text.data, environ_text.length, NULL);
    return command->words && *variables ? NULL : strerror(ENOMEM);
}

void target_follow_exec(struct run *run)
{
    static struct command_line line;
    static int64_t posted_image;
    pid_t pid = run->plan->watched_pid;
    struct proc_stat stat;
    if (!procfs_stat(procfs_own(), pid, pid, &stat) || stat.image == posted_image ||
        !procfs_read(procfs_own(), pid, "cmdline") || procfs_own()->buffer.length == 0)
        return;
    const struct text *now = &procfs_own()->buffer;
    bool is_as_at_first = !posted_image && now->length == first_cmdline.length &&
                          memcmp(now->data, first_cmdline.data, now->length) == 0;
    posted_image = stat.image;
    line.length = (size_t)min_i64((int64_t)now->length, sizeof line.strings - 1);
    *(char *)mempcpy(line.strings, now->data, line.length) = '\0';
    if (!is_as_at_first)
        POST(run->shared->front.commands, &line);
}

void target_refresh_command(struct run *run)
{
    static struct command_line line;
    static char **words;
    if (!run->plan->watched_pid || !FETCH(run->shared->front.commands, &line))
        return;
    size_t count = 0;
    free((void *)words);
    words = split_strings(line.strings, line.length, &count);
    run->context.command = (struct word_list){count, (const char *const *)words};
}
