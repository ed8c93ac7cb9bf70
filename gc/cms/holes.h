/* Holes: the free pieces of old regions, in lists by size. Sizes up to 1 KB have a list each, and larger ones share
 * eight for each doubling. A hole holds its own links, so the lists cost no memory.
 *
 * The shared lists hand out chains of a few holes, so that a worker seldom takes their lock. It keeps those, and the
 * ends of its buffers, in a cache of its own. */
#pragma once
#include "gc/spaces.h"

enum {
    SMALLEST_HOLE = 16,
    SMALLEST_ROOMY_HOLE = 256, /* Smaller ones are crumbs: they hold so little that promotion takes them last. */
    HOLE_CLASS_COUNT = 256,
};

/* Zeroed, it is empty. */
struct hole_lists {
    uint64_t stocked[HOLE_CLASS_COUNT / BITMAP_WORD_BITS];
    reference heads[HOLE_CLASS_COUNT];
    /* In a cache these are changes to the shared figures, and may have wrapped around. */
    size_t bytes;
    size_t crumb_bytes;
};

/* A whole hole of at least this size, from the cache or else through it. Its top is NULL if there is none. */
struct block holes_take(struct hole_lists *cache, size_t size);
void holes_put(struct hole_lists *cache, struct block block); /* One below SMALLEST_HOLE is dropped. */
void holes_flush(struct hole_lists *cache);                   /* Empties it into the shared lists. */

/* Puts blocks straight into the shared lists. */
void holes_share(const struct block *blocks, size_t count);
void holes_drop_all(void); /* With the world stopped, and every cache flushed. */

size_t holes_bytes(void); /* These two are exact when every cache is flushed. */
size_t holes_crumb_bytes(void);
