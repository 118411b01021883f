/* A Snakemake profile, and the same resources as lines for the rules themselves. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "peakmem/base/escape.h"
#include "peakmem/base/words.h"
#include "peakmem/report/render/config_resources.h"

/* mem_mb counts these, although input.size_mb counts MiB. */
static const double MEGABYTE = 1e6;
static const double MINUTE_S = 60;

static void add_quoted(struct text *out, const char *name)
{
    struct text printable = {0};
    escape_terminal(&printable, name);
    escape_json(out, text_string(&printable));
    text_free(&printable);
}

/* Quotes do not help with the rest: Snakemake makes each entry into an option NAME:KEY=VALUE, and
 * first runs a name that begins with "?" or "__" as a template. */
static bool can_be_in_profile(const char *name)
{
    return !strchr("?-", *name) && !starts_with(name, "__") && !strpbrk(name, ":=");
}

static bool can_be_rule(const char *name)
{
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at < 0x80 && !isalnum(*at) && *at != '_')
            return false;
    return true;
}

static bool is_set(const struct resources *resources)
{
    return resources->memory_bytes.base >= 0 && can_be_in_profile(resources->name);
}

/* Rounded up, to three significant digits. */
static struct phrase factor_phrase(double factor)
{
    double step = pow(10, floor(log10(factor)) - 2);
    return phrase_of("%.10g", ceil(factor / step) * step);
}

static struct phrase expression(struct formula formula, double unit)
{
    int64_t base = round_up(formula.base / unit);
    if (formula.per_input_byte <= 0)
        return phrase_of("%" PRId64 " * attempt", base);
    return phrase_of("round(%" PRId64 " + %s * input.size_mb) * attempt", base,
                     factor_phrase(formula.per_input_byte * (double)MIB / unit).text);
}

static void add_lambda(struct text *out, const char *key, struct formula formula, double unit)
{
    text_printf(out, "%s=lambda wildcards, %sattempt: %s", key,
                formula.per_input_byte > 0 ? "input, " : "", expression(formula, unit).text);
}

static void add_lines_for_rule(struct text *out, const struct resources *resources)
{
    if (known(resources->cpus))
        text_printf(out, "    # threads: %" PRId64 "\n", resources->cpus);
    add_lambda(out, "    # resources: mem_mb", resources->memory_bytes, MEGABYTE);
    if (resources->time_s.base >= 0)
        add_lambda(out, ", runtime", resources->time_s, MINUTE_S);
    text_add_char(out, '\n');
}

static void add_rule(struct text *out, const struct resources *resources)
{
    text_add(out, is_set(resources) ? "  " : "  # ");
    add_quoted(out, resources->name);
    text_printf(out, ":  # %s\n", resources->grounds.text);
    if (resources->caution)
        text_printf(out, "    # %s\n", resources->caution);
    if (resources->memory_bytes.base < 0)
        return;
    if (resources->is_named_for_program || !can_be_rule(resources->name))
        text_add(out, "    # Change this name to that of the rule that runs it.\n");
    else if (resources->is_named_for_path)
        text_add(out, "    # This name is from the benchmark's path: it must be the rule's.\n");
    if (resources->counts_named_files)
        text_add(out,
                 "    # The rule's input must list every file that its command reads by name.\n");
    if (is_set(resources))
        text_printf(out, "    mem_mb: %s\n", expression(resources->memory_bytes, MEGABYTE).text);
    if (is_set(resources) && resources->time_s.base >= 0)
        text_printf(out, "    runtime: %s\n", expression(resources->time_s, MINUTE_S).text);
    add_lines_for_rule(out, resources);
}

void config_add_snakemake(struct text *out, const struct resources *all, size_t count)
{
    text_printf(out,
                "# From peakmem-report. A job that fails is tried again, with more.\n"
                "# Snakemake 8 and later: save this as DIR/config.yaml, and add --profile DIR.\n"
                "# Snakemake 7 takes no formula in a profile: paste the commented threads and\n"
                "# resources lines into each rule, in place of its own, and add --retries %d.\n"
                "retries: %d\n"
                "set-resources:\n",
                CONFIG_RETRIES, CONFIG_RETRIES);
    for (size_t i = 0; i < count; i++)
        add_rule(out, &all[i]);
    const char *heading = "set-threads:\n";
    for (size_t i = 0; i < count; i++) {
        if (!is_set(&all[i]) || !known(all[i].cpus))
            continue;
        text_printf(out, "%s  ", heading);
        add_quoted(out, all[i].name);
        text_printf(out, ": %" PRId64 "\n", all[i].cpus);
        heading = "";
    }
}
