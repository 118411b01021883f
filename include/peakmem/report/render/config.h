/* --config: one file that gives every Nextflow process or Snakemake rule its resources. */
#pragma once

#include "peakmem/report/merge/collection.h"

/* False, after saying so, unless --syntax or else the runs' source names one of the engines. */
bool config_add(struct text *out, const struct collection *collection);
