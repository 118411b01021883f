#include "peakmem/text/options.h"
#include <getopt.h>

/* getopt_long's key for the first option without a letter. */
enum { FIRST_LONG_KEY = 256 };

static int key_of(const struct option_table *table, const struct option_spec *spec)
{
    return spec->letter ? spec->letter : FIRST_LONG_KEY + (int)(spec - table->specs);
}

static void complain_of_word(int result, const char *word)
{
    struct phrase letter = phrase_of("-%c", optopt);
    if (!starts_with(word, "--") && optopt > 0 && optopt < FIRST_LONG_KEY)
        word = letter.text;
    if (result == ':')
        complain("option %s needs a value", word);
    else if (optopt != 0 && strchr(word, '='))
        complain("option %.*s takes no value", (int)strcspn(word, "="), word);
    else
        complain("unknown or ambiguous option %s; try --help", word);
}

int options_parse(const struct option_table *table, int argc, char **argv, void *settings)
{
    struct option longs[OPTIONS_MAX + 1] = {{0}};
    char letters[2 * OPTIONS_MAX + 3] = "+:";
    size_t long_count = 0;
    size_t length = strlen(letters);
    EACH (spec, table->specs, table->count) {
        if (spec->name)
            longs[long_count++] =
                (struct option){spec->name, spec->argument != NULL, NULL, key_of(table, spec)};
        if (spec->letter)
            letters[length++] = spec->letter;
        if (spec->letter && spec->argument)
            letters[length++] = ':';
    }
    opterr = 0;
    for (;;) {
        int at = optind;
        int key = getopt_long(argc, argv, letters + !table->ends_at_first_word, longs, NULL);
        if (key == -1)
            return optind;
        if (key == '?' || key == ':') {
            complain_of_word(key, argv[optind > at ? optind - 1 : at]);
            return -1;
        }
        const struct option_spec *spec = table->specs;
        while (key_of(table, spec) != key)
            spec++;
        void *member = (char *)settings + spec->offset;
        if (!spec->take)
            *(unsigned *)member = spec->choice;
        const char *wanted = spec->take ? spec->take(optarg, member) : NULL;
        if (wanted && *wanted)
            complain("--%s takes %s, not '%s'", spec->name, wanted, optarg);
        if (wanted)
            return -1;
    }
}

static int finish_printing(void)
{
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int options_print_help(const struct option_table *table, const char *before, const char *after)
{
    printf("%s\n", before);
    EACH (spec, table->specs, table->count) {
        struct phrase usage = phrase_of("    ");
        if (spec->letter)
            usage = phrase_of("-%c%s", spec->letter, spec->name ? ", " : "");
        if (spec->name)
            usage = phrase_of("%s--%s", usage.text, spec->name);
        if (spec->argument)
            usage = phrase_of("%s%s%s", usage.text, spec->name ? "=" : " ", spec->argument);
        if (spec->help)
            printf("  %-23s %s\n", usage.text, spec->help);
    }
    printf("\nSyntaxes: %s\n%s", syntax_names().text, after);
    return finish_printing();
}

int options_print_version(const char *program)
{
    printf("%s %s\n", program, PEAKMEM_VERSION);
    return finish_printing();
}

const char *option_flag(const char *value, void *member)
{
    (void)value;
    *(bool *)member = true;
    return NULL;
}

const char *option_text(const char *value, void *member)
{
    *(const char **)member = value;
    return NULL;
}

const char *option_margin(const char *value, void *member)
{
    double percent = *(double *)member = parse_percent(value);
    if (percent >= 0 && percent <= LARGEST_MARGIN_PERCENT)
        return NULL;
    complain("--margin takes a percentage from 0 to %.0f, such as 20 or 20%%, not '%s'",
             LARGEST_MARGIN_PERCENT, value);
    return "";
}

const char *option_syntax(const char *value, void *member)
{
    const struct syntax *syntax = *(const struct syntax **)member = syntax_find(value);
    if (!syntax)
        complain("unknown --syntax '%s'; these are accepted: %s", value, syntax_names().text);
    return syntax ? NULL : "";
}

struct policy options_default_advice(bool warns)
{
    const char *name = getenv("PEAKMEM_SYNTAX");
    const struct syntax *fallback = syntax_find(name);
    if (warns && name && *name && !fallback)
        complain("ignoring PEAKMEM_SYNTAX='%s'; these are accepted: %s", name, syntax_names().text);
    return (struct policy){DEFAULT_MARGIN_PERCENT, NULL, fallback};
}
