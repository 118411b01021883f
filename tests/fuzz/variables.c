#include "peakmem/env/outside.h"
#include "peakmem/env/scheduler.h"

#include "fuzz.h"

enum { LINES_MAX = 40 };

/* Each line is a variable, and a word of the command as well. */
static void try_input(char *text, size_t length)
{
    static struct record record;
    char *lines[LINES_MAX + 1] = {0};
    char *rest = NULL;
    size_t count = 0;
    /* The fuzzer must not steer us to files of this machine. */
    for (char *slash = text; (slash = strchr(slash, '/'));)
        *slash = '_';
    hosts_count(text, "here", length % 2);
    while (count < LINES_MAX && (lines[count] = strtok_r(count ? NULL : text, "\n", &rest)))
        count++;

    record_init(&record);
    record.host = "here";
    record.command = (struct word_list){count, (const char *const *)lines};
    scheduler_describe(lines, &record);
    launcher_describe(lines, &record);
    outside_command(lines, &record);
    hydra_control_port(text, length);
    MUST(record.limit_bytes != 0 && record.limit_bytes <= QUANTITY_MAX && record.cpus != 0);
    MUST(!known(record.ranks) || record.rank < record.ranks);
}
