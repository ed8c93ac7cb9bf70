/* A forward data-flow analysis finds the state at the start of each basic block, and only those states are kept. The
 * map of an instruction is made when it is first asked for, by running its block up to it, and joins a list in the
 * block. So a body pays for its blocks and for the places where a frame really stopped.
 *
 * A state has a bit for each local that ever holds a reference, then one for each operand stack slot. Numbering only
 * those locals bounds its size by the code's length, whatever max_locals says.
 *   [state.clean]  The bits above the top of the stack are clear. */
#include "merapi/code/frame_map.h"

#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/code/bytecode.h"

enum {
    WORD_BITS = 64,
    LONGEST_BLOCK = 128, /* In bytes. It bounds the cost of making a map, and the length of a block's list. */
};

struct known_map {
    const struct known_map *next;
    uint32_t bci;
    uint32_t stack_depth;
    uint64_t references[];
};

struct state {
    uint32_t depth;
    uint64_t bits[];
};

struct block {
    uint32_t start;
    uint32_t state;         /* A metadata address; 0 if no path reaches the block. */
    _Atomic uint32_t known; /* The metadata address of the newest known_map. */
};

struct frame_maps {
    const uint16_t *local_bits; /* For each local, one more than the number of its bit; 0 if it has none. */
    uint32_t local_count;
    uint32_t stack_bit; /* The first of the operand stack. */
    uint32_t block_count;
    struct block blocks[];
};

struct analysis {
    const struct body *body;
    struct frame_maps *maps;
    struct scratch *scratch;
    struct state **states; /* For each block. */
    uint32_t *pending;     /* The blocks whose state has changed since they were last run. */
    uint32_t pending_count;
    bool *is_pending;
};

static size_t words_for(uint32_t bit_count) {
    return (bit_count + WORD_BITS - 1) / WORD_BITS;
}

static bool bit_is_set(const uint64_t *bits, uint32_t bit) {
    return bits[bit / WORD_BITS] >> bit % WORD_BITS & 1;
}

static void bit_assign(uint64_t *bits, uint32_t bit, bool value) {
    uint64_t *word = &bits[bit / WORD_BITS];
    *word = (*word & ~((uint64_t)1 << bit % WORD_BITS)) | (uint64_t)value << bit % WORD_BITS;
}

static size_t state_size(const struct frame_maps *maps, uint32_t depth) {
    return sizeof(struct state) + words_for(maps->stack_bit + depth) * sizeof(uint64_t);
}

/* With room for the deepest stack, and for an exception even if the method declares no stack. */
static size_t largest_state_size(const struct frame_maps *maps, const struct body *body) {
    return state_size(maps, body->code.max_stack + 1U);
}

static void state_push(const struct frame_maps *maps, struct state *state, bool is_reference) {
    bit_assign(state->bits, maps->stack_bit + state->depth++, is_reference);
}

static bool state_pop(const struct frame_maps *maps, struct state *state) {
    uint32_t bit = maps->stack_bit + --state->depth;
    bool is_reference = bit_is_set(state->bits, bit);
    bit_assign(state->bits, bit, false);
    return is_reference;
}

static void state_store(const struct frame_maps *maps, struct state *state, uint32_t local, bool is_reference) {
    if (maps->local_bits[local])
        bit_assign(state->bits, maps->local_bits[local] - 1U, is_reference);
}

static void state_shuffle(const struct frame_maps *maps, struct state *state, struct shuffle shuffle) {
    bool taken[4] = {0};
    for (uint32_t i = shuffle.pops; i-- > 0;)
        taken[i] = state_pop(maps, state);
    for (const char *digit = shuffle.pushes; *digit; digit++)
        state_push(maps, state, taken[*digit - '0']);
}

