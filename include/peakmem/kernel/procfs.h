/* Reads /proc, or a copy of it. A process may vanish at any time: that is an ordinary false. */
#pragma once

#include "peakmem/kernel/proc_parse.h"

struct procfs {
    int dir;
    int64_t page_bytes;
    double tick_s; /* the unit of the times in stat */
    bool lacks_split_rollup;
    struct text buffer; /* the file last read */
};

struct pid_list {
    pid_t *pids;
    size_t count;
    size_t capacity;
};

bool procfs_open(struct procfs *procfs, const char *root);

/* Opens /proc, unless it is missing or numbers processes differently from our own pid namespace. */
bool procfs_open_own(struct procfs *procfs);
void procfs_close(struct procfs *procfs);

/* This process's own handle, for a brief look. Where /proc cannot be opened, every read fails. */
struct procfs *procfs_own(void);

/* Reads PID/name into the buffer. */
bool procfs_read(struct procfs *procfs, pid_t pid, const char *name);

/* `thread` is `pid`, or another of its threads once the first has exited. */
bool procfs_stat(struct procfs *procfs, pid_t pid, pid_t thread, struct proc_stat *stat);
bool procfs_status(struct procfs *procfs, pid_t pid, pid_t thread, struct proc_status *status);

/* Walks the process's page tables: 10-15 ms per GiB, during which it cannot mmap. */
bool procfs_shares(struct procfs *procfs, pid_t pid, pid_t thread, struct proc_shares *shares);

/* Into a buffer of the caller's, since the listing can run to megabytes. */
bool procfs_maps(struct procfs *procfs, pid_t pid, pid_t thread, struct text *maps);

/* These append to the list. */
bool procfs_children(struct procfs *procfs, pid_t pid, pid_t thread, struct pid_list *list);
bool procfs_threads(struct procfs *procfs, pid_t pid, struct pid_list *list);

/* The numbered entries of any folder under the root. */
bool procfs_numbers_in(struct procfs *procfs, const char *folder, struct pid_list *list);

/* The pid most recently given out. Only a hint: it wraps, and lxcfs fakes it. */
int64_t procfs_last_pid(struct procfs *procfs);

/* Pid numbers that the kernel or a driver reports may then not be ours. */
bool procfs_in_pid_namespace(const struct procfs *procfs);

void pid_list_add(struct pid_list *list, pid_t pid);
void pid_list_parse(struct pid_list *list, const char *text);
bool pid_list_has(const struct pid_list *list, pid_t pid);
size_t pid_list_place(const struct pid_list *list, pid_t pid); /* its count, if absent */
void pid_list_free(struct pid_list *list);

/* What system calls tell of another process, and can do to it. */

/* CPU time used by all its threads. UNKNOWN once it is reaped, and for the id of a thread.
 * Far cheaper than any file in /proc, and needs no permission. */
int64_t process_cpu_ns(pid_t pid);

/* 1 or 0, or UNKNOWN where the kernel lacks kcmp or a container denies it. */
int process_shares_address_space(pid_t pid, pid_t other);

/* A descriptor that becomes readable when the process ends, or -1. */
int process_open(pid_t pid);

/* As wait gives it, from such a descriptor, once the parent has reaped the process. UNKNOWN where
 * the kernel does not keep it. */
int process_exit_status(int process_fd);

/* Signals the process that started at `start_ticks`, never a later one with the same pid. */
bool process_signal(struct procfs *procfs, pid_t pid, int64_t start_ticks, int signal_number);
