/* StackWalker. The library consumes frames in batches, inside one call back from JVM_CallStackWalk. The frames being
 * walked lie further out than that call and stand still, so the walk's cursor can live on the C stack; the library
 * holds its address as the `anchor`, and checks that only this thread uses it, and only during the call. */
#include "merapi/runtime/library_objects.h"
#include "merapi/runtime/member_names.h"
#include "merapi/runtime/stack_trace.h"
#include "vm/jdk/entry.h"

enum walk_mode {
    WALK_CLASSES_ONLY = 0x2,
    WALK_HIDDEN_FRAMES = 0x20,
    WALK_LIVE_FRAMES = 0x100,
};

/* The bits of ClassFrameInfo.flags that are the VM's. */
enum { FRAME_MEMBER_FLAGS = 0x00ffffff };

struct walk_cursor {
    struct frame frame; /* The next to be reported. */
    bool has_frame;
};

static void cursor_advance(struct walk_cursor *cursor) {
    cursor->has_frame = frame_next(&cursor->frame);
}

static bool is_walker_class(const struct class *class) {
    const struct class *stream = known_class(KNOWN_FRAME_STREAM);
    return class == known_class(KNOWN_STACK_WALKER) || class == stream || class->super == stream;
}

static struct trace_frame frame_info_frame(const struct object *info) {
    return KNOWN_VALUE(const struct trace_frame, info, STACK_FRAME_INFO_VM_FRAME);
}

MAY_THROW static bool fill_frame_info(struct thread *self, struct handle infos, int32_t index,
                                      const struct frame *frame, int32_t mode) {
    struct method *method = frame->method;
    struct object *member =
        mode & WALK_CLASSES_ONLY ? class_mirror(method->holder) : resolved_method_name_new(self, method);
    if (!member)
        return false;
    struct object *info = array_load(handle_get(infos), index);
    KNOWN_STORE(self, info, CLASS_FRAME_INFO_MEMBER, member);
    int32_t *info_flags = &KNOWN_VALUE(int32_t, info, CLASS_FRAME_INFO_FLAGS);
    *info_flags = (*info_flags & ~FRAME_MEMBER_FLAGS) | method_member_flags(method);
    if (mode & WALK_CLASSES_ONLY)
        return true;
    struct trace_frame place = trace_frame_of(frame);
    KNOWN_VALUE(struct trace_frame, info, STACK_FRAME_INFO_VM_FRAME) = place;
    KNOWN_VALUE(int32_t, info, STACK_FRAME_INFO_BCI) = body_original_bci(frame->body, place.bci);
    return true;
}

/* Fills infos[start..end) as far as the stack goes, and returns the count; -1 if it throws. */
MAY_THROW static int32_t fill_batch(struct thread *self, struct walk_cursor *cursor, int32_t mode, struct handle infos,
                                    int32_t start, int32_t end) {
    int32_t index = start;
    for (; cursor->has_frame && index < end; cursor_advance(cursor)) {
        if (method_is_hidden(cursor->frame.method) && !(mode & WALK_HIDDEN_FRAMES))
            continue;
        if (!fill_frame_info(self, infos, index, &cursor->frame, mode))
            return -1;
        index++;
    }
    return index - start;
}

JNIEXPORT jobject JNICALL JVM_CallStackWalk(JNIEnv *env, jobject stream, jint mode, jint skipped, jobject scope,
                                            jobject continuation, jint buffer_size, jint start, jobjectArray infos) {
    VM_ENTRY(env);
    (void)scope;
    GUARANTEE(!continuation, "no Continuation exists while the VM reports that it does not support them");
    if (mode & WALK_LIVE_FRAMES) {
        throw_new(self, KNOWN_UNSUPPORTED_OPERATION_EXCEPTION, "StackWalker cannot show locals and operands");
        return NULL;
    }
    struct walk_cursor cursor;
    cursor.has_frame = frame_first(&cursor.frame, &self->anchor);
    while (cursor.has_frame && is_walker_class(cursor.frame.method->holder))
        cursor_advance(&cursor);
    for (int32_t i = 0; i < skipped && cursor.has_frame; i++)
        cursor_advance(&cursor);

    int32_t count = fill_batch(self, &cursor, mode, jni_handle(infos), start, buffer_size);
    union value result;
    if (count < 0 || !call_method(self, known_method(METHOD_FRAME_STREAM_DO_STACK_WALK),
                                  ARGUMENTS({.object = jni_object(stream)}, {.j = (intptr_t)&cursor}, {.i = skipped},
                                            {.i = count}, {.i = start}, {.i = start + count}),
                                  &result))
        return NULL;
    return jni_local(self, result.object);
}

JNIEXPORT jint JNICALL JVM_MoreStackWalk(JNIEnv *env, jobject stream, jint mode, jlong anchor, jint last_count,
                                         jint buffer_size, jint start, jobjectArray infos) {
    VM_ENTRY(env);
    (void)stream;
    (void)last_count;
    return fill_batch(self, (struct walk_cursor *)(intptr_t)anchor, mode, jni_handle(infos), start, buffer_size);
}

JNIEXPORT void JNICALL JVM_SetStackWalkContinuation(void) {
    fatal("JVM_SetStackWalkContinuation is not implemented: the VM has no continuations");
}

JNIEXPORT void JNICALL JVM_ExpandStackFrameInfo(JNIEnv *env, jobject info) {
    VM_ENTRY(env);
    const struct method *method = trace_frame_body(frame_info_frame(jni_object(info)))->method;
    if (!field_store_result(self, jni_handle(info), FIELD_STACK_FRAME_INFO_NAME,
                            string_from_symbol(self, method->name)))
        return;
    /* The library may already have turned the descriptor into a MethodType. */
    if (!KNOWN_LOAD(jni_object(info), STACK_FRAME_INFO_TYPE))
        field_store_result(self, jni_handle(info), FIELD_STACK_FRAME_INFO_TYPE,
                           string_from_symbol(self, method->descriptor));
}

JNIEXPORT void JNICALL JVM_InitStackTraceElement(JNIEnv *env, jobject element, jobject info) {
    VM_ENTRY(env);
    IGNORE_RESULT(stack_trace_fill_element(self, jni_handle(element), frame_info_frame(jni_object(info))));
}
