// Reductions, scans, sorts and histograms.
#include "harness.h"
#include <algorithm>
#include <numeric>

__global__ void reduce_shared(float *sums, const float *in, int n) {
  extern __shared__ float partial[];
  unsigned thread = threadIdx.x, i = blockIdx.x * blockDim.x * 2 + thread;
  partial[thread] = (i < (unsigned)n ? in[i] : 0) +
                    (i + blockDim.x < (unsigned)n ? in[i + blockDim.x] : 0);
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half >>= 1) {
    if (thread < half)
      partial[thread] += partial[thread + half];
    __syncthreads();
  }
  if (thread == 0)
    sums[blockIdx.x] = partial[0];
}

BENCHMARK(reduce_shared) {
  int n = large ? 30000001 : 50001, blocks = blocks_for(n, 512);
  Buffer<float> sums(blocks), in(random_floats(n));
  auto reference = [&](int block) {
    auto first = in.host.begin();
    return std::accumulate(first + block * 512,
                           first + std::min(n, block * 512 + 512), 0.0);
  };
  measure(
      [&] {
        reduce_shared<<<blocks, 256, 256 * sizeof(float)>>>(sums.device,
                                                            in.device, n);
      },
      [&] { return sums.matches(reference); });
}

__global__ void dot_product(float *total, const float *a, const float *b,
                            int n) {
  __shared__ float partial[32];
  float sum = 0;
  for (int i = global_thread(); i < n; i += gridDim.x * blockDim.x)
    sum += a[i] * b[i];
  sum = sum_of_lanes(sum);
  if (threadIdx.x % 32 == 0)
    partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32)
    return;
  sum = sum_of_lanes(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
  if (threadIdx.x == 0)
    atomicAdd(total, sum);
}

BENCHMARK(dot_product) {
  int n = large ? 30000001 : 50001, blocks = large ? 1024 : 16;
  Buffer<float> total(1), a(random_floats(n)), b(random_floats(n));
  double want =
      std::inner_product(a.host.begin(), a.host.end(), b.host.begin(), 0.0);
  measure(
      [&] {
        dot_product<<<blocks, 256>>>(total.device, a.device, b.device, n);
      },
      [&] { return total.matches([&](int) { return want; }); });
}

// Blelloch's exclusive scan of each 512 elements.
__global__ void scan_blocks(int *out, const int *in) {
  __shared__ int tree[512];
  int thread = threadIdx.x, first = blockIdx.x * 512, step = 1;
  tree[thread] = in[first + thread];
  tree[thread + 256] = in[first + thread + 256];
  for (int active = 256; active > 0; active >>= 1, step *= 2) {
    __syncthreads();
    if (thread < active)
      tree[step * (2 * thread + 2) - 1] += tree[step * (2 * thread + 1) - 1];
  }
  if (thread == 0)
    tree[511] = 0;
  for (int active = 1; active < 512; active *= 2) {
    step >>= 1;
    __syncthreads();
    if (thread < active) {
      int left = step * (2 * thread + 1) - 1, right = left + step;
      int carried = tree[left];
      tree[left] = tree[right];
      tree[right] += carried;
    }
  }
  __syncthreads();
  out[first + thread] = tree[thread];
  out[first + thread + 256] = tree[thread + 256];
}

BENCHMARK(scan_blocks) {
  int blocks = large ? 32768 : 64, n = blocks * 512;
  Buffer<int> out(n), in(random_integers<int>(n, 100));
  auto reference = [&](int i) {
    return std::accumulate(&in[i - i % 512], &in[i], 0);
  };
  measure([&] { scan_blocks<<<blocks, 256>>>(out.device, in.device); },
          [&] { return out.matches(reference, 0); });
}

// Sorts each block's elements.
__global__ void bitonic_sort(int *out, const int *in) {
  extern __shared__ int keys[];
  unsigned self = threadIdx.x;
  keys[self] = in[global_thread()];
  __syncthreads();
  for (unsigned run = 2; run <= blockDim.x; run *= 2)
    for (unsigned distance = run / 2; distance > 0; distance /= 2) {
      unsigned other = self ^ distance;
      if (other > self && (keys[self] > keys[other]) == !(self & run)) {
        int key = keys[self];
        keys[self] = keys[other];
        keys[other] = key;
      }
      __syncthreads();
    }
  out[global_thread()] = keys[self];
}

BENCHMARK(bitonic_sort) {
  int blocks = large ? 8192 : 16, n = blocks * 512;
  Buffer<int> out(n), in(random_integers<int>(n, 1 << 30));
  auto reference = [&](int i) {
    const int *first = &in[i - i % 512];
    std::vector<int> sorted(first, first + 512);
    std::sort(sorted.begin(), sorted.end());
    return sorted[i % 512];
  };
  measure(
      [&] {
        bitonic_sort<<<blocks, 512, 512 * sizeof(int)>>>(out.device, in.device);
      },
      [&] { return out.matches(reference, 0); });
}

// The scatter step of a radix sort on the top digit. `starts` says where each
// block's keys of each digit go.
__global__ void radix_scatter(unsigned *out, const unsigned *in,
                              const int *starts, int shift, int per_block) {
  __shared__ int next[256];
  next[threadIdx.x] = starts[threadIdx.x * gridDim.x + blockIdx.x];
  __syncthreads();
  for (int i = threadIdx.x; i < per_block; i += blockDim.x) {
    unsigned key = in[blockIdx.x * per_block + i];
    out[atomicAdd(&next[key >> shift & 255], 1)] = key;
  }
}

BENCHMARK(radix_scatter) {
  int blocks = large ? 2048 : 8, per_block = 4096, n = blocks * per_block;
  Buffer<unsigned> out(n), in(random_integers<unsigned>(n, 1 << 24));
  std::vector<int> counts(256 * blocks);
  for (int i = 0; i < n; ++i)
    ++counts[(in[i] >> 16) * blocks + i / per_block];
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), 0);
  Buffer<int> starts(counts);
  auto sum = [](const std::vector<unsigned> &keys) {
    return std::accumulate(keys.begin(), keys.end(), uint64_t(0));
  };
  auto by_digit = [](unsigned a, unsigned b) { return a >> 16 < b >> 16; };
  measure(
      [&] {
        radix_scatter<<<blocks, 256>>>(out.device, in.device, starts.device, 16,
                                       per_block);
      },
      [&] {
        return sum(out.download()) == sum(in.host) &&
               std::is_sorted(out.host.begin(), out.host.end(), by_digit);
      });
}

__global__ void histogram_shared(int *bins, const uint8_t *in, int n) {
  __shared__ int counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = global_thread(); i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&counts[in[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

__global__ void histogram_global(int *bins, const int *in, int n) {
  for (int i = global_thread(); i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&bins[in[i]], 1);
}

template <class Key>
static void measure_histogram(void (*kernel)(int *, const Key *, int), int n,
                              int bin_count) {
  Buffer<Key> in(random_integers<Key>(n, bin_count));
  Buffer<int> bins(bin_count);
  std::vector<int> want(bin_count);
  for (Key key : in.host)
    ++want[key];
  int blocks = std::min(blocks_for(n, 1024), 1024);
  measure([&] { kernel<<<blocks, 256>>>(bins.device, in.device, n); },
          [&] { return bins.download() == want; });
}

BENCHMARK(histogram_shared) {
  measure_histogram(histogram_shared, large ? 50000000 : 50000, 256);
}
BENCHMARK(histogram_global) {
  measure_histogram(histogram_global, large ? 10000000 : 50000, 100000);
}
