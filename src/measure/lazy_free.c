#include "peakmem/measure/lazy_free.h"

struct lazy_free lazy_free_at_launch(int64_t cgroup_bytes)
{
    return (struct lazy_free){or_zero(cgroup_bytes), or_zero(cgroup_bytes)};
}

static void take_now(struct lazy_free *lazy, int64_t now_bytes)
{
    lazy->now_bytes = now_bytes;
    lazy->in_use_high_bytes = max_i64(lazy->in_use_high_bytes, lazy->held_bytes - now_bytes);
}

void lazy_free_update(struct lazy_free *lazy, int64_t cgroup_bytes, int64_t held_bytes,
                      int64_t lag_bytes)
{
    if (known(cgroup_bytes))
        lazy->cgroup_bytes = cgroup_bytes;
    lazy->held_bytes = held_bytes;
    lazy->false_bytes = min_i64(lazy->false_bytes, lazy->cgroup_bytes);
    int64_t tree_bytes = min_i64(lazy->cgroup_bytes - lazy->false_bytes, held_bytes);
    take_now(lazy, tree_bytes > noise_bytes(held_bytes) + lag_bytes ? tree_bytes : 0);
}

void lazy_free_after_walk(struct lazy_free *lazy, int64_t found_bytes)
{
    if (known(found_bytes)) {
        lazy->false_bytes = excess(lazy->cgroup_bytes, found_bytes);
        take_now(lazy, found_bytes);
    }
    lazy->found_bytes = lazy->now_bytes;
    lazy->walked_held_bytes = lazy->held_bytes;
    lazy->found_high_bytes = max_i64(lazy->found_high_bytes, lazy->found_bytes);
}

/* An allocator that asks for more has probably used up what it had freed. */
int64_t lazy_free_doubt(const struct lazy_free *lazy)
{
    int64_t grown_bytes = excess(lazy->held_bytes, lazy->walked_held_bytes);
    return max_i64(excess(lazy->now_bytes, lazy->found_bytes),
                   min_i64(lazy->now_bytes, grown_bytes));
}

int64_t lazy_free_in_peak(const struct lazy_free *lazy, int64_t peak_bytes)
{
    return min_i64(lazy->found_high_bytes, excess(peak_bytes, lazy->in_use_high_bytes));
}
