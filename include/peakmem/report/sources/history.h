/* What schedulers and workflow engines wrote about past runs, recognised by content and read as
 * ordinary records. man/peakmem-history.7 describes the formats. */
#pragma once

#include "peakmem/record/stream.h"
#include "peakmem/report/sources/block.h"
#include "peakmem/report/sources/table.h"

/* Start one as {0} with the first members of `import` set. It can read many streams. */
struct history {
    struct import import;
    struct table table;
    struct block block;
    struct cell_store cleaned_line;
    struct text heading_path;
};

/* At the start of a line. If history begins there or after some notes, reads it up to the next
 * record or the end, and returns true. Otherwise the stream stays where it is. */
bool history_read(struct history *history, struct stream *stream);

void history_free(struct history *history);
