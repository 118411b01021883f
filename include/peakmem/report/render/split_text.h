/* An array's tiers, as commands to paste and as fields. */
#pragma once

#include "peakmem/report/predict/split.h"

struct tier_view {
    const char *name;
    const char *tasks; /* "1-12,14-16" */
    int64_t task_count;
    const char *submit;   /* NULL where the scheduler takes no list of tasks */
    double saved_percent; /* by all the tiers together */
};

extern const struct field_table TIER_FIELDS;

/* Fills the record as split_report_tier does. The view's strings live in the arena. */
struct tier_view tier_view_of(struct arena *arena, const struct split *split, size_t tier,
                              struct record *record);

void split_add_heading(struct text *out, const struct split *split);
void split_add_tiers(struct text *out, const struct split *split);

/* A split_taker that adds a note on --split to a text, if that would save half. */
bool split_add_mention(const struct split *split, void *out);
