/* Intrinsics in C, called with raw object pointers and no change of thread state. */
#include <math.h>
#include <string.h>

#include "jit/intrinsics.h"
#include "merapi/base/os.h"
#include "merapi/gc/heap.h"

static int64_t identity_hash(struct object *object) {
    if (!object)
        return 0;
    uint32_t hash = object_header(object) >> HEADER_HASH_SHIFT & HEADER_HASH_MASK;
    return hash ? hash : object_identity_hash(thread_current(), object);
}

static bool has_range(const struct object *array, int32_t start, int32_t count) {
    return (start | count) >= 0 && (int64_t)start + count <= array_length(array);
}

static int64_t copy_array(const struct object *from, int32_t from_index, struct object *to, int32_t to_index,
                          int32_t count) {
    if (!from || !to)
        return INTRINSIC_DECLINED;
    const struct class *source = object_class(from);
    const struct class *target = object_class(to);
    if (!class_is_array(target) || (source != target && !class_is_subtype(source, target)) ||
        !has_range(from, from_index, count) || !has_range(to, to_index, count))
        return INTRINSIC_DECLINED;
    uint32_t shift = source->element_shift;
    const char *first = (const char *)from + source->instance_size + ((size_t)from_index << shift);
    char *place = (char *)to + source->instance_size + ((size_t)to_index << shift);
    if (source->kind == CLASS_PRIMITIVE_ARRAY)
        memmove(place, first, (size_t)count << shift);
    else
        heap_copy_references(thread_current(), (reference *)place, (const reference *)first, (size_t)count);
    return 0;
}

/* NULL if the TLAB has no room. */
static struct object *take_from_tlab(const struct class *class, size_t size) {
    struct tlab *tlab = &thread_current()->tlab;
    if (size > (size_t)(tlab->end - tlab->top))
        return NULL;
    struct object *object = (struct object *)tlab->top;
    tlab->top += size;
    atomic_init(&object->header, header_for_class(class));
    return object;
}

static int64_t clone_object(const struct object *original) {
    const struct class *class = object_class(original);
    bool is_plain =
        class_is_array(class) || (class->kind == CLASS_INSTANCE && class->is_cloneable && !class->has_finalizer);
    struct object *copy = is_plain ? take_from_tlab(class, object_size(original, class)) : NULL;
    if (!copy)
        return INTRINSIC_DECLINED;
    heap_copy_object(thread_current(), copy, original);
    return (int64_t)(uintptr_t)copy;
}

static int64_t new_zeroed(const struct class *class, size_t size, int32_t length) {
    struct object *object = take_from_tlab(class, size);
    if (!object)
        return INTRINSIC_DECLINED;
    memset(object + 1, 0, size - sizeof *object);
    if (length)
        OBJECT_FIELD(int32_t, object, ARRAY_LENGTH_OFFSET) = length;
    return (int64_t)(uintptr_t)object;
}

static int64_t new_array(const struct object *component, int32_t length) {
    const struct class *class = component && length >= 0 ? mirror_class(component)->array_class : NULL;
    return class ? new_zeroed(class, array_size(class, length), length) : INTRINSIC_DECLINED;
}

static int64_t allocate_instance(const struct object *unsafe, const struct object *mirror) {
    (void)unsafe;
    const struct class *class = mirror ? mirror_class(mirror) : NULL;
    if (!class || class->kind > CLASS_REFERENCE || class->access & (ACC_ABSTRACT | ACC_INTERFACE) ||
        !class_is_initialized(class))
        return INTRINSIC_DECLINED;
    return new_zeroed(class, class->instance_size, 0);
}

static int64_t is_instance(const struct object *mirror, const struct object *object) {
    return object_is_instance(object, mirror_class(mirror));
}

static int64_t is_assignable_from(const struct object *mirror, const struct object *other) {
    return other ? class_is_subtype(mirror_class(other), mirror_class(mirror)) : INTRINSIC_DECLINED;
}

/* C gives 1 for these, and Java NaN. */
static double power(double base, double exponent) {
    return fabs(base) == 1 && !isfinite(exponent) ? NAN : pow(base, exponent);
}

const struct intrinsic leaf_intrinsics[] = {
    {"java/lang/Object", "hashCode", "", LEAF(identity_hash)},
    {"java/lang/Object", "clone", "", LEAF(clone_object)},
    {"java/lang/System", "identityHashCode", "", LEAF(identity_hash)},
    {"java/lang/System", "arraycopy", "", LEAF(copy_array)},
    {"java/lang/System", "nanoTime", "", LEAF(os_nanos)},
    {"java/lang/System", "currentTimeMillis", "", LEAF(os_wall_millis)},
    {"java/lang/Class", "isInstance", "", LEAF(is_instance)},
    {"java/lang/Class", "isAssignableFrom", "", LEAF(is_assignable_from)},
    {"java/lang/reflect/Array", "newArray", "", LEAF(new_array)},
    {"jdk/internal/misc/Unsafe", "allocateInstance", "", LEAF(allocate_instance)},
    {"java/lang/Math", "sin", "", LEAF(sin)},
    {"java/lang/Math", "cos", "", LEAF(cos)},
    {"java/lang/Math", "tan", "", LEAF(tan)},
    {"java/lang/Math", "exp", "", LEAF(exp)},
    {"java/lang/Math", "log", "", LEAF(log)},
    {"java/lang/Math", "floor", "(D)", LEAF(floor)},
    {"java/lang/Math", "ceil", "(D)", LEAF(ceil)},
    {"java/lang/Math", "rint", "(D)", LEAF(rint)},
    {"java/lang/Math", "pow", "", LEAF(power)},
    {"java/lang/Math", "fma", "(DDD)", LEAF(fma)},
    {"java/lang/Math", "fma", "(FFF)", LEAF(fmaf)},
    {0},
};
