#include "peakmem/site/hosts.h"

#include <string.h>

#include "peakmem/base/number.h"
#include "peakmem/base/words.h"

static bool is_this_host(const char *name, const char *host)
{
    size_t length = strcspn(name, ".:," BLANKS);
    if (starts_with(name, "localhost") || starts_with(name, "127."))
        return true;
    return host && length == strcspn(host, ".") && strncmp(name, host, length) == 0;
}

bool hosts_name_another(const char *list, const char *host)
{
    for (const char *at = list; *at; at += strcspn(at, *at == '#' ? "\n" : ",\n")) {
        at += strspn(at, "," BLANKS);
        if (*at && *at != '#' && !is_this_host(at, host))
            return true;
    }
    return false;
}

int64_t hosts_slots_on(const char *list, const char *host, bool pair_per_line)
{
    int64_t here = 0;
    int64_t slots = 0;
    int entries = 0;
    for (const char *at = list; *(at += strspn(at, BLANKS)); entries++) {
        bool is_here = is_this_host(at, host);
        at += strcspn(at, BLANKS);
        slots = or_zero(take_integer(&at, INT32_MAX));
        here += is_here ? slots : 0;
        at += pair_per_line ? strcspn(at, "\n") : 0;
    }
    here = entries == 1 ? slots : here;
    return here > 0 ? here : UNKNOWN;
}
