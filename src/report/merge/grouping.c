#include "peakmem/report/merge/group.h"

const char *const GROUP_KEY_NAMES[GROUP_KEY_COUNT] = {
    [BY_PROGRAM] = "program",   [BY_TOOL] = "tool",       [BY_JOB] = "job",
    [BY_USER] = "user",         [BY_ACCOUNT] = "account", [BY_PARTITION] = "partition",
    [BY_JOB_NAME] = "job_name", [BY_PART] = "part",
};

bool group_keys_have(const struct group_keys *keys, enum group_key key)
{
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i] == key)
            return true;
    return false;
}

void group_keys_add(struct group_keys *keys, enum group_key key)
{
    if (!group_keys_have(keys, key))
        keys->keys[keys->count++] = key;
}

bool group_keys_parse(const char *list, struct group_keys *keys)
{
    static const char SEPARATORS[] = "," BLANKS;
    list += strspn(list, SEPARATORS);
    do {
        size_t length = strcspn(list, SEPARATORS);
        enum group_key key = 0;
        while (strncasecmp(list, GROUP_KEY_NAMES[key], length) != 0 || GROUP_KEY_NAMES[key][length])
            if (++key == GROUP_KEY_COUNT)
                return false;
        group_keys_add(keys, key);
        list += length + strspn(list + length, SEPARATORS);
    } while (*list);
    return true;
}

bool group_keys_take_jobs(const struct group_keys *keys)
{
    return keys->count > 0 && !group_keys_have(keys, BY_TOOL) && !group_keys_have(keys, BY_PART) &&
           !group_keys_have(keys, BY_PROGRAM);
}

bool group_keys_rank_waste(const struct group_keys *keys)
{
    return group_keys_have(keys, BY_USER) || group_keys_have(keys, BY_ACCOUNT) ||
           group_keys_have(keys, BY_PARTITION);
}

static const char *value_in(enum group_key key, const struct entry *entry)
{
    const struct entry_names *names = entry->names;
    switch (key) {
    case BY_PROGRAM:
        return names->label ? names->label : names->program;
    case BY_TOOL:
    case BY_PART:
        return names->tool;
    case BY_JOB:
        return entry->array_job_id ? entry->array_job_id : entry->job_id;
    case BY_USER:
        return names->user;
    case BY_ACCOUNT:
        return names->account;
    case BY_PARTITION:
        return names->partition;
    default:
        return names->job_name;
    }
}

const char *group_key_value(enum group_key key, const struct job_run *run)
{
    const char *value = value_in(key, run->entries[0]);
    if (!value && run->accounting)
        value = value_in(key, run->accounting);
    /* Outside a job, what ran is all that there is to go by. */
    return !value && (key == BY_JOB || key == BY_JOB_NAME) ? run->name : value;
}

/* Job ids alone are not interned, so they go by their text. */
static void set_key(struct text *key, const struct group_keys *keys, const struct job_run *run)
{
    const char *user = keys->parts_users ? group_key_value(BY_USER, run) : NULL;
    text_truncate(key, 0);
    text_add_bytes(key, (const char *)&user, sizeof user);
    for (size_t i = 0; i < keys->count; i++) {
        const char *value = group_key_value(keys->keys[i], run);
        if (keys->keys[i] == BY_JOB)
            text_add_bytes(key, value, strlen(value) + 1);
        else
            text_add_bytes(key, (const char *)&value, sizeof value);
    }
}

static const char *name_of(struct arena *arena, const struct group_keys *keys,
                           const struct job_run *run)
{
    if (keys->count == 1 && group_key_value(keys->keys[0], run))
        return group_key_value(keys->keys[0], run);
    SCOPED(text) name = {0};
    for (size_t i = 0; i < keys->count; i++) {
        const char *value = group_key_value(keys->keys[i], run);
        text_printf(&name, "%s%s", i ? "/" : "", value ? value : "unknown");
    }
    return arena_intern(arena, text_string(&name));
}

/* Sets each run's group, counting from 0 at the one with the latest run. Returns how many. */
static size_t number_groups(struct job_run *const *runs, size_t count,
                            const struct group_keys *keys, uint32_t *numbers)
{
    SCOPED(lookup) lookup = {0};
    SCOPED(text) key = {0};
    for (size_t i = count; i-- > 0;) {
        set_key(&key, keys, runs[i]);
        numbers[i] = lookup_number(&lookup, text_string(&key), key.length) - 1;
    }
    return lookup.count;
}

/* A script that is measured under the same name as a command inside it holds that command's memory,
 * and is the one run. */
static void drop_nested(struct group *group)
{
    int64_t kept = 0;
    const struct entry *outer = NULL;
    EACH_OF (run, group->runs, group->run_count) {
        const struct entry *first = run->entries[0];
        if (run->is_nested && outer && run->start <= entry_end(outer) &&
            first->host == outer->host && first->detail->nested_in == outer->detail->pid)
            continue;
        outer = run->is_nested ? outer : first;
        group->runs[kept++] = run;
    }
    group->run_count = kept;
}

static int most_wasteful_first(const void *first, const void *second)
{
    const struct group *a = first;
    const struct group *b = second;
    RETURN_UNLESS_EQUAL(b->unused_gib_h, a->unused_gib_h);
    RETURN_UNLESS_EQUAL(b->reserved_gib_h, a->reserved_gib_h);
    return strcmp(a->name, b->name);
}

struct grouping grouping_of(struct arena *arena, struct job_run *const *runs, size_t count,
                            const struct group_keys *keys, const struct policy *policy)
{
    SCOPED(arena) scratch = {0};
    uint32_t *numbers = arena_take(&scratch, count, sizeof *numbers);
    struct grouping grouping = {.count = number_groups(runs, count, keys, numbers)};
    grouping.groups = arena_take(arena, grouping.count, sizeof *grouping.groups);
    struct group *end = grouping.groups + grouping.count;
    for (size_t i = 0; i < count; i++)
        (end - 1 - numbers[i])->run_count++;
    for (struct group *group = grouping.groups; group < end; group++) {
        group->runs = arena_take(arena, (size_t)group->run_count, sizeof(struct job_run *));
        group->run_count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        struct group *group = end - 1 - numbers[i];
        group->runs[group->run_count++] = runs[i];
    }

    for (struct group *group = grouping.groups; group < end; group++) {
        drop_nested(group);
        group->name = name_of(arena, keys, group->runs[0]);
        group_sum_up(group, policy);
    }
    if (group_keys_rank_waste(keys))
        qsort(grouping.groups, grouping.count, sizeof *grouping.groups, most_wasteful_first);
    return grouping;
}
