/* The Java heap, as the rest of the VM sees it. Nothing outside gc/ asks which collector is running. */
#pragma once
#include "merapi/threads/thread.h"

/* Reserves the heap as the flags say, after the metaspace and the code cache and before the first thread attaches.
 * Sets object_layout.reference_shift. */
void heap_initialize(void);

/* Zeroed memory of an aligned size, or NULL when the heap is full even after soft references are cleared.
 * The caller stores the header, and an array's length or a mirror's size, before its next safepoint. */
MAY_COLLECT struct object *heap_allocate(struct thread *self, size_t size);

#define HEAP_FULL_MESSAGE "Java heap space"
#define HEAP_OVERHEAD_MESSAGE "GC overhead limit exceeded"
const char *heap_failure_message(void); /* One of those two, after this thread's allocation has failed. */

/* The write barrier, which generated code repeats: after a reference is stored at an address, if the address's card
 * is not CARD_DIRTY, make it so, and then its summary byte too. The collector is told of every CARDS_PER_REPORT. */
enum { CARD_SHIFT = 9, CARD_SUMMARY_SHIFT = 16, CARD_CLEAN = 0, CARD_DIRTY = 1, CARDS_PER_REPORT = 256 };
extern _Atomic size_t heap_dirtied_cards;

static inline void heap_mark_card(struct thread *self, const void *address) {
    uint8_t *card = &self->card_table[(uintptr_t)address >> CARD_SHIFT];
    if (__atomic_load_n(card, __ATOMIC_RELAXED) == CARD_DIRTY)
        return;
    __atomic_store_n(card, CARD_DIRTY, __ATOMIC_RELAXED);
    __atomic_store_n(&self->card_summary[(uintptr_t)address >> CARD_SUMMARY_SHIFT], CARD_DIRTY, __ATOMIC_RELAXED);
    if (++self->dirtied_cards == 0)
        atomic_fetch_add_explicit(&heap_dirtied_cards, CARDS_PER_REPORT, memory_order_relaxed);
}

/* The snapshot barrier, which generated code repeats if the collector marks concurrently: while marking goes on, a
 * thread logs each reference that it is about to overwrite, and each that it reads through a weak one. */
bool heap_marks_concurrently(void);
extern bool heap_is_marking; /* Changes only while the world is stopped. Each thread has a copy. */
void heap_flush_snapshot(struct thread *thread);

static inline void heap_log_snapshot(struct thread *self, reference target) {
    if (!target)
        return;
    self->snapshot.references[self->snapshot.count++] = target;
    if (self->snapshot.count == SNAPSHOT_LOG_CAPACITY)
        heap_flush_snapshot(self);
}

/* For an object that was found in a weak table. Returns it. */
static inline struct object *heap_keep_alive(struct object *object) {
    if (UNLIKELY(heap_is_marking))
        heap_log_snapshot(thread_current(), reference_encode(object));
    return object;
}

static inline void heap_store_reference(struct thread *self, struct object *object, size_t offset,
                                        struct object *value) {
    if (UNLIKELY(heap_is_marking))
        heap_log_snapshot(self, OBJECT_FIELD(volatile reference, object, offset));
    atomic_signal_fence(memory_order_release); /* The value's own fields are stored first. */
    OBJECT_FIELD(volatile reference, object, offset) = reference_encode(value);
    heap_mark_card(self, (char *)object + offset);
}

static inline void array_store(struct thread *self, struct object *array, int32_t index, struct object *value) {
    heap_store_reference(self, array, array_reference_offset(index), value);
}

/* Copies between ranges that may overlap, never tearing a reference, with the barrier. Checks no types. */
void heap_copy_references(struct thread *self, reference *to, const reference *from, size_t count);
/* Copies all but the header into a new object of the same class and size, with the barrier. */
void heap_copy_object(struct thread *self, struct object *to, const struct object *from);

/* Keeps an object where it is, for a JNI critical section. Never delays a collection. */
void heap_pin(struct object *object);
void heap_unpin(struct object *object);
bool heap_contains(const void *address);

MAY_COLLECT void heap_collect_explicitly(struct thread *self); /* System.gc(). */

/* Roots that the collector cannot see by itself. It knows of threads and monitors. Providers run on any worker. */
void heap_add_strong_roots(void (*visit)(struct root_visitor *visitor));
void heap_add_weak_roots(void (*visit)(struct root_visitor *visitor));
/* Which roots a provider is asked for. An object is settled if young pauses neither move nor free it, so a provider
 * with many roots lists those that are new or unsettled, and shows young pauses no others. */
enum root_scope {
    ROOTS_ALL,
    ROOTS_FOR_MARKING, /* All but those of classes that could be unloaded. */
    ROOTS_RECENT,
    ROOTS_RENEWED, /* As ROOTS_RECENT, but old regions have been chosen for evacuation: the list must be made anew. */
};
extern enum root_scope heap_root_scope;
bool heap_is_settled(const struct object *object);
/* The VM's own long-lived roots, and JNI's global references; and those that do not keep an object alive. */
extern struct root_table *heap_global_roots;
extern struct root_table *heap_weak_roots;

/* References that collections have cleared, linked through `discovered`, for the Reference Handler. */
bool heap_has_pending_references(void);
struct object *heap_take_pending_references(void);
MAY_COLLECT void heap_wait_for_pending_references(struct thread *self);

void heap_log_at_exit(void);

size_t heap_used(void);
size_t heap_committed(void);
size_t heap_maximum(void);
int64_t heap_millis_since_full_collection(void);
uint64_t heap_allocated_bytes(const struct thread *thread);

/* These two need the world stopped. The first counts the threads that have ended too. */
uint64_t heap_total_allocated_bytes(void);
void heap_visit_reachable(void (*visit)(struct object *object, void *context), void *context);
