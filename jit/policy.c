#include "jit/policy.h"

#include <stdio.h>

#include "jit/intrinsics.h"
#include "jit/stubs.h"
#include "jit/template/sites.h"
#include "jit/template/tiers.h"
#include "merapi/base/flags.h"
#include "merapi/base/lock.h"
#include "merapi/base/options.h"
#include "merapi/base/os.h"
#include "merapi/base/text.h"
#include "merapi/classes/known.h"
#include "merapi/classes/loading.h"
#include "merapi/gc/heap.h"
#include "merapi/gc/root_groups.h"
#include "merapi/jit/engine.h"

/* Each compilation of a method puts up with twice as many exits as the one before. */
enum { FIRST_EXIT_ALLOWANCE = 16, LAST_DOUBLING = 20, HEAT_WHILE_BUSY = 1000, HEAT_AFTER_REFUSAL = 1 << 20 };

static struct {
    struct lock lock;
    VECTOR(struct compiled_code *) retired;
    size_t retired_bytes; /* Since the last sweep. */
    _Atomic int compilations;
    _Atomic int64_t nanos;
} policy = {.lock = LOCK_INITIALIZER(LOCK_RANK_COMPILER)};

static bool compiles_eagerly(void) {
    return options.execution_mode == EXECUTION_COMPILED;
}

static void print_compilation(const struct compiled_code *code, int number, bool is_for_loop) {
    TEXT(name);
    code_append_name(&name, code);
    printf("%7ld %4d %c     1       %s (%u bytes)\n", os_uptime_nanos() / NANOS_PER_MILLI, number,
           is_for_loop ? '%' : ' ', text_string(&name), code->body->code.length);
    fflush(stdout);
}

static void set_entry(struct method *method, const void *entry) {
    if (!intrinsic_may_run_bytecode(method))
        method->entry = entry;
}

static void install(struct body *body, struct compiled_code *code) {
    int doublings = MIN(body->compile_count, LAST_DOUBLING);
    code->exits_allowed = (compiles_eagerly() ? 1 : FIRST_EXIT_ALLOWANCE) << doublings;
    body->compile_count = (uint8_t)(doublings + 1);
    LOCK_SCOPE(&policy.lock);
    body->compiled = code;
    set_entry(body->method, code->instructions);
}

static struct compiled_code *compile_now(struct body *body, int32_t loop_bci) {
    int number = ++policy.compilations;
    if (number < flags.compile_first || number > flags.compile_last)
        return NULL;
    int64_t start = os_nanos();
    struct compiled_code *code = template_compile(body, loop_bci);
    policy.nanos += os_nanos() - start;
    if (!code)
        return NULL;
    install(body, code);
    if (flags.print_compilation)
        print_compilation(code, number, loop_bci != BCI_ENTRY);
    return code;
}

/* The body's code, compiled now if need be. Without any, the heat is set so that the interpreter goes on a while;
 * with it, so that interpreted frames ask again at their next loop. */
static struct compiled_code *code_of_hot_body(struct body *body, int32_t loop_bci) {
    struct compiled_code *code = body->compiled;
    int32_t patience = HEAT_WHILE_BUSY;
    if (!code && !atomic_exchange(&body->is_compiling, true)) {
        code = body->compiled;
        code = code ? code : compile_now(body, loop_bci);
        patience = HEAT_AFTER_REFUSAL;
        body->is_compiling = false;
    }
    body->heat = code ? 0 : patience;
    return code;
}

static void count_exit(struct compiled_code *code) {
    if (code->is_retired || --code->exits_allowed > 0)
        return;
    LOCK_SCOPE(&policy.lock);
    if (code->is_retired)
        return;
    code->is_retired = true;
    code->body->compiled = NULL;
    code->body->heat = 0;
    set_entry(code->body->method, stubs.interpreter_entry);
    VECTOR_PUSH(&policy.retired, code);
    policy.retired_bytes += code->size;
}

void policy_count_exit(const void *pc) {
    count_exit(code_find(pc));
}

/* Code that lacks an entry pays for it as for an exit, so that it is soon compiled again with one. */
static const void *entry_or_exit(struct compiled_code *code, uint32_t bci) {
    const void *entry = code ? code_entry_at(code, bci) : NULL;
    if (code && !entry)
        count_exit(code);
    return entry;
}

const void *policy_handler_entry(struct body *body, uint32_t bci) {
    if (!body->has_caught)
        body->has_caught = true;
    return entry_or_exit(body->compiled, bci);
}

