/* Comparing, searching, hashing and recoding strings and arrays, with SSE2, which every x86-64 processor has. */
#include <string.h>

#include "jit/kernels/kernels.h"
#include "jit/x64/vectors.h"

enum { VECTOR_CHARS = VECTOR_BYTES / 2, ALL_LANES = 0xffff, LAST_ASCII = 0x7f, LAST_LATIN1 = 0xff };
enum { SHORT_STRING_BYTES = 48 };

/* The index of the first byte that differs, or `size`. */
static size_t first_difference(const uint8_t *left, const uint8_t *right, size_t size) {
    size_t i = 0;
    for (; i + VECTOR_BYTES <= size; i += VECTOR_BYTES) {
        int equal = _mm_movemask_epi8(_mm_cmpeq_epi8(vector_load(left + i), vector_load(right + i)));
        if (equal != ALL_LANES)
            return i + (size_t)__builtin_ctz(~(unsigned)equal);
    }
    while (i < size && left[i] == right[i])
        i++;
    return i;
}

static int64_t arrays_equal(const struct object *left, const struct object *right) {
    enum element_shift shift = left ? object_class(left)->element_shift : OF_BYTES;
    const void *left_elements = kernel_whole(left, shift);
    if (!left_elements || !right)
        return INTRINSIC_DECLINED;
    return array_length(left) == array_length(right) &&
           memcmp(left_elements, array_elements(right), (size_t)array_length(left) << shift) == 0;
}

static int64_t compare_latin1(const struct object *left, const struct object *right) {
    const uint8_t *left_bytes = kernel_whole(left, OF_BYTES);
    const uint8_t *right_bytes = kernel_whole(right, OF_BYTES);
    if (!left_bytes || !right_bytes)
        return INTRINSIC_DECLINED;
    size_t common = (size_t)MIN(array_length(left), array_length(right));
    size_t index = first_difference(left_bytes, right_bytes, common);
    return index < common ? left_bytes[index] - right_bytes[index] : array_length(left) - array_length(right);
}

/* Memory outside the heap is left to bytecode, where a fault in a mapped file becomes an error. */
static int64_t mismatch(const uint8_t *left, int64_t left_offset, const uint8_t *right, int64_t right_offset,
                        int32_t count, int32_t shift) {
    size_t size = (size_t)count << shift;
    if (!left || !right || size > KERNEL_MOST_BYTES)
        return INTRINSIC_DECLINED;
    size_t index = first_difference(left + left_offset, right + right_offset, size);
    return index < size ? (int64_t)(index >> shift) : -1;
}

/* A search looks at the start of a long range, and declines only if it finds nothing there. */
static int32_t searched_count(int32_t start, int32_t end) {
    return MIN(end - start, (int32_t)(KERNEL_MOST_BYTES / 2));
}

static int64_t not_found(int32_t start, int32_t end) {
    return searched_count(start, end) == end - start ? -1 : INTRINSIC_DECLINED;
}

static int64_t find_latin1_char(const struct object *string, int32_t wanted, int32_t start, int32_t end) {
    const uint8_t *bytes = kernel_range(string, start, searched_count(start, end), OF_BYTES);
    if (!bytes)
        return INTRINSIC_DECLINED;
    const uint8_t *found = memchr(bytes, wanted, (size_t)searched_count(start, end));
    return found ? start + (found - bytes) : not_found(start, end);
}

static int64_t find_utf16_char(const struct object *string, int32_t wanted, int32_t start, int32_t end) {
    int32_t count = searched_count(start, end);
    const uint16_t *chars = kernel_range(string, start, count, OF_CHARS);
    if (!chars || wanted != (uint16_t)wanted)
        return INTRINSIC_DECLINED;
    int32_t i = 0;
    while (i + VECTOR_CHARS <= count &&
           !_mm_movemask_epi8(_mm_cmpeq_epi16(vector_load(chars + i), _mm_set1_epi16((int16_t)wanted))))
        i += VECTOR_CHARS;
    while (i < count && chars[i] != wanted)
        i++;
    return i < count ? start + i : not_found(start, end);
}

