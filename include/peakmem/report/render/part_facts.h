/* A script's parts in a report: as lines, and as bands under the page's memory curve. */
#pragma once

#include "peakmem/base/text.h"
#include "peakmem/report/merge/parts.h"

/* For one run its parts, which `record` holds; for several, each part's median and maximum. */
void facts_add_parts(struct text *out, const struct group *group, const struct record *record);

enum { BANDS_MAX = 10 };

/* The parts that matter, by start. Their ends are shares of the run's time. */
struct bands {
    size_t count;
    struct band {
        const struct part *part;
        double from;
        double to;
    } list[BANDS_MAX];
};

struct bands bands_of(const struct job_run *run);

/* A named row for each. They are no part of the chart, whose words shrink with the page. */
void bands_add_rows(struct text *out, const struct bands *bands);
