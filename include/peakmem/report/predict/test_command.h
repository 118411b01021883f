/* The command line for one more test, made from that of the largest. Pure. */
#pragma once

#include "peakmem/report/predict/sample.h"

/* A word in capitals stands for what must change: SAMPLE for a file, N or SIZE for a size.
 * `record_folder` may be NULL. */
void test_command_add(struct text *out, const struct sample *sample, const char *record_folder);