/* memmem takes linear time, but starts by building a table that a short string does not repay. */
static const uint8_t *find_bytes(const uint8_t *bytes, size_t size, const uint8_t *wanted, size_t wanted_size) {
    if (size > SHORT_STRING_BYTES)
        return memmem(bytes, size, wanted, wanted_size);
    for (size_t i = 0; i + wanted_size <= size; i++) {
        if (bytes[i] == wanted[0] && first_difference(bytes + i, wanted, wanted_size) == wanted_size)
            return bytes + i;
    }
    return NULL;
}

static int64_t find_latin1_string(const struct object *string, int32_t end, const struct object *wanted,
                                  int32_t wanted_count, int32_t start) {
    const uint8_t *bytes = kernel_range(string, start, searched_count(start, end), OF_BYTES);
    const uint8_t *wanted_bytes = kernel_range(wanted, 0, wanted_count, OF_BYTES);
    if (!bytes || !wanted_bytes || wanted_count == 0)
        return INTRINSIC_DECLINED;
    const uint8_t *found = find_bytes(bytes, (size_t)searched_count(start, end), wanted_bytes, (size_t)wanted_count);
    return found ? start + (found - bytes) : not_found(start, end);
}

static int64_t count_positives(const struct object *array, int32_t start, int32_t count) {
    const uint8_t *bytes = kernel_range(array, start, count, OF_BYTES);
    if (!bytes)
        return INTRINSIC_DECLINED;
    int32_t i = 0;
    while (i + VECTOR_BYTES <= count && !_mm_movemask_epi8(vector_load(bytes + i)))
        i += VECTOR_BYTES;
    while (i < count && bytes[i] <= LAST_ASCII)
        i++;
    return i;
}

static int64_t inflate(const struct object *from, int32_t from_start, struct object *to, int32_t to_start,
                       int32_t count) {
    const uint8_t *bytes = kernel_range(from, from_start, count, OF_BYTES);
    uint16_t *chars = kernel_range(to, to_start, count, OF_CHARS);
    if (!bytes || !chars)
        return INTRINSIC_DECLINED;
    int32_t i = 0;
    for (; i + VECTOR_CHARS <= count; i += VECTOR_CHARS)
        vector_store(chars + i, _mm_unpacklo_epi8(_mm_loadu_si64(bytes + i), _mm_setzero_si128()));
    for (; i < count; i++)
        chars[i] = bytes[i];
    return 0;
}

/* Copies chars to bytes until one is above `last`, and returns how many. Another thread may be writing to the chars,
 * so what is stored is always what was tested. */
static inline int64_t narrow(const uint16_t *chars, uint8_t *bytes, int32_t count, uint16_t last) {
    if (!chars || !bytes)
        return INTRINSIC_DECLINED;
    int32_t i = 0;
    for (; i + VECTOR_CHARS <= count; i += VECTOR_CHARS) {
        __m128i some = vector_load(chars + i);
        __m128i excess = _mm_subs_epu16(some, _mm_set1_epi16((int16_t)last));
        if (_mm_movemask_epi8(_mm_cmpeq_epi16(excess, _mm_setzero_si128())) != ALL_LANES)
            break;
        _mm_storeu_si64(bytes + i, _mm_packus_epi16(some, some));
    }
    for (; i < count; i++) {
        uint16_t one = __atomic_load_n(&chars[i], __ATOMIC_RELAXED);
        if (one > last)
            break;
        bytes[i] = (uint8_t)one;
    }
    return i;
}

static int64_t narrow_to_latin1(const struct object *from, int32_t from_start, struct object *to, int32_t to_start,
                                int32_t count) {
    return narrow(kernel_range(from, from_start, count, OF_CHARS), kernel_range(to, to_start, count, OF_BYTES), count,
                  LAST_LATIN1);
}

static int64_t narrow_to_ascii(const struct object *from, int32_t from_start, struct object *to, int32_t to_start,
                               int32_t count) {
    return narrow(kernel_range(from, from_start, count, OF_CHARS), kernel_range(to, to_start, count, OF_BYTES), count,
                  LAST_ASCII);
}

static int64_t copy_chars(const struct object *from, int32_t start, int32_t end, struct object *to, int32_t to_start) {
    const void *source = kernel_range(from, start, end - start, OF_CHARS);
    void *target = kernel_range(to, to_start, end - start, OF_CHARS);
    if (!source || !target)
        return INTRINSIC_DECLINED;
    memcpy(target, source, (size_t)(end - start) << OF_CHARS);
    return 0;
}

