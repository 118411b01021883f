/* A table of options, behind both parsing and --help. */
#pragma once

#include "peakmem/advice/advise.h"

/* An option without a letter has a key from here on. */
enum { FIRST_LONG_KEY = 256, OPTIONS_MAX = 32 };

struct option_spec {
    int key;
    const char *name;     /* NULL for a letter alone */
    const char *argument; /* NULL if it takes none */
    const char *help;     /* NULL hides it */
};

struct option_table {
    const struct option_spec *specs;
    size_t count;
    bool ends_at_first_word;
};

/* Says what is wrong with a value and returns false. */
typedef bool (*option_handler)(int key, const char *value, void *settings);

/* Returns the index of the first word after the options, or -1 after saying what is wrong. */
int options_parse(const struct option_table *table, int argc, char **argv, option_handler handle,
                  void *settings);

/* --help and --version. They return an exit status. */
int options_print_help(const struct option_table *table, const char *before, const char *after);
int options_print_version(const char *program);

/* Options that both programs have. */
bool options_take_margin(const char *value, struct advice_options *advice);
bool options_take_syntax(const char *value, struct advice_options *advice);

/* With PEAKMEM_SYNTAX read. A bad one is passed over, in silence unless `warns`. */
struct advice_options options_default_advice(bool warns);
