/* The one request that covers a group's runs, and the notes on it. Pure. */
#pragma once

#include "peakmem/report/merge/group.h"

/* The group as one record, with its request and notes. */
void group_advise(const struct group *group, const struct advice_options *options,
                  struct record *record);
