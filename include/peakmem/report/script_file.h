/* Job scripts on disk. */
#pragma once

#include "peakmem/report/script/script.h"

/* Reads the one script in the present folder that gives its jobs that name, and returns its path.
 * Otherwise the path is empty, and the script has no settings. */
struct phrase script_file_find(const char *job_name, struct text *text, struct script *script);

/* This and the next return NULL, or why they failed. */
const char *script_file_read(const char *path, struct text *text);

/* In one step, through any symbolic links, and keeping the mode, owner, group and ACL. */
const char *script_file_replace(const char *path, const struct text *text);
