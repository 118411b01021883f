/* Pure parsers for a process's files in /proc. */
#pragma once

#include "peakmem/base/base.h"

enum { PROCESS_NAME_SIZE = 16 };

struct proc_stat {
    char name[PROCESS_NAME_SIZE];
    char state;
    bool forked; /* has not called exec since */
    pid_t parent;
    pid_t group;
    int64_t faults;
    int64_t reaped_faults; /* of the children it has waited for */
    int64_t system_ticks;
    int64_t reaped_ticks; /* user and system, of the children it has waited for */
    int64_t reaped_system_ticks;
    int64_t threads;
    int64_t start_ticks;
    int64_t virtual_bytes;
    int64_t rss_pages;
    int64_t image; /* the same across fork, new after exec; 0 where hidden */
};

/* What the kernel does not report is UNKNOWN. */
struct proc_status {
    int64_t rss_bytes;
    int64_t rss_high_bytes;
    int64_t anon_bytes;
    int64_t shmem_bytes;
    int64_t file_bytes;
    int64_t swap_bytes;
    int64_t hugetlb_bytes;
    int64_t page_table_bytes;
    int64_t virtual_bytes;
    int64_t virtual_high_bytes;
    int64_t waits; /* voluntary context switches, of one thread only */
};

/* A page walk: how much is shared, and how much falls to this process when that is divided up. */
struct proc_shares {
    int64_t anon_bytes;
    int64_t anon_pss_bytes;
    int64_t mapped_pss_bytes;
    int64_t shmem_pss_bytes; /* part of mapped_pss_bytes; UNKNOWN before Linux 5.3 */
    int64_t swap_bytes;
    int64_t swap_pss_bytes;
    int64_t private_bytes;
    int64_t private_hugetlb_bytes;
    int64_t lazy_free_bytes;
};

bool parse_stat(const char *text, struct proc_stat *stat);

/* False for a process without an address space, such as a zombie. */
bool parse_status(const char *text, struct proc_status *status);

/* Splits RSS where status does not (before Linux 4.5). Shared memory then counts as file. */
bool parse_statm(const char *text, int64_t page_bytes, struct proc_status *status);

/* Takes smaps or smaps_rollup. */
bool parse_smaps(const char *text, struct proc_shares *shares);

/* Whether status shows a handler for the signal, or shows it blocked. */
bool parse_expects_signal(const char *text, int signal_number);

/* Lines of "key value", "Key:  value kB" or "key: value MiB", as procfs and cgroups print them. */
struct key {
    const char *name; /* matched whole, without its colon */
    int64_t *value;
};

/* Sets each value, scaled by its line's unit, or makes it UNKNOWN. */
void keyed_parse(const char *text, const struct key *keys, size_t count);

/* The same for one key. */
int64_t keyed_find(const char *text, const char *name);

/* Sets the value that this one line names, if any. */
void keyed_parse_line(const char *line, const struct key *keys, size_t count);

/* A number and its unit. UNKNOWN for "max", and the huge number by which v1 means the same. */
int64_t keyed_value(const char *rest);

/* A stretch of a file in /proc/PID/maps. Shared memory of every sort is a file here too. */
struct extent {
    uint64_t device;
    uint64_t inode;
    int64_t from_bytes;
    int64_t to_bytes;
};

/* Start one as {0}. */
struct extents {
    struct extent *list;
    size_t count;
    size_t capacity;
};

/* Appends what is mapped of data files. Returns how much is mapped of programs and libraries, or
 * UNKNOWN when memory runs out. */
int64_t parse_maps(const char *text, struct extents *data);

bool extents_add(struct extents *extents, struct extent extent);

/* Sorts them and joins those that overlap. Returns their total length. */
int64_t extents_merge(struct extents *extents);
void extents_free(struct extents *extents);
