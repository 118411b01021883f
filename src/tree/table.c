#include "peakmem/tree/table.h"

static void index_one(struct table *table, size_t position)
{
    struct tracked *tracked = &table->list[position];
    uint32_t *first = &table->first_in_hash[(size_t)tracked->pid & (table->capacity - 1)];
    tracked->next_in_hash = *first;
    *first = (uint32_t)position + 1;
    table->processes[position] = &tracked->process;
}

static void index_all(struct table *table)
{
    memset(table->first_in_hash, 0, table->capacity * sizeof *table->first_in_hash);
    for (size_t i = 0; i < table->count; i++)
        index_one(table, i);
}

/* One block holds both indexes, and comes first so that a failure changes nothing. */
static bool grow(struct table *table)
{
    size_t capacity = table->capacity ? 2 * table->capacity : 16;
    const struct process **indexes = malloc(capacity * (sizeof(void *) + sizeof(uint32_t)));
    struct tracked *list = indexes ? realloc(table->list, capacity * sizeof *list) : NULL;
    free(list ? table->processes : indexes);
    if (!list)
        return false;
    table->list = list;
    table->processes = indexes;
    table->first_in_hash = (uint32_t *)(indexes + capacity);
    table->capacity = capacity;
    index_all(table);
    return true;
}

struct tracked *table_add(struct table *table, pid_t pid)
{
    if (table->count == table->capacity && !grow(table))
        return NULL;
    table->list[table->count] = (struct tracked){.process.id = ++table->last_id, .pid = pid};
    index_one(table, table->count);
    return &table->list[table->count++];
}

struct tracked *table_find(const struct table *table, pid_t pid)
{
    uint32_t next = table->count ? table->first_in_hash[(size_t)pid & (table->capacity - 1)] : 0;
    while (next && (table->list[next - 1].pid != pid || table->list[next - 1].is_gone))
        next = table->list[next - 1].next_in_hash;
    return next ? &table->list[next - 1] : NULL;
}

void table_drop_gone(struct table *table)
{
    size_t kept = 0;
    EACH (tracked, table->list, table->count)
        if (!tracked->is_gone && tracked != &table->list[kept++])
            table->list[kept - 1] = *tracked;
    if (kept != table->count) {
        table->count = kept;
        index_all(table);
    }
}

void table_free(struct table *table)
{
    EACH (tracked, table->list, table->count)
        extents_free(&tracked->extents);
    free(table->list);
    free(table->processes);
}
