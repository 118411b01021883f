/* The labelled lines under a launch's or a group's heading, in the text and on the page. */
#pragma once

#include "peakmem/report/merge/group.h"

/* Unless `shows_all`, a long list of nodes is cut. */
void facts_add_launch(struct text *out, const struct job_run *run, bool shows_all);

void facts_add_group(struct text *out, const struct group *group, const struct record *record);
