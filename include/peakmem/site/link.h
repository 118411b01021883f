/* How a task's epilog finds its watcher: an abstract socket, which needs no file system and leaves
 * nothing behind. Anyone can take such a name, so each end checks the other's user. */
#pragma once

#include "peakmem/env/environment.h"

/* These return a descriptor that never blocks, or -1. */
int site_link_listen(environment variables);
int site_link_accept(int listener);
int site_link_connect(environment variables);

/* Each end sends one message. */
void site_link_send(int link, const char *message);
void site_link_receive(int link, struct text *message);
