/* Library methods that the VM implements better than their bytecode or JNI would. One table names them all.
 * An intrinsic is either a template, which the compiler inlines, or a C function that never reaches a safepoint. */
#pragma once
#include "merapi/object/object.h"

struct emitter;

/* What a leaf function of a native method returns to have the ordinary native run instead: to throw, or to collect. */
#define INTRINSIC_DECLINED INT64_MIN

struct intrinsic {
    const char *class_name;
    const char *name;       /* A trailing '*' matches any ending. */
    const char *descriptor; /* Or its beginning. */
    /* Pops the arguments but for a receiver that it ignores, and pushes the result. */
    void (*emit)(struct emitter *emitter, const struct method *method);
    void (*leaf)(void);
};

extern const struct intrinsic template_intrinsics[];
extern const struct intrinsic leaf_intrinsics[];

const struct intrinsic *intrinsic_of(const struct method *method); /* NULL for most. */
bool intrinsic_emit_inline(struct emitter *emitter, const struct method *method);
/* The method's entry, if it is an intrinsic; else NULL. */
const void *intrinsic_generate_entry(struct method *method);
