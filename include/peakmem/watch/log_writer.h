/* Writes the --log file's rows, each whole or not at all. Trouble gives one warning. */
#pragma once

#include "peakmem/watch/run.h"

/* Start one as {.run = ...}. */
struct log_writer {
    struct run *run;
    bool has_warned;
    struct row unwritten; /* the highest of the rows that could not be written */
};

void log_writer_drain(struct log_writer *writer);

/* Writes the rest, ending on the row that was open when the run ended. */
void log_writer_finish(struct log_writer *writer, const struct findings *findings);
