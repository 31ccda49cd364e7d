// Conversions of 8-bit floats: fp8 has 3 mantissa bits and bf8 has 2. gfx942's
// formats have no infinity or negative zero; later targets use OCP's.
#include "cpu/builtins/builtins.h"

static bool is_ocp(void) { return this_block()->dispatch.has_ocp_floats; }

static int exponent_bias(int mantissa_bits) {
  return (64 >> mantissa_bits) - is_ocp();
}

static uint32_t largest_finite(int mantissa_bits) {
  return !is_ocp() ? 0x7f : mantissa_bits == 3 ? 0x7e : 0x7b;
}

static float decode(uint8_t byte, int mantissa_bits) {
  uint32_t magnitude = byte & 0x7f, exponent = magnitude >> mantissa_bits;
  uint32_t one = 1 << mantissa_bits;
  float value = __builtin_ldexpf(
      magnitude % one + (exponent ? one : 0),
      (int)(exponent ?: 1) - exponent_bias(mantissa_bits) - mantissa_bits);
  if (!is_ocp() && byte == 0x80)
    return __builtin_nanf("");
  if (magnitude > largest_finite(mantissa_bits))
    value = magnitude == 0x7c ? __builtin_inff() : __builtin_nanf("");
  return byte & 0x80 ? -value : value;
}

// Rounds to nearest even, or up if `random`, as a fraction, carries.
static uint32_t encode(float value, int mantissa_bits, bool is_stochastic,
                       uint32_t random) {
  uint32_t bits = __builtin_bit_cast(uint32_t, value), sign = bits >> 31 << 7;
  int lowest = 1 - exponent_bias(mantissa_bits);
  int exponent =
      __builtin_elementwise_max((int)(bits >> 23 & 0xff) - 127, lowest);
  double scaled =
      __builtin_ldexp(__builtin_fabsf(value), mantissa_bits - exponent);
  double fraction = (random << (9 + mantissa_bits)) * 0x1p-32;
  double magnitude = ((exponent - lowest) << mantissa_bits) +
                     (is_stochastic ? __builtin_floor(scaled + fraction)
                                    : __builtin_rint(scaled));
  if (magnitude <= largest_finite(mantissa_bits))
    return magnitude == 0 && !is_ocp() ? 0 : sign | (uint32_t)magnitude;
  if (!is_ocp())
    return 0x80;
  return sign | (mantissa_bits == 2 && value == value ? 0x7c : 0x7f);
}

static uint32_t insert(uint32_t old, uint32_t field, uint32_t mask,
                       uint32_t shift) {
  return (old & ~(mask << shift)) | field << shift;
}

#define DEFINE_CONVERSIONS(name, bits)                                         \
  float lane_amdgcn_cvt_f32_##name(uint32_t bytes, uint32_t index) {           \
    return decode(bytes >> index * 8, bits);                                   \
  }                                                                            \
  uint64_t lane_amdgcn_cvt_pk_f32_##name(uint32_t bytes, bool high) {          \
    float pair[] = {decode(bytes >> high * 16, bits),                          \
                    decode(bytes >> (high * 16 + 8), bits)};                   \
    return __builtin_bit_cast(uint32_t, pair[0]) |                             \
           (uint64_t)__builtin_bit_cast(uint32_t, pair[1]) << 32;              \
  }                                                                            \
  uint32_t lane_amdgcn_cvt_pk_##name##_f32(float a, float b, uint32_t old,     \
                                           bool high) {                        \
    uint32_t pair = encode(a, bits, false, 0) | encode(b, bits, false, 0)      \
                                                    << 8;                      \
    return insert(old, pair, 0xffff, high * 16);                               \
  }                                                                            \
  uint32_t lane_amdgcn_cvt_sr_##name##_f32(float a, uint32_t random,           \
                                           uint32_t old, uint32_t index) {     \
    return insert(old, encode(a, bits, true, random), 0xff, index * 8);        \
  }
DEFINE_CONVERSIONS(fp8, 3)
DEFINE_CONVERSIONS(bf8, 2)
