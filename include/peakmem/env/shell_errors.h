/* A command that the shell cannot start is gone too soon for any sample. But the shell says so, and
 * where that goes to a file, as in a batch job, nobody may be reading it. */
#pragma once

#include "peakmem/env/slurm_log.h"
#include "peakmem/record/record.h"

/* The first command, as typed, that the shell of the measured script says it could not start;
 * else "". */
struct phrase shell_error_in_log(const struct slurm_log *log, struct word_list measured);

/* The same for one line. Pure. */
struct phrase shell_error_in(const char *line, struct word_list measured);
