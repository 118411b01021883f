/* Which requests a report for people gives, under which headings and with which facts. */
#pragma once

#include "peakmem/report/merge/collection.h"

struct section {
    const struct group *group;
    bool is_whole_job; /* it adds up commands that have rows of their own */
};

struct outline {
    struct section *sections; /* the most wasteful first; else the latest last, then whole jobs */
    size_t count;
    size_t left_out;

    unsigned described_sources; /* a bit for each */
};

/* Where groups are ranked by waste, each gets the section of its most wasteful job name, since one
 * person's different jobs do not share a request. */
struct outline outline_of(struct collection *collection, size_t most_sections);

/* "3 runs", "1 job, 4 commands", and in a ranking what they left unused. */
struct phrase section_extent(const struct collection *collection, const struct section *section);

/* The record and the advice to show for it, without notes that a ranking or an earlier section
 * makes needless. */
struct advice section_report(struct collection *collection, struct outline *outline,
                             const struct section *section, struct record *record);

/* The labelled lines under a heading. Unless `shows_all`, a long list of nodes is cut. */
void facts_add_launch(struct text *out, const struct job_run *run, bool shows_all);
void facts_add_group(struct text *out, const struct group *group, const struct record *record);
