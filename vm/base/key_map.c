/* Open addressing with linear probing, at most half full. */
#include "merapi/base/key_map.h"

#include "merapi/base/memory.h"

struct key_map_entry {
    uint64_t key;
    uint32_t value;
    bool is_used;
};

enum { FIRST_CAPACITY = 32 };

static struct key_map_entry *probe(const struct key_map *map, uint64_t key) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint32_t index = (uint32_t)(key * golden_ratio >> (64 - __builtin_ctz(map->capacity)));
    while (map->entries[index].is_used && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

static void grow(struct key_map *map) {
    struct key_map old = *map;
    map->capacity = old.capacity ? old.capacity * 4 : FIRST_CAPACITY;
    map->entries = memory_allocate_zeroed(map->capacity * sizeof(struct key_map_entry));
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].is_used)
            *probe(map, old.entries[i].key) = old.entries[i];
    }
    memory_free(old.entries);
}

uint32_t *key_map_slot(struct key_map *map, uint64_t key) {
    if (map->count >= map->capacity / 2)
        grow(map);
    struct key_map_entry *entry = probe(map, key);
    if (!entry->is_used) {
        *entry = (struct key_map_entry){.key = key, .is_used = true};
        map->count++;
    }
    return &entry->value;
}

bool key_map_add(struct key_map *map, uint64_t key) {
    uint32_t count = map->count;
    key_map_slot(map, key);
    return map->count != count;
}

void key_map_free(struct key_map *map) {
    memory_free(map->entries);
    *map = (struct key_map){0};
}
