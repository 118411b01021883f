#include "peakmem/report/owner.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "peakmem/base/text.h"

/* make install leaves this. The mode alone would also mark all that lies below /tmp. */
static const char SITE_MARK[] = ".peakmem-site";

bool owner_decides_in(int folder)
{
    struct stat found;
    return (fstat(folder, &found) == 0 && (found.st_mode & S_ISVTX) && (found.st_mode & S_IWOTH)) ||
           faccessat(folder, SITE_MARK, F_OK, 0) == 0;
}

static bool has_mark_above(const char *path)
{
    struct text mark = {0};
    bool is_marked = false;
    for (const char *slash = path; !is_marked && (slash = strchr(slash, '/')); slash++) {
        text_truncate(&mark, 0);
        text_printf(&mark, "%.*s/%s", (int)(slash - path), path, SITE_MARK);
        is_marked = access(text_string(&mark), F_OK) == 0;
    }
    text_free(&mark);
    return is_marked;
}

/* The path may lead into the site's folder, or through a link out of it. */
bool owner_decides_at(const char *path)
{
    char *real_path = realpath(path, NULL);
    bool decides = has_mark_above(path) || (real_path && has_mark_above(real_path)) ||
                   (*path != '/' && access(SITE_MARK, F_OK) == 0);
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
