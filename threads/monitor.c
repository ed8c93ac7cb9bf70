/* Locking: the lock stack, inflation, and ownership of inflated monitors.
 *
 * A contender inflates an object without its holder's help: it adds a monitor whose owner is anonymous and changes the
 * header. The holder finds out when its own CAS fails, and claims the monitor. Every CAS on a header is retried, since
 * another thread may install a hash at any time.
 *   [locks.one_place]  A thread's holds on an object are all on its lock stack, or all counted in the monitor. */
#include "merapi/threads/monitor.h"

#include <string.h>

#include "merapi/threads/waiting.h"
#include "threads/monitor_queue.h"

static uint32_t lock_state(const struct object *object) {
    /* Acquire: pairs with the CAS that inflates, which comes after the monitor is in the table. */
    return atomic_load_explicit(&object->header, memory_order_acquire) & HEADER_LOCK_MASK;
}

static bool change_lock_state(struct object *object, uint32_t from, uint32_t to) {
    uint64_t header = object_header(object);
    while ((header & HEADER_LOCK_MASK) == from) {
        if (atomic_compare_exchange_weak(&object->header, &header, header - from + to))
            return true;
    }
    return false;
}

/* The entries of one object on a lock stack. */
struct holds {
    uint32_t first;
    uint32_t count;
};

static struct holds find_holds(const struct lock_stack *stack, const struct object *object) {
    uint32_t end = stack->count;
    while (end > 0 && stack->objects[end - 1] != object)
        end--;
    uint32_t first = end;
    while (first > 0 && stack->objects[first - 1] == object)
        first--;
    return (struct holds){first, end - first};
}

static void insert_hold(struct lock_stack *stack, uint32_t index, struct object *object) {
    memmove(&stack->objects[index + 1], &stack->objects[index], (stack->count - index) * sizeof(struct object *));
    stack->objects[index] = object;
    stack->count++;
}

static void remove_holds(struct lock_stack *stack, struct holds holds) {
    stack->count -= holds.count;
    memmove(&stack->objects[holds.first], &stack->objects[holds.first + holds.count],
            (stack->count - holds.first) * sizeof(struct object *));
}

static void note_owned(struct thread *owner, struct monitor *monitor, uint64_t recursions) {
    monitor->recursions = recursions;
    monitor->next_owned = owner->owned_monitors;
    owner->owned_monitors = monitor;
}

static void note_given_up(struct thread *self, struct monitor *monitor) {
    struct monitor **link = &self->owned_monitors;
    while (*link != monitor)
        link = &(*link)->next_owned;
    *link = monitor->next_owned;
}

/* Moves a thread's holds from its lock stack to the monitor, which it makes if no contender has. */
static struct monitor *claim(struct thread *self, struct thread *holder, struct object *object) {
    struct holds holds = find_holds(&holder->lock_stack, object);
    struct monitor *monitor = monitor_of(self, object);
    change_lock_state(object, HEADER_LOCKED, HEADER_INFLATED);
    ASSERT(monitor_owner_id(monitor) == MONITOR_ANONYMOUS, "[locks.one_place]");
    atomic_fetch_add(&monitor->word, holder->lock_id - MONITOR_ANONYMOUS);
    remove_holds(&holder->lock_stack, holds);
    note_owned(holder, monitor, holds.count - 1);
    return monitor;
}

/* The object's monitor if it is inflated and the caller owns it, by name or anonymously. */
static struct monitor *owned_monitor(struct thread *self, struct object *object) {
    if (lock_state(object) != HEADER_INFLATED)
        return NULL;
    struct monitor *monitor = monitor_of(self, object);
    uint64_t owner = monitor_owner_id(monitor);
    if (LIKELY(owner == self->lock_id))
        return monitor;
    if (owner == MONITOR_ANONYMOUS && find_holds(&self->lock_stack, object).count > 0)
        return claim(self, self, object);
    return NULL;
}

static bool is_not_locked(void *object) {
    return lock_state(object) != HEADER_LOCKED;
}

static void inflate_contended(struct thread *self, struct object *object) {
    struct monitor *monitor = monitor_of(self, object);
    while (lock_state(object) != HEADER_INFLATED) {
        if (change_lock_state(object, HEADER_UNLOCKED, HEADER_INFLATED)) {
            /* The holder left meanwhile, so there is no anonymous owner after all. */
            atomic_fetch_add(&monitor->word, self->lock_id - MONITOR_ANONYMOUS);
            monitor_release(self, monitor);
            return;
        }
        change_lock_state(object, HEADER_LOCKED, HEADER_INFLATED);
    }
}

/* False if the object is inflated, by this call or another. */
static bool enter_on_lock_stack(struct thread *self, struct object *object) {
    struct lock_stack *stack = &self->lock_stack;
    /* The oldest lock makes room: the innermost are the ones that are taken often. */
    if (stack->count == LOCK_STACK_CAPACITY)
        claim(self, self, stack->objects[0]);
    struct holds holds = find_holds(stack, object);
    if (holds.count > 0) {
        insert_hold(stack, holds.first, object);
        return true;
    }
    if (spin_until(&self->lock_spins, LOCK_SPIN_NANOS, LOCK_SPIN_GAP, is_not_locked, object) &&
        change_lock_state(object, HEADER_UNLOCKED, HEADER_LOCKED)) {
        insert_hold(stack, stack->count, object);
        return true;
    }
    inflate_contended(self, object);
    return false;
}