const void *policy_loop_entry(struct thread *self) {
    runtime_poll(self);
    struct frame frame;
    frame_first(&frame, &self->anchor);
    if (frame.body->heat >= 0)
        return NULL;
    return entry_or_exit(code_of_hot_body(frame.body, frame.bci), (uint32_t)frame.bci);
}

static void note_primitive_arrays(void) {
    for (int type = TYPE_BOOLEAN; type <= TYPE_LONG; type++)
        engine_tables->primitive_arrays[type] = primitive_array_class(type);
}

static const void *first_entry(struct method *method) {
    if (method->role >= METHOD_INVOKE_BASIC)
        return stubs_generate_linker(method);
    if (method->role != METHOD_ORDINARY || method->access & ACC_ABSTRACT)
        return stubs.selection_error;
    if (!engine_tables->primitive_arrays[TYPE_LONG])
        note_primitive_arrays();
    const void *intrinsic = intrinsic_generate_entry(method);
    if (intrinsic && !intrinsic_may_run_bytecode(method))
        return intrinsic;
    struct body *body = body_prepare(method);
    if (method->access & ACC_NATIVE)
        return native_call_generate(body);
    body->heat = compiles_eagerly() ? 0 : (int32_t)MIN((int64_t)flags.compile_threshold * HEAT_OF_CALL, INT32_MAX);
    return intrinsic ? intrinsic : stubs.interpreter_entry;
}

const void *policy_method_entry(struct method *method) {
    const void *entry = method->entry;
    if (entry == stubs.choose_entry) {
        const void *first = first_entry(method);
        if (atomic_compare_exchange_strong(&method->entry, &entry, first))
            return first;
        if (code_find(first)->kind == CODE_NATIVE_CALL)
            code_free(code_find(first));
        return entry;
    }
    if (intrinsic_may_run_bytecode(method))
        entry = stubs.interpreter_entry; /* It has declined. */
    if (entry != stubs.interpreter_entry || method->body->heat >= 0)
        return entry; /* Another thread got here first. */
    struct compiled_code *code = code_of_hot_body(method->body, BCI_ENTRY);
    return code ? code->instructions : entry;
}

/* Frees retired code that no frame is running, during a collection, once there is enough to be worth a walk. */
static void sweep_retired_code(struct root_visitor *unused) {
    (void)unused;
    LOCK_SCOPE(&policy.lock);
    if (policy.retired_bytes < code_cache_used() / 8)
        return;
    for (size_t i = 0; i < policy.retired.count; i++)
        policy.retired.items[i]->is_on_stack = false;
    for (size_t i = 0; i < threads_count(); i++) {
        FOR_EACH_FRAME(frame, &threads_at(i)->anchor) {
            struct compiled_code *code = code_find(frame.pc);
            if (code->is_retired)
                code->is_on_stack = true;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < policy.retired.count; i++) {
        struct compiled_code *code = policy.retired.items[i];
        if (code->is_on_stack)
            policy.retired.items[kept++] = code;
        else
            code_free(code);
    }
    policy.retired.count = kept;
    policy.retired_bytes = 0;
}

/* No frame runs a dead class's code, and only dead code has inlined its methods, by [group.depends]. */
static void forget_dead_classes(void) {
    sites_forget_dead_classes();
    size_t kept = 0;
    for (size_t i = 0; i < policy.retired.count; i++) {
        struct compiled_code *code = policy.retired.items[i];
        if (class_is_dead(code->body->method->holder))
            code_free(code);
        else
            policy.retired.items[kept++] = code;
    }
    policy.retired.count = kept;
}

/* An entry is the method's own if it is compiled code or a native call. Stubs are shared. */
static void release_class(struct class *class) {
    for (int i = 0; i < class->method_count; i++) {
        struct compiled_code *code = code_find(class->methods[i].entry);
        if (code->kind == CODE_COMPILED || code->kind == CODE_NATIVE_CALL)
            code_free(code);
    }
}

void engine_initialize(void) {
    static const struct unloading_observer observer = {forget_dead_classes, release_class};
    classes_observe_unloading(&observer);
    engine_tables_initialize();
    stubs_generate_transitions();
    stubs_generate_barriers();
    stubs_generate_dispatch();
    interpreter_generate(options.execution_mode != EXECUTION_INTERPRETED);
    method_first_entry = stubs.choose_entry;
    heap_add_weak_roots(sweep_retired_code);
}

int64_t engine_compile_nanos(void) {
    return policy.nanos;
}
