/* Records from a stream: one or many, on lines or spread over them, in bounded memory. */
#pragma once

#include "peakmem/record/json_read.h"

#define RECORD_SIZE_MAX (16 * MIB)

/* Start one with its three callback members set and the rest 0. It can read many streams. */
struct reader {
    void (*on_record)(void *state, const struct record *record);
    void (*on_damage)(void *state, int64_t line, int64_t last_line, const char *what);
    void *state;

    struct text input;
    struct text strings;
    struct word_buffer words;
    struct record record;
};

/* Returns 0 or a negative errno. The input is only read. */
int reader_read(struct reader *reader, int fd);
void reader_free(struct reader *reader);
