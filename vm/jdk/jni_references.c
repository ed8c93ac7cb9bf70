/* JNI's local, global and weak references.
 *
 * Local references are slots of the thread's handle stack. A native method's end only lowers the stack's top, so
 * it costs nothing here. A deleted reference that is not on top joins its frame's free list, which runs through the
 * slots themselves. PushLocalFrame saves the enclosing frame in two slots. All of these are tagged in the low bits,
 * so collectors skip them.
 *   [locals.floor]  The top never sinks below local_frame.floor, where the slots of callers end: every call into
 *                   Java starts a frame, which the native methods under it use one after another.
 *   [locals.stale]  So a native method may inherit links to slots that have been given up or used again. A link is
 *                   followed only to a slot below the top that has the expected tag. */
#include "merapi/base/arena.h"
#include "vm/jdk/jni_table.h"

enum slot_tag { TAG_FREE = 1, TAG_SAVED_FLOOR = 3, TAG_SAVED_FREE = 5, TAG_MASK = 7 };
enum { SAVED_FLOOR = -2, SAVED_FREE = -1 }; /* From the floor of a pushed frame. */
enum { MAX_LOCAL_CAPACITY = 65536 };

static struct object *link_to(struct object **slot, enum slot_tag tag) {
    return (struct object *)((uintptr_t)slot | tag);
}

static struct object **link_target(const struct object *link) {
    return (struct object **)((uintptr_t)link & ~(uintptr_t)TAG_MASK);
}

static enum slot_tag tag_of(const struct object *content) {
    return (uintptr_t)content & TAG_MASK;
}

jobject jni_local(struct thread *self, struct object *object) {
    if (!object)
        return NULL;
    struct local_frame *frame = &self->local_frame;
    struct object **slot = frame->free;
    if (slot && slot >= frame->floor && slot < self->handle_top && tag_of(*slot) == TAG_FREE) {
        frame->free = link_target(*slot);
        *slot = object;
        return (jobject)slot;
    }
    frame->free = NULL;
    return (jobject)handle_new(self, object).slot;
}

/* Whether the running native method pushed a frame with this floor, and has not popped it. */
static bool is_pushed_floor(const struct thread *self, struct object **floor) {
    const uintptr_t *caller = self->anchor.pointer;
    struct object **first = caller ? (struct object **)caller[FRAME_HANDLE_TOP] : self->handle_base;
    return floor >= first - SAVED_FLOOR && floor <= self->handle_top && tag_of(floor[SAVED_FLOOR]) == TAG_SAVED_FLOOR;
}

/* Frees a slot of an enclosing frame. It goes on that frame's saved list, unless the frame is a caller's. */
static void free_in_outer_frame(const struct thread *self, struct object **slot) {
    *slot = link_to(NULL, TAG_FREE);
    for (struct object **floor = self->local_frame.floor; is_pushed_floor(self, floor);) {
        struct object **outer_floor = link_target(floor[SAVED_FLOOR]);
        if (slot >= outer_floor) {
            *slot = link_to(link_target(floor[SAVED_FREE]), TAG_FREE);
            floor[SAVED_FREE] = link_to(slot, TAG_SAVED_FREE);
            return;
        }
        floor = outer_floor;
    }
}

static bool is_in_handle_stack(const struct thread *self, struct object **slot) {
    return slot >= self->handle_base && slot < self->handle_top;
}

void jni_delete_local(struct thread *self, jobject local) {
    struct object **slot = (struct object **)local;
    struct local_frame *frame = &self->local_frame;
    if (!is_in_handle_stack(self, slot) || tag_of(*slot))
        return; /* Null, an argument of the native method, or deleted before. */
    if (slot < frame->floor) {
        free_in_outer_frame(self, slot);
    } else if (slot + 1 == self->handle_top) {
        self->handle_top = slot;
    } else {
        *slot = link_to(frame->free, TAG_FREE);
        frame->free = slot;
    }
}

static void delete_local_reference(JNIEnv *env, jobject local) {
    VM_ENTRY(env);
    jni_delete_local(self, local);
}

