// What every benchmark uses: registration, buffers, result checks and timing.
#ifndef HIPSAN_BENCH_HARNESS_H
#define HIPSAN_BENCH_HARNESS_H

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <hip/hip_runtime.h>
#include <vector>

#define CHECK(call) check_status(call, __FILE__, __LINE__)
void check_status(hipError_t status, const char *file, int line);

// Defines the benchmark of the kernel `name`. Its body sees `bool large`.
#define BENCHMARK(name)                                            \
  static void run_##name(bool large);                              \
  static const bool has_##name = add_benchmark(#name, run_##name); \
  static void run_##name(bool large)
bool add_benchmark(const char *name, void (*run)(bool large));

// Checks the result of one launch, then prints the time of further ones.
void measure(const std::function<void()> &launch,
             const std::function<bool()> &is_right);

// Runs the benchmarks of the host's costs.
void measure_host_costs();

inline int blocks_for(int items, int block = 256) {
  return (items + block - 1) / block;
}

// The same sequence in every run.
inline uint32_t random_below(uint32_t limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 32) * limit >> 32;
}

inline std::vector<float> random_floats(size_t count) {
  std::vector<float> values(count);
  for (float &value : values)
    value = random_below(1 << 16) / 65536.0f;
  return values;
}

template <class T>
std::vector<T> random_integers(size_t count, int limit) {
  std::vector<T> values(count);
  for (T &value : values)
    value = random_below(limit);
  return values;
}

// An array on the device, which indexing reads from a copy on the host.
template <class T>
struct Buffer {
  std::vector<T> host;
  T *device;

  Buffer(std::vector<T> values) : host(std::move(values)) {
    CHECK(hipMalloc((void **)&device, bytes()));
    upload();
  }
  explicit Buffer(size_t count) : Buffer(std::vector<T>(count)) {}
  Buffer(const Buffer &) = delete;
  ~Buffer() { CHECK(hipFree(device)); }

  size_t bytes() const { return host.size() * sizeof(T); }
  const T &operator[](size_t index) const { return host[index]; }
  void upload() {
    CHECK(hipMemcpy(device, host.data(), bytes(), hipMemcpyHostToDevice));
  }
  const std::vector<T> &download() {
    CHECK(hipMemcpy(host.data(), device, bytes(), hipMemcpyDeviceToHost));
    return host;
  }

  // Compares both ends and a random sample: a whole reference result would
  // take the host far longer than all the launches.
  template <class Reference>
  bool matches(Reference reference, double tolerance = 1e-3) {
    download();
    for (size_t sample = 0; sample < 256; ++sample) {
      size_t index = sample < 2 ? sample * (host.size() - 1)
                                : random_below(host.size());
      double want = reference(index), got = (double)host[index];
      if (!(std::fabs(got - want) <= tolerance * (std::fabs(want) + 1e-3))) {
        fprintf(stderr, "element %zu is %g, not %g\n", index, got, want);
        return false;
      }
    }
    return true;
  }
};

__device__ inline int global_thread() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

// Over each group of 32 lanes, whatever the size of a wave.
__device__ inline float sum_of_lanes(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor(value, distance, 32);
  return value;
}

#endif
