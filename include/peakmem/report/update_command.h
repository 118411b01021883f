/* --update: writes the request of a script's own jobs into it. */
#pragma once

#include "peakmem/report/arguments.h"

/* Adds the diff to `out`. False, with the script unchanged, after saying why. */
bool update_script(struct text *out, struct collection *collection,
                   const struct report_settings *settings);
