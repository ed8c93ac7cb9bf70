/* Each section is written before the next is gathered, because gathering may well crash again. */
#include "vm/service/crash_report.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "merapi/base/flags.h"
#include "merapi/base/options.h"
#include "merapi/code/code_cache.h"
#include "merapi/jit/engine.h"

enum { MOST_FRAMES = 100, LONGEST_NAME = 128 };

#define SYMBOL_TEXT(name) #name
#define UNWIND_FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, SYMBOL_TEXT(name)))

static void append_path(struct text *path) {
    for (const char *next = flags.error_file ? flags.error_file : "hs_err_pid%p.log"; *next; next++) {
        if (strncmp(next, "%p", 2) == 0) {
            text_printf(path, "%d", getpid());
            next++;
        } else {
            text_append_char(path, *next);
        }
    }
}

static void flush(int file, struct text *out) {
    dprintf(file, "%s", text_string(out));
    text_truncate(out, 0);
}

static void append_code_position(struct text *out, const struct compiled_code *code, const uint8_t *pc) {
    text_printf(out, "  %p  ", (const void *)pc);
    code_append_name(out, code);
    text_printf(out, "+%#tx\n", pc - code->instructions);
}

/* libunwind is loaded late and locally: linked in, it would take over C++ exceptions in users' libraries. */
static void append_native_frames(struct text *out, void *context) {
    void *library = dlopen("libunwind.so.8", RTLD_LAZY | RTLD_LOCAL);
    text_append(out, "\nNative frames:\n");
    if (!library) {
        text_printf(out, "  %s\n", dlerror());
        return;
    }
    unw_context_t here;
    unw_cursor_t cursor;
    if (!context)
        getcontext(&here);
    UNWIND_FUNCTION(library, unw_init_local2)(&cursor, context ? context : &here, context ? UNW_INIT_SIGNAL_FRAME : 0);
    for (int count = 0; count < MOST_FRAMES; count++) {
        unw_word_t pc = 0;
        UNWIND_FUNCTION(library, unw_get_reg)(&cursor, UNW_REG_IP, &pc);
        if (code_find((const void *)pc)) {
            append_code_position(out, code_find((const void *)pc), (const uint8_t *)pc);
            return;
        }
        char name[LONGEST_NAME] = "?";
        unw_word_t offset = 0;
        Dl_info place = {.dli_fname = "?"};
        UNWIND_FUNCTION(library, unw_get_proc_name)(&cursor, name, sizeof name, &offset);
        dladdr((const void *)pc, &place);
        text_printf(out, "  %#lx  %s+%#lx  (%s+%#lx)\n", pc, name, offset, place.dli_fname,
                    pc - (uintptr_t)place.dli_fbase);
        if (UNWIND_FUNCTION(library, unw_step)(&cursor) <= 0)
            return;
    }
}

/* In generated code the anchor is stale, and the registers say where the thread is. */
static struct frame_anchor crash_anchor(const struct thread *self, void *context) {
    struct machine_state state = context ? engine_machine_state(context) : (struct machine_state){0};
    const struct compiled_code *code = code_find(state.pc);
    if (!code)
        return self->anchor;
    const uint8_t *pc = code->kind == CODE_STUB ? (const uint8_t *)*state.stack_pointer : state.pc + 1;
    return code_find(pc) ? (struct frame_anchor){state.frame_pointer, pc, true} : self->anchor;
}

static void write_java_frames(int file, const struct thread *self, void *context) {
    TEXT(out);
    struct frame_anchor anchor = crash_anchor(self, context);
    int count = 0;
    text_append(&out, "\nJava frames:\n");
    FOR_EACH_FRAME(frame, &anchor) {
        text_printf(&out, "  %s  ", frame_is_compiled(&frame) ? "compiled" : "        ");
        method_append_name(&out, frame.method);
        text_printf(&out, " at %d\n", frame.bci);
        flush(file, &out);
        if (++count == MOST_FRAMES)
            return;
    }
}

void crash_report(const char *message, void *context) {
    static _Atomic(pthread_t) reporter;
    pthread_t earlier = 0;
    if (!atomic_compare_exchange_strong(&reporter, &earlier, pthread_self())) {
        while (earlier != pthread_self())
            pause(); /* The first reporter ends the process. */
        return;
    }
    TEXT(out);
    append_path(&out);
    int file = open(text_string(&out), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    dprintf(STDERR_FILENO, "# Merapi has crashed: %s\n", message);
    if (file >= 0)
        dprintf(STDERR_FILENO, "# The report is in %s\n", text_string(&out));
    else
        file = STDERR_FILENO;
    text_truncate(&out, 0);
    text_printf(&out, "Merapi has crashed: %s\nProcess %d, thread %d\nOptions:", message, getpid(), gettid());
    for (size_t i = 0; i < options.vm_arguments.count; i++)
        text_printf(&out, " %s", options.vm_arguments.items[i]);
    text_append(&out, "\n");
    if (context) {
        text_append(&out, "\nRegisters:\n");
        engine_append_registers(&out, context);
    }
    flush(file, &out);
    append_native_frames(&out, context);
    flush(file, &out);
    if (thread_current())
        write_java_frames(file, thread_current(), context);
}
