/* The StackMapTable attribute (JVMS 4.7.4), and comparing the current frame with its entries.
 *
 * An entry's locals are a list from the last to the first, which it shares with the entry that it was derived from.
 * So the maps take memory in proportion to the attribute, however many locals they repeat. */
#include <string.h>

#include "merapi/base/memory.h"
#include "vm/classfile/checker.h"

enum frame_kind {
    FRAME_ONE_OPERAND = 64,
    FRAME_RESERVED = 128,
    FRAME_ONE_OPERAND_EXTENDED = 247,
    FRAME_SAME_EXTENDED = 251, /* Those just below it chop locals, and those just above it append some. */
    FRAME_FULL = 255,
};

enum item_tag { ITEM_TOP, ITEM_OBJECT = 7, ITEM_UNINITIALIZED };

struct type_link {
    const struct type_link *previous;
    vtype type;
};

struct type_list {
    const struct type_link *last;
    uint32_t count;
    uint32_t uninitialized_this_count;
};

struct stack_map {
    struct type_list locals;
    struct type_list stack;
};

struct map_reader {
    struct checker *checker;
    const uint8_t *next;
    const uint8_t *end;
};

static bool reject_format(const struct map_reader *reader, const char *cause) {
    return checker_fail_format(reader->checker, "StackMapTable format error: %s", cause);
}

static bool reject_encoding(const struct map_reader *reader, const char *cause) {
    reader->checker->is_table_corrupt = true;
    return reject_format(reader, cause);
}

static bool read_number(struct map_reader *reader, int size, uint32_t *value) {
    if (reader->end - reader->next < size)
        return reject_encoding(reader, "access beyond the end of attribute");
    *value = size == 1 ? *reader->next : read_u2(reader->next);
    reader->next += size;
    return true;
}

static void list_append(struct checker *checker, struct type_list *list, vtype type) {
    struct type_link *link = scratch_allocate(&checker->method_scratch, sizeof(*link));
    *link = (struct type_link){list->last, type};
    list->last = link;
    list->count++;
    list->uninitialized_this_count += type == VTYPE_UNINITIALIZED_THIS;
}

static vtype list_remove(struct type_list *list) {
    vtype type = list->last->type;
    list->last = list->last->previous;
    list->count--;
    list->uninitialized_this_count -= type == VTYPE_UNINITIALIZED_THIS;
    return type;
}

static bool read_type(struct map_reader *reader, vtype *type) {
    struct checker *checker = reader->checker;
    uint32_t tag = 0;
    uint32_t operand = 0;
    if (!read_number(reader, 1, &tag))
        return false;
    if (tag > ITEM_UNINITIALIZED)
        return reject_encoding(reader, "bad verification type");
    if (tag < ITEM_OBJECT) {
        *type = tag == ITEM_TOP ? VTYPE_TOP : SIMPLE_VTYPE(tag);
        return true;
    }
    if (!read_number(reader, 2, &operand))
        return false;
    if (tag == ITEM_OBJECT) {
        if (pool_tag(checker->pool, operand) != CONSTANT_CLASS)
            return reject_encoding(reader, "bad class index");
        *type = vtype_named(verified_class_name(checker->class, operand));
        return true;
    }
    if (operand >= checker->code.length || !(checker->marks[operand] & MARK_INSTRUCTION) ||
        checker->code.bytes[operand] != BYTECODE_NEW)
        return reject_format(reader, "bad offset for Uninitialized");
    *type = vtype_uninitialized(operand);
    return true;
}

static bool read_types(struct map_reader *reader, struct type_list *list, uint32_t count, uint32_t limit) {
    for (uint32_t i = 0; i < count; i++) {
        vtype type = VTYPE_TOP;
        if (!read_type(reader, &type))
            return false;
        list_append(reader->checker, list, type);
        if (vtype_is_pair(type))
            list_append(reader->checker, list, vtype_second_half(type));
    }
    return list->count <= limit || reject_format(reader, "bad type array size");
}

static bool read_counted_types(struct map_reader *reader, struct type_list *list, uint32_t limit) {
    uint32_t count = 0;
    *list = (struct type_list){0};
    return read_number(reader, 2, &count) && read_types(reader, list, count, limit);
}

