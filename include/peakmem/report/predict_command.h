/* What peakmem-report prints in place of its report under --predict or --split. */
#pragma once

#include "peakmem/report/arguments.h"
#include "peakmem/report/render/sink.h"

static inline bool predict_is_asked(const struct report_settings *settings)
{
    return settings->query.count > 0 || settings->splits;
}

/* False after saying what is wrong. The query points into `text`. */
bool query_add_target(struct query *query, const char *text);

/* The fields that -f may name besides the record's. */
const struct field_table *predict_fields(const struct report_settings *settings);

/* As text, JSON or -f lines. With -f, warnings go to standard error. False if a request that was
 * asked for is missing. */
bool predict_write(struct sink *sink, const struct collection *collection,
                   const struct report_settings *settings);
