#include "peakmem/text/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "peakmem/advice/request.h"
#include "peakmem/base/complain.h"
#include "peakmem/base/number.h"
#include "peakmem/base/words.h"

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

int options_parse(const struct option_table *table, int argc, char **argv, option_handler handle,
                  void *settings)
{
    struct option longs[OPTIONS_MAX + 1] = {{0}};
    char letters[2 * OPTIONS_MAX + 3] = "+:";
    size_t long_count = 0;
    size_t length = strlen(letters);
    for (const struct option_spec *spec = table->specs; spec < table->specs + table->count;
         spec++) {
        if (spec->name)
            longs[long_count++] =
                (struct option){spec->name, spec->argument != NULL, NULL, spec->key};
        if (spec->key < FIRST_LONG_KEY)
            letters[length++] = (char)spec->key;
        if (spec->key < FIRST_LONG_KEY && spec->argument)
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
        if (!handle(key, optarg, settings))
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
    for (const struct option_spec *spec = table->specs; spec < table->specs + table->count;
         spec++) {
        struct phrase usage = phrase_of("    ");
        if (spec->key < FIRST_LONG_KEY)
            usage = phrase_of("-%c%s", spec->key, spec->name ? ", " : "");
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

bool options_take_margin(const char *value, struct advice_options *advice)
{
    advice->margin_percent = parse_percent(value);
    if (advice->margin_percent >= 0 && advice->margin_percent <= LARGEST_MARGIN_PERCENT)
        return true;
    complain("--margin takes a percentage from 0 to %.0f, such as 20 or 20%%, not '%s'",
             LARGEST_MARGIN_PERCENT, value);
    return false;
}

bool options_take_syntax(const char *value, struct advice_options *advice)
{
    advice->syntax = syntax_find(value);
    if (!advice->syntax)
        complain("unknown --syntax '%s'; these are accepted: %s", value, syntax_names().text);
    return advice->syntax != NULL;
}

struct advice_options options_default_advice(bool warns)
{
    const char *name = getenv("PEAKMEM_SYNTAX");
    const struct syntax *fallback = syntax_find(name);
    if (warns && name && *name && !fallback)
        complain("ignoring PEAKMEM_SYNTAX='%s'; these are accepted: %s", name, syntax_names().text);
    return (struct advice_options){DEFAULT_MARGIN_PERCENT, NULL, fallback, ONE_NODE};
}
