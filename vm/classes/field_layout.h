/* Where fields lie. Instance fields lie as under HotSpot's compact headers, which size estimators count on:
 * primitives from the largest down, each in the smallest gap that holds it, and references together, next to those of
 * the superclass if it ends in one. */
#pragma once
#include "merapi/object/object.h"

/* Sets the offsets of the instance fields, the instance size and the reference runs. The class has its superclass,
 * kind and arena. `is_contended` is for an annotation on the class itself. */
void layout_instance_fields(struct class *class, bool is_contended);

struct static_layout {
    uint32_t mirror_size;
    uint32_t reference_count;
};

/* Sets the offsets of the static fields, from `start` on, references first. */
struct static_layout layout_static_fields(struct class *class, uint32_t start);
