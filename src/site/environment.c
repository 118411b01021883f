#include "peakmem/site/environment.h"

#include <string.h>

#include "peakmem/base/number.h"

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
