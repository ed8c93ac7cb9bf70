/* Unified logging, with HotSpot's -Xlog syntax and line format: `[0.012s][info][gc,heap] message`.
 *
 * A message belongs to one tag set and has a level. Warnings and errors go to standard output until told otherwise.
 * Logging takes no ranked lock, so it may be called with any lock held. */
#pragma once
#include "merapi/base/support.h"

/* clang-format off */
#define FOR_EACH_LOG_SET(X) /* name, tags */ \
    X(GC, "gc") \
    X(GC_START, "gc,start") \
    X(GC_HEAP, "gc,heap") \
    X(GC_HEAP_EXIT, "gc,heap,exit") \
    X(GC_EXIT, "gc,exit") \
    X(GC_PROMOTION, "gc,promotion") \
    X(GC_REFINE, "gc,refine") \
    X(GC_METASPACE, "gc,metaspace") \
    X(GC_AGE, "gc,age") \
    X(GC_PHASES, "gc,phases") \
    X(GC_MARKING, "gc,marking") \
    X(GC_INIT, "gc,init") \
    X(GC_TLAB, "gc,tlab") \
    X(GC_ERGO, "gc,ergo") \
    X(GC_REF, "gc,ref") \
    X(GC_CPU, "gc,cpu") \
    X(GC_TASK, "gc,task") \
    X(GC_VERIFY, "gc,verify") \
    X(SAFEPOINT, "safepoint") \
    X(HANDSHAKE, "handshake") \
    X(CLASS_LOAD, "class,load") \
    X(CLASS_INIT, "class,init") \
    X(CLASS_UNLOAD, "class,unload") \
    X(MODULE_LOAD, "module,load") \
    X(JNI_RESOLVE, "jni,resolve") \
    X(EXCEPTIONS, "exceptions") \
    X(JIT_COMPILATION, "jit,compilation") \
    X(CODECACHE, "codecache") \
    X(OS_THREAD, "os,thread") \
    X(STARTUPTIME, "startuptime")
/* clang-format on */

#define AS_LOG_SET(name, tags) LOG_##name,
enum log_set { FOR_EACH_LOG_SET(AS_LOG_SET) LOG_SET_COUNT };
#undef AS_LOG_SET

enum log_level { LOG_LEVEL_TRACE, LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR, LOG_LEVEL_OFF };

/* For each set, the lowest level that any output wants. */
extern uint8_t log_thresholds[LOG_SET_COUNT];

static inline bool log_enabled(enum log_set set, enum log_level level) {
    return UNLIKELY(level >= log_thresholds[set]);
}

/* Writes one line; the format has no newline at its end. */
void log_write(enum log_set set, enum log_level level, const char *format, ...) PRINTF_FORMAT(3, 4);

/* These evaluate the message's arguments only when it will be written. */
#define log_at(set, level, ...) (log_enabled(set, level) ? log_write(set, level, __VA_ARGS__) : (void)0)
#define log_trace(set, ...) log_at(set, LOG_LEVEL_TRACE, __VA_ARGS__)
#define log_debug(set, ...) log_at(set, LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(set, ...) log_at(set, LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(set, ...) log_at(set, LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(set, ...) log_at(set, LOG_LEVEL_ERROR, __VA_ARGS__)

struct text;

/* Applies what follows "-Xlog:", such as "gc*:file=gc.log:time,tags:filecount=5,filesize=10m".
 * On failure it appends the cause to `error`. It may be called while other threads log. */
bool log_configure(const char *specification, struct text *error);
void log_append_help(struct text *text);
void log_reset(void); /* Closes the files, and goes back to warnings on standard output. */
