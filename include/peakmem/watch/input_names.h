/* The words of a command that may name files which it reads. Touches no file. */
#pragma once

#include "peakmem/record/record.h"

/* `is_pattern`: a shell would expand it, as "*.csv". */
typedef void (*name_taker)(const char *name, bool is_pattern, void *state);

/* Each argument, what follows its "=", and the items of a list with commas. Programs' names are
 * left out. */
void input_names_of_command(struct word_list command, name_taker take, void *state);
