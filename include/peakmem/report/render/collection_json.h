/* peakmem-report --json: one object on one line. man/peakmem-report.1 defines it. */
#pragma once

#include "peakmem/report/merge/collection.h"
#include "peakmem/report/render/sink.h"

void collection_write_json(struct sink *sink, const struct collection *collection);
