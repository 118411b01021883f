#include "peakmem/report/inputs.h"
#include <pwd.h>

/* make install leaves this. The mode alone would also mark all that lies below /tmp. */
static const char SITE_MARK[] = ".peakmem-site";

/* Anyone can leave one in /tmp, so only root's or the folder's owner's counts. */
static bool is_marked(int folder)
{
    struct stat mark;
    struct stat found;
    return fstatat(folder, SITE_MARK, &mark, AT_SYMLINK_NOFOLLOW) == 0 &&
           fstatat(folder, ".", &found, 0) == 0 &&
           (mark.st_uid == 0 || mark.st_uid == found.st_uid);
}

bool owner_decides_in(int folder)
{
    struct stat found;
    return (fstat(folder, &found) == 0 && (found.st_mode & S_ISVTX) && (found.st_mode & S_IWOTH)) ||
           is_marked(folder);
}

static bool has_mark_above(const char *path)
{
    bool has_mark = false;
    for (const char *slash = path; !has_mark && (slash = strchr(slash, '/')); slash++) {
        SCOPED(text) above = {0};
        text_add_bytes(&above, path, (size_t)(slash - path) + 1);
        int folder = open(text_string(&above), O_PATH | O_CLOEXEC);
        has_mark = is_marked(folder);
        close(folder);
    }
    return has_mark;
}

/* The path may lead into the site's folder, or through a link out of it. */
bool owner_decides_at(const char *path)
{
    char *real_path = realpath(path, NULL);
    bool decides = has_mark_above(path) || (real_path && has_mark_above(real_path)) ||
                   (*path != '/' && is_marked(AT_FDCWD));
    free(real_path);
    return decides;
}

const char *owner_name(const struct stat *file)
{
    static uid_t named;
    static struct phrase name;
    if (file->st_uid == 0)
        return NULL;
    if (file->st_uid == named)
        return name.text;
    named = file->st_uid;
    name = phrase_of("uid-%u", named);
    /* A static program cannot use the user database. */
#ifndef PEAKMEM_STATIC
    const struct passwd *user = getpwuid(named);
    if (user)
        name = phrase_of("%s", user->pw_name);
#endif
    return name.text;
}
