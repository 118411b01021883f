/* Job scripts on disk. */
#pragma once

#include "peakmem/report/script/script.h"

/* Each returns NULL, or why it failed. */
const char *script_file_read(const char *path, struct text *text);

/* In one step, through any symbolic links, and keeping the mode, owner, group and ACL. */
const char *script_file_replace(const char *path, const struct text *text);
