#include "fuzz.h"

#include "peakmem/report/script/diff.h"

/* False where it is refused. */
static bool update(const struct text *before, struct text *after, size_t *count)
{
    static const struct policy POLICY = {DEFAULT_MARGIN_PERCENT};
    struct advice advice =
        advice_for(&(struct usage){USAGE_SUCCEEDED, 8 * GIB, 8 * GIB, 8 * GIB, GIB, 9 * GIB,
                                   .elapsed_ms = 6000000, .cpus = 4, .nodes = 1},
                   &POLICY);
    advice.cpus = 2;
    struct script script;
    struct edits edits = {0};
    script_read(&script, before, NULL);
    script_names_job(&script, "job.sh", "fit[3]");
    bool is_planned = edits_plan(&edits, &script, &advice);
    if (is_planned) {
        for (size_t i = 1; i < edits.count; i++)
            MUST(edits.list[i - 1].old.end <= edits.list[i].old.start);
        diff_add(after, "job.sh", script.text, &edits, before->length % 2);
        text_truncate(after, 0);
        edits_apply(after, script.text, edits.list, edits.count);
    }
    *count = edits.count;
    edits_free(&edits);
    return is_planned;
}

static void try_input(char *text, size_t length)
{
    struct text once = {0};
    struct text twice = {0};
    size_t count = 0;
    if (update(&(struct text){text, length}, &once, &count) && update(&once, &twice, &count))
        MUST(count == 0);
    text_free(&once);
    text_free(&twice);
}
