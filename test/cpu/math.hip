// ROCm's math library against the host's, and the arithmetic intrinsics.
// RUN: hipsan-cc --offload-arch=gfx942 -I%root/test/support -O2 %s -o %t && %run_bare %t
#include "Inputs/managed.h"

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_fp8.h>

#include <cmath>
#include <limits>

#define FUNCTIONS(X) X(sin(x)) X(cos(x)) X(tan(x)) X(exp(x)) X(expm1(x)) X(log(x)) X(log1p(x)) X(sqrt(x)) X(cbrt(x)) X(atan(x)) X(asin(x)) X(tanh(x)) X(erf(x)) X(pow(x, T(1.7))) X(fmod(x, T(0.3))) X(hypot(x, T(3))) X(rint(x)) X(logb(x))
#define COUNT(call) +1
constexpr int kFunctions = FUNCTIONS(COUNT);

template <class T>
__host__ __device__ void evaluate(T x, T *out) {
#define STORE(call) *out++ = std::call;
  FUNCTIONS(STORE)
}

template <class T>
__global__ void evaluate_all(const T *in, T *out) { evaluate(in[threadIdx.x], out + threadIdx.x * kFunctions); }

template <class T>
static void library() {
  using Limits = std::numeric_limits<T>;
  const T inputs[] = {0, 0.3, -0.7, 1, 2.5, -17.25, 80, 1e10, -3e30, Limits::max() / 8, Limits::min() / 8, Limits::infinity(), Limits::quiet_NaN()};
  int count = sizeof inputs / sizeof *inputs;
  T *in = managed<T>(count), *out = managed<T>(count * kFunctions), expected[kFunctions];
  memcpy(in, inputs, sizeof inputs);
  evaluate_all<<<1, count>>>(in, out);
  FINISH();
  for (T x : inputs) {
    evaluate(x, expected);
    for (T wanted : expected) {
      T got = *out++;
      bool agrees = got == wanted || (got != got && wanted != wanted) || std::abs(got - wanted) <= 8 * Limits::epsilon() * std::abs(wanted);
      if (!agrees)
        fprintf(stderr, "at %g: %.17g, not %.17g\n", x, got, wanted);
      EXPECT(agrees);
    }
  }
}

typedef _Float16 Half2 __attribute__((ext_vector_type(2)));

__global__ void small_types(float *out, float x, double wide) {
  __half2 pair = __hfma2(__floats2half2_rn(x, 2), __float2half2_rn(2), __float2half2_rn(0.25f));
  *out++ = __low2float(pair) + __high2float(pair);
  *out++ = hsqrt(__float2half(x * 6));
  *out++ = __float2half_rz(x + 0.0009f);
  *out++ = __bfloat162float(__float2bfloat16(x + 0.005f) * __double2bfloat16(wide));
  *out++ = __builtin_amdgcn_fdot2(Half2{_Float16(x), 2}, Half2{4, 3}, 1, false);
  *out++ = __saturatef(x) + __fdividef(x, 0.5f) + __expf(x - 1.5f) + __sinf(x - 1.5f) + rsqrtf(x + 2.5f);
}

__global__ void integers(int *out, int bytes) {
  *out++ = __builtin_amdgcn_sdot4(bytes, 0x01020304, 10, false);
  *out++ = __builtin_amdgcn_udot4(bytes, 0x01020304, -5, true);
  *out++ = __builtin_amdgcn_perm(bytes, 0x44332211, 0x0d0c0701);
  *out++ = __builtin_amdgcn_sbfe(bytes, 24, 4);
  *out++ = __builtin_amdgcn_alignbyte(bytes, 0x44332211, 3);
  *out++ = __builtin_amdgcn_sad_u8(bytes, 0xf0000005, 1);
}

// On the host, HIP's header converts in software.
template <class Tiny>
__host__ __device__ float round_trip(int index) { return float(Tiny(ldexpf(index % 64 - 32, index / 64 - 22))); }

template <class Tiny>
__global__ void round_trips(float *out) { out[blockIdx.x] = round_trip<Tiny>(blockIdx.x); }

template <class Tiny>
static void tiny_floats() {
  float *out = managed<float>(2304);
  round_trips<Tiny><<<2304, 1>>>(out);
  FINISH();
  for (int i = 0; i < 2304; ++i)
    EXPECT(out[i] == round_trip<Tiny>(i));
}

int main() {
  tiny_floats<__hip_fp8_e4m3_fnuz>();
  tiny_floats<__hip_fp8_e5m2_fnuz>();
  library<float>();
  library<double>();
  float *floats = managed<float>(6);
  int *ints = managed<int>(6);
  small_types<<<1, 1>>>(floats, 1.5f, 2.0);
  integers<<<1, 1>>>(ints, 0xff010203);
  FINISH();
  const float expected_floats[] = {7.5f, 3, 1.5f, 3.015625f, 13, 5.5f};
  const int expected_ints[] = {29, -1, int(0xff00ff22), -1, 0x01020344, 21};
  for (int i = 0; i < 6; ++i)
    EXPECT(floats[i] == expected_floats[i] && ints[i] == expected_ints[i]);
}
