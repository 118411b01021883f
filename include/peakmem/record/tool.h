/* What a person would call a run's work. Pure. */
#pragma once

#include "peakmem/record/record.h"

/* The record's `tool`; for one that lacks it, its label, else tool_of_command. Never NULL. The
 * result points into the record or into `scratch`. */
const char *record_tool(const struct record *record, struct phrase *scratch);

/* The program, or the script or jar behind an interpreter, with its subcommand. Of a shell line,
 * the command that held the most. */
struct phrase tool_of_command(const struct record *record);

/* The same for a running process's words, of which there is at least one, and which end in NULL. */
struct phrase tool_of_words(const char *const *words);

/* Whether those are of a shell, a wrapper such as `timeout`, or a runner such as `make`. */
bool tool_only_runs_others(const char *const *words);
