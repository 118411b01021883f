#include "fuzz.h"

#include "peakmem/report/script/edit.h"

/* False where it is refused. */
static bool update(const struct text *before, struct text *after)
{
    static const struct policy POLICY = {DEFAULT_MARGIN_PERCENT};
    struct advice advice =
        advice_for(&(struct usage){USAGE_SUCCEEDED, 8 * GIB, 8 * GIB, 8 * GIB, GIB, 9 * GIB,
                                   .elapsed_ms = 6000000, .cpus = 4, .nodes = 1},
                   &POLICY);
    advice.cpus = 2;
    struct script script;
    struct edited edited = {0};
    script_read(&script, before, NULL);
    script_names_job(&script, "job.sh", "fit[3]");
    script_edit(&edited, &script, &advice);
    if (!edited.refusal)
        script_add_diff(after, "job.sh", &script, &edited.text, before->length % 2);
    text_free(after);
    text_free(&edited.notes);
    *after = edited.text;
    return !edited.refusal;
}

static void try_input(char *text, size_t length)
{
    struct text once = {0};
    struct text twice = {0};
    if (update(&(struct text){text, length}, &once) && update(&once, &twice))
        MUST(once.length == twice.length && memcmp(once.data, twice.data, once.length) == 0);
    text_free(&once);
    text_free(&twice);
}
