#include "peakmem/kernel/proc_parse.h"

int64_t keyed_value(const char *rest)
{
    int64_t amount = take_integer(&rest, QUANTITY_MAX);
    int64_t unit = 1;
    if (starts_with(rest, " kB") || starts_with(rest, " KiB"))
        unit = KIB;
    else if (starts_with(rest, " MiB"))
        unit = MIB;
    return known(amount) && amount <= QUANTITY_MAX / unit ? amount * unit : UNKNOWN;
}

void keyed_parse_line(const char *line, const struct key *keys, size_t count)
{
    size_t length = 0;
    while (line[length] > ' ' && line[length] != ':')
        length++;
    EACH (key, keys, count) {
        if (key->name[0] == line[0] && strncmp(key->name, line, length) == 0 &&
            key->name[length] == '\0') {
            *key->value = keyed_value(line + length + (line[length] == ':'));
            return;
        }
    }
}

void keyed_parse(const char *text, const struct key *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *keys[i].value = UNKNOWN;
    for (const char *line = text; line; line = next_line(line))
        keyed_parse_line(line, keys, count);
}

int64_t keyed_find(const char *text, const char *name)
{
    int64_t value;
    keyed_parse(text, &(struct key){name, &value}, 1);
    return value;
}
