#include "peakmem/env/environment.h"

const char *environment_get(environment variables, const char *name)
{
    if (!name)
        return NULL;
    size_t length = strlen(name);
    for (; *variables; variables++) {
        const char *entry = *variables;
        if (entry[0] == name[0] && strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry[length + 1] ? entry + length + 1 : NULL;
    }
    return NULL;
}

int64_t environment_count(environment variables, const char *name, int64_t smallest)
{
    int64_t count = parse_count(environment_get(variables, name));
    return count >= smallest ? count : UNKNOWN;
}

const char *site_file(const char *path, struct text *buffer)
{
    struct stat file;
    bool plausible =
        path && stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size <= 16 * MIB;
    return plausible && file_read(AT_FDCWD, path, buffer) == 0 ? buffer->data : "";
}
