/* The one request that covers a group's runs, and the notes on it. Pure. */
#pragma once

#include "peakmem/report/merge/group.h"

/* The group as one record, with its request and notes. */
struct advice group_advise(const struct group *group, const struct policy *policy,
                           struct record *record);
