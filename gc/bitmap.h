/* Bitmaps as plain arrays of words. A range is [from, to). Only the functions that take `is_shared` may race, and
 * only with each other. */
#pragma once
#include "merapi/base/support.h"

enum { BITMAP_WORD_BITS = 64 };

static inline size_t bitmap_bytes(size_t bits) {
    return align_up(bits, BITMAP_WORD_BITS) / 8;
}

static inline uint64_t bitmap_mask(size_t bit) {
    return (uint64_t)1 << (bit % BITMAP_WORD_BITS);
}

static inline bool bitmap_test(const uint64_t *words, size_t bit) {
    return (__atomic_load_n(&words[bit / BITMAP_WORD_BITS], __ATOMIC_RELAXED) & bitmap_mask(bit)) != 0;
}

static inline void bitmap_set(uint64_t *words, size_t bit) {
    words[bit / BITMAP_WORD_BITS] |= bitmap_mask(bit);
}

static inline void bitmap_clear(uint64_t *words, size_t bit) {
    words[bit / BITMAP_WORD_BITS] &= ~bitmap_mask(bit);
}

/* Sets the bit, and says whether this call was the one that did. */
static inline bool bitmap_claim(uint64_t *words, size_t bit, bool is_shared) {
    if (bitmap_test(words, bit))
        return false;
    if (is_shared) {
        uint64_t mask = bitmap_mask(bit);
        return (__atomic_fetch_or(&words[bit / BITMAP_WORD_BITS], mask, __ATOMIC_RELAXED) & mask) == 0;
    }
    bitmap_set(words, bit);
    return true;
}

/* The bits of the range that lie in the word of `from`. */
static inline uint64_t bitmap_range_mask(size_t from, size_t to) {
    return (UINT64_MAX >> (BITMAP_WORD_BITS - MIN(to - from, (size_t)BITMAP_WORD_BITS))) << (from % BITMAP_WORD_BITS);
}

static inline size_t bitmap_next_word(size_t bit) {
    return (bit | (BITMAP_WORD_BITS - 1)) + 1;
}

static inline void bitmap_set_range(uint64_t *words, size_t from, size_t to, bool is_shared) {
    for (; from < to; from = bitmap_next_word(from)) {
        uint64_t mask = bitmap_range_mask(from, to);
        if (is_shared && mask != UINT64_MAX)
            __atomic_fetch_or(&words[from / BITMAP_WORD_BITS], mask, __ATOMIC_RELAXED);
        else
            words[from / BITMAP_WORD_BITS] |= mask;
    }
}

static inline void bitmap_clear_range(uint64_t *words, size_t from, size_t to) {
    for (; from < to; from = bitmap_next_word(from))
        words[from / BITMAP_WORD_BITS] &= ~bitmap_range_mask(from, to);
}

static inline size_t bitmap_count(const uint64_t *words, size_t from, size_t to) {
    size_t count = 0;
    for (; from < to; from = bitmap_next_word(from))
        count += __builtin_popcountll(words[from / BITMAP_WORD_BITS] & bitmap_range_mask(from, to));
    return count;
}

/* The first bit of the range that has this value, or `to`. */
static inline size_t bitmap_find(const uint64_t *words, size_t from, size_t to, bool value) {
    for (; from < to; from = bitmap_next_word(from)) {
        uint64_t word = words[from / BITMAP_WORD_BITS];
        uint64_t matches = (value ? word : ~word) >> (from % BITMAP_WORD_BITS);
        if (matches)
            return MIN(from + __builtin_ctzll(matches), to);
    }
    return to;
}

/* The last set bit of the range, or `to`. */
static inline size_t bitmap_find_last(const uint64_t *words, size_t from, size_t to) {
    for (size_t end = to; end > from;) {
        size_t start = MAX(align_down(end - 1, BITMAP_WORD_BITS), from);
        uint64_t matches = words[start / BITMAP_WORD_BITS] & bitmap_range_mask(start, end);
        if (matches)
            return bitmap_next_word(start) - 1 - __builtin_clzll(matches);
        end = start;
    }
    return to;
}
