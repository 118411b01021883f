#include "peakmem/kernel/gpu.h"
#include "peakmem/kernel/proc_parse.h"

#include "fuzz.h"

static void try_input(char *text, size_t length)
{
    struct proc_stat stat;
    struct proc_status status;
    struct proc_shares shares;
    struct drm_client client;
    struct pid_list pids = {0};
    if (parse_stat(text, &stat))
        MUST(stat.faults >= 0 && strlen(stat.name) < PROCESS_NAME_SIZE);
    if (parse_status(text, &status))
        MUST(status.rss_bytes <= QUANTITY_MAX);
    if (parse_statm(text, 64 * KIB, &status))
        MUST(status.anon_bytes >= 0);
    if (parse_smaps(text, &shares))
        MUST(shares.mapped_pss_bytes >= 0);
    if (parse_drm_fdinfo(text, &client))
        MUST(!strchr(client.device.text, '/'));
    struct extents extents = {0};
    MUST(parse_maps(text, &extents) >= 0 && extents_merge(&extents) >= 0);
    extents_free(&extents);
    parse_expects_signal(text, (int)(length % 70));
    pid_list_parse(&pids, text);
    pid_list_free(&pids);
}
