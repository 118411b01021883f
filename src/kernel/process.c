#include "peakmem/kernel/procfs.h"
#include <sys/ioctl.h>
#include <sys/syscall.h>

/* Older headers lack it. The number is the same on every architecture that runs clusters. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

enum { KCMP_ADDRESS_SPACE = 1, CLOCK_OF_SCHEDULER = 2, LARGEST_PID = 1 << 22 };

int64_t process_cpu_ns(pid_t pid)
{
    /* The id that clock_getcpuclockid gives, without its second system call. */
    clockid_t clock = (clockid_t)(~(unsigned)pid << 3 | CLOCK_OF_SCHEDULER);
    struct timespec used;
    if (pid <= 0 || pid > LARGEST_PID || clock_gettime(clock, &used) != 0)
        return UNKNOWN;
    return (int64_t)used.tv_sec * 1000000000 + used.tv_nsec;
}

int process_shares_address_space(pid_t pid, pid_t other)
{
    long order = syscall(SYS_kcmp, pid, other, KCMP_ADDRESS_SPACE, 0L, 0L);
    return order < 0 ? UNKNOWN : order == 0;
}

int process_open(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

/* The first version of the kernel's struct pidfd_info. Linux 6.15 added the exit status. */
struct process_info {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t wait_status;
};

int process_exit_status(int process_fd)
{
    static const uint64_t WITH_EXIT = 8;
    struct process_info info = {.mask = WITH_EXIT};
    bool has_answer =
        syscall(SYS_ioctl, process_fd, _IOWR(0xFF, 11, struct process_info), &info) == 0;
    return has_answer && (info.mask & WITH_EXIT) ? info.wait_status : UNKNOWN;
}

bool process_signal(struct procfs *procfs, pid_t pid, int64_t start_ticks, int signal_number)
{
    /* To reach another, every pid would have to be used once between the check and the kill. */
    struct proc_stat stat;
    return procfs_stat(procfs, pid, pid, &stat) && stat.start_ticks == start_ticks &&
           kill(pid, signal_number) == 0;
}
