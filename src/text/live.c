#include "peakmem/text/log.h"

enum { BAR_COLUMNS = 16 };

/* Present use as #, and from there to the peak as =. */
static struct phrase bar(int64_t now_bytes, int64_t peak_bytes, int64_t limit_bytes)
{
    char cells[BAR_COLUMNS + 1] = "";
    for (int i = 0; i < BAR_COLUMNS; i++) {
        int64_t middle_bytes = scale(limit_bytes, (i + 0.5) / BAR_COLUMNS);
        cells[i] = "#=-"[(middle_bytes > now_bytes) + (middle_bytes > peak_bytes)];
    }
    return phrase_of(" [%s]", cells);
}

void live_add(struct text *out, const struct record *record, int64_t now_bytes, int64_t gpu_bytes,
              size_t columns)
{
    struct phrase parts[9] = {phrase_of("peakmem:")};
    if (record_is_rank(record))
        parts[0] = phrase_of("peakmem: rank %" PRId64, record->rank);
    parts[1] = phrase_of(" %s", clock_phrase(record->elapsed_s).text);
    parts[2] = phrase_of(" now %s", size_phrase(now_bytes).text);
    parts[3] = phrase_of(", peak %s", size_phrase(record->peak_bytes).text);
    if (known(gpu_bytes))
        parts[4] = phrase_of(", gpu %s", size_phrase(gpu_bytes).text);
    if (known(record->limit_bytes))
        parts[5] = phrase_of(", limit %s", round_size_phrase(record->limit_bytes).text);
    if (record->growth_bytes_per_s > 0)
        parts[6] = phrase_of(", +%s/s", size_phrase(record->growth_bytes_per_s).text);
    if (record->growth_bytes_per_s > 0 && known(record->limit_bytes))
        parts[7] = phrase_of(
            ", full in %s",
            clock_phrase(ratio(excess(record->limit_bytes, now_bytes), record->growth_bytes_per_s))
                .text);
    if (known(record->limit_bytes) && known(now_bytes))
        parts[8] = bar(now_bytes, max_i64(record->peak_bytes, now_bytes), record->limit_bytes);

    size_t used = 0;
    for (size_t i = 0; i < COUNT_OF(parts) && (used += strlen(parts[i].text)) <= columns; i++)
        text_add(out, parts[i].text);
}
