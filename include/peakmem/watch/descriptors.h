/* Our descriptors never reach the command, and the command's are not held open by us. */
#pragma once

#include "peakmem/base/base.h"

/* Plugs any of 0, 1 and 2 that is closed, so that no file of ours takes its place. */
void descriptors_plug_standard(void);

/* Closes inherited pipes and sockets other than standard error, so that the far end sees the
 * command close them. Files stay open: closing one would drop the caller's fcntl locks. */
void descriptors_release_pipes(void);

/* output_write for the last thing that we write. A reader that has no room may be waiting for us to
 * exit first, so after a second the text is left with a process that waits for it. */
int descriptors_write_last(int fd, const struct text *text);

/* All above standard error. For a process that has opened none of its own yet. */
void descriptors_close_inherited(void);
