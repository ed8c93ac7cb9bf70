#include "jit/template/emitter.h"

enum { WORD = sizeof(uintptr_t), LONGEST_SHUFFLE = 4 };

void emitter_start(struct emitter *emitter, uint32_t most_items) {
    emitter->items = scratch_allocate(emitter->scratch, most_items * sizeof(struct item));
    emitter->available = INTEGER_VALUE_REGISTERS | FLOAT_VALUE_REGISTERS;
    if (emitter_interprets(emitter))
        emitter->available &= ~REGISTER_BIT(REGISTER_INSTRUCTION);
}

static void drop_item(struct emitter *emitter, struct item *item) {
    if (item->kind == ITEM_IN_REGISTER)
        emitter->item_counts[item->reg]--;
    *item = (struct item){.kind = ITEM_IN_SLOT};
}

void emitter_reset(struct emitter *emitter, uint32_t depth) {
    for (uint32_t i = 0; i < MAX(depth, emitter->depth); i++)
        drop_item(emitter, &emitter->items[i]);
    emitter->depth = depth;
    emitter->stored_depth = depth;
    emitter->in_use = 0;
    emitter->caching = 0;
    emitter->has_site_address = false;
}

struct operand emitter_local_address(int64_t local) {
    return at_frame_word(FRAME_FIRST_SLOT - local);
}

struct operand emitter_slot_address(const struct emitter *emitter, uint32_t position) {
    if (emitter_interprets(emitter))
        return at(REGISTER_STACK, ((int64_t)emitter->stored_depth - 1 - position) * WORD);
    return emitter_local_address((int64_t)emitter->body->code.max_locals + position);
}

static enum machine_register register_caching(const struct emitter *emitter, int64_t local) {
    for (register_set set = emitter->caching; set; set &= set - 1)
        if (emitter->cached_locals[__builtin_ctz(set)] == local)
            return __builtin_ctz(set);
    return NO_REGISTER;
}

static struct operand item_operand(const struct emitter *emitter, uint32_t position) {
    const struct item *item = &emitter->items[position];
    switch (item->kind) {
    case ITEM_IN_REGISTER:
        return in(item->reg);
    case ITEM_CONSTANT:
        return constant(item->value);
    case ITEM_IN_LOCAL: {
        enum machine_register reg = register_caching(emitter, item->value);
        return reg == NO_REGISTER ? emitter_local_address(item->value) : in(reg);
    }
    case ITEM_FILLER:
        return NO_OPERAND;
    default:
        return emitter_slot_address(emitter, position);
    }
}

static void store_item(struct emitter *emitter, uint32_t position) {
    struct item *item = &emitter->items[position];
    if (item->kind == ITEM_IN_SLOT || item->kind == ITEM_FILLER)
        return;
    emit_move(emitter->code, WIDTH_64, emitter_slot_address(emitter, position), item_operand(emitter, position));
    drop_item(emitter, item);
}

void emitter_store_stack(struct emitter *emitter) {
    for (uint32_t i = 0; i < emitter->depth; i++)
        store_item(emitter, i);
}

void emitter_store_all(struct emitter *emitter) {
    emitter_store_stack(emitter);
    emitter->caching = 0;
}

void emitter_settle_stack(struct emitter *emitter) {
    emitter_store_stack(emitter);
    int64_t popped = (int64_t)emitter->stored_depth - emitter->depth;
    if (popped)
        emit_address(emitter->code, REGISTER_STACK, at(REGISTER_STACK, popped * WORD));
    emitter->stored_depth = emitter->depth;
}

static register_set registers_without_items(const struct emitter *emitter, register_set candidates) {
    register_set free = 0;
    for (register_set set = candidates; set; set &= set - 1)
        if (!emitter->item_counts[__builtin_ctz(set)])
            free |= set & -set;
    return free;
}

/* Takes an empty register, else the cached locals in turn, else the register of the deepest operands. */
static enum machine_register take_register(struct emitter *emitter, register_set kind) {
    register_set candidates = emitter->available & kind & ~emitter->in_use;
    register_set free = registers_without_items(emitter, candidates);
    for (uint32_t i = 0; !free; i++) {
        ASSERT(i < emitter->depth, "no instruction needs more registers than there are");
        if (emitter->items[i].kind == ITEM_IN_REGISTER) {
            store_item(emitter, i);
            free = registers_without_items(emitter, candidates);
        }
    }
    register_set choice = free & ~emitter->caching;
    if (!choice) {
        register_set later = free & ~(REGISTER_BIT(emitter->last_eviction) * 2 - 1);
        choice = later ? later : free;
        emitter->last_eviction = (uint32_t)__builtin_ctz(choice);
    }
    enum machine_register reg = __builtin_ctz(choice);
    emitter->caching &= ~REGISTER_BIT(reg);
    emitter->in_use |= REGISTER_BIT(reg);
    return reg;
}

