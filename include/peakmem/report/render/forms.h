/* The forms in which a collection is printed. */
#pragma once

#include "peakmem/report/merge/collection.h"
#include "peakmem/report/render/sink.h"

/* For a person. Unless `shows_all`, long lists are cut to what stands out. */
void collection_add_text(struct text *out, struct collection *collection, bool shows_all);

/* One object on one line. man/peakmem-report.1 defines it. */
void collection_write_json(struct sink *sink, const struct collection *collection);

/* A row for each run, which can be read back. Only a terminal gets control characters escaped. */
void csv_write_runs(struct sink *sink, const struct collection *collection, bool is_for_terminal);

/* One file that gives every Nextflow process or Snakemake rule its resources. False, after saying
 * so, unless --syntax or else the runs' source names one of the engines. */
bool config_add(struct text *out, const struct collection *collection);
