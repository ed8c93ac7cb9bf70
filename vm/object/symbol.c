/* The symbol table. Symbols lie packed in an arena of their own, where a dead one's place goes to a new one of its
 * size. A lookup without the lock can miss a symbol while another is being removed, so a miss is checked under the
 * lock. */
#include "merapi/object/symbol.h"

#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/lock.h"
#include "merapi/base/memory.h"
#include "vm/object/rcu_table.h"

#define PERMANENT UINT32_MAX /* As a count of owners. */

enum {
    BOOT_SYMBOL_COUNT = 20000, /* Enough to start a program without growing the table. */
    BLOCK_SIZE = 16 * KB,
    LARGEST_PACKED = BLOCK_SIZE / 16, /* Above this, sizes are powers of two. */
    SIZE_STEP = _Alignof(struct symbol),
    BIN_COUNT = LARGEST_PACKED / SIZE_STEP + 32,
};

struct spelling {
    const char *bytes;
    size_t length;
    uint32_t hash;
};

/* The dead symbols of one size, linked through their hashes. Lookups may still be reading the retired ones. */
struct bin {
    struct symbol *free;
    struct symbol *retired;
    struct symbol *first_retired;
};

const struct symbol *known_symbols[KNOWN_SYMBOL_COUNT];

static struct lock table_lock = LOCK_INITIALIZER(LOCK_RANK_SYMBOL_TABLE);
static struct rcu_table table;
static struct arena *arena;
static char *block_top;
static size_t block_room;
static struct bin bins[BIN_COUNT];
static bool has_retired;

static uint64_t load_bytes(const char *bytes, size_t count) {
    uint64_t word = 0;
    memcpy(&word, bytes, count);
    return word;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 32;
}

/* Takes a word at a time. The last load overlaps the one before it, so there is no loop over the odd bytes. */
static uint32_t hash_bytes(const char *bytes, size_t length) {
    uint64_t hash = mix(0, length);
    if (length >= 8) {
        for (size_t i = 0; i + 8 < length; i += 8)
            hash = mix(hash, load_bytes(bytes + i, 8));
        return (uint32_t)mix(hash, load_bytes(bytes + length - 8, 8));
    }
    if (length >= 4)
        return (uint32_t)mix(hash, load_bytes(bytes, 4) << 32 | load_bytes(bytes + length - 4, 4));
    for (size_t i = 0; i < length; i++)
        hash = mix(hash, (uint8_t)bytes[i]);
    return (uint32_t)hash;
}

static bool is_spelled(const void *value, const void *context) {
    const struct symbol *symbol = value;
    const struct spelling *spelling = context;
    return symbol->length == spelling->length && memcmp(symbol->text, spelling->bytes, spelling->length) == 0;
}

static inline struct symbol *find(const struct spelling *spelling) {
    return rcu_table_find(&table, spelling->hash, is_spelled, spelling);
}

static size_t size_for(size_t length) {
    size_t size = align_up(sizeof(struct symbol) + length + 1, SIZE_STEP);
    return size <= LARGEST_PACKED ? size : (size_t)2 << (63 - __builtin_clzl(size - 1));
}

static struct bin *bin_for(size_t size) {
    return &bins[size <= LARGEST_PACKED ? size / SIZE_STEP : LARGEST_PACKED / SIZE_STEP + (size_t)__builtin_ctzl(size)];
}

static struct symbol *allocate(size_t length) {
    size_t size = size_for(length);
    struct bin *bin = bin_for(size);
    if (bin->free) {
        struct symbol *symbol = bin->free;
        bin->free = (struct symbol *)(uintptr_t)symbol->hash;
        return memset(symbol, 0, size);
    }
    if (size > block_room) {
        if (size > LARGEST_PACKED)
            return arena_allocate(arena, size);
        block_top = arena_allocate(arena, BLOCK_SIZE);
        block_room = BLOCK_SIZE;
    }
    struct symbol *symbol = (struct symbol *)block_top;
    block_top += size;
    block_room -= size;
    return symbol;
}

