#include "peakmem/report/merge/spread.h"

/* Each round halves the span of the values that are left, so no order of them makes it slow. */
int64_t nth_smallest(int64_t *values, size_t count, size_t n)
{
    for (size_t first = 0, end = count;;) {
        int64_t low = values[n];
        int64_t high = low;
        for (size_t i = first; i < end; i++) {
            low = min_i64(low, values[i]);
            high = max_i64(high, values[i]);
        }
        if (low == high)
            return low;
        size_t upper = first;
        for (size_t i = first; i < end; i++) {
            int64_t value = values[i];
            values[i] = values[upper];
            values[upper] = value;
            upper += value <= low + (high - low) / 2;
        }
        first = n < upper ? first : upper;
        end = n < upper ? upper : end;
    }
}

int64_t median_of(int64_t *values, size_t count)
{
    if (count == 0)
        return UNKNOWN;
    int64_t lower = nth_smallest(values, count, (count - 1) / 2);
    return count % 2 ? lower : (lower + nth_smallest(values, count, count / 2)) / 2;
}
