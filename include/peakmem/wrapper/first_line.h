/* peakmem as a script's interpreter: #!/path/to/peakmem --record=mem bash -l */
#pragma once

#include <stdbool.h>

/* The script whose first line started us, or NULL. */
const char *first_line_script(int argc, char **argv);

/* The kernel passes the rest of that line as one word; this makes a word of each part. False when
 * memory runs out. */
bool first_line_split(int *argc, char ***argv, const char *script);
