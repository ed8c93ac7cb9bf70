/* Roots: pointers to objects from outside the heap, which collectors update. */
#pragma once
#include "merapi/object/object.h"

struct root_visitor {
    /* Called for slots that are not NULL, once each. A weak visitor stores NULL if the object is dead. */
    void (*visit)(struct root_visitor *visitor, struct object **slot);
};

static inline void root_visit(struct root_visitor *visitor, struct object **slot) {
    if (*slot)
        visitor->visit(visitor, slot);
}

/* How C code holds an object across a safepoint: the address of any root. A NULL slot stands for null. */
struct handle {
    struct object **slot;
};

#define NULL_HANDLE ((struct handle){NULL})

static inline struct object *handle_get(struct handle handle) {
    return handle.slot ? *handle.slot : NULL;
}

/* Long-lived roots with fixed addresses, carved from an arena so that generated code can name them. Thread-safe. */
struct root_table;

struct root_table *root_table_create(struct arena *arena);
struct object **root_table_add(struct root_table *table, struct object *object); /* The object may be NULL. */
void root_table_remove(struct root_table *table, struct object **slot);
bool root_table_contains(struct root_table *table, struct object **slot);
void root_table_visit(struct root_table *table, struct root_visitor *visitor); /* With the world stopped. */
/* Shows a copy of each root, so other threads may add to the table meanwhile. None may remove. */
void root_table_visit_copies(struct root_table *table, struct root_visitor *visitor);
