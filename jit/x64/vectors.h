/* What the kernels share: 16 bytes at any alignment. */
#pragma once
#include <immintrin.h>

enum { VECTOR_BYTES = 16 };

static inline __m128i vector_load(const void *address) {
    return _mm_loadu_si128(address);
}

static inline void vector_store(void *address, __m128i value) {
    _mm_storeu_si128(address, value);
}

__attribute__((target("ssse3"))) static inline __m128i vector_reverse(__m128i value) {
    return _mm_shuffle_epi8(value, _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

__attribute__((target("ssse3"))) static inline __m128i vector_reverse_each_word(__m128i value) {
    return _mm_shuffle_epi8(value, _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3));
}
