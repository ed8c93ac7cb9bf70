/* One destination of log lines: a standard stream, or a file that rotates. The caller serialises all use. */
#pragma once
#include "merapi/base/log.h"
#include "merapi/base/text.h"

/* In the order in which they are printed. */
/* clang-format off */
#define FOR_EACH_LOG_DECORATOR(X) /* name, long form, short form */ \
    X(TIME, "time", "t") \
    X(UTC_TIME, "utctime", "utc") \
    X(UPTIME, "uptime", "u") \
    X(TIME_MILLIS, "timemillis", "tm") \
    X(UPTIME_MILLIS, "uptimemillis", "um") \
    X(TIME_NANOS, "timenanos", "tn") \
    X(UPTIME_NANOS, "uptimenanos", "un") \
    X(HOSTNAME, "hostname", "hn") \
    X(PID, "pid", "p") \
    X(TID, "tid", "ti") \
    X(LEVEL, "level", "l") \
    X(TAGS, "tags", "tg")
/* clang-format on */

#define AS_DECORATOR(name, ...) LOG_DECORATOR_##name,
enum log_decorator { FOR_EACH_LOG_DECORATOR(AS_DECORATOR) LOG_DECORATOR_COUNT };
#undef AS_DECORATOR

#define LOG_DEFAULT_DECORATORS (1U << LOG_DECORATOR_UPTIME | 1U << LOG_DECORATOR_LEVEL | 1U << LOG_DECORATOR_TAGS)

struct log_file_options {
    uint64_t count; /* Older files to keep; 0 turns rotation off. */
    uint64_t size;  /* At which the file is rotated; 0 rotates only at start. */
};

struct log_output {
    struct log_output *next;
    const char *name; /* As it was given: "stdout", "stderr" or a path with %p and the like. */
    int descriptor;
    uint8_t thresholds[LOG_SET_COUNT];
    unsigned decorators;                /* A bit for each. */
    size_t widths[LOG_DECORATOR_COUNT]; /* The widest so far, to which each is padded. */
    bool folds_lines;

    char *path; /* NULL for a stream. */
    struct log_file_options rotation;
    uint64_t written;
    uint64_t next_archive;
};

struct log_message {
    const char *level;
    const char *tags;
    const char *text;
};

/* The output starts with every set off. On failure the result is NULL, and the cause is appended to `error`. */
struct log_output *log_output_open_file(const char *name, struct log_file_options rotation, struct text *error);
void log_output_close_file(struct log_output *output);
void log_output_write(struct log_output *output, const struct log_message *message);
