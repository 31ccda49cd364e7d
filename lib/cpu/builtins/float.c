// Floating-point instructions. Where the hardware approximates, these round
// correctly, which is within the error that the device libraries allow for.
#include "cpu/builtins/builtins.h"

typedef _Float16 Half;

#define TWO_PI 6.283185307179586476925

// `Wide` is the type to compute in, `F` the suffix of its library functions.
#define DEFINE_FOR_TYPE(suffix, Type, Wide, F, below_one)                      \
  Type lane_amdgcn_rcp_##suffix(Type x) { return 1 / x; }                      \
  Type lane_amdgcn_sqrt_##suffix(Type x) { return __builtin_sqrt##F(x); }      \
  Type lane_amdgcn_rsq_##suffix(Type x) { return 1 / __builtin_sqrt##F(x); }   \
  Type lane_amdgcn_exp2_##suffix(Type x) { return __builtin_exp2##F(x); }      \
  Type lane_amdgcn_log_##suffix(Type x) { return __builtin_log2##F(x); }       \
  Type lane_amdgcn_sin_##suffix(Type x) { return __builtin_sin(x * TWO_PI); }  \
  Type lane_amdgcn_cos_##suffix(Type x) { return __builtin_cos(x * TWO_PI); }  \
  Type lane_canonicalize_##suffix(Type x) { return x; }                        \
  Type lane_amdgcn_fract_##suffix(Type x) {                                    \
    Type fraction = x - __builtin_floor##F(x);                                 \
    return fraction >= 1 ? below_one : fraction;                               \
  }                                                                            \
  Type lane_amdgcn_frexp_mant_##suffix(Type x) {                               \
    int exponent;                                                              \
    return __builtin_frexp##F(x, &exponent);                                   \
  }                                                                            \
  int frexp_exponent_##suffix(Type x) {                                        \
    int exponent = 0;                                                          \
    if (__builtin_isfinite(x))                                                 \
      (void)__builtin_frexp##F(x, &exponent);                                  \
    return exponent;                                                           \
  }                                                                            \
  Type lane_amdgcn_fmed3_##suffix(Type a, Type b, Type c) {                    \
    Wide low = __builtin_fmin##F(a, b), high = __builtin_fmax##F(a, b);        \
    if (a != a || b != b || c != c)                                            \
      return __builtin_fmin##F(low, c);                                        \
    return __builtin_fmax##F(low, __builtin_fmin##F(high, c));                 \
  }                                                                            \
  bool lane_amdgcn_class_##suffix(Type x, uint32_t classes) {                  \
    if (x != x)                                                                \
      return classes >> !__builtin_issignaling(x) & 1;                         \
    int rank = __builtin_fpclassify(0, 3, 2, 1, 0, x);                         \
    return classes >> (__builtin_signbit((Wide)x) ? 5 - rank : 6 + rank) & 1;  \
  }
DEFINE_FOR_TYPE(f16, Half, float, f, (Half)0x1.ffcp-1f)
DEFINE_FOR_TYPE(f32, float, float, f, 0x1.fffffep-1f)
DEFINE_FOR_TYPE(f64, double, double, , 0x1.fffffffffffffp-1)

int lane_amdgcn_frexp_exp_i16_f16(Half x) { return frexp_exponent_f16(x); }
int lane_amdgcn_frexp_exp_i32_f32(float x) { return frexp_exponent_f32(x); }
int lane_amdgcn_frexp_exp_i32_f64(double x) { return frexp_exponent_f64(x); }

float lane_amdgcn_fmul_legacy(float a, float b) {
  return a == 0 || b == 0 ? 0 : a * b;
}

// The first 1216 bits of the fraction of 2/pi, then padding.
static const uint64_t two_over_pi[] = {0xa2f9836e4e441529, 0xfc2757d1f534ddc0,
                                       0xdb6295993c439041, 0xfe5163abdebbc561,
                                       0xb7246e3a424dd2e0, 0x06492eea09d1921c,
                                       0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
                                       0xe99c7026b45f7e41, 0x3991d639835339f4,
                                       0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
                                       0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
                                       0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
                                       0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08,
                                       0x56033046fc7b6bab, 0};

// A 53-bit piece of 2/pi, for reducing the argument of sine and cosine.
double lane_amdgcn_trig_preop_f64(double x, uint32_t segment) {
  int exponent = (int)(__builtin_bit_cast(uint64_t, x) >> 52 & 0x7ff);
  int shift =
      (int)(segment & 31) * 53 + (exponent > 1077 ? exponent - 1077 : 0);
  if (shift >= 1216)
    return 0;
  const uint64_t *words = &two_over_pi[shift / 64];
  unsigned __int128 window = (unsigned __int128)words[0] << 64 | words[1];
  uint64_t bits = (uint64_t)(window << shift % 64 >> 75);
  return __builtin_ldexp((double)bits, (exponent >= 1968 ? 75 : -53) - shift);
}

static uint32_t half_toward_zero(float x) {
  Half nearest = (Half)x;
  return __builtin_bit_cast(uint16_t, nearest) -
         (__builtin_fabsf(nearest) > __builtin_fabsf(x));
}
uint32_t lane_amdgcn_cvt_pkrtz(float low, float high) {
  return half_toward_zero(low) | half_toward_zero(high) << 16;
}

static float half_at(uint32_t pair, int index) {
  return __builtin_bit_cast(Half, (uint16_t)(pair >> 16 * index));
}
static float bfloat_at(uint32_t pair, int index) {
  return __builtin_bit_cast(float, pair >> 16 * index << 16);
}
static float clamp_if(bool clamp, float x) {
  return clamp ? __builtin_fminf(__builtin_fmaxf(x, 0), 1) : x;
}

float lane_amdgcn_fdot2(uint32_t a, uint32_t b, float c, bool clamp) {
  return clamp_if(clamp, half_at(a, 0) * half_at(b, 0) +
                             half_at(a, 1) * half_at(b, 1) + c);
}
Half lane_amdgcn_fdot2_f16_f16(uint32_t a, uint32_t b, Half c) {
  return (Half)lane_amdgcn_fdot2(a, b, c, false);
}
float lane_amdgcn_fdot2_f32_bf16(uint32_t a, uint32_t b, float c, bool clamp) {
  return clamp_if(clamp, bfloat_at(a, 0) * bfloat_at(b, 0) +
                             bfloat_at(a, 1) * bfloat_at(b, 1) + c);
}

// LLVM 19 has intrinsics for what later releases express with atomicrmw.
#define DEFINE_ATOMIC(name, Type, operation)                                   \
  Type lane_amdgcn_flat_atomic_##name(Type *address, Type value) {             \
    return operation(address, value, __ATOMIC_RELAXED);                        \
  }                                                                            \
  Type lane_amdgcn_global_atomic_##name(Type *address, Type value) {           \
    return lane_amdgcn_flat_atomic_##name(address, value);                     \
  }
DEFINE_ATOMIC(fadd_f32, float, __atomic_fetch_add)
DEFINE_ATOMIC(fadd_f64, double, __atomic_fetch_add)
DEFINE_ATOMIC(fmin_f64, double, __atomic_fetch_min)
DEFINE_ATOMIC(fmax_f64, double, __atomic_fetch_max)
