#include "peakmem/env/hosts.h"

static bool is_this_host(const char *name, const char *host)
{
    size_t length = strcspn(name, ".:," BLANKS);
    if (starts_with(name, "localhost") || starts_with(name, "127."))
        return true;
    return host && length == strcspn(host, ".") && strncmp(name, host, length) == 0;
}

/* A scheduler writes the entries of one host next to each other. */
struct host_counts hosts_count(const char *list, const char *host, bool are_pairs)
{
    struct host_counts counts = {0};
    const char *previous = "";
    for (const char *at = list; *(at += strspn(at, "," BLANKS));) {
        const char *name = at;
        size_t length = strcspn(name, "," BLANKS);
        at += length;
        int64_t slots = max_i64(take_integer(&at, INT32_MAX), 1);
        at += *name != '#' && (are_pairs || *at == ',') ? 0 : strcspn(at, "\n");
        if (*name == '#')
            continue;
        counts.slots += slots;
        counts.here += is_this_host(name, host) ? slots : 0;
        counts.hosts += length != strcspn(previous, BLANKS) || strncmp(name, previous, length) != 0;
        previous = name;
    }
    return counts;
}

struct host_counts hosts_count_file(const char *path, const char *host)
{
    SCOPED(text) buffer = {0};
    return hosts_count(site_file(path, &buffer), host, false);
}

/* Moves past "[08-11,20]", adding to `position` the numbers before `wanted`. True if found. */
static bool find_in_ranges(const char **cursor, int64_t wanted, int64_t *position)
{
    do {
        ++*cursor;
        int64_t first = take_integer(cursor, INT32_MAX);
        int64_t last = first;
        if (**cursor == '-') {
            ++*cursor;
            last = take_integer(cursor, INT32_MAX);
        }
        if (known(wanted) && wanted >= first && wanted <= last) {
            *position += wanted - first;
            return true;
        }
        *position += excess(last + 1, first);
    } while (**cursor == ',');
    *cursor += **cursor == ']';
    return false;
}

int64_t hosts_position_of(const char *list, const char *name)
{
    int64_t position = 0;
    for (const char *at = list; at && name && *at; at += *at == ',') {
        size_t stem = strcspn(at, "[,");
        const char *rest = strncmp(at, name, stem) == 0 ? name + stem : NULL;
        at += stem;
        if (*at != '[') {
            if (rest && !*rest)
                return position;
            position++;
            continue;
        }
        if (find_in_ranges(&at, parse_count(rest), &position))
            return position;
        if (*at && *at != ',')
            break;
    }
    return UNKNOWN;
}

int64_t hosts_count_at(const char *list, int64_t position)
{
    for (const char *at = list; at; at = *at == ',' ? at + 1 : NULL) {
        int64_t count = take_integer(&at, INT32_MAX);
        int64_t nodes = 1;
        if (starts_with(at, "(x")) {
            at += strlen("(x");
            nodes = take_integer(&at, INT32_MAX);
            at += *at == ')';
        }
        if (count < 1 || nodes < 1 || (*at && *at != ',') || (!known(position) && *at))
            break;
        if (position < nodes)
            return count;
        position -= nodes;
    }
    return UNKNOWN;
}
