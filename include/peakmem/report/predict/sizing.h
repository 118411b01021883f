/* What counts as the size of an input, by one rule for a test and for the run to predict. Pure. */
#pragma once

#include "peakmem/report/merge/group.h"

/* Only sizes of one kind compare. Bytes whose files are not known compare with any bytes. */
enum size_kind {
    SIZE_IN_BYTES,
    SIZE_OF_PLAIN_FILES,
    SIZE_OF_COMPRESSED_FILES,
    SIZE_OF_MIXED_FILES,
    SIZE_IN_COUNTS,
    SIZE_KIND_COUNT
};

/* Turns what was read as "2M" bytes into two million. */
#define MILLIONS_PER_MIB (1e6 / (double)MIB)

struct input_size {
    double value; /* UNKNOWN for none */
    enum size_kind kind;
    size_t file_count;  /* of the data files in it */
    size_t alike_count; /* of those that are about as large as the largest */
    int64_t main_bytes; /* of the largest */
};

/* A file with the same name and size in every test, such as a script or a reference genome, is left
 * out: a new input takes the place of the others only. */
struct sizing {
    const struct entry **inputs;         /* for each run, the command that tells its size */
    struct input_file fixed[INPUTS_MAX]; /* the largest first */
    size_t fixed_count;
    bool sizes_differ; /* without which the fixed files cannot be told from the input */
    bool has_counts;
    const struct entry *latest; /* that has a size, or NULL */
};

/* `lead` is the group, or the step of the same job whose input is the job's: a later step's own
 * files are fixed, or were made on the way. */
struct sizing sizing_of(struct arena *arena, const struct group *group, const struct group *lead);

struct input_size sizing_of_entry(const struct sizing *sizing, const struct entry *entry);
struct input_size sizing_of_files(const struct sizing *sizing, const struct input_file *files,
                                  size_t count, double total_bytes);
