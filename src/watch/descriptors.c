#include "peakmem/watch/descriptors.h"
#include "peakmem/kernel/procfs.h"
#include "peakmem/watch/signals.h"

static const double LAST_PATIENCE_S = 1;

void descriptors_plug_standard(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_RDONLY | O_CLOEXEC);
}

void descriptors_release_pipes(void)
{
    SCOPED(pid_list) fds = {0};
    /* Even without /proc. */
    pid_list_add(&fds, STDIN_FILENO);
    pid_list_add(&fds, STDOUT_FILENO);
    procfs_numbers_in(procfs_own(), "self/fd", &fds);
    for (size_t i = 0; i < fds.count; i++) {
        struct stat file;
        int fd = fds.pids[i];
        if (fd != STDERR_FILENO && descriptor_is_inherited(fd) && fstat(fd, &file) == 0 &&
            (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
            close(fd);
    }
}

void descriptors_close_inherited(void)
{
    SCOPED(pid_list) fds = {0};
    procfs_numbers_in(procfs_own(), "self/fd", &fds);
    procfs_close(procfs_own());
    for (size_t i = 0; i < fds.count; i++)
        if (fds.pids[i] > STDERR_FILENO)
            close(fds.pids[i]);
}

int descriptors_write_last(int fd, const struct text *text)
{
    if (output_await_room(fd, LAST_PATIENCE_S))
        return output_write(fd, text, -1);
    pid_t waiter = fork();
    if (waiter > 0)
        return 0;
    /* Where no process is to be had we wait ourselves: better late than lost. */
    descriptors_release_pipes();
    signals_allow(SIGTERM);
    signals_allow(SIGHUP);
    int status = output_write(fd, text, -1);
    if (waiter == 0)
        _exit(status != 0);
    return status;
}
