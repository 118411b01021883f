#include "peakmem/merge/spread.h"

#include <stdlib.h>

#include "peakmem/base/array.h"

static int ascending(const void *a, const void *b)
{
    return ORDER_OF(*(const int64_t *)a, *(const int64_t *)b);
}

struct spread spread_of(int64_t *bytes, size_t count)
{
    if (count == 0)
        return (struct spread){UNKNOWN, UNKNOWN, UNKNOWN};
    qsort(bytes, count, sizeof *bytes, ascending);
    return (struct spread){(bytes[(count - 1) / 2] + bytes[count / 2]) / 2,
                           bytes[(count * 95 + 99) / 100 - 1], bytes[count - 1]};
}
