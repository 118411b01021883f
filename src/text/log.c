#include "peakmem/text/log.h"

const char LOG_HEADER[] = "elapsed_s,memory_bytes,anon_bytes,shmem_bytes,file_bytes,swap_bytes,"
                          "hugetlb_bytes,page_table_bytes,processes,cpu_percent,gpu_bytes,"
                          "unix_time_s,kernel_bytes\n";

static void add_cell(struct text *out, int64_t value, bool is_known)
{
    text_add_char(out, ',');
    if (is_known && known(value))
        text_printf(out, "%" PRId64, value);
}

void log_add_row(struct text *out, const struct row *row, double start_epoch_s, int64_t gpu_bytes)
{
    const struct snapshot *high = &row->high;
    bool sampled = high->processes > 0;
    bool split = sampled && !row->lacks_kinds;
    text_printf(out, "%.3f", row->to_s);
    add_cell(out, snapshot_total(high), snapshot_total(high) > 0);
    add_cell(out, high->bytes[KIND_ANON] - high->swap_bytes, sampled);
    add_cell(out, high->bytes[KIND_SHMEM], split);
    add_cell(out, high->bytes[KIND_FILE], split);
    add_cell(out, high->swap_bytes, sampled);
    add_cell(out, high->bytes[KIND_HUGETLB], split);
    add_cell(out, high->page_table_bytes, sampled);
    add_cell(out, high->processes, sampled);
    text_add_char(out, ',');
    if (row->cpu_s >= 0 && row->to_s > row->from_s)
        text_printf(out, "%.1f", 100 * row->cpu_s / (row->to_s - row->from_s));
    add_cell(out, gpu_bytes, true);
    text_printf(out, ",%.3f", start_epoch_s + row->to_s);
    add_cell(out, high->kernel_bytes, high->kernel_bytes > 0);
    text_add_char(out, '\n');
}

static struct phrase placeholder(char letter, const struct record *record)
{
    const char *name = letter == 'h' ? record->host : record->job_id;
    int64_t number = letter == 'r' ? record->rank : record->pid;
    if (letter == '%')
        return phrase_of("%%");
    if (letter == 'h' || letter == 'j')
        return phrase_of("%s", name ? name : "none");
    return known(number) ? phrase_of("%" PRId64, number) : phrase_of("none");
}

void log_add_path(struct text *out, const char *pattern, const struct record *record)
{
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] && strchr("hrjp%", at[1]))
            text_add(out, placeholder(*++at, record).text);
        else
            text_add_char(out, *at);
    }
}
