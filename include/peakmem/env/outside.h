/* Commands whose work does not run as their descendants, and so cannot be measured from here. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/record/record.h"

/* The program through which the record's command sends all its work away, or NULL. */
const char *outside_command(environment variables, const struct record *record);

/* Such programs met inside the tree. The names are constants, valid in each of our processes. */
struct outside {
    bool job_spans_nodes;
    const char *launcher; /* takes the real work away */
    const char *sender;   /* may only be an errand on the side, as ssh often is */
};

/* Or has an mpiexec that never starts its ranks itself. */
bool outside_job_spans_nodes(environment variables, const char *host);
void outside_note_process(struct outside *outside, const char *name);
