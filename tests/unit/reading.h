/* From the text of a file to its records and faults. */
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "peakmem/record/json.h"
#include "peakmem/report/sources/history.h"

#include "check.h"

enum { RUNS_MAX = 16 };

struct reading {

    size_t count;
    struct record *runs[RUNS_MAX];
    const char *faults;
};

static inline void take_record(void *state, const struct record *record)
{
    struct reading *reading = state;
    struct text json = {0};
    json_add_record(&json, record, false);
    assert_true(reading->count < RUNS_MAX);
    reading->runs[reading->count++] = record_from(json.data);
    text_free(&json);
}

static inline void take_fault(void *state, int64_t line, const char *what)
{
    struct reading *reading = state;
    reading->faults = format("%s%d: %s\n", reading->faults, (int)line, what);
}

static inline struct reading read_at(const char *path, const char *text)
{
    static struct history history;
    struct reading reading = {.faults = ""};
    history = (struct history){.import = {take_record, take_fault, &reading, 1.8e9, path}};
    write_file("input", text);
    int fd = open("input", O_RDONLY);
    assert_int_equal(history_read(&history, fd, false), 0);
    close(fd);

    history_free(&history);
    return reading;
}

static inline struct reading read_whole(const char *text, size_t count)
{
    struct reading reading = read_at(NULL, text);
    assert_string_equal(reading.faults, "");
    assert_int_equal(reading.count, count);
    return reading;
}

static inline struct record *only_run(const char *text)
{
    return read_whole(text, 1).runs[0];
}

static inline const char *faults_of(const char *text, size_t count)
{
    struct reading reading = read_at(NULL, text);
    assert_int_equal(reading.count, count);
    return reading.faults;
}

static inline const char *note_of(struct record *record)
{
    assert_non_null(source_caveat(record));
    return source_caveat(record);
}
