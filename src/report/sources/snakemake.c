/* A Snakemake benchmark, plain or extended: a row for each repeat of one job. */
#include "peakmem/report/sources/row.h"
#include "peakmem/report/sources/source.h"

// clang-format off
#define EACH_ROLE(X) \
    X(SECONDS, "s") X(CLOCK, "h:m:s") X(RSS, "max_rss") X(PSS, "max_pss") X(VMS, "max_vms") \
    X(CPU_TIME, "cpu_time") X(LOAD, "mean_load") X(RULE, "rule_name|rule") X(THREADS, "threads") \
    X(RESOURCES, "resources") X(INPUTS, "input_size_mb")
// clang-format on
DEFINE_ROLES(EACH_ROLE);

/* mem_mb counts these, although benchmarks count MiB. */
static const double MEGABYTE = 1e6;

static bool is_benchmark_word(const char *word, size_t length)
{
    return is_listed_in_any_case(word, length, "benchmarks benchmark bench bmk");
}

/* benchmarks/RULE/SAMPLE.tsv, SAMPLE.RULE.benchmark.txt, or RULE.SAMPLE.tsv. */
static struct slice rule_in_path(const char *path)
{
    struct slice folder = {0};
    bool follows_benchmarks = false;
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        size_t length = (size_t)(slash - path);
        if (follows_benchmarks)
            folder = (struct slice){path, length};
        follows_benchmarks = is_benchmark_word(path, length);
    }
    if (folder.length && !follows_benchmarks)
        return folder;
    struct slice piece = {path, strcspn(path, ".")};
    for (struct slice last = piece; last.start[last.length];) {
        const char *next = last.start + last.length + 1;
        if (is_benchmark_word(next, strcspn(next, ".")))
            return last;
        last = (struct slice){next, strcspn(next, ".")};
    }
    return piece;
}

static double number_in(struct slice value)
{
    double number = 0;
    return cell_number(phrase_of("%.*s", (int)value.length, value.start).text, &number) ? UNKNOWN
                                                                                        : number;
}

static struct pairs pairs_of(const struct row *row, int role)
{
    return pairs_in(row_text(row, role), strchr(row_text(row, role), '\0'));
}

static void take_resources(const struct row *row, struct record *record)
{
    for (struct pairs pairs = pairs_of(row, RESOURCES); pairs_next(&pairs);) {
        double amount = number_in(pairs.value);
        if (amount > 0 && amount <= INT32_MAX &&
            is_listed_part(pairs.key.start, pairs.key.length, "mem_mb"))
            record->limit_bytes = min_i64(round_up(amount * MEGABYTE), QUANTITY_MAX);
        if (amount > 0 && amount <= INT32_MAX &&
            is_listed_part(pairs.key.start, pairs.key.length, "runtime"))
            record->time_limit_s = round_up(amount * 60);
    }
}

static void take_inputs(struct row *row, struct record *record)
{
    struct pairs pairs = pairs_of(row, INPUTS);
    double bytes = UNKNOWN;
    while (pairs_next(&pairs)) {
        double mebibytes = number_in(pairs.value);
        if (mebibytes < 0)
            return;
        add_known(&bytes, mebibytes * (double)MIB);
    }
    if (bytes >= 0 && pairs.is_whole && bytes <= (double)QUANTITY_MAX) {
        record->input_size = (double)round_up(bytes);
        record->input_unit = INPUT_UNIT_BYTES;
        record->input_origin = INPUT_ORIGIN_GIVEN;
    }
}

static void take_row(struct import *import, struct row *row)
{
    struct record *record = import_begin(import, &SNAKEMAKE);
    record->label = row_name(row, RULE);
    if (!record->label && import->path) {
        struct slice rule = rule_in_path(import->path);
        record->label = import_keep(import, rule.start, rule.length);
    }
    /* Only a job that succeeds leaves a benchmark. */
    record->state = STATE_EXITED;
    record->exit_code = 0;
    record->elapsed_s = row_duration(row, row_name(row, SECONDS) ? SECONDS : CLOCK, 1);
    record->user_s = row_duration(row, CPU_TIME, 1);
    double percent = row_number(row, LOAD);
    if (record->user_s <= 0)
        record->user_s =
            percent > 0 && record->elapsed_s >= 0 ? percent / 100 * record->elapsed_s : UNKNOWN;
    record->cpus = positive_or_unknown(row_count(row, THREADS));
    record->virtual_bytes = row_size(row, VMS, MIB);

    /* max_pss leaves out pages that other jobs share, and max_rss counts its own repeatedly. */
    int64_t pss_bytes = row_size(row, PSS, MIB);
    int64_t rss_bytes = row_size(row, RSS, MIB);
    record->peak_bytes = min_known(pss_bytes, rss_bytes);
    record->ceiling_bytes = max_i64(pss_bytes, rss_bytes);
    record->ceiling_cause = record->ceiling_bytes > record->peak_bytes ? DOUBT_SHARING : DOUBT_NONE;
    take_resources(row, record);
    take_inputs(row, record);
    if (!row->fault.why)
        import_deliver(import);
}

const struct source SNAKEMAKE = {
    .name = "snakemake",
    .syntax = "snakemake",
    .can_hide = "Snakemake's benchmarks look only every 30 s, so they can miss a peak.",
    .columns = COLUMNS,
    .key_roles = ROLE(RSS) | ROLE(PSS),
    .take_row = take_row,
};
