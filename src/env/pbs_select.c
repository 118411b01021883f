#include "peakmem/env/scheduler.h"
#include "peakmem/kernel/procfs.h"

enum { HEAD_BYTES = 16384, GENERATIONS_MAX = 64 };

/* qsub reads directives up to the first command, and a later value replaces an earlier one. */
void pbs_select_in(const char *script, struct text *select)
{
    for (const char *line = script; line; line = next_line(line)) {
        line += strspn(line, BLANKS);
        if (*line != '#')
            break;
        if (!starts_with(line, "#PBS"))
            continue;
        const char *at = memmem(line, 1 + strcspn(line + 1, "#\n"), "select=", strlen("select="));
        if (!at || !strchr(" \t,\"'l", at[-1]))
            continue;
        at += strlen("select=");
        at += strspn(at, "\"'");
        text_truncate(select, 0);
        text_add_bytes(select, at, strcspn(at, ",\"'#" BLANKS));
    }
}

static void read_head(const char *path, struct text *select)
{
    char head[HEAD_BYTES] = "";
    struct stat file;
    bool is_file = *path == '/' && stat(path, &file) == 0 && S_ISREG(file.st_mode);
    int fd = is_file ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    if (read(fd, head, sizeof head - 1) > 0)
        pbs_select_in(head, select);
    close(fd);
}

/* The outermost script wins: the directives of one that the job calls have no effect. */
void pbs_select_find(environment variables, struct record *record)
{
    (void)variables;
    SCOPED(text) select = {0};
    struct procfs *procfs = procfs_own();
    struct proc_stat process = {.parent = getpid()};
    for (int depth = 0; process.parent > 1 && depth < GENERATIONS_MAX; depth++) {
        pid_t pid = process.parent;
        if (procfs_read(procfs, pid, "cmdline") && procfs->buffer.length > 1) {
            const char *end = memrchr(procfs->buffer.data, '\0', procfs->buffer.length - 1);
            read_head(end ? end + 1 : "", &select);
        }
        if (!procfs_stat(procfs, pid, pid, &process))
            break;
    }
    record->select = select.length > 0 ? record_keep(record, "%s", select.data) : NULL;
}
