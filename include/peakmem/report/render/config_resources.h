/* What one process or rule is to be given on its first attempt, in no engine's terms. Pure. */
#pragma once

#include "peakmem/report/merge/collection.h"
#include "peakmem/report/predict/fit.h"

/* Each attempt gets the first one's memory and time once more. */
enum { CONFIG_RETRIES = 2 };

struct resources {
    const char *name;
    bool is_named_for_program;
    bool is_named_for_path;      /* of a plain benchmark, which does not tell its rule or threads */
    struct formula memory_bytes; /* of the input's bytes. A base of UNKNOWN sets nothing */
    struct formula time_s;
    double largest_input_bytes;
    bool counts_named_files; /* the sizes are of the files that peakmem found in the commands */
    int64_t cpus;
    struct phrase grounds; /* "3 runs, peak 1.20 GiB" */
    const char *caution;   /* or NULL */
};

/* Each adds all but the closing words on what is saved. */
void config_add_nextflow(struct text *out, const struct resources *all, size_t count);
void config_add_snakemake(struct text *out, const struct resources *all, size_t count);
