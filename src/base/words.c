#include "peakmem/base/base.h"

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    return length >= strlen(suffix) && strcmp(string + length - strlen(suffix), suffix) == 0;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *find_word(const char *word, const char *const *list)
{
    while (*list && strcmp(word, *list) != 0)
        list++;
    return *list;
}

static bool is_listed_by(int (*compare)(const char *, const char *, size_t), const char *word,
                         size_t length, const char *list)
{
    for (const char *end; *list; list = end + (*end == ' ')) {
        end = strchrnul(list, ' ');
        if ((size_t)(end - list) == length && compare(list, word, length) == 0)
            return true;
    }
    return false;
}

bool is_listed_part(const char *word, size_t length, const char *list)
{
    return is_listed_by(strncmp, word, length, list);
}

bool is_listed_in_any_case(const char *word, size_t length, const char *list)
{
    return is_listed_by(strncasecmp, word, length, list);
}

bool is_listed(const char *word, const char *list)
{
    return is_listed_part(word, strlen(word), list);
}

const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end && end[1] ? end + 1 : NULL;
}

int compare_strings(const char *a, const char *b)
{
    if (a == b)
        return 0;
    return a && b ? strcmp(a, b) : (a != NULL) - (b != NULL);
}

char **split_strings(char *buffer, size_t length, size_t *count)
{
    char **strings = (char **)calloc(length + 1, sizeof *strings);
    size_t found = 0;
    for (size_t at = 0; strings && at < length; at += strlen(buffer + at) + 1)
        strings[found++] = buffer + at;
    if (count)
        *count = found;
    return strings;
}
