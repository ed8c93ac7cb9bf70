/* The natives behind Throwable's stack traces, and those that look for a caller. */
#include "merapi/runtime/stack_trace.h"

#include "merapi/base/flags.h"
#include "merapi/base/text.h"
#include "merapi/runtime/null_message.h"
#include "vm/jdk/entry.h"

JNIEXPORT void JNICALL JVM_FillInStackTrace(JNIEnv *env, jobject throwable) {
    VM_ENTRY(env);
    /* In a full heap, the program is better served by its own exception without a trace. */
    if (!backtrace_fill(self, jni_handle(throwable)))
        exception_take(self);
}

MAY_THROW static bool fill_element_at(struct thread *self, struct handle elements, struct handle backtrace,
                                      int32_t index) {
    HANDLE_SCOPE(self);
    struct handle element = handle_new(self, array_load(handle_get(elements), index));
    return stack_trace_fill_element(self, element, backtrace_frame(handle_get(backtrace), index));
}

JNIEXPORT void JNICALL JVM_InitStackTraceElementArray(JNIEnv *env, jobjectArray elements, jobject backtrace,
                                                      jint depth) {
    VM_ENTRY(env);
    if (depth > backtrace_depth(jni_object(backtrace))) {
        throw_plain(self, KNOWN_INDEX_OUT_OF_BOUNDS_EXCEPTION);
        return;
    }
    for (int32_t i = 0; i < depth; i++) {
        if (!fill_element_at(self, jni_handle(elements), jni_handle(backtrace), i))
            return;
    }
}

JNIEXPORT jstring JNICALL JVM_GetExtendedNPEMessage(JNIEnv *env, jthrowable throwable) {
    VM_ENTRY(env);
    const struct object *backtrace = KNOWN_LOAD(jni_object(throwable), THROWABLE_BACKTRACE);
    if (!flags.show_code_details_in_exception_messages || !backtrace || backtrace_depth(backtrace) == 0 ||
        backtrace_top_is_hidden(backtrace))
        return NULL;
    struct trace_frame top = backtrace_frame(backtrace, 0);
    struct body *body = trace_frame_body(top);
    TEXT(message);
    if ((body->method->access & ACC_NATIVE) || !null_message_append(&message, body, top.bci))
        return NULL;
    return jni_local(self, string_from_utf8(self, text_string(&message), message.length));
}

/* Frame 0 is Reflection.getCallerClass, and frame 1 the method that wants to know its caller. */
JNIEXPORT jclass JNICALL JVM_GetCallerClass(JNIEnv *env) {
    VM_ENTRY(env);
    struct frame frame;
    if (!frame_first(&frame, &self->anchor) || !frame_next(&frame))
        return NULL;
    if (!(frame.method->annotations & ANNOTATION_CALLER_SENSITIVE)) {
        throw_new(self, KNOWN_INTERNAL_ERROR, "CallerSensitive annotation expected at frame 1");
        return NULL;
    }
    while (frame_next(&frame)) {
        if (!method_is_call_adapter(frame.method))
            return jni_local_class(self, frame.method->holder);
    }
    return NULL;
}

JNIEXPORT jobject JNICALL JVM_LatestUserDefinedLoader(JNIEnv *env) {
    VM_ENTRY(env);
    FOR_EACH_FRAME(frame, &self->anchor) {
        const struct loader *loader = frame.method->holder->loader;
        if (!loader_is_privileged(loader))
            return jni_local(self, loader_object(loader));
    }
    return NULL;
}
