/* AES, its counter mode and GHASH, which together make AES-GCM, on processors that have instructions for them. */
#include "jit/kernels/kernels.h"
#include "jit/x64/vectors.h"

#define USES_AES __attribute__((target("aes,pclmul,sse4.1")))

enum { MOST_ROUNDS = 14, COUNTER_LANES = 8, GHASH_LANES = 4 };

/* Known once AES has enciphered a block, which counter mode's bytecode makes it do. */
static _Atomic(const struct class *) aes_class;

static struct {
    _Atomic uint32_t round_keys;
    _Atomic uint32_t cipher;
    _Atomic uint32_t counter;
    _Atomic uint32_t key_stream;
    _Atomic uint32_t used;
} offsets;

struct round_keys {
    int rounds;
    __m128i keys[MOST_ROUNDS + 1];
};

USES_AES static bool load_keys(struct round_keys *keys, const struct object *cipher) {
    const struct object *array = object_load(cipher, offsets.round_keys);
    const __m128i *words = kernel_whole(array, OF_INTS);
    keys->rounds = words ? array_length(array) / 4 - 1 : 0;
    if (keys->rounds < 1 || keys->rounds > MOST_ROUNDS)
        return false;
    for (int i = 0; i <= keys->rounds; i++)
        keys->keys[i] = vector_reverse_each_word(vector_load(words + i));
    return true;
}

/* Several blocks at a time hide the latency of a round. */
USES_AES __attribute__((always_inline)) static inline void encipher(const struct round_keys *keys, __m128i *blocks,
                                                                    int count) {
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        blocks[i] ^= keys->keys[0];
    for (int round = 1; round < keys->rounds; round++) {
#pragma GCC unroll 8
        for (int i = 0; i < count; i++)
            blocks[i] = _mm_aesenc_si128(blocks[i], keys->keys[round]);
    }
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        blocks[i] = _mm_aesenclast_si128(blocks[i], keys->keys[keys->rounds]);
}

/* For deciphering, the library keeps the last round's key first. */
USES_AES static __m128i decipher(const struct round_keys *keys, __m128i block) {
    block ^= keys->keys[1];
    for (int round = 2; round <= keys->rounds; round++)
        block = _mm_aesdec_si128(block, keys->keys[round]);
    return _mm_aesdeclast_si128(block, keys->keys[0]);
}

USES_AES static int64_t crypt_block(const struct object *cipher, const void *input, void *output, bool is_forward) {
    struct round_keys keys;
    if (!input || !output || !load_keys(&keys, cipher))
        return INTRINSIC_DECLINED;
    __m128i block = vector_load(input);
    if (is_forward)
        encipher(&keys, &block, 1);
    else
        block = decipher(&keys, block);
    vector_store(output, block);
    return 0;
}

static void *block_at(const struct object *array, int32_t start) {
    return kernel_range(array, start, VECTOR_BYTES, OF_BYTES);
}

static int64_t encrypt_block(const struct object *cipher, const struct object *from, int32_t from_start,
                             struct object *to, int32_t to_start) {
    return crypt_block(cipher, block_at(from, from_start), block_at(to, to_start), true);
}

static int64_t decrypt_block(const struct object *cipher, const struct object *from, int32_t from_start,
                             struct object *to, int32_t to_start) {
    return crypt_block(cipher, block_at(from, from_start), block_at(to, to_start), false);
}

struct counter_stream {
    struct round_keys keys;
    uint64_t high; /* The counter. */
    uint64_t low;
    const uint8_t *input;
    uint8_t *output;
};

USES_AES static inline __m128i take_counter(struct counter_stream *stream) {
    __m128i block = vector_reverse(_mm_set_epi64x((int64_t)stream->high, (int64_t)stream->low));
    stream->high += ++stream->low == 0;
    return block;
}

