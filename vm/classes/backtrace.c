/* The int[] of a backtrace is one word of flags, and then the trace_frames. */
#include "merapi/classes/backtrace.h"

#include <string.h>

#include "merapi/base/flags.h"
#include "merapi/base/vector.h"
#include "merapi/classes/loading.h"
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

struct loader_set {
    VECTOR(struct loader *) loaders;
};

bool method_is_hidden(const struct method *method) {
    return (method->annotations & ANNOTATION_HIDDEN) != 0;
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

static void loader_set_add(struct loader_set *set, struct loader *loader) {
    for (size_t i = 0; i < set->loaders.count; i++) {
        if (set->loaders.items[i] == loader)
            return;
    }
    VECTOR_PUSH(&set->loaders, loader);
}

static void loader_set_free(struct loader_set *set) {
    VECTOR_FREE(&set->loaders);
}

/* For [backtrace.alive]. A hidden class can die before its loader, but has no frame in a trace. */
MAY_THROW static struct object *attach_loaders(struct thread *self, struct object *numbers, int32_t depth) {
    CLEANUP(loader_set_free) struct loader_set mortal = {0};
    const struct trace_frame *frames = frames_of(numbers);
    const struct loader *previous = NULL;
    for (int32_t i = 0; i < depth; i++) {
        struct loader *loader = trace_frame_body(frames[i])->method->holder->loader;
        if (loader != previous && !loader_is_built_in(loader))
            loader_set_add(&mortal, loader);
        previous = loader;
    }
    if (mortal.loaders.count == 0)
        return numbers;

    HANDLE_SCOPE(self);
    struct handle kept = handle_new(self, numbers);
    struct object *backtrace = array_new_of(self, known_class(KNOWN_OBJECT), (int32_t)mortal.loaders.count + 1);
    if (!backtrace)
        return NULL;
    array_store(self, backtrace, 0, handle_get(kept));
    for (size_t i = 0; i < mortal.loaders.count; i++)
        array_store(self, backtrace, (int32_t)i + 1, loader_object(mortal.loaders.items[i]));
    return backtrace;
}

bool backtrace_fill(struct thread *self, struct handle throwable) {
    KNOWN_VALUE(int32_t, handle_get(throwable), THROWABLE_DEPTH) = 0;
    KNOWN_STORE(self, handle_get(throwable), THROWABLE_BACKTRACE, NULL);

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

    struct object *backtrace = attach_loaders(self, numbers, result.depth);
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
