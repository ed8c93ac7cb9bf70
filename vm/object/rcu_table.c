#include "vm/object/rcu_table.h"

#include "merapi/base/arena.h"
#include "merapi/base/memory.h"

enum { SMALLEST_CAPACITY = 16 };

static void place(struct rcu_slots *slots, uint64_t word) {
    uint32_t index = rcu_table_first_index((uint32_t)(word >> 32));
    while (atomic_load_explicit(&slots->words[index & slots->mask], memory_order_relaxed) != 0)
        index++;
    atomic_store_explicit(&slots->words[index & slots->mask], word, memory_order_release);
}

static bool is_sparse(size_t count, size_t capacity) {
    return count * 3 <= capacity * 2;
}

void rcu_table_reserve(struct rcu_table *table, uint32_t count) {
    struct rcu_slots *old = atomic_load_explicit(&table->slots, memory_order_relaxed);
    size_t old_capacity = old ? (size_t)old->mask + 1 : 0;
    if (is_sparse(count, old_capacity))
        return;
    size_t capacity = SMALLEST_CAPACITY;
    while (!is_sparse(count, capacity))
        capacity *= 2;

    struct rcu_slots *slots = memory_allocate_zeroed(sizeof *slots + capacity * sizeof slots->words[0]);
    slots->mask = (uint32_t)capacity - 1;
    for (size_t i = 0; i < old_capacity; i++) {
        uint64_t word = atomic_load_explicit(&old->words[i], memory_order_relaxed);
        if (word != 0)
            place(slots, word);
    }
    atomic_store_explicit(&table->slots, slots, memory_order_release);
    if (old) {
        /* Readers never block, so this wait is short, and it spares us the thread that call_rcu would start. */
        urcu_memb_synchronize_rcu();
        memory_free(old);
    }
}

void rcu_table_add(struct rcu_table *table, uint32_t key, const void *value) {
    ASSERT(metaspace_contains(value), "a value fits 32 bits");
    rcu_table_reserve(table, ++table->count);
    place(atomic_load_explicit(&table->slots, memory_order_relaxed), (uint64_t)key << 32 | (uintptr_t)value);
}

void rcu_table_remove(struct rcu_table *table, uint32_t key, const void *value) {
    struct rcu_slots *slots = table->slots;
    uint32_t gap = rcu_table_first_index(key);
    while (slots->words[gap & slots->mask] != ((uint64_t)key << 32 | (uintptr_t)value))
        gap++;
    uint64_t word;
    for (uint32_t index = gap + 1; (word = slots->words[index & slots->mask]) != 0; index++) {
        uint32_t displacement = (index - rcu_table_first_index((uint32_t)(word >> 32))) & slots->mask;
        if (displacement >= index - gap) {
            atomic_store_explicit(&slots->words[gap & slots->mask], word, memory_order_release);
            gap = index;
        }
    }
    atomic_store_explicit(&slots->words[gap & slots->mask], 0, memory_order_release);
    table->count--;
}

void rcu_table_for_each(const struct rcu_table *table, void (*action)(void *value)) {
    const struct rcu_slots *slots = table->slots;
    for (size_t i = 0; slots && i <= slots->mask; i++) {
        if (slots->words[i] != 0)
            action((void *)(uintptr_t)(uint32_t)slots->words[i]);
    }
}

void rcu_table_free(struct rcu_table *table) {
    memory_free(table->slots);
    table->slots = NULL;
    table->count = 0;
}
