/* Closing a shared arena. Java has marked its session closed, so no new access begins; but a thread inside a @Scoped
 * method may be past its check. The closer waits until it has seen each such thread outside, and only then may the
 * memory go. Those methods are short and run no user code. */
#include "merapi/base/vector.h"
#include "merapi/runtime/natives.h"
#include "merapi/threads/safepoint.h"
#include "vm/jdk/bindings.h"
#include "vm/jdk/entry.h"

struct session_search {
    struct root_visitor visitor;
    struct handle session;
    bool is_found;
};

static void compare_with_session(struct root_visitor *visitor, struct object **slot) {
    struct session_search *search = (struct session_search *)visitor;
    search->is_found |= *slot == handle_get(search->session);
}

static void search_thread(struct thread *thread, void *context) {
    struct session_search *search = context;
    search->is_found = false;
    FOR_EACH_FRAME(frame, &thread->anchor) {
        if (frame.method->annotations & ANNOTATION_SCOPED)
            frame_visit_roots(&frame, &search->visitor);
    }
}

static void close_scope(JNIEnv *env, jobject access UNUSED, jobject session, jobject error UNUSED) {
    VM_ENTRY(env);
    struct session_search search = {.visitor = {compare_with_session}, .session = jni_handle(session)};
    VECTOR(struct thread *) users = {0};
    safepoint_begin(self, "CloseScopedMemory");
    for (size_t i = 0; i < threads_count(); i++) {
        search_thread(threads_at(i), &search);
        if (search.is_found && threads_at(i) != self)
            VECTOR_PUSH(&users, threads_at(i));
    }
    safepoint_end(self);
    for (size_t i = 0; i < users.count; i++) {
        while (handshake(self, users.items[i], search_thread, &search) && search.is_found)
            threads_let_others_run(self);
    }
    VECTOR_FREE(&users);
}

void scoped_memory_bind_natives(void) {
    static const struct native_binding bindings[] = {{"closeScope0", NULL, (void *)close_scope}, {0}};
    natives_bind("jdk/internal/misc/ScopedMemoryAccess", bindings);
}
