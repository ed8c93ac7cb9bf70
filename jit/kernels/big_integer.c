/* BigInteger's multiplications. It keeps 32-bit digits with the highest first; these work on 64-bit limbs with the
 * lowest first, which takes a quarter of the multiplications. */
#include <string.h>

#include "jit/kernels/kernels.h"

enum { MOST_DIGITS = 512, MOST_LIMBS = MOST_DIGITS / 2 };

typedef unsigned __int128 double_limb;

static int32_t limbs_for(int32_t digit_count) {
    return (digit_count + 1) / 2;
}

/* False to decline. */
static bool load_limbs(uint64_t *limbs, const struct object *array, int32_t digit_count) {
    const uint32_t *digits = kernel_range(array, 0, digit_count, OF_INTS);
    if (!digits || digit_count == 0 || digit_count > MOST_DIGITS)
        return false;
    for (int32_t low = digit_count - 1; low >= 0; low -= 2)
        *limbs++ = digits[low] | (low > 0 ? (uint64_t)digits[low - 1] << 32 : 0);
    return true;
}

static int64_t store_limbs(struct object *array, int32_t digit_count, const uint64_t *limbs) {
    uint32_t *digits = kernel_range(array, 0, digit_count, OF_INTS);
    if (!digits)
        return INTRINSIC_DECLINED;
    for (int32_t i = 0; i < digit_count; i++)
        digits[digit_count - 1 - i] = (uint32_t)(limbs[i / 2] >> (i % 2 * 32));
    return (int64_t)(uintptr_t)array;
}

/* Returns the carry. */
static uint64_t add_multiple(uint64_t *sum, const uint64_t *limbs, int32_t count, uint64_t factor) {
    uint64_t carry = 0;
#pragma GCC unroll 4
    for (int32_t i = 0; i < count; i++) {
        double_limb product = (double_limb)limbs[i] * factor;
        uint64_t low;
        uint64_t high = (uint64_t)(product >> 64) + __builtin_add_overflow((uint64_t)product, sum[i], &low);
        carry = high + __builtin_add_overflow(low, carry, &sum[i]);
    }
    return carry;
}

static bool multiply_limbs(uint64_t *product, const struct object *left, int32_t left_digits,
                           const struct object *right, int32_t right_digits) {
    uint64_t left_limbs[MOST_LIMBS];
    uint64_t right_limbs[MOST_LIMBS];
    if (!load_limbs(left_limbs, left, left_digits) || !load_limbs(right_limbs, right, right_digits))
        return false;
    int32_t count = limbs_for(left_digits);
    memset(product, 0, (size_t)count * sizeof *product);
    for (int32_t i = 0; i < limbs_for(right_digits); i++)
        product[i + count] = add_multiple(product + i, left_limbs, count, right_limbs[i]);
    return true;
}

static int64_t multiply(const struct object *left, int32_t left_digits, const struct object *right,
                        int32_t right_digits, struct object *result) {
    uint64_t product[2 * MOST_LIMBS];
    if (!multiply_limbs(product, left, left_digits, right, right_digits))
        return INTRINSIC_DECLINED;
    return store_limbs(result, left_digits + right_digits, product);
}

static int64_t square(const struct object *value, int32_t digits, struct object *result, int32_t result_digits) {
    return result_digits == 2 * digits ? multiply(value, digits, value, digits, result) : INTRINSIC_DECLINED;
}

static bool is_below(const uint64_t *left, const uint64_t *right, int32_t count) {
    while (--count > 0 && left[count] == right[count])
        continue;
    return left[count] < right[count];
}

/* Returns the borrow. */
static uint64_t subtract(uint64_t *left, const uint64_t *right, int32_t count) {
    uint64_t borrow = 0;
    for (int32_t i = 0; i < count; i++) {
        double_limb difference = (double_limb)left[i] - right[i] - borrow;
        left[i] = (uint64_t)difference;
        borrow = (uint64_t)(difference >> 64) & 1;
    }
    return borrow;
}

/* `inverse` times the modulus is -1 in the lowest limb, so each step below clears one limb of the product. */
static int64_t montgomery_multiply(const struct object *left, const struct object *right, const struct object *modulus,
                                   int32_t digits, uint64_t inverse, struct object *result) {
    uint64_t product[2 * MOST_LIMBS];
    uint64_t modulus_limbs[MOST_LIMBS];
    if (digits % 2 != 0 || !load_limbs(modulus_limbs, modulus, digits) ||
        !multiply_limbs(product, left, digits, right, digits))
        return INTRINSIC_DECLINED;
    int32_t count = digits / 2;
    uint64_t *high = product + count;
    uint64_t overflow = 0;
    for (int32_t i = 0; i < count; i++) {
        uint64_t carry = add_multiple(product + i, modulus_limbs, count, product[i] * inverse);
        double_limb sum = (double_limb)high[i] + carry + overflow;
        high[i] = (uint64_t)sum;
        overflow = (uint64_t)(sum >> 64);
    }
    while (overflow || !is_below(high, modulus_limbs, count))
        overflow -= subtract(high, modulus_limbs, count);
    return store_limbs(result, digits, high);
}

static int64_t montgomery_square(const struct object *value, const struct object *modulus, int32_t digits,
                                 uint64_t inverse, struct object *result) {
    return montgomery_multiply(value, value, modulus, digits, inverse, result);
}

const struct intrinsic big_integer_kernels[] = {
    {"java/math/BigInteger", "implMultiplyToLen", "([II[II[I)", LEAF(multiply)},
    {"java/math/BigInteger", "implSquareToLen", "([II[II)", LEAF(square)},
    {"java/math/BigInteger", "implMontgomeryMultiply", "([I[I[IIJ[I)", LEAF(montgomery_multiply)},
    {"java/math/BigInteger", "implMontgomerySquare", "([I[IIJ[I)", LEAF(montgomery_square)},
    {0},
};
