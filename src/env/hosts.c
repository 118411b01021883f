#include "peakmem/env/scheduler.h"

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

bool hosts_next_range(struct host_range *range)
{
    const char *at = range->at;
    if (!at || !*at)
        return false;
    if (!range->is_in_brackets) {
        *range = (struct host_range){.stem = phrase_until(at, "[,"), .count = 1};
        at += strcspn(at, "[,");
        range->is_in_brackets = *at == '[' && strchr(at, ']');
        if (range->is_in_brackets)
            range->ending = phrase_until(text_after(at++, "]"), "[,");
    }
    if (range->is_in_brackets) {
        range->digits = (int)strspn(at, "0123456789");
        range->first = or_zero(take_integer(&at, INT32_MAX));
        at += *at == '-';
        range->count = excess(take_integer(&at, INT32_MAX), range->first) + 1;
        range->is_in_brackets = *at == ',';
        at += strcspn(at, "[,");
    }
    range->at = *at == '[' ? NULL : at + (*at == ',');
    return true;
}

struct phrase hosts_name_in(const struct host_range *range, int64_t number)
{
    return phrase_of("%s%.*" PRId64 "%s", range->stem.text, range->digits, number,
                     range->ending.text);
}

int64_t hosts_position_of(const char *list, const char *name)
{
    int64_t position = 0;
    for (struct host_range range = {list}; name && hosts_next_range(&range);
         position += range.count) {
        const char *rest = starts_with(name, range.stem.text) ? name + strlen(range.stem.text) : "";
        int64_t number = or_zero(take_integer(&rest, INT32_MAX));
        if (number >= range.first && number < range.first + range.count &&
            strcmp(name, hosts_name_in(&range, number).text) == 0)
            return position + number - range.first;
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