/* The library asks for unsigned bytes by the name of boolean. */
static inline uint32_t element_at(const void *elements, int32_t index, enum type type) {
    switch (type) {
    case TYPE_BOOLEAN:
        return ((const uint8_t *)elements)[index];
    case TYPE_BYTE:
        return (uint32_t)((const int8_t *)elements)[index];
    case TYPE_CHAR:
        return ((const uint16_t *)elements)[index];
    case TYPE_SHORT:
        return (uint32_t)((const int16_t *)elements)[index];
    default:
        return ((const uint32_t *)elements)[index];
    }
}

/* Four elements a step, so that only one multiplication waits for the last step. */
__attribute__((always_inline)) static inline int64_t hash_as(const void *elements, int32_t count, uint32_t hash,
                                                             enum type type) {
    int32_t i = 0;
    for (; i + 4 <= count; i += 4) {
        uint32_t first = element_at(elements, i, type) * 31 + element_at(elements, i + 1, type);
        uint32_t second = element_at(elements, i + 2, type) * 31 + element_at(elements, i + 3, type);
        hash = hash * (31 * 31 * 31 * 31) + (first * (31 * 31) + second);
    }
    for (; i < count; i++)
        hash = hash * 31 + element_at(elements, i, type);
    return (int32_t)hash;
}

static int64_t hash_elements(const struct object *array, int32_t start, int32_t count, uint32_t hash, int32_t type) {
    bool is_known = type == TYPE_BOOLEAN || type == TYPE_CHAR || (type >= TYPE_BYTE && type <= TYPE_INT);
    const void *elements = is_known ? kernel_range(array, start, count, type_table[type].size_shift) : NULL;
    if (!elements)
        return INTRINSIC_DECLINED;
    switch (type) {
    case TYPE_BOOLEAN:
        return hash_as(elements, count, hash, TYPE_BOOLEAN);
    case TYPE_BYTE:
        return hash_as(elements, count, hash, TYPE_BYTE);
    case TYPE_CHAR:
        return hash_as(elements, count, hash, TYPE_CHAR);
    case TYPE_SHORT:
        return hash_as(elements, count, hash, TYPE_SHORT);
    default:
        return hash_as(elements, count, hash, TYPE_INT);
    }
}

#define LATIN1 "java/lang/StringLatin1"
#define UTF16 "java/lang/StringUTF16"
#define CODING "java/lang/StringCoding"
#define ARRAYS_SUPPORT "jdk/internal/util/ArraysSupport"

const struct intrinsic string_kernels[] = {
    {LATIN1, "equals", "([B[B)", LEAF(arrays_equal)},
    {LATIN1, "compareTo", "([B[B)", LEAF(compare_latin1)},
    {LATIN1, "indexOfChar", "([BIII)", LEAF(find_latin1_char)},
    {LATIN1, "indexOf", "([BI[BII)", LEAF(find_latin1_string)},
    {LATIN1, "inflate", "([BI[CII)", LEAF(inflate)},
    {LATIN1, "inflate", "([BI[BII)", LEAF(inflate)},
    {UTF16, "indexOfChar", "([BIII)", LEAF(find_utf16_char)},
    {UTF16, "compress", "([CI[BII)", LEAF(narrow_to_latin1)},
    {UTF16, "compress", "([BI[BII)", LEAF(narrow_to_latin1)},
    {UTF16, "getChars", "([BII[CI)", LEAF(copy_chars)},
    {CODING, "countPositives", "([BII)", LEAF(count_positives)},
    {CODING, "implEncodeISOArray", "([BI[BII)", LEAF(narrow_to_latin1)},
    {CODING, "implEncodeAsciiArray", "([CI[BII)", LEAF(narrow_to_ascii)},
    {"sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "([CI[BII)", LEAF(narrow_to_latin1)},
    {"java/util/Arrays", "equals", "([B[B)", LEAF(arrays_equal)},
    {"java/util/Arrays", "equals", "([C[C)", LEAF(arrays_equal)},
    {ARRAYS_SUPPORT, "vectorizedMismatch", "(Ljava/lang/Object;JLjava/lang/Object;JII)", LEAF(mismatch)},
    {ARRAYS_SUPPORT, "vectorizedHashCode", "(Ljava/lang/Object;IIII)", LEAF(hash_elements)},
    {0},
};