enum machine_register emitter_new_register(struct emitter *emitter) {
    return take_register(emitter, INTEGER_VALUE_REGISTERS);
}

enum machine_register emitter_new_float_register(struct emitter *emitter) {
    return take_register(emitter, FLOAT_VALUE_REGISTERS);
}

void emitter_cache_local(struct emitter *emitter, enum machine_register reg, int32_t local) {
    emitter->cached_locals[reg] = local;
    emitter->caching |= REGISTER_BIT(reg);
}

struct operand emitter_pop_any(struct emitter *emitter, uint32_t slots) {
    emitter->depth -= slots;
    struct operand operand = item_operand(emitter, emitter->depth);
    for (uint32_t i = 0; i < slots; i++)
        drop_item(emitter, &emitter->items[emitter->depth + i]);
    if (operand.kind == OPERAND_REGISTER)
        emitter->in_use |= REGISTER_BIT(operand.reg);
    return operand;
}

static enum machine_register copy_to_register(struct emitter *emitter, struct operand value, register_set kind) {
    enum machine_register reg = take_register(emitter, kind);
    emit_move(emitter->code, WIDTH_64, in(reg), value);
    return reg;
}

static bool is_register_of(struct operand operand, register_set kind) {
    return operand.kind == OPERAND_REGISTER && REGISTER_BIT(operand.reg) & kind;
}

static enum machine_register pop_readable(struct emitter *emitter, uint32_t slots, register_set kind) {
    struct item item = emitter->items[emitter->depth - slots];
    struct operand value = emitter_pop_any(emitter, slots);
    if (is_register_of(value, kind))
        return value.reg;
    enum machine_register reg = copy_to_register(emitter, value, kind);
    if (item.kind == ITEM_IN_LOCAL && value.kind == OPERAND_MEMORY)
        emitter_cache_local(emitter, reg, (int32_t)item.value);
    return reg;
}

static enum machine_register pop_writable(struct emitter *emitter, uint32_t slots, register_set kind) {
    register_set shared = emitter->in_use | emitter->caching;
    struct operand value = emitter_pop_any(emitter, slots);
    if (is_register_of(value, kind & ~shared) && !emitter->item_counts[value.reg])
        return value.reg;
    return copy_to_register(emitter, value, kind);
}

struct operand emitter_pop_integer(struct emitter *emitter, uint32_t slots) {
    struct operand value = emitter_pop_any(emitter, slots);
    if (is_register_of(value, FLOAT_VALUE_REGISTERS))
        return in(copy_to_register(emitter, value, INTEGER_VALUE_REGISTERS));
    return value;
}

enum machine_register emitter_pop_register(struct emitter *emitter, uint32_t slots) {
    return pop_readable(emitter, slots, INTEGER_VALUE_REGISTERS);
}

enum machine_register emitter_pop_writable(struct emitter *emitter, uint32_t slots) {
    return pop_writable(emitter, slots, INTEGER_VALUE_REGISTERS);
}

enum machine_register emitter_pop_float(struct emitter *emitter, uint32_t slots) {
    return pop_readable(emitter, slots, FLOAT_VALUE_REGISTERS);
}

enum machine_register emitter_pop_writable_float(struct emitter *emitter, uint32_t slots) {
    return pop_writable(emitter, slots, FLOAT_VALUE_REGISTERS);
}

static void push_item(struct emitter *emitter, struct item item, uint32_t slots) {
    if (item.kind == ITEM_IN_REGISTER)
        emitter->item_counts[item.reg]++;
    emitter->items[emitter->depth++] = item;
    if (slots == 2)
        emitter->items[emitter->depth++] = (struct item){.kind = ITEM_FILLER};
}

void emitter_push_register(struct emitter *emitter, enum machine_register reg, uint32_t slots) {
    push_item(emitter, (struct item){.kind = ITEM_IN_REGISTER, .reg = reg}, slots);
}

void emitter_push_constant(struct emitter *emitter, int64_t bits, uint32_t slots) {
    push_item(emitter, (struct item){.kind = ITEM_CONSTANT, .value = slots == 1 ? (uint32_t)bits : bits}, slots);
}

