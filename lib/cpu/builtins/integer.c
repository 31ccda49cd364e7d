// Bit-field, byte and dot-product instructions.
#include "cpu/builtins/builtins.h"

uint32_t lane_amdgcn_ubfe_i32(uint32_t x, uint32_t offset, uint32_t width) {
  return x >> offset % 32 & ((1u << width % 32) - 1);
}
int32_t lane_amdgcn_sbfe_i32(int32_t x, uint32_t offset, uint32_t width) {
  uint32_t unused = 32 - width % 32;
  if (unused == 32)
    return 0;
  return (int32_t)((uint32_t)(x >> offset % 32) << unused) >> unused;
}

static int64_t field(uint32_t x, int index, int bits, bool is_signed) {
  if (is_signed)
    return lane_amdgcn_sbfe_i32((int32_t)x, index * bits, bits);
  return lane_amdgcn_ubfe_i32(x, index * bits, bits);
}

uint32_t lane_amdgcn_mul_u24(uint32_t a, uint32_t b) {
  return field(a, 0, 24, false) * field(b, 0, 24, false);
}
uint32_t lane_amdgcn_mul_i24(uint32_t a, uint32_t b) {
  return field(a, 0, 24, true) * field(b, 0, 24, true);
}

uint32_t lane_amdgcn_alignbyte(uint32_t high, uint32_t low, uint32_t bytes) {
  return ((uint64_t)high << 32 | low) >> bytes % 4 * 8;
}

uint32_t lane_amdgcn_perm(uint32_t high, uint32_t low, uint32_t selectors) {
  uint64_t bytes = (uint64_t)high << 32 | low;
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i) {
    uint32_t selector = field(selectors, i, 8, false);
    uint8_t byte = selector < 8    ? bytes >> selector * 8
                   : selector < 12 ? -(bytes >> (selector * 16 - 113) & 1)
                                   : -(selector > 12);
    result |= (uint32_t)byte << i * 8;
  }
  return result;
}

uint32_t lane_amdgcn_lerp(uint32_t a, uint32_t b, uint32_t rounding) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i) {
    uint32_t sum = field(a, i, 8, false) + field(b, i, 8, false);
    result |= (sum + (rounding >> i * 8 & 1)) / 2 << i * 8;
  }
  return result;
}

static uint32_t sum_of_distances(uint32_t a, uint32_t b, int bits) {
  uint32_t sum = 0;
  for (int i = 0; i < 32 / bits; ++i)
    sum += __builtin_llabs(field(a, i, bits, false) - field(b, i, bits, false));
  return sum;
}
uint32_t lane_amdgcn_sad_u8(uint32_t a, uint32_t b, uint32_t c) {
  return sum_of_distances(a, b, 8) + c;
}
uint32_t lane_amdgcn_sad_hi_u8(uint32_t a, uint32_t b, uint32_t c) {
  return (sum_of_distances(a, b, 8) << 16) + c;
}
uint32_t lane_amdgcn_sad_u16(uint32_t a, uint32_t b, uint32_t c) {
  return sum_of_distances(a, b, 16) + c;
}

// Leaves out the bytes where the reference is zero.
uint32_t lane_amdgcn_msad_u8(uint32_t a, uint32_t reference, uint32_t c) {
  for (int i = 0; i < 4; ++i)
    a &= field(reference, i, 8, false) ? UINT32_MAX : ~(0xffu << i * 8);
  return sum_of_distances(a, reference, 8) + c;
}

static int64_t dot(uint32_t a, bool a_signed, uint32_t b, bool b_signed,
                   int bits) {
  int64_t sum = 0;
  for (int i = 0; i < 32 / bits; ++i)
    sum += field(a, i, bits, a_signed) * field(b, i, bits, b_signed);
  return sum;
}
static int64_t clamp_if(bool clamp, int64_t x, int64_t low, int64_t high) {
  return !clamp ? x : x < low ? low : x > high ? high : x;
}

#define DEFINE_DOTS(count)                                                     \
  uint32_t lane_amdgcn_udot##count(uint32_t a, uint32_t b, uint32_t c,         \
                                   bool clamp) {                               \
    int64_t sum = dot(a, false, b, false, 32 / (count)) + c;                   \
    return clamp_if(clamp, sum, 0, UINT32_MAX);                                \
  }                                                                            \
  uint32_t lane_amdgcn_sudot##count(bool a_signed, uint32_t a, bool b_signed,  \
                                    uint32_t b, int32_t c, bool clamp) {       \
    int64_t sum = dot(a, a_signed, b, b_signed, 32 / (count)) + c;             \
    return clamp_if(clamp, sum, INT32_MIN, INT32_MAX);                         \
  }                                                                            \
  uint32_t lane_amdgcn_sdot##count(uint32_t a, uint32_t b, int32_t c,          \
                                   bool clamp) {                               \
    return lane_amdgcn_sudot##count(true, a, true, b, c, clamp);               \
  }
DEFINE_DOTS(2)
DEFINE_DOTS(4)
DEFINE_DOTS(8)
