/* Reads a file of records, of what other tools wrote about past runs, or of both. Each kind is
 * recognised by content. man/peakmem-history.7 describes the formats. */
#pragma once

#include "peakmem/record/reader.h"
#include "peakmem/report/sources/block.h"
#include "peakmem/report/sources/table.h"

/* Start one as {0} with the first members of `import` set. It can read many files. */
struct history {
    struct import import;
    struct reader reader;
    struct table table;
    struct block block;
    struct cell_store cleaned_line;
    struct cell_store log_line;
    struct text heading_path;

    /* Of the present file. */
    bool has_history;
    bool has_notes;
    int64_t records;
    int64_t damaged_records;
    size_t notes_bytes; /* since the last line that was history */
};

/* Returns 0 or a negative errno. With `records_only`, all else is damage. */
int history_read(struct history *history, int fd, bool records_only);

void history_free(struct history *history);