static struct symbol *spell(struct symbol *symbol, const struct spelling *spelling) {
    symbol->hash = spelling->hash;
    symbol->length = (uint32_t)spelling->length;
    memcpy(symbol->text, spelling->bytes, spelling->length);
    return symbol;
}

static void add_owner(struct symbol *symbol, struct symbol_owner *owner) {
    if (!owner)
        atomic_store_explicit(&symbol->owner_count, PERMANENT, memory_order_relaxed);
    if (!owner || symbol->owner_count == PERMANENT)
        return;
    if (!owner->held)
        owner->held = memory_allocate_zeroed(sizeof *owner->held);
    if (rcu_table_get(owner->held, symbol))
        return;
    rcu_table_put(owner->held, symbol, symbol);
    symbol->owner_count++;
}

static const struct symbol *insert(struct symbol_owner *owner, const struct spelling *spelling) {
    LOCK_SCOPE(&table_lock);
    struct symbol *symbol = find(spelling);
    if (!symbol) {
        symbol = spell(allocate(spelling->length), spelling);
        rcu_table_add(&table, symbol->hash, symbol);
    }
    add_owner(symbol, owner);
    return symbol;
}

/* The old verifier interns from native code, which no safepoint waits for. So the count is read under liburcu. */
const struct symbol *symbol_intern_for(struct symbol_owner *owner, const char *bytes, size_t length) {
    struct spelling spelling = {bytes, length, hash_bytes(bytes, length)};
    urcu_memb_read_lock();
    const struct symbol *symbol = find(&spelling);
    bool is_permanent = symbol && symbol->owner_count == PERMANENT;
    urcu_memb_read_unlock();
    return is_permanent ? symbol : insert(owner, &spelling);
}

const struct symbol *symbol_intern(const char *bytes, size_t length) {
    return symbol_intern_for(NULL, bytes, length);
}

static void drop_owner(void *value) {
    struct symbol *symbol = value;
    if (symbol->owner_count == PERMANENT || --symbol->owner_count > 0)
        return;
    rcu_table_remove(&table, symbol->hash, symbol);
    struct bin *bin = bin_for(size_for(symbol->length));
    if (!bin->retired)
        bin->first_retired = symbol;
    symbol->hash = (uint32_t)(uintptr_t)bin->retired;
    bin->retired = symbol;
    has_retired = true;
}

void symbol_owner_release(struct symbol_owner *owner) {
    if (!owner->held)
        return;
    LOCK_SCOPE(&table_lock);
    rcu_table_for_each(owner->held, drop_owner);
    rcu_table_free(owner->held);
    memory_free(owner->held);
    owner->held = NULL;
}

void symbols_recycle(void) {
    LOCK_SCOPE(&table_lock);
    if (!has_retired)
        return;
    has_retired = false;
    urcu_memb_synchronize_rcu();
    for (struct bin *bin = bins; bin < bins + BIN_COUNT; bin++) {
        if (!bin->retired)
            continue;
        bin->first_retired->hash = (uint32_t)(uintptr_t)bin->free;
        *bin = (struct bin){.free = bin->retired};
    }
}

const struct symbol *symbol_from_text(const char *text) {
    return symbol_intern(text, strlen(text));
}

const struct symbol *symbol_find(const char *bytes, size_t length) {
    struct spelling spelling = {bytes, length, hash_bytes(bytes, length)};
    const struct symbol *symbol = find(&spelling);
    if (symbol)
        return symbol;
    LOCK_SCOPE(&table_lock);
    return find(&spelling);
}

bool symbol_is(const struct symbol *symbol, const char *text) {
    return strcmp(symbol->text, text) == 0;
}

void symbol_table_initialize(void) {
    if (arena)
        return;
    arena = arena_create();
    rcu_table_reserve(&table, BOOT_SYMBOL_COUNT);
#define AS_TEXT(name, text) text,
    static const char *const texts[] = {FOR_EACH_KNOWN_SYMBOL(AS_TEXT)};
    for (size_t i = 0; i < KNOWN_SYMBOL_COUNT; i++)
        known_symbols[i] = symbol_from_text(texts[i]);
}
