/* CMS's old generation: allocation from holes, then from what sweeping on demand finds, and only then from a fresh
 * region. Each region's top is its end, and what is free below that is told apart by old_generation_free_bytes. */
#pragma once
#include "gc/collector.h"

extern const struct hole_operations old_generation_holes;

void old_generation_initialize(void);
struct block old_generation_allocate(size_t minimum, size_t desired); /* Always gives just the minimum. */
size_t old_generation_free_bytes(void); /* In holes, and in the garbage that the sweep has yet to come to. */
