/* Library methods that the VM implements better than their bytecode or JNI would. Tables name them.
 * An intrinsic is either a template, which the compiler inlines, or a C function that never reaches a safepoint. */
#pragma once
#include "merapi/object/object.h"

struct emitter;

/* What a leaf function returns to have the method's own code run instead, as when it must throw or collect. Leaves
 * return an int64_t for the sake of this, unless their result is floating. */
#define INTRINSIC_DECLINED INT64_MIN

struct intrinsic {
    const char *class_name;
    const char *name;       /* A trailing '*' matches any ending. */
    const char *descriptor; /* Or its beginning. */
    /* Pops the arguments but for a receiver that it ignores, and pushes the result. */
    void (*emit)(struct emitter *emitter, const struct method *method);
    void (*leaf)(void);
    /* Optional, and may run more than once. False if this processor or this library does not allow the intrinsic. */
    bool (*prepare)(const struct method *method);
};

#define LEAF(function) .leaf = (void (*)(void))(function)

extern const struct intrinsic template_intrinsics[];
extern const struct intrinsic leaf_intrinsics[];

const struct intrinsic *intrinsic_of(const struct method *method); /* NULL for most. */
/* Whether it is a leaf that runs the method's bytecode when it declines. The method's entry stays the intrinsic's. */
bool intrinsic_may_run_bytecode(const struct method *method);
bool intrinsic_emit_inline(struct emitter *emitter, const struct method *method);
/* The method's entry, if it is an intrinsic; else NULL. */
const void *intrinsic_generate_entry(struct method *method);
