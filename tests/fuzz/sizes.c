#include "fuzz.h"

#include "peakmem/base/duration.h"
#include "peakmem/base/number.h"
#include "peakmem/base/size.h"

static void try_input(char *text, size_t length)
{
    (void)length;
    int64_t bytes = parse_size(text);
    MUST(bytes == UNKNOWN || (bytes > 0 && bytes <= QUANTITY_MAX));
    if (known(bytes) && bytes < QUANTITY_MAX / 2)
        MUST(ratio(parse_size(size_phrase(bytes).text), bytes) > 0.99);
    MUST(parse_count(text) <= INT32_MAX && parse_percent(text) >= UNKNOWN);
    double seconds = parse_seconds(text);
    if (seconds >= 0)
        elapsed_phrase(seconds);
    double moment = parse_timestamp(text);
    if (moment >= 0)
        timestamp_phrase(moment);
}
