/* What peakmem-report does besides reporting. */
#pragma once

#include "peakmem/report/arguments.h"
#include "peakmem/report/render/forms.h"
#include "peakmem/report/script/script.h"

static inline bool predict_is_asked(const struct report_settings *settings)
{
    return settings->query.count > 0 || settings->splits;
}

/* Takes a --predict into a query that has room for it, and then points into `text`. */
const char *query_take_target(const char *text, void *member);

/* The fields that -f may name besides the record's. */
const struct field_table *predict_fields(const struct report_settings *settings);

/* In place of the report, under --predict or --split. With -f, warnings go to standard error.
 * False if a request that was asked for is missing. */
bool predict_write(struct sink *sink, const struct collection *collection,
                   const struct report_settings *settings);

/* Writes the request of a script's own jobs into it, and adds the diff to `out`. False, with the
 * script unchanged, after saying why. */
bool update_script(struct text *out, struct collection *collection,
                   const struct report_settings *settings);

/* Reads the one script in the present folder that gives its jobs that name, and returns its path.
 * Otherwise the path is empty, and the script has no settings. */
struct phrase script_file_find(const char *job_name, struct text *text, struct script *script);

/* This and the next return NULL, or why they failed. */
const char *script_file_read(const char *path, struct text *text);

/* In one step, through any symbolic links, and keeping the mode, owner, group and ACL. */
const char *script_file_replace(const char *path, const struct text *text);

/* Sets the collection's rerun_lines for killed array tasks, and its groups' rerun fields. The
 * commands name the job's script if it is in the present folder, and keep its form and throttle. */
void reruns_add(struct collection *all, bool shows_all);
