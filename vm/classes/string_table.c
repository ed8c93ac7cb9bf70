/* Interned strings. Lookups take no lock. The table holds its strings weakly, in blocks that a collector scans in
 * address order. A young pause looks only at the recent entries.
 *   [strings.quiet]  No thread reaches a safepoint inside the table, and it grows on the thread that fills it. So
 *                    with the world stopped nobody is reading, and an entry can be used again at once. */
#include <string.h>
#include <urcu/urcu-memb.h>

#include <urcu/rculfhash.h>

#include "merapi/base/lock.h"
#include "merapi/base/utf8.h"
#include "merapi/base/vector.h"
#include "merapi/classes/objects.h"

enum { FIRST_BUCKET_COUNT = 2048, BLOCK_ENTRIES = 512 };

struct entry {
    struct cds_lfht_node node; /* First, so that a node is its entry. */
    struct object *string;     /* NULL in a free entry. */
};

static struct cds_lfht *table;

/* The lock guards everything below, and orders additions. */
static struct lock table_lock = LOCK_INITIALIZER(LOCK_RANK_STRING_TABLE);
static VECTOR(struct entry *) blocks;
static VECTOR(struct entry *) free_entries;
static VECTOR(struct entry *) recent_entries; /* All whose strings may not be settled. */
static size_t bucket_count = FIRST_BUCKET_COUNT;

/* String.hashCode, which the string may already know, is weak in the low bits that choose the bucket. */
static unsigned long spread(uint32_t java_hash) {
    return (java_hash * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
}

static unsigned long hash_string(const struct object *string) {
    uint32_t hash = KNOWN_VALUE(const volatile uint32_t, string, STRING_HASH);
    if (hash == 0)
        for (int32_t i = 0, length = string_length(string); i < length; i++)
            hash = 31 * hash + string_char_at(string, i);
    return spread(hash);
}

static unsigned long hash_symbol(const struct symbol *symbol) {
    uint32_t hash = 0;
    for (const char *next = symbol->text, *end = next + symbol->length; next < end;)
        hash = 31 * hash + utf8_next(&next, end);
    return spread(hash);
}

/* By [string.compact], equal strings have equal bytes. */
static int matches_string(struct cds_lfht_node *node, const void *key) {
    const struct object *string = ((struct entry *)node)->string;
    const struct object *bytes = KNOWN_LOAD(string, STRING_VALUE);
    const struct object *key_bytes = KNOWN_LOAD(key, STRING_VALUE);
    return string_is_latin1(string) == string_is_latin1(key) && array_length(bytes) == array_length(key_bytes) &&
           memcmp(array_elements(bytes), array_elements(key_bytes), (size_t)array_length(bytes)) == 0;
}

static int matches_symbol(struct cds_lfht_node *node, const void *key) {
    const struct object *string = ((struct entry *)node)->string;
    const struct symbol *symbol = key;
    const char *next = symbol->text;
    const char *end = next + symbol->length;
    for (int32_t i = 0, length = string_length(string); i < length; i++)
        if (next == end || utf8_next(&next, end) != string_char_at(string, i))
            return false;
    return next == end;
}

static struct object *find(unsigned long hash, cds_lfht_match_fct matches, const void *key) {
    struct cds_lfht_iter iterator;
    urcu_memb_read_lock();
    cds_lfht_lookup(table, hash, matches, key, &iterator);
    urcu_memb_read_unlock();
    const struct entry *entry = (struct entry *)cds_lfht_iter_get_node(&iterator);
    return entry ? heap_keep_alive(entry->string) : NULL;
}

static void add_block(void) {
    struct entry *block = memory_allocate_zeroed(BLOCK_ENTRIES * sizeof(*block));
    VECTOR_PUSH(&blocks, block);
    for (size_t i = BLOCK_ENTRIES; i > 0; i--)
        VECTOR_PUSH(&free_entries, &block[i - 1]);
    if (blocks.count * BLOCK_ENTRIES > bucket_count) {
        bucket_count *= 4;
        cds_lfht_resize(table, bucket_count);
    }
}

static struct object *add(unsigned long hash, struct object *string) {
    LOCK_SCOPE(&table_lock);
    if (free_entries.count == 0)
        add_block();
    struct entry *entry = free_entries.items[free_entries.count - 1];
    *entry = (struct entry){.string = string};
    urcu_memb_read_lock();
    struct entry *winner = (struct entry *)cds_lfht_add_unique(table, hash, matches_string, string, &entry->node);
    urcu_memb_read_unlock();
    if (winner == entry) {
        free_entries.count--;
        VECTOR_PUSH(&recent_entries, entry);
    } else {
        entry->string = NULL;
    }
    return heap_keep_alive(winner->string);
}

struct object *string_intern(struct object *string) {
    unsigned long hash = hash_string(string);
    struct object *interned = find(hash, matches_string, string);
    return interned ? interned : add(hash, string);
}

struct object *string_from_symbol(struct thread *self, const struct symbol *symbol) {
    unsigned long hash = hash_symbol(symbol);
    struct object *interned = find(hash, matches_symbol, symbol);
    if (interned)
        return interned;
    struct object *string = string_from_utf8(self, symbol->text, symbol->length);
    return string ? add(hash, string) : NULL;
}

/* By [strings.quiet] it needs no lock, and the collector's worker need not be known to liburcu. */
static void visit_entry(struct entry *entry, struct root_visitor *visitor) {
    visitor->visit(visitor, &entry->string);
    if (entry->string)
        return;
    cds_lfht_del(table, &entry->node);
    VECTOR_PUSH(&free_entries, entry);
}

static void list_if_unsettled(struct entry *entry, struct root_visitor *unused UNUSED) {
    if (!heap_is_settled(entry->string))
        VECTOR_PUSH(&recent_entries, entry);
}

static void for_each_entry(void (*action)(struct entry *, struct root_visitor *), struct root_visitor *visitor) {
    for (size_t i = 0; i < blocks.count; i++) {
        for (struct entry *entry = blocks.items[i]; entry < blocks.items[i] + BLOCK_ENTRIES; entry++) {
            if (entry->string)
                action(entry, visitor);
        }
    }
}

static void visit_entries(struct root_visitor *visitor) {
    bool is_young_pause = heap_root_scope >= ROOTS_RECENT;
    if (heap_root_scope == ROOTS_RENEWED) {
        recent_entries.count = 0;
        for_each_entry(list_if_unsettled, NULL);
    }
    if (!is_young_pause)
        for_each_entry(visit_entry, visitor);
    size_t kept = 0;
    for (size_t i = 0; i < recent_entries.count; i++) {
        struct entry *entry = recent_entries.items[i];
        if (is_young_pause)
            visit_entry(entry, visitor);
        if (entry->string && !(is_young_pause && heap_is_settled(entry->string)))
            recent_entries.items[kept++] = entry;
    }
    recent_entries.count = kept;
}

void string_table_initialize(void) {
    table = cds_lfht_new_flavor(FIRST_BUCKET_COUNT, FIRST_BUCKET_COUNT, 0, 0, &urcu_memb_flavor, NULL);
    GUARANTEE(table, "there is memory for the table of strings");
    heap_add_weak_roots(visit_entries);
}
