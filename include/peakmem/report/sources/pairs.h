/* Steps through a map written as JSON or in Python's notation, one level deep. Pure. */
#pragma once

#include "peakmem/base/base.h"

struct span {
    const char *start;
    size_t length;
};

struct pairs {
    const char *at;
    const char *end;
    struct span key;   /* without its quotes */
    struct span value; /* the same; a map or a list is left as it is written */
    bool is_whole;     /* the closing bracket was reached */
};

struct pairs pairs_in(const char *start, const char *end);
bool pairs_next(struct pairs *pairs);
