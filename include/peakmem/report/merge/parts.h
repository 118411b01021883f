/* A script's parts: each as a run of its own, and each over many runs of the script. Pure. */
#pragma once

#include "peakmem/record/command.h"
#include "peakmem/report/merge/group.h"

/* Makes `alone` the record that one part would have had under a peakmem of its own. False for a
 * part too slight to be seen in every run. `alone` points into `script` and into `words`, which has
 * room for COMMAND_WORDS_MAX. */
bool part_as_record(const struct record *script, const struct part *part, struct record *alone,
                    const char **words);

/* The run's entry that has parts; NULL unless there is just one. */
const struct entry *job_run_script(const struct job_run *run);

/* Gives a run's record the parts and the timeline of that entry. */
void job_run_report_parts(const struct job_run *run, struct record *record);

struct part_spread {
    const char *tool;
    int64_t run_count;
    int64_t median_bytes; /* of what its runs held together */
    int64_t max_bytes;
    double mean_elapsed_s;
};

extern const struct field_table PART_SPREAD_FIELDS;

struct part_spreads {
    struct part_spread *list; /* heaviest first */
    size_t count;
};

struct part_spreads part_spreads_of(struct arena *arena, const struct group *group);
