/* The values of the -XX flags, all derived from flag_table.h. Code reads them as fields: `flags.max_heap_size`.
 *   [flags.settled]  Flags change only during boot, on one thread: first from options, then by ergonomics.
 *                    The exceptions are the few that vm/service/management_flags.c lists as writeable. */
#pragma once
#include "merapi/base/flag_table.h"
#include "merapi/base/support.h"
#include "merapi/base/text.h"

#define FLAG_C_TYPE_BOOL bool
#define FLAG_C_TYPE_INT int
#define FLAG_C_TYPE_SIZE size_t
#define FLAG_C_TYPE_DOUBLE double
#define FLAG_C_TYPE_STRING const char *

#define AS_FLAG_FIELD(type, field, ...) FLAG_C_TYPE_##type field;
struct flags {
    FOR_EACH_FLAG(AS_FLAG_FIELD)
};
#undef AS_FLAG_FIELD

extern struct flags flags;

#define AS_FLAG_ID(type, field, ...) FLAG_ID_##field,
enum flag_id { FOR_EACH_FLAG(AS_FLAG_ID) FLAG_COUNT };
#undef AS_FLAG_ID

enum flag_type { FLAG_TYPE_BOOL, FLAG_TYPE_INT, FLAG_TYPE_SIZE, FLAG_TYPE_DOUBLE, FLAG_TYPE_STRING };

enum flag_origin {
    FLAG_ORIGIN_DEFAULT,
    FLAG_ORIGIN_COMMAND_LINE,
    FLAG_ORIGIN_ENVIRONMENT,
    FLAG_ORIGIN_CONFIG_FILE,
    FLAG_ORIGIN_ERGONOMIC,
    FLAG_ORIGIN_MANAGEMENT,
};

/* A row of the table. Iterate with `for (size_t i = 0; i < FLAG_COUNT; i++) flag_table[i]`. */
struct flag {
    const char *name;
    enum flag_type type;
    void *value; /* The field of `flags`. */
    int64_t minimum;
    uint64_t maximum;
    const char *help;
};

extern const struct flag flag_table[FLAG_COUNT];

const struct flag *flag_find(const char *name); /* NULL when there is none. */
enum flag_origin flag_origin(const struct flag *flag);
bool flag_is_set(const struct flag *flag); /* The user gave it, even if ergonomics then adjusted the value. */
void flag_note_origin(const struct flag *flag, enum flag_origin origin);
void flag_append_value(struct text *text, const struct flag *flag);

#define FLAG(field) (&flag_table[FLAG_ID_##field])
#define FLAG_IS_SET(field) flag_is_set(FLAG(field))
/* Records a value that the VM chose or adjusted. A flag that the user gave keeps its origin. */
#define FLAG_SET_ERGONOMIC(field, value) (flags.field = (value), flag_note_origin(FLAG(field), FLAG_ORIGIN_ERGONOMIC))

/* Prints what PrintCommandLineFlags and PrintFlagsFinal ask for. Call it at boot, once the heap is sized. */
void flags_print_requested(void);
void flags_append_command_line(struct text *text); /* One line of the flags that are not at their default. */
void flags_append_final(struct text *text);        /* Every flag, in HotSpot's format. */
void flags_reset(void);                            /* Back to the defaults. */
