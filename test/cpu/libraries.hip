// rocThrust and hipCUB from their unchanged headers, checked.
// RUN: hipsan-cc -Xarch_device -fsanitize=address -std=c++17 -O2 -Wno-deprecated-declarations -I%root/test/support --offload-arch=gfx942 %s -o %t.gfx942
// RUN: %run %t.gfx942 2>&1 | count 0
// RUN: hipsan-cc -Xarch_device -fsanitize=address -std=c++17 -O2 -Wno-deprecated-declarations -I%root/test/support --offload-arch=gfx1100 %s -o %t.gfx1100
// RUN: %run %t.gfx1100 2>&1 | count 0
#include "Inputs/managed.h"

#include <hipcub/block/block_radix_sort.hpp>
#include <hipcub/block/block_reduce.hpp>
#include <hipcub/block/block_scan.hpp>
#include <hipcub/device/device_histogram.hpp>
#include <hipcub/device/device_reduce.hpp>
#include <hipcub/device/device_scan.hpp>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

typedef std::vector<int> Ints;

static Ints random_ints(size_t count) {
  std::mt19937 random(1);
  Ints values(count);
  for (int &value : values)
    value = random() % 1000;
  return values;
}

static Ints to_host(const thrust::device_vector<int> &values, size_t count) {
  Ints result(count);
  OK(hipMemcpy(result.data(), values.data().get(), count * sizeof(int), hipMemcpyDeviceToHost));
  return result;
}

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2; }
};

static void thrust_algorithms(size_t count) {
  Ints input = random_ints(count), expected(count);
  thrust::device_vector<int> values = input, results(count);
  EXPECT(thrust::reduce(values.begin(), values.end()) == std::reduce(input.begin(), input.end()));

  thrust::inclusive_scan(values.begin(), values.end(), results.begin());
  std::partial_sum(input.begin(), input.end(), expected.begin());
  EXPECT(to_host(results, count) == expected);

  size_t kept = thrust::copy_if(values.begin(), values.end(), results.begin(), IsOdd()) - results.begin();
  expected.erase(std::copy_if(input.begin(), input.end(), expected.begin(), IsOdd()), expected.end());
  EXPECT(to_host(results, kept) == expected);

  thrust::sort(values.begin(), values.end());
  std::sort(input.begin(), input.end());
  EXPECT(to_host(values, count) == input);
}

// The blocks pass sums of this width through 128-bit accesses in assembly.
static void wide_scan(long count) {
  thrust::device_vector<long> values(count, 1l << 32);
  thrust::inclusive_scan(values.begin(), values.end(), values.begin());
  EXPECT(values.back() == count << 32);
}

constexpr int kThreads = 128, kItems = 2 * kThreads;

__global__ void block_algorithms(int *keys, int *sums, int *total) {
  using Sort = hipcub::BlockRadixSort<int, kThreads, 2>;
  using Scan = hipcub::BlockScan<int, kThreads>;
  using Reduce = hipcub::BlockReduce<int, kThreads>;
  __shared__ Sort::TempStorage sort;
  __shared__ Scan::TempStorage scan;
  __shared__ Reduce::TempStorage reduce;
  int own[2] = {keys[2 * threadIdx.x], keys[2 * threadIdx.x + 1]}, running[2];
  Sort(sort).Sort(own);
  Scan(scan).InclusiveSum(own, running);
  int sum = Reduce(reduce).Sum(own);
  for (int i = 0; i < 2; ++i) {
    keys[2 * threadIdx.x + i] = own[i];
    sums[2 * threadIdx.x + i] = running[i];
  }
  if (!threadIdx.x)
    *total = sum;
}

static void cub_blocks() {
  Ints input = random_ints(kItems);
  int *keys = managed<int>(kItems), *sums = managed<int>(kItems), *total = managed<int>();
  std::copy(input.begin(), input.end(), keys);
  block_algorithms<<<1, kThreads>>>(keys, sums, total);
  FINISH();
  std::sort(input.begin(), input.end());
  EXPECT(Ints(keys, keys + kItems) == input);
  std::partial_sum(input.begin(), input.end(), input.begin());
  EXPECT(Ints(sums, sums + kItems) == input && *total == input.back());
}

template <class Algorithm>
static void with_storage(Algorithm algorithm) {
  size_t bytes;
  OK(algorithm(nullptr, bytes));
  OK(algorithm(managed<char>(bytes), bytes));
  FINISH();
}

static void cub_device(int count) {
  Ints input = random_ints(count), sums(count), bins(10);
  int *in = managed<int>(count), *out = managed<int>(count);
  std::copy(input.begin(), input.end(), in);
  with_storage([&](void *storage, size_t &bytes) { return hipcub::DeviceReduce::Max(storage, bytes, in, out, count); });
  EXPECT(*out == *std::max_element(input.begin(), input.end()));
  with_storage([&](void *storage, size_t &bytes) { return hipcub::DeviceScan::ExclusiveSum(storage, bytes, in, out, count); });
  std::exclusive_scan(input.begin(), input.end(), sums.begin(), 0);
  EXPECT(Ints(out, out + count) == sums);
  with_storage([&](void *storage, size_t &bytes) { return hipcub::DeviceHistogram::HistogramEven(storage, bytes, in, out, 11, 0, 1000, count); });
  for (int value : input)
    ++bins[value / 100];
  EXPECT(Ints(out, out + 10) == bins);
}

int main() {
  // rocPRIM sorts each of these sizes with another algorithm.
  for (size_t count : {300, 50001, 1100000})
    thrust_algorithms(count);
  wide_scan(100003);
  cub_blocks();
  cub_device(100003);
}
