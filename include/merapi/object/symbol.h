/* Symbols: interned names and descriptors in modified UTF-8, so that comparing two is comparing two pointers.
 * Lookups take no lock.
 *   [symbol.unique]  Equal bytes give the same symbol.
 *   [symbol.frozen]  A symbol's bytes never change or move, and end in a NUL.
 *   [symbol.owned]   A symbol lives while any of its owners does. One that was ever interned with none is permanent. */
#pragma once
#include "merapi/base/support.h"

struct symbol {
    uint32_t hash;
    uint32_t length;
    _Atomic uint32_t owner_count;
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
/* NULL if there is no such symbol. It gains no owner, so it is good only up to the next safepoint. */
const struct symbol *symbol_find(const char *bytes, size_t length);

/* Holds symbols for a class group, or for the length of a call. A zeroed one is ready; NULL stands for no owner. */
struct symbol_owner {
    struct rcu_table *held;
};
const struct symbol *symbol_intern_for(struct symbol_owner *owner, const char *bytes, size_t length);
void symbol_owner_release(struct symbol_owner *owner);
#define SYMBOL_OWNER(name) CLEANUP(symbol_owner_release) struct symbol_owner name = {0}
/* Lets new symbols take the memory of the dead ones. The world is stopped. */
void symbols_recycle(void);

bool symbol_is(const struct symbol *symbol, const char *text);
