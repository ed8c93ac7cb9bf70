/* Symbols: interned names and descriptors in modified UTF-8, so that comparing two is comparing two pointers.
 * Lookups take no lock.
 *   [symbol.unique]  Equal bytes give the same symbol.
 *   [symbol.frozen]  A symbol's bytes never change or move, and end in a NUL. */
#pragma once
#include "merapi/base/support.h"

struct symbol {
    uint32_t hash;
    uint32_t length;
    char text[];
};

#define FOR_EACH_KNOWN_SYMBOL(X) /* name, text */ \
    X(INIT, "<init>")                             \
    X(CLINIT, "<clinit>")                         \
    X(FILL_IN_STACK_TRACE, "fillInStackTrace")    \
    X(VOID_DESCRIPTOR, "()V")                     \
    X(FINALIZE, "finalize")

#define AS_KNOWN_SYMBOL(name, text) SYMBOL_##name,
enum known_symbol { FOR_EACH_KNOWN_SYMBOL(AS_KNOWN_SYMBOL) KNOWN_SYMBOL_COUNT };
extern const struct symbol *known_symbols[KNOWN_SYMBOL_COUNT];
#define SYMBOL(name) (known_symbols[SYMBOL_##name])

void symbol_table_initialize(void);
const struct symbol *symbol_intern(const char *bytes, size_t length);
const struct symbol *symbol_from_text(const char *text);
const struct symbol *symbol_find(const char *bytes, size_t length); /* NULL if it was never interned. */
/* A name that nothing looks up, such as a hidden class's. It dies with the arena, and is exempt from [symbol.unique].
 */
struct arena;
const struct symbol *symbol_new_private(struct arena *owner, const char *bytes, size_t length);
bool symbol_is(const struct symbol *symbol, const char *text);
