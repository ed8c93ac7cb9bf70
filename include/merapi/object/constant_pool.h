/* A class's constant pool, with the class file's own indices, and views of the attributes that stay in the file.
 * The parser has checked every index and length, so readers check nothing. */
#pragma once
#include "merapi/object/class.h"

enum __attribute__((packed)) constant_tag {
    CONSTANT_UNUSABLE = 0,
    CONSTANT_UTF8 = 1,
    CONSTANT_INTEGER = 3,
    CONSTANT_FLOAT = 4,
    CONSTANT_LONG = 5,
    CONSTANT_DOUBLE = 6,
    CONSTANT_CLASS = 7,
    CONSTANT_STRING = 8,
    CONSTANT_FIELD = 9,
    CONSTANT_METHOD = 10,
    CONSTANT_INTERFACE_METHOD = 11,
    CONSTANT_NAME_AND_TYPE = 12,
    CONSTANT_METHOD_HANDLE = 15,
    CONSTANT_METHOD_TYPE = 16,
    CONSTANT_DYNAMIC = 17,
    CONSTANT_INVOKE_DYNAMIC = 18,
    CONSTANT_MODULE = 19,
    CONSTANT_PACKAGE = 20,
};

/* Whether ldc or a bootstrap method can take such an entry. */
static inline bool constant_tag_is_loadable(enum constant_tag tag) {
    return (tag >= CONSTANT_INTEGER && tag <= CONSTANT_STRING) ||
           (tag >= CONSTANT_METHOD_HANDLE && tag <= CONSTANT_DYNAMIC);
}

struct constant_pool {
    struct class *holder;
    struct symbol_owner *symbols; /* NULL unless the holder could be unloaded. */
    const uint8_t *file;          /* The class file, in the holder's arena. */
    const uint32_t *offsets;      /* Of each entry's tag in the file; 0 for an unusable index. */
    /* For each entry, 0 or a metadata address: a symbol (Utf8, interned on first use), a class, a field, a method,
     * or the root of a constant's object. With RESOLUTION_FAILED set, the root of the error that it failed with. */
    _Atomic uint32_t *resolved;
    const uint32_t *bootstrap_offsets; /* Of each BootstrapMethods entry in the file. */
    uint16_t count;
    uint16_t bootstrap_count;
    uint16_t this_index; /* The class entry of the holder itself. */
};

enum { RESOLUTION_FAILED = 1 };

static inline uint16_t read_u2(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static inline uint32_t read_u4(const uint8_t *bytes) {
    return (uint32_t)read_u2(bytes) << 16 | read_u2(bytes + 2);
}

/* CONSTANT_UNUSABLE for any index that is out of range. */
static inline enum constant_tag pool_tag(const struct constant_pool *pool, uint32_t index) {
    return index < pool->count && pool->offsets[index] ? pool->file[pool->offsets[index]] : CONSTANT_UNUSABLE;
}

/* The entry's bytes in the file, after its tag. */
static inline const uint8_t *pool_entry(const struct constant_pool *pool, uint32_t index) {
    return pool->file + pool->offsets[index] + 1;
}

/* What the entry resolved to; NULL if it has not been resolved, or has failed. */
static inline void *pool_resolved(const struct constant_pool *pool, uint32_t index) {
    /* Acquire: pairs with the release that publishes a resolution. */
    uint32_t word = atomic_load_explicit(&pool->resolved[index], memory_order_acquire);
    return word & RESOLUTION_FAILED ? NULL : (void *)(uintptr_t)word;
}

/* The entry that the first, or the second, index in an entry names. */
static inline uint16_t pool_first_index(const struct constant_pool *pool, uint32_t index) {
    return read_u2(pool_entry(pool, index));
}

static inline uint16_t pool_second_index(const struct constant_pool *pool, uint32_t index) {
    return read_u2(pool_entry(pool, index) + 2);
}

static inline uint16_t pool_major_version(const struct constant_pool *pool) {
    return read_u2(pool->file + 6);
}

/* A Utf8 entry as it lies in the file: not interned, and with no NUL at its end. */
struct pool_text {
    const char *bytes;
    uint32_t length;
};

static inline struct pool_text pool_text(const struct constant_pool *pool, uint32_t index) {
    const uint8_t *entry = pool_entry(pool, index);
    return (struct pool_text){(const char *)entry + 2, read_u2(entry)};
}

static inline bool pool_text_is(struct pool_text text, const char *string) {
    return text.length == __builtin_strlen(string) && __builtin_memcmp(text.bytes, string, text.length) == 0;
}

const struct symbol *pool_utf8(const struct constant_pool *pool, uint32_t index);
const struct symbol *pool_class_name(const struct constant_pool *pool, uint32_t index);
uint64_t pool_number_bits(const struct constant_pool *pool, uint32_t index); /* Int and float are zero-extended. */

/* For field, method, dynamic and invokedynamic entries. The last two have a bootstrap index in place of a class. */
uint16_t pool_member_class_index(const struct constant_pool *pool, uint32_t index);
const struct symbol *pool_member_name(const struct constant_pool *pool, uint32_t index);
const struct symbol *pool_member_descriptor(const struct constant_pool *pool, uint32_t index);
uint16_t pool_member_name_index(const struct constant_pool *pool, uint32_t index);
uint16_t pool_member_descriptor_index(const struct constant_pool *pool, uint32_t index);

struct attribute {
    const uint8_t *bytes; /* NULL if there is no such attribute. */
    uint32_t length;
};

/* Finds the first attribute of that name in a table, which starts at its count and may be NULL. One that is newer
 * than the file's version has not been checked, and counts as absent. */
struct attribute attribute_find(const struct constant_pool *pool, const uint8_t *table, const char *name);
const uint8_t *attribute_table_end(const uint8_t *table);

/* Walks a table, for attributes that may occur more than once. */
struct attribute_cursor {
    const uint8_t *next;
    uint32_t remaining;
};

static inline struct attribute_cursor attribute_cursor(const uint8_t *table) {
    return table ? (struct attribute_cursor){table + 2, read_u2(table)} : (struct attribute_cursor){0};
}

struct attribute attribute_next(const struct constant_pool *pool, struct attribute_cursor *cursor, const char *name);
