/* What --predict prints for a person. */
#pragma once

#include "peakmem/report/predict/split.h"

/* One group: its laws, then for each of its predictions what to expect and to request. Of a
 * job's steps, only the job gets lines to paste. */
void prediction_add_text(struct text *out, const struct prediction *predictions,
                         const struct query *query, const struct policy *options);

/* The heading and the laws alone. */
void prediction_add_laws(struct text *out, const struct prediction *prediction);

/* Takes out the notes that `said` holds already, and adds the rest to it. */
void notes_drop_repeated(struct record *record, struct lookup *said);

struct phrase figure_phrase(enum figure figure, double value);

/* An array's tiers, as commands to paste and as fields. */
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
