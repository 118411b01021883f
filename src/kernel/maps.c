#include "peakmem/kernel/proc_parse.h"

struct mapping {
    struct extent extent;
    bool is_code;
};

/* Moves past the number and the one character after it. */
static uint64_t take_number(const char **at, int base)
{
    char *end = NULL;
    uint64_t number = **at > ' ' ? strtoull(*at, &end, base) : 0;
    *at = end ? end + (*end != '\0') : *at;
    return number;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". False for memory that no file backs. */
static bool parse_line(const char *at, struct mapping *mapping)
{
    enum { RIGHTS_LENGTH = 4 };
    uint64_t start = take_number(&at, 16);
    uint64_t length = take_number(&at, 16) - start;
    const char *rights = at;
    if (strcspn(at, " \n") != RIGHTS_LENGTH || !at[RIGHTS_LENGTH])
        return false;
    at += RIGHTS_LENGTH + 1;
    uint64_t offset = take_number(&at, 16);
    uint64_t device = take_number(&at, 16) << 32;
    device |= take_number(&at, 16);
    uint64_t inode = take_number(&at, 10);
    if (device == 0 || length > (uint64_t)QUANTITY_MAX || offset > (uint64_t)QUANTITY_MAX)
        return false;
    *mapping = (struct mapping){{device, inode, (int64_t)offset, (int64_t)(offset + length)},
                                rights[2] == 'x' && rights[3] == 'p'};
    return true;
}

static int by_file(const struct extent *a, const struct extent *b)
{
    return a->device != b->device ? ORDER_OF(a->device, b->device) : ORDER_OF(a->inode, b->inode);
}

/* The pieces of a program or library lie side by side, and one of them is its code. */
int64_t parse_maps(const char *text, struct extents *data)
{
    int64_t library_bytes = 0;
    struct mapping file = {0};
    size_t first_of_file = data->count;
    for (const char *line = text; line; line = next_line(line)) {
        struct mapping mapping;
        if (!parse_line(line, &mapping))
            continue;
        if (by_file(&mapping.extent, &file.extent) != 0) {
            file = mapping;
            first_of_file = data->count;
        }
        file.is_code = file.is_code || mapping.is_code;
        if (!extents_add(data, mapping.extent))
            return UNKNOWN;
        while (file.is_code && data->count > first_of_file) {
            const struct extent *piece = &data->list[--data->count];
            add_bounded(&library_bytes, piece->to_bytes - piece->from_bytes);
        }
    }
    return library_bytes;
}

bool extents_add(struct extents *extents, struct extent extent)
{
    struct extent *list =
        array_grow(extents->list, extents->count, &extents->capacity, sizeof *list);
    if (!list)
        return false;
    extents->list = list;
    list[extents->count++] = extent;
    return true;
}

static int by_file_then_place(const void *first, const void *second)
{
    const struct extent *a = first;
    const struct extent *b = second;
    return by_file(a, b) ? by_file(a, b) : ORDER_OF(a->from_bytes, b->from_bytes);
}

int64_t extents_merge(struct extents *extents)
{
    if (extents->count == 0)
        return 0;
    qsort(extents->list, extents->count, sizeof *extents->list, by_file_then_place);
    struct extent *last = extents->list;
    EACH (next, extents->list, extents->count) {
        if (by_file(last, next) != 0 || next->from_bytes > last->to_bytes)
            *++last = *next;
        last->to_bytes = max_i64(last->to_bytes, next->to_bytes);
    }
    extents->count = (size_t)(last - extents->list) + 1;
    int64_t total_bytes = 0;
    EACH (extent, extents->list, extents->count)
        add_bounded(&total_bytes, extent->to_bytes - extent->from_bytes);
    return total_bytes;
}

void extents_free(struct extents *extents)
{
    free(extents->list);
    *extents = (struct extents){0};
}
