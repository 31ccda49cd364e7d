// Runs generated kernels with buffers that just fit and that just do not. A
// model on the host says whether each launch has a bad access.
#include "test.h"

#include <sanitizer/hipsan_interface.h>
#include <sanitizer/hipsan_report.h>

#include <algorithm>
#include <random>

#define BOTH __host__ __device__ __forceinline__

struct Position {
  int tx, ty, bx, by, nx, ny, gx;
};
struct Values {
  int a, b, c, n;
};

template <class T>
BOTH T least(T x, T y) { return x < y ? x : y; }
template <class T>
BOTH T most(T x, T y) { return x > y ? x : y; }
BOTH int table_entry(int index) { return index * 37 % 23; }

#define KERNEL(number, Type, ...)                                    \
  struct Body##number {                                              \
    template <class Memory>                                          \
    static BOTH unsigned run(Memory &m, Position p, Values values) { \
      typedef Type T;                                                \
      [[maybe_unused]] auto [a, b, c, n] = values;                   \
      [[maybe_unused]] int gid = p.bx * p.nx + p.tx;                 \
      [[maybe_unused]] int row = p.by * p.ny + p.ty;                 \
      [[maybe_unused]] int stride = p.gx * p.nx;                     \
      unsigned sum = 1;                                              \
      __VA_ARGS__                                                    \
      return sum;                                                    \
    }                                                                \
  };

struct DeviceMemory {
  const unsigned *in;
  unsigned *out, *shared;
  const int *entries;
  template <class T>
  __device__ unsigned load(T index) { return in[index]; }
  template <class T>
  __device__ unsigned load_pair(T index) {
    unsigned long long pair = *reinterpret_cast<const unsigned long long *>(in + index);
    return pair + (pair >> 32);
  }
  template <class T>
  __device__ void store(T index, unsigned value) { out[index] = value; }
  template <class T>
  __device__ void share(T index, unsigned value) { shared[index] = value; }
  template <class T>
  __device__ int table(T index) { return entries[index & 63]; }
  __device__ bool tired() { return false; }
};

template <class Body>
__global__ void kernel(const unsigned *in, unsigned *out, const int *entries, unsigned *sums, Values values) {
  extern __shared__ unsigned shared[];
  DeviceMemory memory = {in, out, shared, entries};
  Position position = {(int)threadIdx.x, (int)threadIdx.y, (int)blockIdx.x, (int)blockIdx.y,
                       (int)blockDim.x, (int)blockDim.y, (int)gridDim.x};
  atomicAdd(sums, Body::run(memory, position, values));
}

// In elements; always holds element 0, which the pointer points to.
struct Footprint {
  long low = 0, high = 0;
  bool touches_low = false, touches_high = false;
  void add(long index) {
    // The address wraps around, as on the device.
    index = long((unsigned long)index << 2) >> 2;
    touches_low = (touches_low && index >= low) || index <= low;
    touches_high = (touches_high && index <= high) || index >= high;
    low = std::min(low, index);
    high = std::max(high, index);
  }
};

struct Model {
  Footprint in, out, shared;
  bool odd_pair = false, even_pair = false;
  long steps = 0;
  unsigned load(long index) { return in.add(index), 0; }
  unsigned load_pair(long index) {
    (index & 1 ? odd_pair : even_pair) = true;
    return load(index) + load((unsigned long)index + 1);
  }
  void store(long index, unsigned) { out.add(index); }
  void share(long index, unsigned) { shared.add(index); }
  int table(long index) { return table_entry(index & 63); }
  bool tired() { return ++steps > 20000; }
};

struct Case {
  unsigned (*model)(Model &, Position, Values);
  void (*kernel)(const unsigned *, unsigned *, const int *, unsigned *, Values);
};

template <class Body>
Case make_case() {
  return {[](Model &model, Position position, Values values) { return Body::run(model, position, values); },
          kernel<Body>};
}

const long kMost = 1 << 14, kMostShared = 1 << 12;

// Returns a pool piece for the footprint around `area`, or one element less.
inline unsigned *fit(unsigned *area, const Footprint &footprint, int cut, bool *bad) {
  long low = std::max(footprint.low, -kMost), high = std::min(footprint.high, kMost);
  low += cut == 1 && low < 0;
  high -= cut == 2 && high > 0;
  *bad |= (footprint.touches_low && footprint.low < low) || (footprint.touches_high && footprint.high > high);
  hipsan_pool_alloc(area + low, (high - low + 1) * sizeof *area);
  return area + low;
}

template <size_t Count>
int run_cases(const Case (&cases)[Count], int launches) {
  int host_entries[64], *entries;
  unsigned *pool, *sums;
  for (int i = 0; i < 64; ++i)
    host_entries[i] = table_entry(i);
  OK(hipMalloc(&entries, sizeof host_entries));
  OK(hipMemcpy(entries, host_entries, sizeof host_entries, hipMemcpyHostToDevice));
  OK(hipMalloc(&sums, sizeof *sums));
  OK(hipMalloc(&pool, 8 * kMost * sizeof *pool));
  hipsan_pool_create(pool, 8 * kMost * sizeof *pool);

  std::mt19937 random(1);
  auto pick = [&](std::initializer_list<int> choices) { return choices.begin()[random() % choices.size()]; };
  auto value = [&] { return random() % 4 ? int(random() % 70) : pick({-33, -2, -1, 0, 1, 64, 100}); };
  int wrong = 0;
  for (int launch = 0, attempt = 0; launch < launches; ++attempt) {
    const Case &chosen = cases[attempt % Count];
    dim3 grid(pick({1, 2, 3, 5}), pick({1, 1, 2})), block(pick({1, 3, 8, 32, 33, 64}), pick({1, 1, 2, 4}));
    Values values = {value(), value(), value(), value()};
    Model model;
    for (int b = 0; b < int(grid.x * grid.y); ++b)
      for (int t = 0; t < int(block.x * block.y); ++t)
        chosen.model(model, {t % (int)block.x, t / (int)block.x, b % (int)grid.x, b / (int)grid.x, (int)block.x, (int)block.y, (int)grid.x}, values);
    // A 32-bit shared address could wrap around into the array.
    if (model.tired() || model.shared.high > 1 << 28 || model.shared.low < -(1 << 28))
      continue;

    // Cut 0 fits; each other cut takes one element from one end of one buffer,
    // or shifts the pairs' alignment.
    for (int cut : {0, int(1 + random() % 6)}) {
      bool shifted = cut == 6, bad = shifted ? model.even_pair : model.odd_pair;
      unsigned *in = pool + 2 * kMost + shifted, *out = pool + 6 * kMost;
      unsigned *pieces[] = {fit(in, model.in, cut, &bad), fit(out, model.out, cut - 2, &bad)};
      long shared = std::min(model.shared.high, kMostShared) + (cut != 5);
      bad |= model.shared.low < 0 || (model.shared.touches_high && model.shared.high >= shared);
      unsigned long long before = hipsan_error_count();
      chosen.kernel<<<grid, block, shared * sizeof(unsigned)>>>(in, out, entries, sums, values);
      OK(hipDeviceSynchronize());
      unsigned long long found = hipsan_error_count() - before;
      printf("launch %d of kernel %zu: %llu failures%s\n", launch++, attempt % Count, found,
             bad == !!found ? "" : ", WRONG");
      wrong += bad != !!found;
      for (unsigned *piece : pieces)
        hipsan_pool_free(piece);
    }
  }
  printf("%d wrong\n", wrong);
  return 0;
}
