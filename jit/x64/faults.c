/* Null checks cost no instruction: the access faults, and the thread resumes in the stub that throws. */
#include <ucontext.h>

#include "jit/stubs.h"
#include "merapi/jit/engine.h"

/* No field lies further into an object, and nothing is mapped this low. */
#define NULL_PAGE_LIMIT MB

struct machine_state engine_machine_state(const void *context) {
    const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
    return (struct machine_state){(const uint8_t *)registers[REG_RIP], (uintptr_t *)registers[REG_RBP],
                                  (uintptr_t *)registers[REG_RSP]};
}

void engine_append_registers(struct text *out, const void *context) {
    static const char names[][4] = {"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rdi",
                                    "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "rip"};
    const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        text_printf(out, "%3s=%016llx%c", names[i], registers[i], i % 4 == 3 || i == REG_RIP ? '\n' : ' ');
}

bool engine_handle_fault(int signal, const siginfo_t *info, void *context) {
    struct machine_state state = engine_machine_state(context);
    const struct compiled_code *code = code_find(state.pc);
    bool is_null_access = signal == SIGSEGV && info->si_code != SI_KERNEL && (uintptr_t)info->si_addr < NULL_PAGE_LIMIT;
    if (!code || info->si_code <= 0 || !(is_null_access || signal == SIGBUS))
        return false;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (code->kind == CODE_INTERPRETER)
        state.frame_pointer[FRAME_INSTRUCTION] = (uintptr_t)registers[REG_R13];
    /* A stub throws for its caller, whose return address is on top. Other code is made to look as if it had called. */
    if (code->kind != CODE_STUB) {
        state.stack_pointer[-1] = (uintptr_t)state.pc + 1;
        registers[REG_RSP] = (greg_t)(state.stack_pointer - 1);
    }
    registers[REG_RAX] = is_null_access ? RUNTIME_THROW_NULL_POINTER : RUNTIME_THROW_UNSAFE_FAULT;
    registers[REG_RIP] = (greg_t)stubs.throwing;
    return true;
}
