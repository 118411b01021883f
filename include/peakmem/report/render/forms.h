/* Where a report goes, and in which form. */
#pragma once

#include "peakmem/report/predict/prediction.h"

/* Output that may be far larger than memory. Start one as {fd}. */
struct sink {
    int fd;
    struct text text; /* not yet written */
    int status;       /* 0, or the first negative errno */
};

/* Writes the text out once there is enough. False after a failure, when more is pointless. */
bool sink_drain(struct sink *sink);

/* Writes the rest and frees the text. Returns the status. */
int sink_finish(struct sink *sink);

/* The forms in which a collection is printed. */

/* For a person. Unless `shows_all`, long lists are cut to what stands out. */
void collection_add_text(struct text *out, struct collection *collection, bool shows_all);

/* One object on one line. man/peakmem-report.1 defines it. */
void collection_write_json(struct sink *sink, const struct collection *collection);

/* A row for each run, which can be read back. Only a terminal gets control characters escaped. */
void csv_write_runs(struct sink *sink, const struct collection *collection, bool is_for_terminal);

/* One file that gives every Nextflow process or Snakemake rule its resources. False, after saying
 * so, unless --syntax or else the runs' source names one of the engines. */
bool config_add(struct text *out, const struct collection *collection);

/* One self-contained page: no script, no network, and users' text only as text. Where `query`,
 * which may be NULL, has targets, the requests are the predicted ones alone. */
void html_add_page(struct text *out, struct collection *collection, const struct query *query,
                   bool shows_all);
