/* A Snakemake profile, and the same resources as lines for the rules themselves. */
#include "peakmem/report/render/config_resources.h"

/* mem_mb counts these, although input.size_mb counts MiB. */
static const double MEGABYTE = 1e6;
static const double MINUTE_S = 60;

/* Asks the Snakemake on PATH. Before version 8 a profile holds only plain numbers. */
static bool profile_takes_formulas(void)
{
    char version[16] = "";
    FILE *answer =
        popen("snakemake --version 2>/dev/null </dev/null", "re"); // NOLINT(cert-env33-c)
    if (!answer)
        return false;
    bool has_answered = fgets(version, sizeof version, answer) != NULL;
    pclose(answer);
    return has_answered && strtol(version, NULL, 10) >= 8;
}

/* Any other name would be misread in NAME:KEY=VALUE, or by the shell of a cluster job. */
static bool can_be_rule(const char *name)
{
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at < 0x80 && !isalnum(*at) && *at != '_')
            return false;
    return true;
}

/* An item of a YAML list, which every version passes on as an option's value. */
static void add_entry(struct text *out, const char *name, const char *key, const char *value)
{
    SCOPED(text) entry = {0};
    escape_terminal(&entry, name);
    text_printf(&entry, "%s=%s", key, value);
    text_add(out, can_be_rule(name) ? "  - " : "  # - ");
    escape_json(out, text_string(&entry));
    text_add_char(out, '\n');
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
    if (!formula_grows(&formula))
        return phrase_of("%" PRId64 " * attempt", base);
    struct phrase line = phrase_of("%s", "");
    struct phrase power = line;
    if (formula.per_unit > 0)
        line = phrase_of(" + %s * input.size_mb",
                         factor_phrase(formula.per_unit * (double)MIB / unit).text);
    double gain = formula.gain * pow((double)MIB / formula.gain_size, formula.exponent) / unit;
    if (gain > 0)
        power =
            phrase_of(" + %s * input.size_mb ** %g", factor_phrase(gain).text, formula.exponent);
    return phrase_of("round(%" PRId64 "%s%s) * attempt", base, line.text, power.text);
}

static void add_lambda(struct text *out, const char *key, struct formula formula, double unit)
{
    text_printf(out, "%s=lambda wildcards, %sattempt: %s", key,
                formula_grows(&formula) ? "input, " : "", expression(formula, unit).text);
}

static void add_lines_for_rule(struct text *out, const struct resources *resources)
{
    if (known(resources->cpus))
        text_printf(out, "  # threads: %" PRId64 "\n", resources->cpus);
    add_lambda(out, "  # resources: mem_mb", resources->memory_bytes, MEGABYTE);
    if (resources->time_s.base >= 0)
        add_lambda(out, ", runtime", resources->time_s, MINUTE_S);
    text_add_char(out, '\n');
}

static void add_resource(struct text *out, const struct resources *resources, const char *key,
                         struct formula formula, double unit, bool as_formula)
{
    if (formula.base < 0)
        return;
    double largest = formula_at(&formula, resources->largest_input_bytes);
    struct phrase value =
        as_formula ? expression(formula, unit) : phrase_of("%" PRId64, round_up(largest / unit));
    add_entry(out, resources->name, key, value.text);
}

static void add_rule(struct text *out, const struct resources *resources, bool as_formulas)
{
    text_add(out, "\n  # ");
    escape_terminal(out, resources->name);
    text_printf(out, ": %s\n", resources->grounds.text);
    if (resources->caution)
        text_printf(out, "  # %s\n", resources->caution);
    if (resources->memory_bytes.base < 0)
        return;
    if (!can_be_rule(resources->name))
        text_add(out,
                 "  # No rule can have this name: change it, and take the # off its entries.\n");
    else if (resources->is_named_for_program)
        text_add(out, "  # Change this name to that of the rule that runs it.\n");
    else if (resources->is_named_for_path)
        text_add(out, "  # This name is from the benchmark's path: it must be the rule's.\n");
    if (resources->counts_named_files)
        text_add(out,
                 "  # The rule's input must list every file that its command reads by name.\n");
    add_resource(out, resources, ":mem_mb", resources->memory_bytes, MEGABYTE, as_formulas);
    add_resource(out, resources, ":runtime", resources->time_s, MINUTE_S, as_formulas);
    if (!as_formulas)
        add_lines_for_rule(out, resources);
}

void config_add_snakemake(struct text *out, const struct resources *all, size_t count)
{
    bool as_formulas = profile_takes_formulas();
    text_add(
        out,
        "# From peakmem-report. Save this as DIR/config.yaml, and add --workflow-profile DIR,\n"
        "# which keeps your --profile. Before Snakemake 7.29, append it to your profile.\n"
        "# It replaces a profile's set-resources and set-threads: move other entries here.\n");
    text_printf(
        out,
        as_formulas
            ? "# For Snakemake 8 and later. A job that fails is tried again, with more.\nretries: "
              "%d\n"
            : "# These numbers suit every version. For requests that grow, paste the commented\n"
              "# threads and resources lines into the rules instead, and add --retries %d.\n",
        CONFIG_RETRIES);
    text_add(out, "set-resources:");
    for (size_t i = 0; i < count; i++)
        add_rule(out, &all[i], as_formulas);
    const char *heading = "\nset-threads:\n";
    for (size_t i = 0; i < count; i++) {
        if (all[i].memory_bytes.base < 0 || !known(all[i].cpus))
            continue;
        text_add(out, heading);
        add_entry(out, all[i].name, "", phrase_of("%" PRId64, all[i].cpus).text);
        heading = "";
    }
}
