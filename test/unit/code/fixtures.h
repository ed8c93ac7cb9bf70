/* Builds the body of a static method from bytecode, with no class file around it. */
#pragma once
#include "merapi/code/body.h"
#include "merapi/code/bytecode.h"
#include "test/unit/base/fixtures.h"

int start_metadata(void **state); /* A group's setup. */

/* These write the method that the next method_of makes. */
uint32_t here(void);
void emit_bytes(const uint8_t *bytes, size_t count);
#define EMIT(...) emit_bytes((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
void emit_local(enum bytecode opcode, uint32_t local); /* Wide if it must be. */
uint32_t emit_branch(enum bytecode opcode);            /* Returns its bci, for set_target. */
void set_target(uint32_t branch, uint32_t target);
void add_handler(uint32_t start, uint32_t end, uint32_t target);

/* The method and its body last until the next method is made. */
struct method *method_of(const char *descriptor, uint16_t max_locals, uint16_t max_stack);
struct body *body_of(struct method *method);