void emitter_push_copy(struct emitter *emitter, struct operand value, uint32_t slots) {
    if (value.kind == OPERAND_CONSTANT)
        emitter_push_constant(emitter, value.value, slots);
    else
        emitter_push_register(emitter, copy_to_register(emitter, value, INTEGER_VALUE_REGISTERS), slots);
}

/* After a call, when no register holds anything else. */
void emitter_push_result(struct emitter *emitter, uint32_t slots) {
    emitter->in_use = 0;
    if (slots)
        emitter_push_copy(emitter, in(REGISTER_RESULT), slots);
}

void emitter_shuffle(struct emitter *emitter, struct shuffle shuffle) {
    uint32_t base = emitter->depth - shuffle.pops;
    struct item taken[LONGEST_SHUFFLE];
    struct item moved[LONGEST_SHUFFLE];
    for (uint32_t i = shuffle.pops; i-- > 0;) {
        taken[i] = moved[i] = emitter->items[base + i];
        emitter_pop_any(emitter, 1);
    }
    /* What is in its slot may stay there, but must be read before it can go anywhere else. */
    for (uint32_t position = 0; shuffle.pushes[position]; position++) {
        uint32_t from = (uint32_t)(shuffle.pushes[position] - '0');
        if (from != position && moved[from].kind == ITEM_IN_SLOT) {
            enum machine_register reg =
                copy_to_register(emitter, emitter_slot_address(emitter, base + from), INTEGER_VALUE_REGISTERS);
            moved[from] = (struct item){.kind = ITEM_IN_REGISTER, .reg = reg};
        }
    }
    for (uint32_t position = 0; shuffle.pushes[position]; position++) {
        uint32_t from = (uint32_t)(shuffle.pushes[position] - '0');
        push_item(emitter, from == position ? taken[from] : moved[from], 1);
    }
}

static bool knows_local(const struct emitter *emitter) {
    return !emitter_interprets(emitter) || emitter->instruction.length == 1;
}

/* The operand is the index's complement, so it counts up from the furthest slot that it can name. */
static struct operand read_local_address(struct emitter *emitter) {
    bool is_wide = emitter->instruction.is_wide;
    emit_move(emitter->code, is_wide ? WIDTH_16 : WIDTH_8, in(REGISTER_TEMPORARY),
              at(REGISTER_INSTRUCTION, is_wide ? 2 : 1));
    return at_indexed(REGISTER_FRAME, REGISTER_TEMPORARY, 3,
                      emitter_local_address(is_wide ? UINT16_MAX : UINT8_MAX).value);
}

void emitter_push_local(struct emitter *emitter, uint32_t slots) {
    if (knows_local(emitter))
        push_item(emitter, (struct item){.kind = ITEM_IN_LOCAL, .value = emitter->instruction.index}, slots);
    else
        emitter_push_copy(emitter, read_local_address(emitter), slots);
}

void emitter_pop_local(struct emitter *emitter, uint32_t slots) {
    if (!knows_local(emitter)) {
        struct operand address = read_local_address(emitter);
        emit_move(emitter->code, WIDTH_64, address, emitter_pop_any(emitter, slots));
        return;
    }
    int32_t local = (int32_t)emitter->instruction.index;
    struct operand value = emitter_pop_any(emitter, slots);
    if (value.kind == OPERAND_MEMORY)
        value = in(copy_to_register(emitter, value, INTEGER_VALUE_REGISTERS));
    for (uint32_t i = 0; i < emitter->depth; i++)
        if (emitter->items[i].kind == ITEM_IN_LOCAL && emitter->items[i].value == local)
            store_item(emitter, i);
    enum machine_register stale = register_caching(emitter, local);
    if (stale != NO_REGISTER)
        emitter->caching &= ~REGISTER_BIT(stale);
    emit_move(emitter->code, WIDTH_64, emitter_local_address(local), value);
    if (value.kind == OPERAND_REGISTER)
        emitter_cache_local(emitter, value.reg, local);
}

struct operand emitter_immediate(struct emitter *emitter, uint32_t offset, enum width width) {
    if (!emitter_interprets(emitter))
        return constant(emitter->instruction.value);
    enum machine_register reg = emitter_new_register(emitter);
    emit_sign_extend(emitter->code, width, reg, at(REGISTER_INSTRUCTION, offset));
    return in(reg);
}

