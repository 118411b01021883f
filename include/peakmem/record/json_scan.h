/* JSON's tokens, read from a terminated buffer that is never changed. */
#pragma once

#include "peakmem/base/base.h"

enum { JSON_DEPTH_MAX = 32 };

struct json {
    const char *at;
    char *strings;     /* where the next string is unescaped to; as much room as there is input */
    const char *fault; /* why scanning stopped, at `at` */
};

/* Each of these skips blanks first, and returns false with a fault if the input is not JSON. */
bool json_string(struct json *json, const char **string);
bool json_number(struct json *json, double *number);
bool json_skip(struct json *json, int depth);

bool json_take_word(struct json *json, const char *word);
bool json_fail(struct json *json, const char *fault);

static inline char json_peek(struct json *json)
{
    while (*json->at == ' ' || *json->at == '\n' || *json->at == '\r' || *json->at == '\t')
        json->at++;
    return *json->at;
}

static inline bool json_take(struct json *json, char wanted)
{
    bool is_there = json_peek(json) == wanted;
    json->at += is_there;
    return is_there;
}

/* Steps through an array or object whose opening bracket has been taken. `index` counts from 0.
 * False at the end, and at a fault. */
static inline bool json_next(struct json *json, char closing, size_t index)
{
    if (json->fault)
        return false;
    if (index > 0 && json_take(json, ','))
        return true;
    if (json_take(json, closing))
        return false;
    return index == 0 || json_fail(json, "a comma or a closing bracket is missing");
}

/* A member's name and its colon. */
bool json_name(struct json *json, const char **name);
