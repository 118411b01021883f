/* The most that a Slurm job's steps held at once on any one node. Pure. */
#pragma once

#include "peakmem/base/lookup.h"
#include "peakmem/base/quantity.h"

/* A list of hosts as numbers. The first host that is ever listed is 0. */
struct node_set {
    size_t count; /* 0 if the list cannot be read */
    const uint32_t *nodes;
};

/* Start one as {0}. */
struct node_numbers {
    struct lookup by_list;
    struct lookup by_host;
    size_t listed_bytes;
};

/* How many hosts a list such as "a1,b[01-03,07]" names, or UNKNOWN. */
int64_t node_list_count(const char *list);

/* Lasts until node_numbers_free. */
struct node_set node_set_of(struct node_numbers *numbers, const char *list);
void node_numbers_free(struct node_numbers *numbers);

/* What one step held on each of its nodes. */
struct load {
    double start;
    double end;
    int64_t bytes;
    int64_t cpus;
    int64_t nodes;
    struct node_set on; /* empty where that is unknown, or is all of the job's */
};

/* Steps on unknown nodes are taken to have shared one as far as its CPUs allow. `node_cpus` may be
 * UNKNOWN. Reorders the loads. */
int64_t placement_most_bytes(struct load *loads, size_t count, const struct node_numbers *numbers,
                             int64_t job_nodes, int64_t node_cpus);