static bool chop(const struct map_reader *reader, struct type_list *locals, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (locals->count == 0)
            return reject_format(reader, "bad chop");
        if (vtype_is_second_half(list_remove(locals)))
            list_remove(locals);
    }
    return true;
}

/* The map comes in with the locals of the one before it. */
static bool read_map(struct map_reader *reader, struct stack_map *map, uint32_t *offset) {
    const struct method_code *code = &reader->checker->code;
    uint32_t kind = 0;
    if (!read_number(reader, 1, &kind))
        return false;
    if (kind < FRAME_RESERVED) {
        *offset = kind % FRAME_ONE_OPERAND;
        return read_types(reader, &map->stack, kind / FRAME_ONE_OPERAND, code->max_stack);
    }
    if (!read_number(reader, 2, offset))
        return false;
    if (kind < FRAME_ONE_OPERAND_EXTENDED)
        return reject_encoding(reader, "reserved frame type");
    if (kind == FRAME_ONE_OPERAND_EXTENDED)
        return read_types(reader, &map->stack, 1, code->max_stack);
    if (kind <= FRAME_SAME_EXTENDED)
        return chop(reader, &map->locals, FRAME_SAME_EXTENDED - kind);
    if (kind < FRAME_FULL)
        return read_types(reader, &map->locals, kind - FRAME_SAME_EXTENDED, code->max_locals);
    return read_counted_types(reader, &map->locals, code->max_locals) &&
           read_counted_types(reader, &map->stack, code->max_stack);
}

bool stack_maps_read(struct checker *checker) {
    struct attribute table = attribute_find(checker->pool, method_code_attributes(checker->method), "StackMapTable");
    if (table.length == 0)
        return true;
    struct map_reader reader = {checker, table.bytes, table.bytes + table.length};
    uint32_t count = 0;
    if (!read_number(&reader, 2, &count))
        return false;
    checker->maps = scratch_allocate(&checker->method_scratch, checker->code.length * sizeof(struct stack_map *));
    struct type_list locals = {0};
    for (uint32_t i = 0; i < checker->frame.local_count; i++)
        list_append(checker, &locals, checker->frame.locals[i]);
    for (uint32_t i = 0, bci = 0; i < count; i++, bci++) {
        if (reader.next == reader.end)
            return reject_encoding(&reader, "wrong attribute size");
        struct stack_map *map = scratch_allocate(&checker->method_scratch, sizeof(*map));
        map->locals = locals;
        uint32_t offset = 0;
        if (!read_map(&reader, map, &offset))
            return false;
        bci += offset;
        if (bci >= checker->code.length || !(checker->marks[bci] & MARK_INSTRUCTION)) {
            checker_fail(checker, "StackMapTable error: bad offset");
            return checker_explain(checker, "Invalid stackmap specification.");
        }
        checker->maps[bci] = map;
        locals = map->locals;
    }
    return reader.next == reader.end || reject_encoding(&reader, "wrong attribute size");
}

static uint32_t list_unpack(struct type_list list, vtype *types) {
    vtype *next = types + list.count;
    for (const struct type_link *link = list.last; link; link = link->previous)
        *--next = link->type;
    return list.count;
}

/* False if there is no map at the bci. */
static bool unpack(struct checker *checker, uint32_t bci) {
    const struct stack_map *map = checker->maps && bci < checker->code.length ? checker->maps[bci] : NULL;
    if (!map)
        return false;
    struct type_frame *frame = &checker->map_frame;
    frame->local_count = list_unpack(map->locals, frame->locals);
    frame->depth = list_unpack(map->stack, frame->stack);
    frame->bci = bci;
    frame->has_uninitialized_this = map->locals.uninitialized_this_count + map->stack.uninitialized_this_count > 0;
    return true;
}

enum join { JOIN_BY_FALLING, JOIN_BY_JUMP, JOIN_BY_EXCEPTION };

static void fail_join(struct checker *checker, enum join join) {
    if (join == JOIN_BY_JUMP)
        checker_fail(checker, "Inconsistent stackmap frames at branch target %u", checker->map_frame.bci);
    else if (join == JOIN_BY_EXCEPTION)
        checker_fail(checker, "Stack map does not match the one at exception handler %u", checker->map_frame.bci);
    else
        checker_fail(checker, "Instruction type does not match stack map");
    checker->error_bci = checker->map_frame.bci;
    checker->starting_depth = join == JOIN_BY_JUMP ? checker->starting_depth : checker->frame.depth;
}

