/* Generated records for a collection. Sizes are MiB, and times seconds from a fixed start. */
#pragma once

#include "check.h"

#include "peakmem/report/render/forms.h"

static const double EPOCH = 1.8e9;
static struct collection collection;
static struct record record;

static inline void begin(void)
{
    collection_free(&collection);
    collection = (struct collection){.now = EPOCH + 1000};
}

/* A run that succeeded; the caller may change it before `keep`. */
static inline struct record *draft(int64_t peak_mib, double start_s, double elapsed_s)
{
    static const char *const MODEL[] = {"./model"};
    static int64_t pid;
    record_init(&record);
    record.command = (struct word_list){1, MODEL};
    record.host = "n1";
    record.pid = ++pid;
    record.start = EPOCH + start_s;
    record.updated = record.start + elapsed_s;
    record.elapsed_s = elapsed_s;
    record.state = STATE_EXITED;
    record.exit_code = 0;
    record.peak_bytes = peak_mib * MIB;
    return &record;
}

static inline struct record *draft_rank(int64_t rank, int64_t ranks, const char *host,
                                        int64_t peak_mib)
{
    draft(peak_mib, 0, 100);
    record.rank = rank;
    record.ranks = ranks;
    record.host = host;
    record.launch_id = "launch";
    return &record;
}

static inline void keep(void)
{
    collection_add(&collection, &record);
}

static inline const char *merged_in(const char *syntax)
{
    struct text out = {0};
    collection_merge(&collection, &(struct policy){15, syntax_find(syntax), NULL});
    collection_add_text(&out, &collection, false);
    const char *text = format("%s", out.data);
    text_free(&out);
    return text;
}

static inline const char *merged(void)
{
    return merged_in(NULL);
}
