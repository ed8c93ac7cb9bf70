#include "merapi/object/constant_pool.h"

#include <string.h>

#include "merapi/object/attribute_table.h"

#define AS_ATTRIBUTE_INFO(name, text, version, traits) {text, sizeof(text) - 1, version, traits},
const struct attribute_info attribute_table[ATTRIBUTE_UNKNOWN + 1] = {FOR_EACH_ATTRIBUTE(AS_ATTRIBUTE_INFO)};

const struct symbol *pool_utf8(const struct constant_pool *pool, uint32_t index) {
    ASSERT(pool_tag(pool, index) == CONSTANT_UTF8, "the parser has checked the index");
    const struct symbol *symbol = pool_resolved(pool, index);
    if (symbol)
        return symbol;
    struct pool_text text = pool_text(pool, index);
    symbol = symbol_intern_for(pool->symbols, text.bytes, text.length);
    /* Release: pairs with the acquire load in pool_resolved. Threads that race store the same symbol. */
    atomic_store_explicit(&pool->resolved[index], (uint32_t)(uintptr_t)symbol, memory_order_release);
    return symbol;
}

const struct symbol *pool_class_name(const struct constant_pool *pool, uint32_t index) {
    return pool_utf8(pool, pool_first_index(pool, index));
}

uint64_t pool_number_bits(const struct constant_pool *pool, uint32_t index) {
    const uint8_t *entry = pool_entry(pool, index);
    enum constant_tag tag = pool_tag(pool, index);
    if (tag == CONSTANT_LONG || tag == CONSTANT_DOUBLE)
        return (uint64_t)read_u4(entry) << 32 | read_u4(entry + 4);
    return read_u4(entry);
}

uint16_t pool_member_class_index(const struct constant_pool *pool, uint32_t index) {
    return pool_first_index(pool, index);
}

uint16_t pool_member_name_index(const struct constant_pool *pool, uint32_t index) {
    return pool_first_index(pool, pool_second_index(pool, index));
}

uint16_t pool_member_descriptor_index(const struct constant_pool *pool, uint32_t index) {
    return pool_second_index(pool, pool_second_index(pool, index));
}

const struct symbol *pool_member_name(const struct constant_pool *pool, uint32_t index) {
    return pool_utf8(pool, pool_member_name_index(pool, index));
}

const struct symbol *pool_member_descriptor(const struct constant_pool *pool, uint32_t index) {
    return pool_utf8(pool, pool_member_descriptor_index(pool, index));
}

enum attribute_kind attribute_kind_named(const char *name, size_t length) {
    enum attribute_kind kind = 0;
    while (kind < ATTRIBUTE_UNKNOWN &&
           (attribute_table[kind].name_length != length || memcmp(attribute_table[kind].name, name, length) != 0))
        kind++;
    return kind;
}

static struct attribute cursor_advance(struct attribute_cursor *cursor) {
    struct attribute attribute = {cursor->next + 6, read_u4(cursor->next + 2)};
    cursor->next = attribute.bytes + attribute.length;
    cursor->remaining--;
    return attribute;
}

struct attribute attribute_next(const struct constant_pool *pool, struct attribute_cursor *cursor, const char *name) {
    while (cursor->remaining > 0) {
        struct pool_text text = pool_text(pool, read_u2(cursor->next));
        struct attribute attribute = cursor_advance(cursor);
        if (pool_text_is(text, name) &&
            attribute_table[attribute_kind_named(text.bytes, text.length)].first_version <= pool_major_version(pool))
            return attribute;
    }
    return (struct attribute){0};
}

struct attribute attribute_find(const struct constant_pool *pool, const uint8_t *table, const char *name) {
    struct attribute_cursor cursor = attribute_cursor(table);
    return attribute_next(pool, &cursor, name);
}

const uint8_t *attribute_table_end(const uint8_t *table) {
    struct attribute_cursor cursor = attribute_cursor(table);
    while (cursor.remaining > 0)
        cursor_advance(&cursor);
    return cursor.next;
}