static void state_step(const struct frame_maps *maps, struct state *state, const struct instruction *instruction,
                       const struct constant_pool *pool) {
    if (instruction->traits & TRAIT_SHUFFLES) {
        state_shuffle(maps, state, bytecode_shuffle(instruction->opcode));
        return;
    }
    struct stack_effect effect = instruction_effect(instruction, pool);
    for (uint32_t i = 0; i < effect.pops; i++) {
        bool is_reference = state_pop(maps, state);
        if (instruction->traits & TRAIT_STORES_LOCAL)
            state_store(maps, state, instruction->index + i, is_reference);
    }
    for (uint32_t i = 0; i < type_table[effect.pushes].slots; i++)
        state_push(maps, state, effect.pushes == TYPE_REFERENCE);
}

/* The position of the block that holds the bci. */
static uint32_t block_find(const struct frame_maps *maps, uint32_t bci) {
    uint32_t first = 0;
    for (uint32_t count = maps->block_count; count > 1; count -= count / 2) {
        if (maps->blocks[first + count / 2].start <= bci)
            first += count / 2;
    }
    return first;
}

static void flow_to(struct analysis *analysis, uint32_t bci, const struct state *incoming) {
    uint32_t block = block_find(analysis->maps, bci);
    struct state *state = analysis->states[block];
    bool has_changed = !state;
    if (state) {
        ASSERT(state->depth == incoming->depth, "verified code has one stack depth at each instruction");
        for (size_t i = 0; i < words_for(analysis->maps->stack_bit + state->depth); i++) {
            has_changed |= (state->bits[i] & ~incoming->bits[i]) != 0;
            state->bits[i] &= incoming->bits[i];
        }
    } else {
        size_t size = state_size(analysis->maps, incoming->depth);
        analysis->states[block] = memcpy(scratch_allocate(analysis->scratch, size), incoming, size);
    }
    if (has_changed && !analysis->is_pending[block]) {
        analysis->is_pending[block] = true;
        analysis->pending[analysis->pending_count++] = block;
    }
}

/* A block lies wholly inside or outside each handler's range. `caught` has the locals that are references before
 * every one of its instructions. */
static void flow_to_handlers(struct analysis *analysis, uint32_t start, const struct state *caught) {
    const struct method_code *code = &analysis->body->code;
    for (uint32_t i = 0; i < code->handler_count; i++) {
        if (code->handlers[i].start <= start && start < code->handlers[i].end)
            flow_to(analysis, code->handlers[i].target, caught);
    }
}

/* The locals of `state`, with only an exception on the stack. */
static void start_caught(const struct frame_maps *maps, struct state *caught, const struct state *state) {
    size_t last_word = maps->stack_bit / WORD_BITS;
    memcpy(caught->bits, state->bits, (last_word + 1) * sizeof(uint64_t));
    caught->bits[last_word] &= ((uint64_t)1 << maps->stack_bit % WORD_BITS) - 1;
    caught->depth = 0;
    state_push(maps, caught, true);
}

static void run_block(struct analysis *analysis, uint32_t block, struct state *state, struct state *caught) {
    const struct frame_maps *maps = analysis->maps;
    const struct method_code *code = &analysis->body->code;
    uint32_t start = maps->blocks[block].start;
    uint32_t end = block + 1 < maps->block_count ? maps->blocks[block + 1].start : code->length;
    memset(state, 0, largest_state_size(maps, analysis->body));
    memcpy(state, analysis->states[block], state_size(maps, analysis->states[block]->depth));
    start_caught(maps, caught, state);
    struct instruction instruction;
    uint32_t bci = start;
    do {
        instruction = instruction_decode(code->bytes, bci);
        state_step(maps, state, &instruction, analysis->body->pool);
        bci += instruction.length;
        char stored = *bytecode_table[instruction.opcode].pops;
        if (instruction.traits & TRAIT_STORES_LOCAL && stored != 'A' && bci < end) {
            for (uint32_t i = 0; i < type_table[type_from_letter(stored)].slots; i++)
                state_store(maps, caught, instruction.index + i, false);
        }
    } while (bci < end);
    flow_to_handlers(analysis, start, caught);
    for (uint32_t i = 0; i < instruction_target_count(&instruction); i++)
        flow_to(analysis, instruction_target(&instruction, i), state);
    if (!(instruction.traits & TRAIT_STOPS) && end < code->length)
        flow_to(analysis, end, state);
}

