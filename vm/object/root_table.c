/* Root tables: chunks of slots that double in size, so that a table of one root is small and one of millions is
 * quick to walk. A free slot holds the address of the next free one, with the low bit set. */
#include "merapi/base/arena.h"
#include "merapi/base/lock.h"
#include "merapi/object/roots.h"

enum { FIRST_CHUNK_SLOTS = 4, LARGEST_CHUNK_SLOTS = 8192, FREE_TAG = 1 };

struct root_chunk {
    struct root_chunk *older;
    _Atomic uint32_t count;
    uint32_t capacity;
    struct object *slots[];
};

struct root_table {
    struct lock lock;
    struct arena *arena;
    _Atomic(struct root_chunk *) newest;
    struct object **first_free;
};

static bool is_free(struct object *const *slot) {
    return ((uintptr_t)*slot & FREE_TAG) != 0;
}

struct root_table *root_table_create(struct arena *arena) {
    struct root_table *table = arena_allocate(arena, sizeof *table);
    lock_initialize(&table->lock, LOCK_RANK_ROOT_TABLE);
    table->arena = arena;
    return table;
}

static void add_chunk(struct root_table *table) {
    uint32_t capacity = table->newest ? MIN(2 * table->newest->capacity, LARGEST_CHUNK_SLOTS) : FIRST_CHUNK_SLOTS;
    struct root_chunk *chunk = arena_allocate(table->arena, sizeof *chunk + capacity * sizeof chunk->slots[0]);
    chunk->capacity = capacity;
    chunk->older = table->newest;
    table->newest = chunk;
}

struct object **root_table_add(struct root_table *table, struct object *object) {
    LOCK_SCOPE(&table->lock);
    struct object **slot = table->first_free;
    if (slot) {
        table->first_free = (struct object **)((uintptr_t)*slot - FREE_TAG);
    } else {
        if (!table->newest || table->newest->count == table->newest->capacity)
            add_chunk(table);
        slot = &table->newest->slots[table->newest->count++];
    }
    __atomic_store_n(slot, object, __ATOMIC_RELEASE);
    return slot;
}

void root_table_remove(struct root_table *table, struct object **slot) {
    LOCK_SCOPE(&table->lock);
    GUARANTEE(!is_free(slot), "a root or a JNI global reference was deleted twice");
    *slot = (struct object *)((uintptr_t)table->first_free + FREE_TAG);
    table->first_free = slot;
}

bool root_table_contains(struct root_table *table, struct object **slot) {
    LOCK_SCOPE(&table->lock);
    for (struct root_chunk *chunk = table->newest; chunk; chunk = chunk->older) {
        if ((uintptr_t)slot - (uintptr_t)chunk->slots < chunk->count * sizeof *slot)
            return !is_free(slot);
    }
    return false;
}

void root_table_visit(struct root_table *table, struct root_visitor *visitor) {
    for (struct root_chunk *chunk = table->newest; chunk; chunk = chunk->older) {
        for (uint32_t i = 0; i < chunk->count; i++) {
            if (!is_free(&chunk->slots[i]))
                root_visit(visitor, &chunk->slots[i]);
        }
    }
}

void root_table_visit_copies(struct root_table *table, struct root_visitor *visitor) {
    for (struct root_chunk *chunk = table->newest; chunk; chunk = chunk->older) {
        for (uint32_t i = 0; i < chunk->count; i++) {
            struct object *copy = __atomic_load_n(&chunk->slots[i], __ATOMIC_ACQUIRE);
            root_visit(visitor, &copy);
        }
    }
}
