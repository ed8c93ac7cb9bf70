/* The code cache: one reservation below 2 GB that holds all generated code, in blobs. */
#pragma once
#include "merapi/code/body.h"

enum __attribute__((packed)) code_kind {
    CODE_STUB,      /* Has no Java frame of its own. */
    CODE_CALL_STUB, /* Its frame is an entry frame. */
    CODE_INTERPRETER,
    CODE_NATIVE_CALL,
    CODE_COMPILED,
};

/* From this offset in a blob up to the next mark's, the code belongs to this bci. */
struct code_mark {
    uint32_t offset;
    int32_t bci;
};

struct compiled_code {
    uint32_t size; /* Of the whole blob, with its tables. */
    uint32_t instruction_size;
    uint32_t mark_count;
    uint32_t entry_count;
    const char *name;      /* Of a stub. */
    struct body *body;     /* Of compiled code. */
    int32_t exits_allowed; /* Counts down as the code leaves for the interpreter; then it is compiled again. */
    enum code_kind kind;
    bool is_retired; /* No call reaches it any more, but frames may still be running it. */
    bool is_on_stack;
    _Alignas(16) uint8_t instructions[];
};

/* By rising offset. */
static inline struct code_mark *code_marks(const struct compiled_code *code) {
    return (struct code_mark *)(code->instructions + align_up(code->instruction_size, sizeof(uint64_t)));
}

/* Where a running frame can come in, with every value in its slot: loop heads and handlers, by rising bci. */
static inline struct code_mark *code_entries(const struct compiled_code *code) {
    return code_marks(code) + code->mark_count;
}

/* After the metaspace is reserved, and before the heap, which lies above 2 GB. */
void code_cache_initialize(void);
/* NULL if the cache is full. The caller fills in the instructions and tables, then publishes. */
struct compiled_code *code_allocate(enum code_kind kind, uint32_t instruction_size, uint32_t mark_count,
                                    uint32_t entry_count, uint32_t data_size);
void code_publish(const struct compiled_code *code);
void code_free(struct compiled_code *code);
struct compiled_code *code_find(const void *pc); /* NULL outside the cache. Safe in a signal handler. */
int32_t code_bci_at(const struct compiled_code *code, const uint8_t *pc);
const uint8_t *code_entry_at(const struct compiled_code *code, uint32_t bci); /* NULL if there is none. */
struct text;
void code_append_name(struct text *out, const struct compiled_code *code);
size_t code_cache_used(void);
size_t code_cache_committed(void);
size_t code_cache_capacity(void);