/* Marks the blocks' starts and the locals that get references. */
static void survey(const struct method_code *code, bool *starts_block, uint16_t *local_bits) {
    starts_block[0] = true;
    for (uint32_t i = 0; i < code->handler_count; i++) {
        starts_block[code->handlers[i].start] = true;
        starts_block[code->handlers[i].end] = true;
        starts_block[code->handlers[i].target] = true;
    }
    uint32_t run_start = 0;
    for (uint32_t bci = 0; bci < code->length;) {
        struct instruction instruction = instruction_decode(code->bytes, bci);
        if (instruction.traits & TRAIT_STORES_LOCAL && *bytecode_table[instruction.opcode].pops == 'A')
            local_bits[instruction.index] = true;
        for (uint32_t i = 0; i < instruction_target_count(&instruction); i++)
            starts_block[instruction_target(&instruction, i)] = true;
        bci += instruction.length;
        if (instruction.traits & (TRAIT_BRANCHES | TRAIT_STOPS) || bci - run_start >= LONGEST_BLOCK) {
            starts_block[bci] = true;
            run_start = bci;
        }
    }
}

static void mark_reference_arguments(const struct method *method, uint16_t *local_bits) {
    uint32_t local = 0;
    if (!method_is_static(method))
        local_bits[local++] = true;
    for (const char *next = method->descriptor->text + 1; *next != ')'; next = descriptor_skip(next)) {
        enum type type = type_from_letter(*next);
        local_bits[local] = type == TYPE_REFERENCE;
        local += type_table[type].slots;
    }
}

/* Lays out the blocks and the bits, and gives the state at the method's entry. */
static struct frame_maps *maps_new(const struct body *body, struct scratch *scratch, struct state **entry) {
    const struct method_code *code = &body->code;
    struct arena *arena = body->method->holder->arena;
    uint32_t local_count = MAX(code->max_locals, body->method->argument_slots);
    uint16_t *local_bits = arena_allocate(arena, (local_count + 1) * sizeof(*local_bits));
    uint16_t is_reference_argument[UINT8_MAX + 1] = {0};
    bool *starts_block = scratch_allocate(scratch, code->length + 1);
    mark_reference_arguments(body->method, is_reference_argument);
    memcpy(local_bits, is_reference_argument, body->method->argument_slots * sizeof(*local_bits));
    survey(code, starts_block, local_bits);

    uint32_t block_count = 1;
    for (uint32_t bci = 1; bci < code->length; bci++)
        block_count += starts_block[bci];
    struct frame_maps *maps = arena_allocate(arena, sizeof(*maps) + block_count * sizeof(struct block));
    *maps = (struct frame_maps){.local_bits = local_bits, .local_count = local_count, .block_count = 1};
    for (uint32_t bci = 1; bci < code->length; bci++) {
        if (starts_block[bci])
            maps->blocks[maps->block_count++].start = bci;
    }
    for (uint32_t local = 0; local < local_count; local++) {
        if (local_bits[local])
            local_bits[local] = (uint16_t)++maps->stack_bit;
    }

    *entry = scratch_allocate(scratch, largest_state_size(maps, body));
    for (uint32_t local = 0; local < body->method->argument_slots; local++)
        state_store(maps, *entry, local, is_reference_argument[local]);
    return maps;
}

/* Neighbours often start in the same state, and then share it. */
static void keep_states(const struct analysis *analysis) {
    struct frame_maps *maps = analysis->maps;
    const struct state *kept = NULL;
    for (uint32_t i = 0; i < maps->block_count; i++) {
        const struct state *state = analysis->states[i];
        if (!state)
            continue;
        size_t size = state_size(maps, state->depth);
        if (!kept || kept->depth != state->depth || memcmp(kept->bits, state->bits, size - sizeof(*state)) != 0)
            kept = arena_copy(analysis->body->method->holder->arena, state, size);
        maps->blocks[i].state = (uint32_t)(uintptr_t)kept;
    }
}