USES_AES __attribute__((always_inline)) static inline void crypt_blocks(struct counter_stream *stream, int32_t start,
                                                                        int count) {
    __m128i blocks[COUNTER_LANES];
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        blocks[i] = take_counter(stream);
    encipher(&stream->keys, blocks, count);
#pragma GCC unroll 8
    for (int i = 0; i < count; i++, start += VECTOR_BYTES)
        vector_store(stream->output + start, blocks[i] ^ vector_load(stream->input + start));
}

/* Between calls, `used` bytes of the last block of key stream have been spent. */
USES_AES static void crypt_stream(struct counter_stream *stream, int32_t count, uint8_t *key_stream, int32_t *used) {
    int32_t i = 0;
    for (; i < count && *used < VECTOR_BYTES; i++)
        stream->output[i] = stream->input[i] ^ key_stream[(*used)++];
    for (; i + COUNTER_LANES * VECTOR_BYTES <= count; i += COUNTER_LANES * VECTOR_BYTES)
        crypt_blocks(stream, i, COUNTER_LANES);
    for (; i + VECTOR_BYTES <= count; i += VECTOR_BYTES)
        crypt_blocks(stream, i, 1);
    if (i == count)
        return;
    __m128i block = take_counter(stream);
    encipher(&stream->keys, &block, 1);
    vector_store(key_stream, block);
    for (*used = 0; i < count; i++)
        stream->output[i] = stream->input[i] ^ key_stream[(*used)++];
}

USES_AES static int64_t crypt_with_counter(struct object *mode, const struct object *from, int32_t from_start,
                                           int32_t count, struct object *to, int32_t to_start) {
    const struct object *cipher = object_load(mode, offsets.cipher);
    void *counter = block_at(object_load(mode, offsets.counter), 0);
    uint8_t *key_stream = block_at(object_load(mode, offsets.key_stream), 0);
    int32_t used = OBJECT_FIELD(int32_t, mode, offsets.used);
    struct counter_stream stream;
    stream.input = kernel_range(from, from_start, count, OF_BYTES);
    stream.output = kernel_range(to, to_start, count, OF_BYTES);
    if (!cipher || object_class(cipher) != aes_class || !counter || !key_stream || !stream.input || !stream.output ||
        !load_keys(&stream.keys, cipher))
        return INTRINSIC_DECLINED;
    __m128i number = vector_reverse(vector_load(counter));
    stream.low = (uint64_t)number[0];
    stream.high = (uint64_t)number[1];
    crypt_stream(&stream, count, key_stream, &used);
    vector_store(counter, take_counter(&stream));
    OBJECT_FIELD(int32_t, mode, offsets.used) = used;
    return count;
}

/* GHASH is computed as POLYVAL, which has no reflected bits to undo: see RFC 8452, appendix A. */
#define POLYNOMIAL_TOP ((int64_t)0xc200000000000000)

struct wide_product {
    __m128i low;
    __m128i middle;
    __m128i high;
};

USES_AES static inline void add_product(struct wide_product *sum, __m128i left, __m128i right) {
    sum->low ^= _mm_clmulepi64_si128(left, right, 0x00);
    sum->middle ^= _mm_clmulepi64_si128(left, right, 0x01) ^ _mm_clmulepi64_si128(left, right, 0x10);
    sum->high ^= _mm_clmulepi64_si128(left, right, 0x11);
}

static inline __m128i swap_halves(__m128i value) {
    return _mm_shuffle_epi32(value, _MM_SHUFFLE(1, 0, 3, 2));
}

USES_AES static inline __m128i reduce(struct wide_product product) {
    __m128i low = product.low ^ _mm_slli_si128(product.middle, 8);
    for (int step = 0; step < 2; step++)
        low = swap_halves(low) ^ _mm_clmulepi64_si128(low, _mm_cvtsi64_si128(POLYNOMIAL_TOP), 0x00);
    return low ^ product.high ^ _mm_srli_si128(product.middle, 8);
}

USES_AES static inline __m128i field_multiply(__m128i left, __m128i right) {
    struct wide_product product = {0};
    add_product(&product, left, right);
    return reduce(product);
}

