/* What the user asked for. */
#pragma once

#include "peakmem/advice/request.h"

enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

enum persona { PERSONA_PEAKMEM, PERSONA_TIME, PERSONA_MEMUSAGE };
enum output { OUTPUT_REPORT, OUTPUT_FORMAT, OUTPUT_JSON, OUTPUT_MEMUSAGE };

struct plan {
    enum persona persona;

    char **command;          /* for execvp; NULL with --pid */
    char **fallback_command; /* tried if that is not found, or NULL */
    struct word_list shown_command;
    pid_t watched_pid;

    enum output output;
    const char *format;
    bool verbose;
    bool quiet;
    const char *output_path;
    bool appends;

    const char *label;
    struct policy advice;
    int64_t cpus;
    int64_t allocated_bytes;
    int64_t kill_above_bytes;
    struct word_list input_paths;
    bool has_size;
    struct amount size;

    const char *record_folder;
    bool record_is_optional;
    /* If set, keeps the record in place of the folder. */
    void (*save_record)(const struct record *record);
    const char *log_path;
    double interval_s;
    bool live;

    /* The kernel's copy of our arguments, which helpers overwrite with their names. Everything
     * above points into another copy. */
    char *title;
    size_t title_size;
};