/* Runs the pending blocks a round at a time, so that changes arrive at a join together and not one by one. */
static void run_pending(struct analysis *analysis, struct state *state) {
    struct state *caught = scratch_allocate(analysis->scratch, largest_state_size(analysis->maps, analysis->body));
    uint32_t *round = scratch_allocate(analysis->scratch, analysis->maps->block_count * sizeof(*round));
    while (analysis->pending_count > 0) {
        uint32_t count = analysis->pending_count;
        memcpy(round, analysis->pending, count * sizeof(*round));
        analysis->pending_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            analysis->is_pending[round[i]] = false;
            run_block(analysis, round[i], state, caught);
        }
    }
}

static struct frame_maps *analyze(const struct body *body) {
    SCRATCH(scratch);
    struct state *state;
    struct frame_maps *maps = maps_new(body, &scratch, &state);
    struct analysis analysis = {
        .body = body,
        .maps = maps,
        .scratch = &scratch,
        .states = scratch_allocate(&scratch, maps->block_count * sizeof(struct state *)),
        .pending = scratch_allocate(&scratch, maps->block_count * sizeof(uint32_t)),
        .is_pending = scratch_allocate(&scratch, maps->block_count * sizeof(bool)),
    };
    flow_to(&analysis, 0, state);
    if (body->code.length > 0)
        run_pending(&analysis, state);
    keep_states(&analysis);
    return maps;
}

static struct frame_maps *maps_of(struct body *body) {
    /* Acquire: pairs with the exchange below. Of threads that race, all but one waste their work. */
    struct frame_maps *maps = atomic_load_explicit(&body->maps, memory_order_acquire);
    if (LIKELY(maps))
        return maps;
    struct frame_maps *made = analyze(body);
    return atomic_compare_exchange_strong(&body->maps, &maps, made) ? made : maps;
}

static struct known_map *map_new(const struct body *body, const struct frame_maps *maps, const struct block *block,
                                 uint32_t bci) {
    SCRATCH(scratch);
    const struct state *first = (const struct state *)(uintptr_t)block->state;
    struct state *state = scratch_allocate(&scratch, largest_state_size(maps, body));
    memcpy(state, first, state_size(maps, first->depth));
    uint32_t reached = block->start;
    while (reached < bci) {
        struct instruction instruction = instruction_decode(body->code.bytes, reached);
        state_step(maps, state, &instruction, body->pool);
        reached += instruction.length;
    }
    GUARANTEE(reached == bci, "a frame stops at the start of an instruction");

    size_t size = sizeof(struct known_map) + words_for(maps->local_count + state->depth) * sizeof(uint64_t);
    struct known_map *map = arena_allocate(body->method->holder->arena, size);
    map->bci = bci;
    map->stack_depth = state->depth;
    for (uint32_t local = 0; local < maps->local_count; local++) {
        if (maps->local_bits[local])
            bit_assign(map->references, local, bit_is_set(state->bits, maps->local_bits[local] - 1U));
    }
    for (uint32_t i = 0; i < state->depth; i++)
        bit_assign(map->references, maps->local_count + i, bit_is_set(state->bits, maps->stack_bit + i));
    return map;
}

static const struct known_map *map_publish(struct block *block, struct known_map *map) {
    uint32_t newest = atomic_load(&block->known);
    do
        map->next = (const struct known_map *)(uintptr_t)newest;
    while (!atomic_compare_exchange_weak(&block->known, &newest, (uint32_t)(uintptr_t)map));
    return map;
}

struct frame_map frame_map_at(struct body *body, uint32_t bci) {
    struct frame_maps *maps = maps_of(body);
    struct block *block = &maps->blocks[block_find(maps, bci)];
    if (!block->state)
        return (struct frame_map){0};
    /* Acquire: pairs with the exchange in map_publish. */
    const struct known_map *map = (const void *)(uintptr_t)atomic_load_explicit(&block->known, memory_order_acquire);
    while (map && map->bci != bci)
        map = map->next;
    if (UNLIKELY(!map))
        map = map_publish(block, map_new(body, maps, block, bci));
    return (struct frame_map){map->references, map->stack_depth};
}
