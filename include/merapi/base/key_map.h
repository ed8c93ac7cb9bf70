/* Hash maps from 64-bit keys to 32-bit values, for one thread's temporary work. A zeroed map is empty and ready. */
#pragma once
#include "merapi/base/support.h"

struct key_map {
    struct key_map_entry *entries;
    uint32_t capacity; /* Zero or a power of two. */
    uint32_t count;
};

/* The key's value, which is 0 if the key is new. The pointer is good until the next call. */
uint32_t *key_map_slot(struct key_map *map, uint64_t key);
bool key_map_add(struct key_map *map, uint64_t key); /* Uses the map as a set. False if the key was in it. */
void key_map_free(struct key_map *map);              /* Leaves the map empty and ready for use again. */

/* Declares an empty map that is freed when it goes out of scope. */
#define KEY_MAP(name) CLEANUP(key_map_free) struct key_map name = {0}
