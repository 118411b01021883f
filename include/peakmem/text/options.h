/* A table of options, behind both parsing and --help. */
#pragma once

#include "peakmem/advice/syntax.h"

enum { OPTIONS_MAX = 48 };

/* Stores an option's value. Returns NULL, or what the option takes, such as "a number"; or "" if it
 * has itself said what is wrong. */
typedef const char *option_taker(const char *value, void *member);

struct option_spec {
    char letter;          /* 0 for none */
    const char *name;     /* NULL for a letter alone */
    const char *argument; /* NULL if it takes none */
    const char *help;     /* NULL hides it */
    option_taker *take;   /* NULL stores `choice` in an enum */
    size_t offset;        /* of its member in the settings */
    unsigned choice;
};

struct option_table {
    const struct option_spec *specs;
    size_t count;
    bool ends_at_first_word;
};

/* Returns the index of the first word after the options, or -1 after saying what is wrong. */
int options_parse(const struct option_table *table, int argc, char **argv, void *settings);

/* --help and --version. They return an exit status. */
int options_print_help(const struct option_table *table, const char *before, const char *after);
int options_print_version(const char *program);

/* For a bool, a string, a double and a `const struct syntax *`. */
option_taker option_flag, option_text, option_margin, option_syntax;

/* With PEAKMEM_SYNTAX read. A bad one is passed over, in silence unless `warns`. */
struct policy options_default_advice(bool warns);
