/* -XX:+PrintAssembly, through Zydis, which is loaded only then. */
#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <stdio.h>

#include "jit/machine.h"
#include "merapi/base/text.h"

#define ZYDIS_LIBRARY "libZydis.so.4.0"

void code_disassemble(const struct compiled_code *code) {
    void *library = dlopen(ZYDIS_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        exit_with_error("-XX:+PrintAssembly needs Zydis: %s", dlerror());
    __typeof__(ZydisDisassembleIntel) *disassemble = dlsym(library, "ZydisDisassembleIntel");
    TEXT(out);
    code_append_name(&out, code);
    text_append(&out, ":\n");
    uint32_t mark = 0;
    for (uint32_t offset = 0; offset < code->instruction_size;) {
        for (; mark < code->mark_count && code_marks(code)[mark].offset <= offset; mark++)
            text_printf(&out, "  ; bci %d\n", code_marks(code)[mark].bci);
        const uint8_t *bytes = code->instructions + offset;
        ZydisDisassembledInstruction instruction;
        bool is_known = ZYAN_SUCCESS(disassemble(ZYDIS_MACHINE_MODE_LONG_64, (uintptr_t)bytes, bytes,
                                                 code->instruction_size - offset, &instruction));
        text_printf(&out, "    %lx: %s\n", (uintptr_t)bytes, is_known ? instruction.text : "(data)");
        offset += is_known ? instruction.info.length : 1;
    }
    fputs(text_string(&out), stdout);
    fflush(stdout);
}
