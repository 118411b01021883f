#include <sys/mman.h>
#include <unistd.h>

#include "peakmem/base/file.h"
#include "peakmem/record/reader.h"
#include "peakmem/report/render/forms.h"

#include "fuzz.h"

static void take_record(void *collection, const struct record *record)
{
    collection_add(collection, record);
}

static void take_damage(void *collection, int64_t line, int64_t last_line, const char *what)
{
    (void)collection;
    MUST(line >= 1 && last_line >= line && *what);
}

static void try_input(char *text, size_t length)
{
    static const char *const SYNTAXES[] = {"slurm", "torque", "sge", "snakemake"};
    static struct reader reader = {take_record, take_damage};
    struct collection collection = {.now = 1.8e9, .by = ONE_KEY(length % GROUP_KEY_COUNT)};
    int fd = memfd_create("input", 0);
    MUST(write_all(fd, text, length) == 0 && lseek(fd, 0, SEEK_SET) == 0);
    reader.state = &collection;
    MUST(reader_read(&reader, fd) == 0);
    close(fd);
    if (collection.entry_count > 0) {
        struct sink sink = {memfd_create("output", 0)};
        const struct syntax *syntax = syntax_find(SYNTAXES[length % COUNT_OF(SYNTAXES)]);
        collection_merge(&collection, &(struct policy){15, syntax, NULL});
        collection_write_json(&sink, &collection);
        collection_add_text(&sink.text, &collection, false);
        html_add_page(&sink.text, &collection, NULL, false);
        struct query query = {&(struct target){"50x", TARGET_MULTIPLE, 50}, 1};
        html_add_page(&sink.text, &collection, &query, false);
        MUST(!strchr(sink.text.data, '\033'));
        MUST(sink_finish(&sink) == 0);
        close(sink.fd);
    }
    collection_free(&collection);
}
