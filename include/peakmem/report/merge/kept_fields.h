/* The record's fields that an entry keeps under their own names, and how a run gets each back from
 * its entries: the FIRST that is known, the HIGHEST, or APART by code that knows more. To keep
 * another field, add a row. */
#pragma once

#include "peakmem/base/base.h"

// clang-format off
/* Few differ between records, so entries share them. */
#define KEPT_NAMES(X) \
    X(label, FIRST) X(scheduler, FIRST) X(job_name, FIRST) X(user, FIRST) X(account, FIRST) \
    X(partition, FIRST)

/* A scheduler's listing has none of these. */
#define KEPT_DETAILS(X) \
    X(pid, APART) X(nested_in, APART) X(step_id, FIRST) X(launch_id, FIRST) X(ranks, FIRST) \
    X(outside_via, FIRST) X(partly_via, FIRST) X(unread_processes, HIGHEST) \
    X(left_running, HIGHEST) X(left_growing, HIGHEST) X(kill_above_bytes, HIGHEST) \
    X(failed_part, FIRST) X(input_size, FIRST) X(input_unit, FIRST) X(input_origin, FIRST) \
    X(system_s, APART) X(busiest_cpus, APART) X(pss_bytes, APART) X(unmapped_bytes, APART) \
    X(other_bytes, APART) X(shmem_bytes, APART) X(file_bytes, APART) X(swap_high_bytes, HIGHEST) \
    X(nonfile_high_bytes, HIGHEST) X(lazy_free_bytes, HIGHEST) X(mapped_data_id, APART) \
    X(mapped_data_bytes, APART) X(beside_data_bytes, APART) X(growth_bytes_per_s, HIGHEST) \
    X(virtual_bytes, HIGHEST) X(largest_process_bytes, HIGHEST) \
    X(runtime, FIRST) X(runtime_bytes, HIGHEST) X(heap_limit_bytes, HIGHEST) X(heap_options, FIRST) \
    X(gpu_peak_bytes, HIGHEST) X(gpu_fault, FIRST) X(limit_gpus, HIGHEST) X(select, FIRST) X(job_gpus, HIGHEST) \
    X(node_bytes, APART) X(job_start, FIRST) X(job_tasks, HIGHEST) X(job_cpus, HIGHEST) \
    X(job_limit_bytes, HIGHEST) X(step_per_cpu_bytes, HIGHEST) X(job_need_bytes, HIGHEST) \
    X(job_nonfile_bytes, HIGHEST) X(job_virtual_bytes, HIGHEST) X(job_unmeasured_bytes, HIGHEST) \
    X(job_measured_s, HIGHEST) X(job_busiest_cpus, HIGHEST) X(job_commands, HIGHEST) \
    X(array_tasks, HIGHEST)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the name is declared */
#define KEPT_MEMBER(name, rule) __typeof__(((struct record *)NULL)->name) name;
// clang-format on
