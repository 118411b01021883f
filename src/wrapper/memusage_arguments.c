/* The command line under the name peak_memusage. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "peakmem/wrapper/arguments.h"

static bool is_assignment(const char *word)
{
    const char *at = word;
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    return *at == '=' && at > word && !isdigit((unsigned char)*word);
}

/* The original joins its words and hands them to a shell. Here one word is a shell line, and
 * several keep their quoting; leading VAR=value words go through env. */
int arguments_parse_memusage(int argc, char **argv, struct plan *plan)
{
    static char *sh[] = {"/bin/sh", "-c", "--", NULL, NULL};
    plan->output = OUTPUT_MEMUSAGE;
    plan->verbose = argc > 1 && strcmp(argv[1], "--details") == 0;
    int first = 1 + plan->verbose;
    if (first >= argc || strcmp(argv[first], "--help") == 0) {
        fprintf(stderr, "Usage: %s [--details] COMMAND [ARGUMENT]...\n", plan->program);
        return EXIT_FAILURE;
    }
    plan->shown_command =
        (struct word_list){(size_t)(argc - first), (const char *const *)argv + first};
    plan->command = argv + first;
    if (argc - first == 1) {
        sh[3] = argv[first];
        plan->command = sh;
    } else if (is_assignment(argv[first])) {
        argv[first - 1] = "env";
        plan->command = argv + first - 1;
    }
    return ARGUMENTS_GO_AHEAD;
}