static struct operand read_site(struct emitter *emitter, size_t offset) {
    if (!emitter->has_site_address) {
        enum width width = emitter->instruction.length == 2 ? WIDTH_8 : WIDTH_16;
        emit_move(emitter->code, width, in(REGISTER_SCRATCH), at(REGISTER_INSTRUCTION, 1));
        emit_move(emitter->code, WIDTH_64, in(REGISTER_TEMPORARY), at_frame_word(FRAME_BODY));
        emit_address(emitter->code, REGISTER_TEMPORARY, at_indexed(REGISTER_TEMPORARY, REGISTER_SCRATCH, 3, 0));
        emitter->has_site_address = true;
    }
    return at(REGISTER_TEMPORARY, (int64_t)(offsetof(struct body, sites) + offset));
}

struct operand emitter_site_bits(struct emitter *emitter) {
    return emitter_interprets(emitter) ? read_site(emitter, 0) : constant((int64_t)emitter->site->bits);
}

struct operand emitter_site_pointer(struct emitter *emitter) {
    if (emitter_interprets(emitter))
        return read_site(emitter, offsetof(union site, pointer));
    return address_of((const void *)(uintptr_t)emitter->site->pointer);
}

struct operand emitter_site_detail(struct emitter *emitter) {
    return emitter_interprets(emitter) ? read_site(emitter, offsetof(union site, detail))
                                       : constant(emitter->site->detail);
}

struct operand emitter_load_unless_constant(struct emitter *emitter, struct operand value, enum machine_register reg) {
    if (value.kind == OPERAND_CONSTANT)
        return value;
    emit_move(emitter->code, WIDTH_32, in(reg), value);
    return in(reg);
}

/* Compiled code needs no instruction for this: its marks say the same. */
void emitter_save_position(struct emitter *emitter) {
    if (!emitter_interprets(emitter))
        return;
    struct operand position = in(REGISTER_INSTRUCTION);
    if (emitter->bci == BCI_ENTRY) {
        emit_address(emitter->code, REGISTER_SCRATCH, at(REGISTER_INSTRUCTION, BCI_ENTRY));
        position = in(REGISTER_SCRATCH);
    }
    emit_move(emitter->code, WIDTH_64, at_frame_word(FRAME_INSTRUCTION), position);
}

void emitter_call_runtime(struct emitter *emitter, enum runtime_call call, struct runtime_arguments arguments) {
    emitter_save_position(emitter);
    emit_runtime_call(emitter->code, call, arguments);
}

struct slow_path *emitter_add_slow_path(struct emitter *emitter,
                                        void (*emit)(struct emitter *emitter, const struct slow_path *path)) {
    struct slow_path path = {
        .emit = emit, .entry = label_new(emitter->code), .resume = label_new(emitter->code), .bci = emitter->bci};
    VECTOR_PUSH(&emitter->slow_paths, path);
    return &emitter->slow_paths.items[emitter->slow_paths.count - 1];
}

static void emit_throw_path(struct emitter *emitter, const struct slow_path *path) {
    emitter_save_position(emitter);
    emit_runtime_throw(emitter->code, path->call, path->arguments);
}

struct label emitter_throw_path(struct emitter *emitter, enum runtime_call call, struct runtime_arguments arguments) {
    struct slow_path *path = emitter_add_slow_path(emitter, emit_throw_path);
    path->call = call;
    path->arguments = arguments;
    return path->entry;
}

static void emit_call_path(struct emitter *emitter, const struct slow_path *path) {
    emitter_call_runtime(emitter, path->call, path->arguments);
    if (path->result != NO_REGISTER)
        emit_move(emitter->code, WIDTH_64, in(path->result), in(REGISTER_RESULT));
    emit_branch(emitter->code, ALWAYS, path->resume);
}

struct slow_path emitter_call_path(struct emitter *emitter, enum runtime_call call, struct runtime_arguments arguments,
                                   enum machine_register result) {
    struct slow_path *path = emitter_add_slow_path(emitter, emit_call_path);
    path->call = call;
    path->arguments = arguments;
    path->result = result;
    return *path;
}

void emitter_finish(struct emitter *emitter) {
    for (size_t i = 0; i < emitter->slow_paths.count; i++) {
        const struct slow_path *path = &emitter->slow_paths.items[i];
        emitter->bci = path->bci;
        if (!emitter_interprets(emitter))
            assembler_mark(emitter->code, path->bci);
        label_bind(emitter->code, path->entry);
        path->emit(emitter, path);
    }
    VECTOR_FREE(&emitter->slow_paths);
}
