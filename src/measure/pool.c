#include "peakmem/measure/pool.h"

int64_t pool_shrink(struct account *account, int64_t was_bytes, int64_t now_bytes)
{
    struct pool *pool = account->pool;
    int64_t dropped_bytes = was_bytes - now_bytes;
    int64_t from_counted = min_i64(dropped_bytes, account->counted_bytes);
    int64_t from_spare = min_i64(dropped_bytes - from_counted, pool->spare_bytes);
    account->counted_bytes -= from_counted;
    pool->spare_bytes -= from_spare;

    /* The ceiling falls only as far as it must: the pages let go may live on in a sharer. */
    pool->dropped_bytes += dropped_bytes;
    pool->dropped_exclusive_bytes += min_i64(dropped_bytes, account->exclusive_bytes);
    account->exclusive_bytes = min_i64(account->exclusive_bytes, now_bytes);
    return from_counted + from_spare;
}

void pool_share_all(struct account *account)
{
    account->pool->common_bytes += account->exclusive_bytes;
    account->exclusive_bytes = 0;
}

void pool_count(struct account *account, int64_t held_bytes)
{
    struct pool_sums *sums = &account->pool->sums;
    if (held_bytes == 0)
        return;
    sums->holders++;
    sums->held_bytes += held_bytes;
    sums->counted_bytes += account->counted_bytes;
    sums->exclusive_bytes += account->exclusive_bytes;
    sums->most_common_bytes =
        max_i64(sums->most_common_bytes, held_bytes - account->exclusive_bytes);
    if (held_bytes > sums->most_held_bytes) {
        sums->most_held_bytes = held_bytes;
        sums->largest = account;
    }
}

void pool_settle(struct pool *pool)
{
    struct pool_sums *sums = &pool->sums;
    pool->freed_bytes =
        min_i64(pool->dropped_bytes, pool->dropped_exclusive_bytes +
                                         excess(pool->common_bytes, sums->most_common_bytes));
    pool->dropped_bytes = pool->dropped_exclusive_bytes = 0;

    /* A pool holds at least as much as its largest process, whoever has exited or freed. */
    if (sums->most_held_bytes > sums->counted_bytes) {
        int64_t lift_bytes = sums->most_held_bytes - sums->counted_bytes;
        sums->largest->counted_bytes += lift_bytes;
        sums->counted_bytes += lift_bytes;
        pool->spare_bytes = excess(pool->spare_bytes, lift_bytes);
    }
    pool->spare_bytes = min_i64(pool->spare_bytes, excess(sums->held_bytes, sums->counted_bytes));
    pool->common_bytes = min_i64(pool->common_bytes, sums->held_bytes);
    if (sums->holders == 1) {
        sums->largest->exclusive_bytes = sums->exclusive_bytes = sums->held_bytes;
        pool->common_bytes = 0;
    }
    pool->held_bytes = sums->held_bytes;
    pool->certain_bytes = sums->counted_bytes + pool->spare_bytes;
    pool->ceiling_bytes = clamp_i64(pool->common_bytes + sums->exclusive_bytes, pool->certain_bytes,
                                    sums->held_bytes);
    *sums = (struct pool_sums){0};
}
