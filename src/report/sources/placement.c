#include "peakmem/report/sources/placement.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/base/array.h"
#include "peakmem/base/number.h"
#include "peakmem/base/quantity.h"
#include "peakmem/base/text.h"
#include "peakmem/report/sources/cell.h"

/* More than any cluster has. Past it a job's steps count as on unknown nodes. */
enum { HOSTS_MAX = 20000, LISTED_BYTES_MAX = 64 << 20 };

int64_t node_list_count(const char *list)
{
    if (!*list || cell_is_cut(list) || strchr(list, ' '))
        return UNKNOWN;
    int64_t count = 1;
    bool is_in_brackets = false;
    for (const char *at = list; *at;) {
        if (is_in_brackets && starts_with_digit(at)) {
            int64_t first = take_integer(&at, INT32_MAX);
            at += *at == '-';
            count += starts_with_digit(at) ? excess(take_integer(&at, INT32_MAX), first) : 0;
            at += strspn(at, "0123456789");
            continue;
        }
        is_in_brackets = *at == '[' || (is_in_brackets && *at != ']');
        count += *at++ == ',';
    }
    return min_i64(count, INT32_MAX);
}

static uint32_t number_of(struct node_numbers *numbers, struct phrase host)
{
    uint32_t *number =
        lookup_value(&numbers->by_host, host.text, strlen(host.text), sizeof *number);
    *number = *number ? *number : (uint32_t)numbers->by_host.count;
    return *number - 1;
}

/* Returns how many hosts it found, which is not `count` if the list is of another form. */
static size_t number_hosts(struct node_numbers *numbers, const char *at, uint32_t *nodes,
                           size_t count)
{
    size_t found = 0;
    for (; *at && found < count; at += *at == ',') {
        const char *stem = at;
        int stem_length = (int)strcspn(at, "[,");
        at += stem_length;
        if (*at != '[') {
            nodes[found++] = number_of(numbers, phrase_of("%.*s", stem_length, stem));
            continue;
        }
        const char *ending = strchr(at, ']');
        if (!ending || ending[1 + strcspn(ending + 1, "[,")] == '[')
            return 0;
        int ending_length = (int)strcspn(++ending, ",");
        do {
            int digits = (int)strspn(++at, "0123456789");
            int64_t first = take_integer(&at, INT32_MAX);
            at += *at == '-';
            int64_t last = starts_with_digit(at) ? take_integer(&at, INT32_MAX) : first;
            for (int64_t each = first; known(each) && each <= last && found < count; each++)
                nodes[found++] =
                    number_of(numbers, phrase_of("%.*s%0*d%.*s", stem_length, stem, digits,
                                                 (int)each, ending_length, ending));
        } while (*at == ',' && at < ending);
        at = ending + ending_length;
    }
    return found;
}

struct node_set node_set_of(struct node_numbers *numbers, const char *list)
{
    int64_t count = node_list_count(list);
    if (count < 1 || count > HOSTS_MAX)
        return (struct node_set){0};
    struct node_set *set = lookup_value(&numbers->by_list, list, strlen(list), sizeof *set);
    if (!set->nodes && numbers->listed_bytes < LISTED_BYTES_MAX &&
        numbers->by_host.count < HOSTS_MAX) {
        uint32_t *nodes = arena_take(&numbers->by_list.arena, (size_t)count, sizeof *nodes);
        numbers->listed_bytes += (size_t)count * sizeof *nodes;
        bool is_whole = number_hosts(numbers, list, nodes, (size_t)count) == (size_t)count;
        *set = (struct node_set){is_whole ? (size_t)count : 0, nodes};
    }
    return *set;
}

void node_numbers_free(struct node_numbers *numbers)
{
    lookup_free(&numbers->by_list);
    lookup_free(&numbers->by_host);
    numbers->listed_bytes = 0;
}

static int densest_first(const void *first, const void *second)
{
    const struct load *a = first;
    const struct load *b = second;
    return ORDER_OF(ratio(b->bytes, b->cpus), ratio(a->bytes, a->cpus));
}

/* The most that a node's CPUs have room for, of the steps on unknown nodes. */
static double fullest_node_bytes(struct load *loads, size_t count, int64_t job_nodes,
                                 int64_t node_cpus)
{
    qsort(loads, count, sizeof *loads, densest_first);
    double bytes = 0;
    for (const struct load *load = loads; load < loads + count && node_cpus > 0; load++) {
        if (load->on.count || load->nodes >= job_nodes)
            continue;
        bytes += (double)load->bytes * min_f64(ratio(node_cpus, load->cpus), 1);
        node_cpus -= load->cpus;
    }
    return bytes;
}

struct event {
    double at;
    double sign;
    const struct load *load;
};

static int by_time(const void *first, const void *second)
{
    const struct event *a = first;
    const struct event *b = second;
    return a->at != b->at ? ORDER_OF(a->at, b->at) : ORDER_OF(a->sign, b->sign);
}

/* Changes one node of a tree in which each branch holds the higher of its two. */
static void change_node(double *tree, size_t leaves, size_t node, double bytes)
{
    tree[leaves + node] += bytes;
    for (size_t at = (leaves + node) / 2; at > 0; at /= 2)
        tree[at] = max_f64(tree[2 * at], tree[2 * at + 1]);
}

int64_t placement_most_bytes(struct load *loads, size_t count, const struct node_numbers *numbers,
                             int64_t job_nodes, int64_t node_cpus)
{
    if (count < 2)
        return count ? loads->bytes : 0;
    size_t leaves = numbers->by_host.count + 1;
    struct event *events = calloc(2 * count, sizeof *events);
    double *placed = calloc(2 * leaves, sizeof *placed);
    double room_bytes = node_cpus > 0 ? fullest_node_bytes(loads, count, job_nodes, node_cpus)
                                      : (double)QUANTITY_MAX;
    double most_bytes = events && placed ? 0 : (double)QUANTITY_MAX;
    size_t event_count = events && placed ? 2 * count : 0;
    for (size_t i = 0; i < event_count; i++)
        events[i] = i % 2 ? (struct event){loads[i / 2].end, -1, &loads[i / 2]}
                          : (struct event){loads[i / 2].start, 1, &loads[i / 2]};
    if (event_count)
        qsort(events, event_count, sizeof *events, by_time);

    double everywhere_bytes = 0;
    double unplaced_bytes = 0;
    double unplaced_mean_bytes = 0;
    for (size_t i = 0; i < event_count; i++) {
        const struct load *load = events[i].load;
        double bytes = events[i].sign * (double)load->bytes;
        for (size_t node = 0; node < load->on.count; node++)
            change_node(placed, leaves, load->on.nodes[node], bytes);
        if (!load->on.count && load->nodes >= job_nodes) {
            everywhere_bytes += bytes;
        } else if (!load->on.count) {
            unplaced_bytes += bytes;
            unplaced_mean_bytes += bytes * ratio(load->nodes, job_nodes);
        }
        /* Under --overlap steps share CPUs, and then some node has at least the mean. */
        double shared_bytes = max_f64(min_f64(unplaced_bytes, room_bytes), unplaced_mean_bytes);
        most_bytes =
            max_f64(most_bytes, max_f64(everywhere_bytes + placed[1] + shared_bytes, bytes));
    }
    free(events);
    free(placed);
    return (int64_t)min_f64(most_bytes + 0.5, (double)QUANTITY_MAX);
}
