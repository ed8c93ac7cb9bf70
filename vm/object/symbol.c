/* The symbol table. Symbols lie packed in an arena of their own, and are never freed. */
#include "merapi/object/symbol.h"

#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/lock.h"
#include "vm/object/rcu_table.h"

enum {
    BOOT_SYMBOL_COUNT = 20000, /* Enough to start a program without growing the table. */
    BLOCK_SIZE = 16 * KB,
};

struct spelling {
    const char *bytes;
    size_t length;
    uint32_t hash;
};

const struct symbol *known_symbols[KNOWN_SYMBOL_COUNT];

static struct lock table_lock = LOCK_INITIALIZER(LOCK_RANK_SYMBOL_TABLE);
static struct rcu_table table;
static struct arena *arena;
static char *block_top;
static size_t block_room;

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

static inline const struct symbol *find(const struct spelling *spelling) {
    return rcu_table_find(&table, spelling->hash, is_spelled, spelling);
}

static struct symbol *allocate(size_t length) {
    size_t size = align_up(sizeof(struct symbol) + length + 1, _Alignof(struct symbol));
    if (size > block_room) {
        if (size > BLOCK_SIZE / 16)
            return arena_allocate(arena, size);
        block_top = arena_allocate(arena, BLOCK_SIZE);
        block_room = BLOCK_SIZE;
    }
    struct symbol *symbol = (struct symbol *)block_top;
    block_top += size;
    block_room -= size;
    return symbol;
}

static const struct symbol *spell(struct symbol *symbol, const struct spelling *spelling) {
    symbol->hash = spelling->hash;
    symbol->length = (uint32_t)spelling->length;
    memcpy(symbol->text, spelling->bytes, spelling->length);
    return symbol;
}

const struct symbol *symbol_new_private(struct arena *owner, const char *bytes, size_t length) {
    return spell(arena_allocate(owner, sizeof(struct symbol) + length + 1),
                 &(struct spelling){bytes, length, hash_bytes(bytes, length)});
}

static const struct symbol *insert(const struct spelling *spelling) {
    LOCK_SCOPE(&table_lock);
    const struct symbol *rival = find(spelling);
    if (rival)
        return rival;
    const struct symbol *symbol = spell(allocate(spelling->length), spelling);
    rcu_table_add(&table, symbol->hash, symbol);
    return symbol;
}

const struct symbol *symbol_intern(const char *bytes, size_t length) {
    struct spelling spelling = {bytes, length, hash_bytes(bytes, length)};
    const struct symbol *symbol = find(&spelling);
    return symbol ? symbol : insert(&spelling);
}

const struct symbol *symbol_from_text(const char *text) {
    return symbol_intern(text, strlen(text));
}

const struct symbol *symbol_find(const char *bytes, size_t length) {
    return find(&(struct spelling){bytes, length, hash_bytes(bytes, length)});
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
