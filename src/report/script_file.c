#include "peakmem/report/commands.h"
#include "peakmem/report/render/submit.h"
#include <dirent.h>
#include <sys/xattr.h>

const char *script_file_read(const char *path, struct text *text)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return strerror(errno);
    if (!S_ISREG(file.st_mode))
        return "it is not a plain file";
    if (file.st_size > SCRIPT_BYTES_MAX)
        return "it is larger than the limit of 4 MiB";
    int status = file_read(AT_FDCWD, path, text);
    return status ? strerror(-status) : NULL;
}

static bool is_script_of(const char *path, const char *job_name, struct text *text,
                         struct script *script)
{
    const char *ending = strrchr(path, '.');
    bool is_likely =
        strcmp(path, job_name) == 0 ||
        (ending && is_listed(ending + 1, "sh bash slurm sbatch sl job sub pbs qsub sge lsf bsub"));
    if (!is_likely || !is_plain_word(path) || script_file_read(path, text))
        return false;
    script_read(script, text, NULL);
    return !script->fault && script_names_job(script, path, job_name);
}

struct phrase script_file_find(const char *job_name, struct text *text, struct script *script)
{
    struct phrase path = {""};
    int count = 0;
    DIR *folder = opendir(".");
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (is_script_of(entry->d_name, job_name, text, script) && count++ == 0)
            path = phrase_of("%s", entry->d_name);
    if (folder)
        closedir(folder);
    if (count == 1 && is_script_of(path.text, job_name, text, script))
        return path;
    script->count = 0;
    return (struct phrase){""};
}

/* Only root can give a file away, so in a shared folder the group and ACL are what count. */
static int copy_rights(const char *path, int fd)
{
    static char acl[65536];
    struct stat file;
    if (stat(path, &file) != 0)
        return -errno;
    if (fchown(fd, file.st_uid, file.st_gid) != 0 && fchown(fd, (uid_t)-1, file.st_gid) != 0 &&
        (file.st_mode >> 3 & 7) != (file.st_mode & 7))
        return -errno;
    ssize_t length = getxattr(path, "system.posix_acl_access", acl, sizeof acl);
    if (length <= 0)
        fremovexattr(fd, "system.posix_acl_access");
    else if (fsetxattr(fd, "system.posix_acl_access", acl, (size_t)length, 0) != 0)
        return -errno;
    return fchmod(fd, file.st_mode & 07777) == 0 ? 0 : -errno;
}

static int replace(const char *target, char *draft, const struct text *text)
{
    int fd = access(target, W_OK) == 0 ? mkostemp(draft, O_CLOEXEC) : -1;
    if (fd < 0)
        return -errno;
    int status = write_all(fd, text->data, text->length);
    status = status ? status : copy_rights(target, fd);
    status = status == 0 && fsync(fd) != 0 ? -errno : status;
    status = close(fd) != 0 && status == 0 ? -errno : status;
    status = status == 0 && rename(draft, target) != 0 ? -errno : status;
    if (status != 0)
        unlink(draft);
    return status;
}

const char *script_file_replace(const char *path, const struct text *text)
{
    char *target = realpath(path, NULL);
    if (!target)
        return strerror(errno);
    SCOPED(text) draft = {0};
    text_printf(&draft, "%.*s/.peakmem-XXXXXX", (int)(strrchr(target, '/') - target), target);
    int status = draft.failed || text->failed ? -ENOMEM : replace(target, draft.data, text);
    free(target);
    return status ? strerror(-status) : NULL;
}
