/* A loader has one constraint for each constrained name that it has not loaded. Constraints that must agree form a
 * ring; when any of them learns the class, all do. The ring stays, since that class may be unloaded before them. */
#include "vm/classes/constraints.h"

#include <string.h>

#include "merapi/base/arena.h"
#include "vm/classes/loader.h"

struct constraint {
    struct class *class;
    struct constraint *next;
    const struct root_group *owner;
};

/* The class that the loader has by this name, or is bound to. */
static struct class *meaning_of(const struct loader *loader, const struct symbol *name) {
    struct class *class = rcu_table_get(&loader->dictionary, name);
    const struct constraint *constraint = class ? NULL : rcu_table_get(&loader->constraints, name);
    return constraint ? constraint->class : class;
}

static struct constraint *constraint_for(struct loader *loader, const struct symbol *name) {
    struct constraint *constraint = rcu_table_get(&loader->constraints, name);
    if (!constraint) {
        constraint = arena_allocate(loader->group->arena, sizeof *constraint);
        constraint->next = constraint;
        constraint->owner = &loader->group->roots;
        rcu_table_put(&loader->constraints, name, constraint);
    }
    return constraint;
}

static void bind(struct constraint *constraint, struct class *class) {
    for (; !constraint->class; constraint = constraint->next)
        constraint->class = class;
}

/* Walks both rings in step, so the cost is that of the shorter. */
static bool share_ring(const struct constraint *first, const struct constraint *second) {
    const struct constraint *from_first = first->next;
    const struct constraint *from_second = second->next;
    while (from_first != first && from_second != second) {
        if (from_first == second || from_second == first)
            return true;
        from_first = from_first->next;
        from_second = from_second->next;
    }
    return false;
}

static void join(struct constraint *first, struct constraint *second) {
    if (share_ring(first, second))
        return;
    struct constraint *after_first = first->next;
    first->next = second->next;
    second->next = after_first;
}

static bool impose(const struct symbol *name, struct loader *first, struct loader *second) {
    LOCK_SCOPE(&loading_lock);
    struct class *first_class = meaning_of(first, name);
    struct class *second_class = meaning_of(second, name);
    if (first_class && second_class && first_class != second_class)
        return false;
    if (first_class && !second_class)
        bind(constraint_for(second, name), first_class);
    else if (second_class && !first_class)
        bind(constraint_for(first, name), second_class);
    /* A class in a dictionary lives as long as that loader, so only other constraints need a ring. */
    if (!rcu_table_get(&first->dictionary, name) && !rcu_table_get(&second->dictionary, name))
        join(constraint_for(first, name), constraint_for(second, name));
    return true;
}

/* The class name that starts at `start` in the descriptor, or the array type whose element it is. */
static const struct symbol *type_around(const struct symbol *descriptor, const char *start, const struct symbol *name) {
    const char *letter = start - 1;
    const char *first = letter;
    while (first > descriptor->text && first[-1] == '[')
        first--;
    return first == letter ? name : symbol_intern(first, (size_t)(descriptor_skip(first) - first));
}

const struct symbol *constraints_impose(const struct symbol *descriptor, struct loader *first, struct loader *second) {
    if (first == second)
        return NULL;
    for (const char *text = descriptor->text; (text = strchr(text, 'L'));) {
        const char *start = text + 1;
        text = strchr(start, ';');
        /* There is only one class of each such name, so loaders cannot disagree. */
        if (strncmp(start, "java/", strlen("java/")) == 0)
            continue;
        const struct symbol *name = symbol_intern(start, (size_t)(text - start));
        if (!impose(name, first, second))
            return type_around(descriptor, start, name);
    }
    return NULL;
}

struct class *constraints_settle(struct loader *loader, struct class *class) {
    ASSERT(lock_is_held(&loading_lock), "the dictionary and the constraints change together");
    struct constraint *constraint = rcu_table_get(&loader->constraints, class->name);
    if (!constraint)
        return class;
    bind(constraint, class);
    return constraint->class;
}

static void purge_constraint(void *value) {
    struct constraint *constraint = value;
    if (constraint->class && class_is_dead(constraint->class))
        constraint->class = NULL;
    while (constraint->next->owner->is_unreached)
        constraint->next = constraint->next->next;
}

void constraints_purge(struct loader *loader) {
    rcu_table_for_each(&loader->constraints, purge_constraint);
}
