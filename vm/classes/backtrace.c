/* The int[] of a backtrace is one word of flags, and then the trace_frames. */
#include "merapi/classes/backtrace.h"

#include <string.h>

#include "merapi/base/flags.h"
#include "merapi/base/vector.h"
#include "merapi/classes/modules.h"
#include "merapi/classes/objects.h"

enum {
    INTS_PER_FRAME = sizeof(struct trace_frame) / sizeof(int32_t),
    BUFFERED_FRAMES = 1024, /* Deeper traces, which the default limit rules out, take a second walk. */
};

struct walk_result {
    int32_t depth;
    bool top_is_hidden;
};

/* One class from each arena that could be unloaded. */
struct mortal_classes {
    VECTOR(const struct class *) classes;
};

bool method_is_hidden(const struct method *method) {
    return (method->annotations & ANNOTATION_HIDDEN) && !flags.show_hidden_frames;
}

/* Steps over the throwable's own methods of that name. False at the end of the stack. */
static bool skip_own_frames(struct frame *frame, const struct class *throwable, const struct symbol *name) {
    while (frame->method->name == name && class_is_subtype(throwable, frame->method->holder)) {
        if (!frame_next(frame))
            return false;
    }
    return true;
}

/* Counts every frame of the trace, and stores those that fit. */
static struct walk_result walk(const struct thread *self, const struct class *throwable, struct trace_frame *frames,
                               int32_t capacity) {
    struct walk_result result = {0};
    struct frame frame;
    if (!frame_first(&frame, &self->anchor) || !skip_own_frames(&frame, throwable, SYMBOL(FILL_IN_STACK_TRACE)) ||
        !skip_own_frames(&frame, throwable, SYMBOL(INIT)))
        return result;
    result.top_is_hidden = method_is_hidden(frame.method);
    int32_t limit = flags.max_java_stack_trace_depth ? flags.max_java_stack_trace_depth : INT32_MAX;
    do {
        if (method_is_hidden(frame.method))
            continue;
        if (result.depth < capacity)
            frames[result.depth] = trace_frame_of(&frame);
        result.depth++;
    } while (result.depth < limit && frame_next(&frame));
    return result;
}

static int32_t *flag_word(const struct object *numbers) {
    return array_elements(numbers);
}

static struct trace_frame *frames_of(const struct object *numbers) {
    return (struct trace_frame *)(flag_word(numbers) + 1);
}

static void mortal_classes_add(struct mortal_classes *mortal, const struct class *class) {
    for (size_t i = 0; i < mortal->classes.count; i++) {
        if (mortal->classes.items[i]->arena == class->arena)
            return;
    }
    VECTOR_PUSH(&mortal->classes, class);
}

static void mortal_classes_free(struct mortal_classes *mortal) {
    VECTOR_FREE(&mortal->classes);
}

/* For [backtrace.alive]. */
MAY_THROW static struct object *attach_mirrors(struct thread *self, struct object *numbers, int32_t depth) {
    CLEANUP(mortal_classes_free) struct mortal_classes mortal = {0};
    const struct trace_frame *frames = frames_of(numbers);
    const struct arena *previous = NULL;
    for (int32_t i = 0; i < depth; i++) {
        const struct class *class = trace_frame_body(frames[i])->method->holder;
        if (class->arena != previous && class->ties & TIE_CLASS)
            mortal_classes_add(&mortal, class);
        previous = class->arena;
    }
    if (mortal.classes.count == 0)
        return numbers;

    HANDLE_SCOPE(self);
    struct handle kept = handle_new(self, numbers);
    struct object *backtrace = array_new_of(self, known_class(KNOWN_OBJECT), (int32_t)mortal.classes.count + 1);
    if (!backtrace)
        return NULL;
    array_store(self, backtrace, 0, handle_get(kept));
    for (size_t i = 0; i < mortal.classes.count; i++)
        array_store(self, backtrace, (int32_t)i + 1, class_mirror(mortal.classes.items[i]));
    return backtrace;
}

bool backtrace_fill(struct thread *self, struct handle throwable) {
    KNOWN_VALUE(int32_t, handle_get(throwable), THROWABLE_DEPTH) = 0;
    KNOWN_STORE(self, handle_get(throwable), THROWABLE_BACKTRACE, NULL);
    if (!flags.stack_trace_in_throwable)
        return true;

    const struct class *class = object_class(handle_get(throwable));
    struct trace_frame buffer[BUFFERED_FRAMES];
    struct walk_result result = walk(self, class, buffer, BUFFERED_FRAMES);
    struct object *numbers = array_new(self, primitive_array_class(TYPE_INT), 1 + result.depth * INTS_PER_FRAME);
    if (!numbers)
        return false;
    *flag_word(numbers) = result.top_is_hidden;
    if (result.depth <= BUFFERED_FRAMES)
        memcpy(frames_of(numbers), buffer, (size_t)result.depth * sizeof(struct trace_frame));
    else
        walk(self, class, frames_of(numbers), result.depth);

    struct object *backtrace = attach_mirrors(self, numbers, result.depth);
    if (!backtrace)
        return false;
    KNOWN_STORE(self, handle_get(throwable), THROWABLE_BACKTRACE, backtrace);
    KNOWN_VALUE(int32_t, handle_get(throwable), THROWABLE_DEPTH) = result.depth;
    return true;
}

static const struct object *numbers_of(const struct object *backtrace) {
    return object_class(backtrace)->kind == CLASS_OBJECT_ARRAY ? array_load(backtrace, 0) : backtrace;
}

int32_t backtrace_depth(const struct object *backtrace) {
    return (array_length(numbers_of(backtrace)) - 1) / INTS_PER_FRAME;
}

struct trace_frame backtrace_frame(const struct object *backtrace, int32_t index) {
    ASSERT(index >= 0 && index < backtrace_depth(backtrace), "the frame is one of the backtrace's");
    return frames_of(numbers_of(backtrace))[index];
}

bool backtrace_top_is_hidden(const struct object *backtrace) {
    return *flag_word(numbers_of(backtrace)) != 0;
}