static bool reject_shape(struct checker *checker, enum join join, const char *reason) {
    fail_join(checker, join);
    checker_explain_frame(checker, reason);
    return checker_show_frame(checker, "Stackmap Frame", &checker->map_frame);
}

static bool match_types(struct checker *checker, enum join join, const vtype *from, const vtype *to, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        enum verdict verdict = vtype_assign(checker, from[i], to[i]);
        if (LIKELY(verdict == VERDICT_YES))
            continue;
        if (verdict == VERDICT_THROWN)
            return false;
        fail_join(checker, join);
        AUTO_FREE char *origin =
            memory_format(" (stack map, %s[%u])", to == checker->map_frame.stack ? "stack" : "locals", i);
        checker_explain_type(checker, &from[i], to[i], origin);
        return checker_show_frame(checker, "Stackmap Frame", &checker->map_frame);
    }
    return true;
}

static bool match(struct checker *checker, enum join join) {
    const struct type_frame *frame = &checker->frame;
    const struct type_frame *map = &checker->map_frame;
    if (frame->depth != map->depth)
        return reject_shape(checker, join, "Current frame's stack size doesn't match stackmap.");
    if (!match_types(checker, join, frame->locals, map->locals, map->local_count) ||
        !match_types(checker, join, frame->stack, map->stack, map->depth))
        return false;
    return !frame->has_uninitialized_this || map->has_uninitialized_this ||
           reject_shape(checker, join, "Current frame's flags are not assignable to stack map frame's.");
}

static bool explain_missing_map(struct checker *checker) {
    return checker_explain(checker, "Expected stackmap frame at this location.");
}

bool stack_map_enter(struct checker *checker, bool is_fallen_into) {
    struct type_frame *frame = &checker->frame;
    const struct type_frame *map = &checker->map_frame;
    if (!unpack(checker, frame->bci))
        return is_fallen_into || checker_fail(checker, "Expecting a stack map frame") || explain_missing_map(checker);
    if (is_fallen_into && !match(checker, JOIN_BY_FALLING))
        return false;
    memset(frame->locals, 0, frame->local_count * sizeof(vtype));
    memcpy(frame->locals, map->locals, map->local_count * sizeof(vtype));
    memcpy(frame->stack, map->stack, map->depth * sizeof(vtype));
    frame->local_count = map->local_count;
    frame->depth = map->depth;
    frame->has_uninitialized_this = map->has_uninitialized_this;
    checker->have_locals_changed = true;
    return true;
}

static bool reject_missing_target(struct checker *checker, uint32_t target) {
    checker_fail(checker, "Expecting a stackmap frame at branch target %d", (int32_t)target);
    return explain_missing_map(checker);
}

bool stack_map_check_jump(struct checker *checker, uint32_t target) {
    uint32_t bci = checker->frame.bci;
    if ((int32_t)(target - bci) > UINT16_MAX || (int32_t)(target - bci) < -UINT16_MAX) {
        checker_fail(checker, "Illegal target of jump or branch (bci %u + offset %d)", bci, (int32_t)(target - bci));
        return checker_explain(checker, "Invalid stackmap specification.");
    }
    return unpack(checker, target) ? match(checker, JOIN_BY_JUMP) : reject_missing_target(checker, target);
}

/* For the comparison, the frame's stack holds only the exception. */
bool stack_map_check_handler(struct checker *checker, const struct exception_handler *handler) {
    if (!unpack(checker, handler->target))
        return reject_missing_target(checker, handler->target);
    struct type_frame *frame = &checker->frame;
    uint32_t depth = frame->depth;
    vtype bottom = frame->stack[0];
    frame->depth = 1;
    frame->stack[0] = handler->catch_index ? vtype_named(verified_class_name(checker->class, handler->catch_index))
                                           : checker->throwable_type;
    bool matches = match(checker, JOIN_BY_EXCEPTION);
    frame->depth = depth;
    frame->stack[0] = bottom;
    return matches;
}