/* With no branch, since the key is secret. */
static __m128i key_times_x(__m128i key) {
    __m128i doubled = _mm_slli_epi64(key, 1) | _mm_slli_si128(_mm_srli_epi64(key, 63), 8);
    return doubled ^ (_mm_set_epi64x(POLYNOMIAL_TOP, 1) & _mm_set1_epi64x(key[1] >> 63));
}

/* Powers of the key let several blocks share one reduction. `count` is a multiple of the lanes. */
USES_AES static __m128i ghash_in_lanes(__m128i hash, __m128i key, const __m128i *blocks, int32_t count) {
    __m128i powers[GHASH_LANES] = {key};
    for (int i = 1; i < GHASH_LANES; i++)
        powers[i] = field_multiply(powers[i - 1], key);
    for (int32_t i = 0; i < count; i += GHASH_LANES) {
        struct wide_product sum = {0};
#pragma GCC unroll 4
        for (int lane = GHASH_LANES - 1; lane >= 0; lane--) {
            __m128i block = vector_reverse(vector_load(blocks + i + lane));
            if (lane == 0)
                block ^= hash;
            add_product(&sum, block, powers[GHASH_LANES - 1 - lane]);
        }
        hash = reduce(sum);
    }
    return hash;
}

USES_AES static int64_t ghash(const struct object *array, int32_t start, int32_t count, struct object *state_array,
                              const struct object *key_array) {
    bool is_bounded = (uint32_t)count <= KERNEL_MOST_BYTES / VECTOR_BYTES;
    const __m128i *blocks = is_bounded ? kernel_range(array, start, count * VECTOR_BYTES, OF_BYTES) : NULL;
    void *state = kernel_range(state_array, 0, 2, OF_LONGS);
    const void *key_words = kernel_range(key_array, 0, 2, OF_LONGS);
    if (!blocks || !state || !key_words)
        return INTRINSIC_DECLINED;
    __m128i key = key_times_x(swap_halves(vector_load(key_words)));
    __m128i hash = swap_halves(vector_load(state));
    int32_t i = count - count % GHASH_LANES;
    if (i > 0)
        hash = ghash_in_lanes(hash, key, blocks, i);
    for (; i < count; i++)
        hash = field_multiply(hash ^ vector_reverse(vector_load(blocks + i)), key);
    vector_store(state, swap_halves(hash));
    return 0;
}

static bool has_instructions(const struct method *method UNUSED) {
    return __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("sse4.1");
}

static bool prepare_aes(const struct method *method) {
    if (!has_instructions(method) || !kernel_find_field(method, "K", "[I", &offsets.round_keys))
        return false;
    aes_class = method->holder;
    return true;
}

#define PROVIDER "com/sun/crypto/provider/"

static bool prepare_counter_mode(const struct method *method) {
    return has_instructions(method) &&
           kernel_find_field(method, "embeddedCipher", "L" PROVIDER "SymmetricCipher;", &offsets.cipher) &&
           kernel_find_field(method, "counter", "[B", &offsets.counter) &&
           kernel_find_field(method, "encryptedCounter", "[B", &offsets.key_stream) &&
           kernel_find_field(method, "used", "I", &offsets.used);
}

const struct intrinsic cipher_kernels[] = {
    {PROVIDER "AESCrypt", "implEncryptBlock", "([BI[BI)", LEAF(encrypt_block), .prepare = prepare_aes},
    {PROVIDER "AESCrypt", "implDecryptBlock", "([BI[BI)", LEAF(decrypt_block), .prepare = prepare_aes},
    {PROVIDER "CounterMode", "implCrypt", "([BII[BI)", LEAF(crypt_with_counter), .prepare = prepare_counter_mode},
    {PROVIDER "GHASH", "processBlocks", "([BII[J[J)", LEAF(ghash), .prepare = has_instructions},
    {0},
};
