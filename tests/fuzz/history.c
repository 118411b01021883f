#include "fuzz.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "peakmem/base/file.h"
#include "peakmem/record/reader.h"
#include "peakmem/report/render/forms.h"
#include "peakmem/report/sources/history.h"

static struct history history;

static void take_record(void *collection, const struct record *record)
{
    MUST(record->peak_bytes >= UNKNOWN && record->peak_bytes <= QUANTITY_MAX);
    collection_add(collection, record);
}

static void take_fault(void *collection, int64_t line, const char *what)
{
    (void)collection;
    MUST(line >= 1 && *what);
}

static void try_input(char *text, size_t length)
{
    struct collection collection = {.now = 1.8e9, .by = ONE_KEY(BY_TOOL)};
    int fd = memfd_create("input", 0);
    MUST(write_all(fd, text, length) == 0 && lseek(fd, 0, SEEK_SET) == 0);

    history = (struct history){{take_record, take_fault, &collection, collection.now, text}};
    MUST(history_read(&history, fd, false) == 0);
    history_free(&history);
    close(fd);
    if (collection.entry_count > 0) {
        struct sink sink = {memfd_create("output", 0)};
        /* A Snakemake profile starts a shell to ask for the version, which is slow. */
        setenv("PATH", "/nonexistent", 1);
        const struct syntax *syntax = syntax_find(length % 16 ? "nextflow" : "snakemake");
        collection_merge(&collection, &(struct policy){15, syntax, NULL});
        collection_add_text(&sink.text, &collection, false);
        MUST(config_add(&sink.text, &collection));
        MUST(!strchr(sink.text.data, '\033'));
        csv_write_runs(&sink, &collection, true);
        MUST(sink_finish(&sink) == 0);
        close(sink.fd);
    }
    collection_free(&collection);
}
