/* records FOLDER RANKS: a launch's records, 64 ranks a node, each with full timelines and the
 * other fields of the record on standard input. Rank 0 is heavy. */
#include <unistd.h>

#include "peakmem/base/file.h"
#include "peakmem/base/number.h"
#include "peakmem/record/json.h"
#include "peakmem/record/reader.h"

enum { RANKS_PER_NODE = 64, BUCKETS = 200 };

static void shape_rank(struct record *record, int rank)
{
    int64_t own_bytes = (rank == 0 ? 9000 : 700 + rank * 7919L % 200) * MIB;
    record->timeline_bucket_s = 20.48;
    record->elapsed_s = (BUCKETS - 0.5) * record->timeline_bucket_s;
    record->timeline.count = record->timeline_pss.count = BUCKETS;
    for (int i = 0; i < BUCKETS; i++) {
        double level = min_f64(i / 30.0, i > 120 && i < 150 ? 1 : 0.7 + 0.005 * (i % 20));
        record->timeline.bytes[i] = scale(own_bytes, level) + 200 * MIB;
        record->timeline_pss.bytes[i] = record->timeline.bytes[i] - 195 * MIB;
    }
    record->peak_bytes = record->ceiling_bytes = own_bytes + 200 * MIB;
    record->nonfile_high_bytes = record->peak_bytes;
    record->pss_bytes = record->peak_bytes - 195 * MIB;
    record->shmem_bytes = 200 * MIB;
    record->limit_bytes = 72 * GIB;
}

static void write_ranks(void *arguments, const struct record *model)
{
    static struct record record;
    char **argv = arguments;
    struct text json = {0};
    record = *model;
    record.ranks = parse_count(argv[2]);
    record.launch_id = "1.0";
    for (int rank = 0; rank < record.ranks; rank++) {
        struct phrase host = phrase_of("node%04d", rank / RANKS_PER_NODE);
        record.host = host.text;
        record.rank = record.pid = rank;
        record.start = model->start + 0.001 * (rank % 1000);
        shape_rank(&record, rank);
        text_truncate(&json, 0);
        json_add_record(&json, &record, true);
        if (file_create(phrase_of("%s/%d.json", argv[1], rank).text, &json) != 0)
            _exit(1);
    }
    _exit(0);
}

static void refuse(void *arguments, int64_t line, int64_t last_line, const char *what)
{
    (void)arguments, (void)line, (void)last_line, (void)what;
    _exit(2);
}

int main(int argc, char **argv)
{
    static struct reader reader = {write_ranks, refuse};
    reader.state = argv;
    if (argc == 3 && make_folders(argv[1]) == 0)
        reader_read(&reader, STDIN_FILENO);
    return 2;
}
