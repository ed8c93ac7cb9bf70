/* CRC-32, CRC-32C, SHA-1 and SHA-256, on processors that have instructions for them. */
#include <cpuid.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "jit/kernels/kernels.h"
#include "jit/x64/vectors.h"

#define USES_CLMUL __attribute__((target("pclmul")))
#define USES_SHA __attribute__((target("sha,sse4.1")))

#define CRC32_POLYNOMIAL 0xedb88320U /* With x^0 in the highest bit, as are all remainders here. */

enum { CRC32_LANES = 4, SHA_BLOCK_BYTES = 64, SHA256_ROUNDS = 64 };

static uint32_t crc32_of_byte[256];
static __m128i crc32_one_vector_on;
static __m128i crc32_all_lanes_on;
static uint32_t sha256_constants[SHA256_ROUNDS];
static _Atomic uint32_t sha1_state_offset;
static _Atomic uint32_t sha256_state_offset;

static uint32_t times_x(uint32_t remainder, int power) {
    while (power-- > 0)
        remainder = remainder >> 1 ^ (remainder & 1 ? CRC32_POLYNOMIAL : 0);
    return remainder;
}

/* The factors that move the two halves of a vector this many bytes further on in the message. */
static __m128i folding_factors(int bytes) {
    const uint32_t one = 1U << 31;
    return _mm_set_epi64x((int64_t)times_x(one, 8 * bytes - 32) << 1, (int64_t)times_x(one, 8 * bytes + 32) << 1);
}

static bool is_prime(int number) {
    int divisor = 2;
    while (number % divisor != 0)
        divisor++;
    return divisor == number;
}

static void compute_constants(void) {
    for (uint32_t i = 0; i < ARRAY_LENGTH(crc32_of_byte); i++)
        crc32_of_byte[i] = times_x(i, 8);
    crc32_one_vector_on = folding_factors(VECTOR_BYTES);
    crc32_all_lanes_on = folding_factors(CRC32_LANES * VECTOR_BYTES);
    /* FIPS 180-4, 4.2.2: the first 32 bits of the fractions of the primes' cube roots. */
    for (int number = 2, count = 0; count < SHA256_ROUNDS; number++) {
        if (is_prime(number))
            sha256_constants[count++] = (uint32_t)(uint64_t)ldexpl(cbrtl(number), 32);
    }
}

static bool prepare_constants(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, compute_constants) == 0;
}

static uint32_t crc32_by_bytes(uint32_t remainder, const uint8_t *bytes, const uint8_t *end) {
    for (; bytes < end; bytes++)
        remainder = remainder >> 8 ^ crc32_of_byte[(uint8_t)remainder ^ *bytes];
    return remainder;
}

USES_CLMUL static __m128i fold(__m128i earlier, __m128i factors, __m128i later) {
    return _mm_clmulepi64_si128(earlier, factors, 0x00) ^ _mm_clmulepi64_si128(earlier, factors, 0x11) ^ later;
}

/* Folds whole vectors into one that has the same remainder. Several lanes hide the multiplier's latency. */
USES_CLMUL static __m128i crc32_fold_all(uint32_t remainder, const __m128i *vectors, int32_t count) {
    __m128i sum = vector_load(vectors) ^ _mm_cvtsi32_si128((int32_t)remainder);
    int32_t i = 1;
    if (count >= CRC32_LANES) {
        __m128i lanes[CRC32_LANES] = {sum, vector_load(vectors + 1), vector_load(vectors + 2),
                                      vector_load(vectors + 3)};
        for (i = CRC32_LANES; i + CRC32_LANES <= count; i += CRC32_LANES) {
#pragma GCC unroll 4
            for (int lane = 0; lane < CRC32_LANES; lane++)
                lanes[lane] = fold(lanes[lane], crc32_all_lanes_on, vector_load(vectors + i + lane));
        }
        sum = lanes[0];
        for (int lane = 1; lane < CRC32_LANES; lane++)
            sum = fold(sum, crc32_one_vector_on, lanes[lane]);
    }
    for (; i < count; i++)
        sum = fold(sum, crc32_one_vector_on, vector_load(vectors + i));
    return sum;
}

static int64_t crc32(uint32_t checksum, const struct object *array, int32_t start, int32_t count) {
    const uint8_t *bytes = kernel_range(array, start, count, OF_BYTES);
    if (!bytes)
        return INTRINSIC_DECLINED;
    uint32_t remainder = ~checksum;
    if (count >= VECTOR_BYTES) {
        uint8_t folded[VECTOR_BYTES];
        vector_store(folded, crc32_fold_all(remainder, (const void *)bytes, count / VECTOR_BYTES));
        remainder = crc32_by_bytes(0, folded, folded + VECTOR_BYTES);
    }
    return (int32_t)~crc32_by_bytes(remainder, bytes + count - count % VECTOR_BYTES, bytes + count);
}

__attribute__((target("sse4.2"))) static int64_t crc32c(uint32_t remainder, const struct object *array, int32_t start,
                                                        int32_t end) {
    const uint8_t *bytes = kernel_range(array, start, end - start, OF_BYTES);
    if (!bytes)
        return INTRINSIC_DECLINED;
    const uint8_t *last = bytes + (end - start);
    for (uint64_t word; bytes + sizeof word <= last; bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        remainder = (uint32_t)_mm_crc32_u64(remainder, word);
    }
    for (; bytes < last; bytes++)
        remainder = _mm_crc32_u8(remainder, *bytes);
    return (int32_t)remainder;
}

