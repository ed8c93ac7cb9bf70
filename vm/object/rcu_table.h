/* Hash tables from 32-bit keys to metadata, read without locks. Slots are one word each, in open addressing, so a
 * lookup touches one cache line. Growth copies them to a new array, and liburcu says when the old one can be freed.
 * Against cds_lfht, with its node and bucket to visit for each lookup, this saves 8% of hello world's processor time.
 *   [table.writers]  The owner of a table lets one thread add at a time.
 *   [table.sparse]   At least a third of the slots are empty, so every probe ends soon. */
#pragma once
#include <urcu/urcu-memb.h>

#include "merapi/base/support.h"

struct rcu_slots {
    uint32_t mask;
    _Atomic uint64_t words[]; /* The key above the value; 0 if empty. */
};

/* A zeroed table is empty and ready. */
struct rcu_table {
    _Atomic(struct rcu_slots *) slots;
    uint32_t count;
};

/* Tells apart the values that share a key. */
typedef bool rcu_table_filter(const void *value, const void *context);

static inline uint32_t rcu_table_first_index(uint32_t key) {
    return (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* NULL if no value has the key and passes the filter, which may be NULL. Inline, so that the filter is too. */
static inline void *rcu_table_find(const struct rcu_table *table, uint32_t key, rcu_table_filter *filter,
                                   const void *context) {
    void *found = NULL;
    urcu_memb_read_lock();
    /* Both acquire loads pair with the release stores in rcu_table.c, so what they lead to is complete. */
    const struct rcu_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    for (uint32_t index = rcu_table_first_index(key); slots && !found; index++) {
        uint64_t word = atomic_load_explicit(&slots->words[index & slots->mask], memory_order_acquire);
        if (word == 0)
            break;
        void *value = (void *)(uintptr_t)(uint32_t)word;
        if (word >> 32 == key && (!filter || filter(value, context)))
            found = value;
    }
    urcu_memb_read_unlock();
    return found;
}

void rcu_table_add(struct rcu_table *table, uint32_t key, const void *value);
/* The value is in the table. Others move to close the gap, so a reader may miss one of them meanwhile. */
void rcu_table_remove(struct rcu_table *table, uint32_t key, const void *value);
void rcu_table_reserve(struct rcu_table *table, uint32_t count); /* Makes room for that many values in all. */

/* These two are for when no thread can be adding, nor reading a table that is freed. */
void rcu_table_for_each(const struct rcu_table *table, void (*action)(void *value));
void rcu_table_free(struct rcu_table *table);

/* For tables whose keys are metadata too, such as symbols. */
static inline void *rcu_table_get(const struct rcu_table *table, const void *key) {
    return rcu_table_find(table, (uint32_t)(uintptr_t)key, NULL, NULL);
}

static inline void rcu_table_put(struct rcu_table *table, const void *key, const void *value) {
    rcu_table_add(table, (uint32_t)(uintptr_t)key, value);
}
