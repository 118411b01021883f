/* One record from JSON, through the same field table that writes it. Pure. */
#pragma once

#include "peakmem/record/fields.h"
#include "peakmem/record/json_scan.h"

/* Room for a command's words. Start one as {0}, and free `words` at the end. */
struct word_buffer {
    const char **words;
    size_t capacity;
};

/* Reads the object at `json->at`. Fields may come in any order, and unknown ones are passed over.
 * Returns what is wrong with it, or an empty phrase. If that is its syntax, `json->fault` is set
 * too; otherwise `json->at` is past the object. The record points into `json` and `words`. */
struct phrase json_read_record(struct json *json, struct word_buffer *words, struct record *record);