/* The instruction takes the stage as an immediate. */
USES_SHA static inline __m128i sha1_four_rounds(__m128i state, __m128i words, int stage) {
    switch (stage) {
    case 0:
        return _mm_sha1rnds4_epu32(state, words, 0);
    case 1:
        return _mm_sha1rnds4_epu32(state, words, 1);
    case 2:
        return _mm_sha1rnds4_epu32(state, words, 2);
    default:
        return _mm_sha1rnds4_epu32(state, words, 3);
    }
}

USES_SHA static int64_t sha1_block(const struct object *digest, const struct object *array, int32_t start) {
    const __m128i *block = kernel_range(array, start, SHA_BLOCK_BYTES, OF_BYTES);
    int32_t *state = kernel_range(object_load(digest, sha1_state_offset), 0, 5, OF_INTS);
    if (!block || !state)
        return INTRINSIC_DECLINED;
    const __m128i first_abcd = _mm_shuffle_epi32(vector_load(state), _MM_SHUFFLE(0, 1, 2, 3));
    const __m128i first_e = _mm_set_epi32(state[4], 0, 0, 0);
    __m128i abcd = first_abcd;
    __m128i earlier_abcd = abcd;
    __m128i words[4];
#pragma GCC unroll 20
    for (int i = 0; i < 20; i++) {
        __m128i *next = &words[i % 4];
        *next = i < 4 ? vector_reverse(vector_load(block + i))
                      : _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(*next, words[(i + 1) % 4]) ^ words[(i + 2) % 4],
                                           words[(i + 3) % 4]);
        __m128i with_e = i == 0 ? _mm_add_epi32(first_e, *next) : _mm_sha1nexte_epu32(earlier_abcd, *next);
        earlier_abcd = abcd;
        abcd = sha1_four_rounds(abcd, with_e, i / 5);
    }
    vector_store(state, _mm_shuffle_epi32(_mm_add_epi32(abcd, first_abcd), _MM_SHUFFLE(0, 1, 2, 3)));
    state[4] = _mm_extract_epi32(_mm_sha1nexte_epu32(earlier_abcd, first_e), 3);
    return 0;
}

USES_SHA static inline __m128i sha256_next_words(__m128i oldest, __m128i older, __m128i newer, __m128i newest) {
    return _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(oldest, older), _mm_alignr_epi8(newest, newer, 4)),
                                newest);
}

USES_SHA static int64_t sha256_block(const struct object *digest, const struct object *array, int32_t start) {
    const __m128i *block = kernel_range(array, start, SHA_BLOCK_BYTES, OF_BYTES);
    int32_t *state = kernel_range(object_load(digest, sha256_state_offset), 0, 8, OF_INTS);
    if (!block || !state)
        return INTRINSIC_DECLINED;
    const __m128i badc = _mm_shuffle_epi32(vector_load(state), _MM_SHUFFLE(2, 3, 0, 1));
    const __m128i fehg = _mm_shuffle_epi32(vector_load(state + 4), _MM_SHUFFLE(2, 3, 0, 1));
    __m128i feba = _mm_unpacklo_epi64(fehg, badc);
    __m128i hgdc = _mm_unpackhi_epi64(fehg, badc);
    __m128i words[4];
#pragma GCC unroll 16
    for (int i = 0; i < SHA256_ROUNDS / 4; i++) {
        words[i % 4] =
            i < 4 ? vector_reverse_each_word(vector_load(block + i))
                  : sha256_next_words(words[i % 4], words[(i + 1) % 4], words[(i + 2) % 4], words[(i + 3) % 4]);
        __m128i input = _mm_add_epi32(words[i % 4], vector_load(&sha256_constants[4 * i]));
        hgdc = _mm_sha256rnds2_epu32(hgdc, feba, input);
        feba = _mm_sha256rnds2_epu32(feba, hgdc, _mm_unpackhi_epi64(input, input));
    }
    vector_store(state,
                 _mm_shuffle_epi32(_mm_add_epi32(_mm_unpackhi_epi64(feba, hgdc), badc), _MM_SHUFFLE(2, 3, 0, 1)));
    vector_store(state + 4,
                 _mm_shuffle_epi32(_mm_add_epi32(_mm_unpacklo_epi64(feba, hgdc), fehg), _MM_SHUFFLE(2, 3, 0, 1)));
    return 0;
}

static bool prepare_crc32(const struct method *method UNUSED) {
    return __builtin_cpu_supports("pclmul") && prepare_constants();
}

static bool prepare_crc32c(const struct method *method UNUSED) {
    return __builtin_cpu_supports("sse4.2");
}

static bool has_sha(void) {
    unsigned features, unused;
    return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) && features & bit_SHA;
}

static bool prepare_sha1(const struct method *method) {
    return has_sha() && kernel_find_field(method, "state", "[I", &sha1_state_offset);
}

static bool prepare_sha256(const struct method *method) {
    return has_sha() && prepare_constants() && kernel_find_field(method, "state", "[I", &sha256_state_offset);
}

const struct intrinsic checksum_kernels[] = {
    {"java/util/zip/CRC32", "updateBytes0", "(I[BII)", LEAF(crc32), .prepare = prepare_crc32},
    {"java/util/zip/CRC32C", "updateBytes", "(I[BII)", LEAF(crc32c), .prepare = prepare_crc32c},
    {"sun/security/provider/SHA", "implCompress0", "([BI)", LEAF(sha1_block), .prepare = prepare_sha1},
    {"sun/security/provider/SHA2", "implCompress0", "([BI)", LEAF(sha256_block), .prepare = prepare_sha256},
    {0},
};
