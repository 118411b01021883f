#include "peakmem/report/render/config.h"

#include <inttypes.h>
#include <math.h>

#include "peakmem/base/complain.h"
#include "peakmem/base/words.h"
#include "peakmem/report/render/config_resources.h"
#include "peakmem/report/sources/source.h"

static const struct engine {
    const char *syntax;
    const struct source *source;
    const char *comment;
    bool knows_input_size;
    int64_t unit_bytes;
    int64_t own_bytes; /* of the engine's processes in each cluster job */
    void (*add)(struct text *out, const struct resources *all, size_t count);
} ENGINES[] = {
    {"nextflow", &NEXTFLOW, "//", false, GIB, 0, config_add_nextflow},
    /* Snakemake starts itself in each job, twice under its Slurm executor, at about 70 MiB. */
    {"snakemake", &SNAKEMAKE, "#", true, 1, 200 * MIB, config_add_snakemake},
};

static const struct engine *engine_for(const struct collection *collection)
{
    const struct syntax *asked = collection->advice.syntax;
    const struct source *source = collection->runs[0]->entries[0]->names->source;
    for (const struct engine *engine = ENGINES; engine < ENGINES + COUNT_OF(ENGINES); engine++)
        if (asked ? asked == syntax_find(engine->syntax) : source == engine->source)
            return engine;
    return NULL;
}

/* A scheduler's accounting has seen the engine's own processes; no other source has. */
static void fit_to_engine(const struct engine *engine, const struct group *group, double *bytes)
{
    const struct source *source = group->runs[0]->entries[0]->names->source;
    if (*bytes < 0)
        return;
    int64_t total_bytes =
        round_up(*bytes) + (source && source->is_accounting ? 0 : engine->own_bytes);
    *bytes = (double)(divide_up(total_bytes, engine->unit_bytes) * engine->unit_bytes);
}

static void add_limitations(struct text *out, const struct engine *engine,
                            const struct collection *collection)
{
    unsigned said = 0;
    for (size_t i = 0; i < collection->run_count; i++) {
        const struct source *source = collection->runs[i]->entries[0]->names->source;
        if (!(said & 1U << source_rank(source)) && source)
            text_printf(out, "\n%s %s\n", engine->comment, source->can_hide);
        said |= 1U << source_rank(source);
    }
}

/* Three significant digits, without an exponent. */
static struct phrase hours_phrase(double gib_h)
{
    int decimals = gib_h > 0 ? (int)clamp_f64(2 - floor(log10(gib_h)), 0, 6) : 0;
    return phrase_of("%.*f", decimals, gib_h);
}

static void add_saving(struct text *out, const char *comment, struct reservation reservation)
{
    double saved_gib_h = reservation.old_gib_h - reservation.new_gib_h;
    if (reservation.runs == 0)
        return;
    text_printf(out, "\n%s On the %" PRId64 " run%s whose request is known, this would have\n",
                comment, reservation.runs, plural(reservation.runs, "s"));
    text_printf(
        out, saved_gib_h >= 0 ? "%s saved %s of %s GiB-hours.\n" : "%s added %s to %s GiB-hours.\n",
        comment, hours_phrase(fabs(saved_gib_h)).text, hours_phrase(reservation.old_gib_h).text);
}

bool config_add(struct text *out, const struct collection *collection)
{
    const struct engine *engine = engine_for(collection);
    if (!engine) {
        complain("--config needs --syntax=nextflow or --syntax=snakemake");
        return false;
    }
    struct arena arena = {0};
    struct resources *all = arena_take(&arena, collection->group_count, sizeof *all);
    struct reservation reservation = {0};
    for (size_t i = 0; i < collection->group_count; i++) {
        all[i] = resources_of(collection, &collection->groups[i], engine->knows_input_size);
        fit_to_engine(engine, &collection->groups[i], &all[i].memory_bytes.base);
        reservation_add(&reservation, &collection->groups[i], &all[i]);
    }
    engine->add(out, all, collection->group_count);
    add_limitations(out, engine, collection);
    add_saving(out, engine->comment, reservation);
    arena_free(&arena);
    return true;
}
