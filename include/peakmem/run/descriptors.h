/* Our descriptors never reach the command, and the command's are not held open by us. */
#pragma once

#include "peakmem/base/text.h"

/* Plugs any of 0, 1 and 2 that is closed, so that no file of ours takes its place. */
void descriptors_plug_standard(void);

/* Closes inherited pipes and sockets other than standard error, so that the far end sees the
 * command close them. Files stay open: closing one would drop the caller's fcntl locks. */
void descriptors_release_pipes(void);

/* For appending, or -1 with errno. /dev/stdout and /dev/fd/N are duplicated, since reopening
 * them would empty a job's log. */
int descriptors_open_output(const char *path, bool keeps_content);

/* Writes it all at once if the reader has room within `timeout_s`, else returns -EAGAIN. Returns 0
 * or a negative errno. */
int descriptors_write(int fd, const struct text *text, double timeout_s);

/* The same for the last thing that we write. A reader that has no room may be waiting for us to
 * exit first, so after a second the text is left with a process that waits for it. */
int descriptors_write_last(int fd, const struct text *text);
