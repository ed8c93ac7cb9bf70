#include "vm/classes/supertypes.h"

#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/vector.h"

typedef VECTOR(const struct class *) class_list;

static const struct itable_entry no_interfaces[1];

static uint32_t narrow(const struct class *class) {
    return (uint32_t)(uintptr_t) class;
}

static void join_display(struct class *class) {
    for (size_t depth = 0; depth < CLASS_DISPLAY_DEPTH; depth++) {
        if (class->display[depth] == 0) {
            class->display[depth] = narrow(class);
            class->display_offset = (uint32_t)(offsetof(struct class, display) + depth * sizeof class->display[0]);
            return;
        }
    }
}

size_t supertypes_count_secondaries(const struct class *class) {
    size_t count = 0;
    while (class->secondary_supers[count] != 0)
        count++;
    return count;
}

static void extend_secondaries(struct class *class, const struct class *parent, const struct class *const *others,
                               size_t other_count) {
    size_t count = supertypes_count_secondaries(class);
    uint32_t *supers = arena_allocate(class->arena, (count + other_count + 2) * sizeof *supers);
    uint32_t *next = supers;
    if (class->display_offset == 0) {
        *next++ = narrow(class);
        class->secondary_mask |= class->secondary_bit;
    }
    for (size_t i = 0; i < other_count; i++) {
        if (!class_is_subtype(parent, others[i])) {
            *next++ = narrow(others[i]);
            class->secondary_mask |= others[i]->secondary_bit;
        }
    }
    memcpy(next, class->secondary_supers, count * sizeof *supers);
    class->secondary_supers = supers;
}

void supertypes_set(struct class *class, const struct class *parent, bool may_be_primary,
                    const struct class *const *others, size_t other_count) {
    static _Atomic uint32_t secondary_count;
    if (parent) {
        memcpy(class->display, parent->display, sizeof class->display);
        class->secondary_mask = parent->secondary_mask;
    }
    class->secondary_supers = parent ? parent->secondary_supers : arena_allocate(class->arena, sizeof(uint32_t));
    if (may_be_primary)
        join_display(class);
    if (class->display_offset == 0)
        class->secondary_bit = (uint64_t)1 << atomic_fetch_add_explicit(&secondary_count, 1, memory_order_relaxed) % 64;
    if (class->display_offset == 0 || other_count > 0)
        extend_secondaries(class, parent, others, other_count);
}

/* Whether the superclass, or one of the first `count` direct interfaces, has brought the interface already. */
static bool is_listed(const struct class *class, int count, const struct class *interface) {
    for (int i = 0; i < count; i++)
        if (class_is_subtype(class->interfaces[i], interface))
            return true;
    return class_is_subtype(class->super, interface);
}

static void list_new_interfaces(const struct class *class, class_list *added) {
    for (int i = 0; i < class->interface_count; i++) {
        const struct class *direct = class->interfaces[i];
        if (is_listed(class, i, direct))
            continue;
        VECTOR_PUSH(added, direct);
        for (const struct itable_entry *entry = direct->itable; entry->interface; entry++)
            if (!is_listed(class, i, entry->interface))
                VECTOR_PUSH(added, entry->interface);
    }
}

static const struct itable_entry *create_itable(const struct class *class, const class_list *added) {
    const struct itable_entry *inherited = class->super ? class->super->itable : no_interfaces;
    size_t count = 0;
    while (inherited[count].interface)
        count++;
    if (count + added->count == 0 && class->super)
        return inherited;
    struct itable_entry *itable = arena_allocate(class->arena, (count + added->count + 1) * sizeof *itable);
    for (size_t i = 0; i < count; i++)
        itable[i].interface = inherited[i].interface;
    for (size_t i = 0; i < added->count; i++)
        itable[count + i].interface = (struct class *)added->items[i];
    return itable;
}

void supertypes_set_from_declaration(struct class *class) {
    class_list added = {0};
    list_new_interfaces(class, &added);
    class->itable = create_itable(class, &added);
    supertypes_set(class, class->super, !class_is_interface(class), added.items, added.count);
    VECTOR_FREE(&added);
}