static jobject new_local_reference(JNIEnv *env, jobject object) {
    VM_ENTRY(env);
    return jni_local(self, jni_object(object));
}

static jint ensure_local_capacity(JNIEnv *env, jint capacity) {
    const struct thread *self = (struct thread *)env;
    bool fits = capacity >= 0 && capacity <= MAX_LOCAL_CAPACITY && capacity < self->handle_end - self->handle_top;
    return fits ? JNI_OK : JNI_ERR;
}

static jint push_local_frame(JNIEnv *env, jint capacity) {
    if (ensure_local_capacity(env, capacity) != JNI_OK)
        return JNI_ERR;
    VM_ENTRY(env);
    struct local_frame *frame = &self->local_frame;
    handle_new(self, link_to(MIN(frame->floor, self->handle_top), TAG_SAVED_FLOOR));
    handle_new(self, link_to(frame->free, TAG_SAVED_FREE));
    *frame = (struct local_frame){.floor = self->handle_top};
    return JNI_OK;
}

static jobject pop_local_frame(JNIEnv *env, jobject result) {
    VM_ENTRY(env);
    struct object *object = jni_object(result);
    struct object **floor = self->local_frame.floor;
    if (is_pushed_floor(self, floor)) {
        self->local_frame = (struct local_frame){link_target(floor[SAVED_FLOOR]), link_target(floor[SAVED_FREE])};
        self->handle_top = floor + SAVED_FLOOR;
    }
    return jni_local(self, object);
}

static jobject add_root(JNIEnv *env, struct root_table *table, jobject reference_to_copy) {
    VM_ENTRY(env);
    struct object *object = jni_object(reference_to_copy);
    return object ? (jobject)root_table_add(table, object) : NULL;
}

static void remove_root(JNIEnv *env, struct root_table *table, jobject root) {
    VM_ENTRY(env);
    if (root)
        root_table_remove(table, (struct object **)root);
}

static jobject new_global_reference(JNIEnv *env, jobject object) {
    return add_root(env, heap_global_roots, object);
}

static void delete_global_reference(JNIEnv *env, jobject global) {
    remove_root(env, heap_global_roots, global);
}

static jweak new_weak_reference(JNIEnv *env, jobject object) {
    return add_root(env, heap_weak_roots, object);
}

static void delete_weak_reference(JNIEnv *env, jweak weak) {
    remove_root(env, heap_weak_roots, weak);
}

static jboolean is_same_object(JNIEnv *env, jobject first, jobject second) {
    VM_ENTRY(env);
    /* Asking whether a weak reference has been cleared must not keep its object alive. */
    return handle_get((struct handle){(struct object **)first}) ==
           handle_get((struct handle){(struct object **)second});
}

static jobjectRefType get_reference_type(JNIEnv *env, jobject object) {
    VM_ENTRY(env);
    struct object **slot = (struct object **)object;
    if (is_in_handle_stack(self, slot))
        return tag_of(*slot) ? JNIInvalidRefType : JNILocalRefType;
    if ((uintptr_t)slot >= self->stack_low && (uintptr_t)slot < self->stack_high)
        return JNILocalRefType; /* An argument. */
    if (root_table_contains(heap_weak_roots, slot))
        return JNIWeakGlobalRefType;
    if (root_table_contains(heap_global_roots, slot))
        return JNIGlobalRefType;
    return metaspace_contains(slot) ? JNILocalRefType : JNIInvalidRefType; /* The class of a static native. */
}

void jni_install_references(struct JNINativeInterface_ *table) {
    table->NewLocalRef = new_local_reference;
    table->DeleteLocalRef = delete_local_reference;
    table->EnsureLocalCapacity = ensure_local_capacity;
    table->PushLocalFrame = push_local_frame;
    table->PopLocalFrame = pop_local_frame;
    table->NewGlobalRef = new_global_reference;
    table->DeleteGlobalRef = delete_global_reference;
    table->NewWeakGlobalRef = new_weak_reference;
    table->DeleteWeakGlobalRef = delete_weak_reference;
    table->IsSameObject = is_same_object;
    table->GetObjectRefType = get_reference_type;
}