static void enter_inflated(struct thread *self, struct object *object) {
    struct monitor *monitor = monitor_of(self, object);
    if (owned_monitor(self, object)) {
        monitor->recursions++;
        return;
    }
    monitor_acquire_contended(self, monitor);
    note_owned(self, monitor, 0);
}

/* The slow halves stay out of line, so that the common case, a free monitor in the cache, saves no registers. */
__attribute__((noinline)) static void enter_slowly(struct thread *self, struct handle object) {
    if (lock_state(handle_get(object)) != HEADER_INFLATED) {
        monitor_table_trim(self);
        if (enter_on_lock_stack(self, handle_get(object)))
            return;
    }
    enter_inflated(self, handle_get(object));
}

void monitor_enter(struct thread *self, struct handle object) {
    struct monitor *monitor = monitor_in_cache(self, *object.slot);
    if (LIKELY(monitor && monitor_try_acquire(self, monitor)))
        note_owned(self, monitor, 0);
    else
        enter_slowly(self, object);
}

static bool exit_on_lock_stack(struct thread *self, struct object *object) {
    struct holds holds = find_holds(&self->lock_stack, object);
    if (holds.count == 0 || (holds.count == 1 && !change_lock_state(object, HEADER_LOCKED, HEADER_UNLOCKED)))
        return false;
    remove_holds(&self->lock_stack, (struct holds){holds.first, 1});
    return true;
}

static void give_up(struct thread *self, struct monitor *monitor) {
    note_given_up(self, monitor);
    monitor_release(self, monitor);
}

__attribute__((noinline)) static bool exit_slowly(struct thread *self, struct object *object) {
    if (exit_on_lock_stack(self, object))
        return true;
    struct monitor *monitor = owned_monitor(self, object);
    if (!monitor)
        return false;
    if (monitor->recursions > 0)
        monitor->recursions--;
    else
        give_up(self, monitor);
    return true;
}

bool monitor_exit(struct thread *self, struct object *object) {
    struct monitor *latest = self->owned_monitors;
    if (UNLIKELY(!latest || latest->object != object || latest->recursions > 0))
        return exit_slowly(self, object);
    give_up(self, latest);
    return true;
}

void monitors_exit_all(struct thread *self) {
    while (self->lock_stack.count > 0)
        monitor_exit(self, self->lock_stack.objects[self->lock_stack.count - 1]);
    while (self->owned_monitors)
        give_up(self, self->owned_monitors);
}

bool monitor_is_held(struct thread *self, struct object *object) {
    return find_holds(&self->lock_stack, object).count > 0 || owned_monitor(self, object);
}

enum monitor_result monitor_wait(struct thread *self, struct handle object, int64_t timeout_nanos,
                                 bool is_interruptible) {
    if (!monitor_is_held(self, handle_get(object)))
        return MONITOR_NOT_OWNER;
    if (is_interruptible && thread_take_interrupt(self))
        return MONITOR_INTERRUPTED;
    monitor_table_trim(self);
    struct monitor *monitor = owned_monitor(self, handle_get(object));
    if (!monitor)
        monitor = claim(self, self, handle_get(object));

    uint64_t recursions = monitor->recursions;
    note_given_up(self, monitor);
    int64_t deadline = timeout_nanos == 0 ? NO_DEADLINE : deadline_after(timeout_nanos);
    bool is_notified = monitor_await_notification(self, monitor, deadline, is_interruptible);
    note_owned(self, monitor, recursions);
    return !is_notified && is_interruptible && thread_take_interrupt(self) ? MONITOR_INTERRUPTED : MONITOR_DONE;
}

bool monitor_notify(struct thread *self, struct object *object, bool all) {
    /* Nobody waits on an object that is on a lock stack: waiting inflates it, and keeps it so. */
    if (find_holds(&self->lock_stack, object).count > 0)
        return true;
    struct monitor *monitor = owned_monitor(self, object);
    if (monitor)
        monitor_notify_waiters(monitor, all);
    return monitor != NULL;
}

void monitors_visit_held(struct thread *thread, struct root_visitor *visitor) {
    struct lock_stack *stack = &thread->lock_stack;
    for (uint32_t i = stack->count; i-- > 0;) {
        if (i == 0 || stack->objects[i] != stack->objects[i - 1])
            root_visit(visitor, &stack->objects[i]);
    }
    for (struct monitor *monitor = thread->owned_monitors; monitor; monitor = monitor->next_owned)
        root_visit(visitor, &monitor->object);
}

struct object *monitor_object(const struct monitor *monitor) {
    return monitor->object;
}

static void claim_inflated(struct thread *self, struct thread *holder) {
    struct lock_stack *stack = &holder->lock_stack;
    for (uint32_t i = 0; i < stack->count;) {
        if (lock_state(stack->objects[i]) == HEADER_INFLATED)
            claim(self, holder, stack->objects[i]);
        else
            i++;
    }
}

void monitors_identify_owners(void) {
    for (size_t i = 0; i < threads_count(); i++)
        claim_inflated(thread_current(), threads_at(i));
}

struct thread *monitor_owner(const struct monitor *monitor) {
    uint64_t owner = monitor_owner_id(monitor);
    ASSERT(owner != MONITOR_ANONYMOUS, "owners have been identified");
    return (struct thread *)(uintptr_t)owner;
}
