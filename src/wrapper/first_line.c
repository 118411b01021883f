#include "peakmem/wrapper/first_line.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "peakmem/base/words.h"

const char *first_line_script(int argc, char **argv)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how getauxval gives a string */
    const char *executed = (const char *)getauxval(AT_EXECFN);
    if (!executed || strcmp(base_name(executed), base_name(argv[0])) == 0)
        return NULL;
    for (int i = 1; i < argc && i <= 2; i++)
        if (strcmp(argv[i], executed) == 0)
            return argv[i];
    return NULL;
}

bool first_line_split(int *argc, char ***argv, const char *script)
{
    static char **words;
    char **given = *argv;
    if (given[1] == script)
        return true;
    words = (char **)calloc((size_t)*argc + strlen(given[1]) + 1, sizeof *words);
    if (!words)
        return false;
    int count = 0;
    char *rest = NULL;
    words[count++] = given[0];
    for (char *word = strtok_r(given[1], BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
        words[count++] = word;
    for (int i = 2; i < *argc; i++)
        words[count++] = given[i];
    *argc = count;
    *argv = words;
    return true;
}
