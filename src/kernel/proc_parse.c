#include "peakmem/kernel/proc_parse.h"

/* The fields of stat are numbered as in proc(5). Those from startcode on are addresses. */
enum { FIRST_NUMBER = 4, FIRST_ADDRESS = 26, LAST_FIELD = 28, PF_FORKNOEXEC = 0x40 };

bool parse_stat(const char *text, struct proc_stat *stat)
{
    /* The name may hold anything, so it ends at the last bracket. */
    const char *open = strchr(text, '(');
    const char *close = strrchr(text, ')');
    if (!open || !close || close < open || !close[1] || !close[2])
        return false;
    int64_t field[LAST_FIELD + 1];
    const char *at = close + 3;
    for (int i = FIRST_NUMBER; i <= LAST_FIELD; i++) {
        if (*at != ' ')
            return false;
        /* Only fields that we ignore are negative or oversized. */
        at += at[1] == '-' ? 2 : 1;
        field[i] = or_zero(take_integer(&at, i >= FIRST_ADDRESS ? INT64_MAX : QUANTITY_MAX));
    }
    *stat = (struct proc_stat){
        .state = close[2],
        .parent = (pid_t)min_i64(field[4], INT32_MAX),
        .group = (pid_t)min_i64(field[5], INT32_MAX),
        .forked = (field[9] & PF_FORKNOEXEC) != 0,
        .faults = field[10] + field[12],        /* minflt, majflt */
        .reaped_faults = field[11] + field[13], /* cminflt, cmajflt */
        .system_ticks = field[15],
        .reaped_ticks = field[16] + field[17], /* cutime, cstime */
        .reaped_system_ticks = field[17],
        .threads = field[20],
        .start_ticks = field[22],
        .virtual_bytes = field[23],
        .rss_pages = field[24],
        .image = field[28] ? field[28] ^ field[26] : 0, /* startstack, startcode */
    };
    memcpy(stat->name, open + 1, (size_t)min_i64(close - open - 1, PROCESS_NAME_SIZE - 1));
    return true;
}

bool parse_status(const char *text, struct proc_status *status)
{
    const struct key keys[] = {
        {"VmRSS", &status->rss_bytes},
        {"VmHWM", &status->rss_high_bytes},
        {"RssAnon", &status->anon_bytes},
        {"RssShmem", &status->shmem_bytes},
        {"RssFile", &status->file_bytes},
        {"VmSwap", &status->swap_bytes},
        {"HugetlbPages", &status->hugetlb_bytes},
        {"VmPTE", &status->page_table_bytes},
        {"VmSize", &status->virtual_bytes},
        {"VmPeak", &status->virtual_high_bytes},
        {"voluntary_ctxt_switches", &status->waits},
    };
    keyed_parse(text, keys, COUNT_OF(keys));
    return known(status->rss_bytes);
}

bool parse_statm(const char *text, int64_t page_bytes, struct proc_status *status)
{
    int64_t largest_pages = QUANTITY_MAX / page_bytes;
    take_integer(&text, INT64_MAX);
    int64_t resident_pages = take_integer(&text, largest_pages);
    int64_t mapped_pages = take_integer(&text, largest_pages);
    if (!known(resident_pages) || !known(mapped_pages))
        return false;
    status->rss_bytes = resident_pages * page_bytes;
    status->file_bytes = min_i64(mapped_pages, resident_pages) * page_bytes;
    status->anon_bytes = status->rss_bytes - status->file_bytes;
    return true;
}

struct mapping {
    int64_t rss, pss, anon, anon_pss, shmem_pss, swap, swap_pss;
    int64_t private_clean, private_dirty, private_hugetlb, lazy_free;
};

static const struct mapping NO_MAPPING = {
    .anon_pss = UNKNOWN, .shmem_pss = UNKNOWN, .swap_pss = UNKNOWN};

static void add_mapping(struct proc_shares *shares, const struct mapping *mapping)
{
    int64_t pss = or_zero(mapping->pss);
    int64_t anon_pss = known(mapping->anon_pss)
                           ? mapping->anon_pss
                           : scale(pss, min_f64(ratio(or_zero(mapping->anon), mapping->rss), 1));
    add_bounded(&shares->anon_bytes, mapping->anon);
    add_bounded(&shares->anon_pss_bytes, anon_pss);
    add_bounded(&shares->mapped_pss_bytes, pss - anon_pss);
    add_bounded(&shares->swap_bytes, mapping->swap);
    add_bounded(&shares->swap_pss_bytes,
                known(mapping->swap_pss) ? mapping->swap_pss : mapping->swap);
    add_bounded(&shares->private_bytes, mapping->private_clean);
    add_bounded(&shares->private_bytes, mapping->private_dirty);
    add_bounded(&shares->private_hugetlb_bytes, mapping->private_hugetlb);
    add_bounded(&shares->lazy_free_bytes, mapping->lazy_free);
    shares->shmem_pss_bytes = mapping->shmem_pss;
}

bool parse_smaps(const char *text, struct proc_shares *shares)
{
    struct mapping mapping = NO_MAPPING;
    const struct key keys[] = {
        {"Rss", &mapping.rss},
        {"Pss", &mapping.pss},
        {"Anonymous", &mapping.anon},
        {"Pss_Anon", &mapping.anon_pss},
        {"Pss_Shmem", &mapping.shmem_pss},
        {"Swap", &mapping.swap},
        {"SwapPss", &mapping.swap_pss},
        {"Private_Clean", &mapping.private_clean},
        {"Private_Dirty", &mapping.private_dirty},
        {"Private_Hugetlb", &mapping.private_hugetlb},
        {"LazyFree", &mapping.lazy_free},
    };
    *shares = (struct proc_shares){0};
    for (const char *line = text; line; line = next_line(line)) {
        /* Keys start with a capital; a mapping starts with its address, in lower case. */
        if (*line >= 'A' && *line <= 'Z') {
            keyed_parse_line(line, keys, COUNT_OF(keys));
        } else {
            add_mapping(shares, &mapping);
            mapping = NO_MAPPING;
        }
    }
    add_mapping(shares, &mapping);
    return shares->anon_pss_bytes + shares->mapped_pss_bytes + shares->swap_bytes > 0;
}

bool parse_expects_signal(const char *text, int signal_number)
{
    unsigned long long mask = 0;
    for (const char *line = text; line; line = next_line(line))
        if (starts_with(line, "SigCgt:") || starts_with(line, "SigBlk:"))
            mask |= strtoull(line + strlen("SigCgt:"), NULL, 16);
    return signal_number >= 1 && signal_number <= 64 && (mask >> (signal_number - 1) & 1);
}
