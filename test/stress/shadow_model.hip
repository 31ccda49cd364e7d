// Seeded random changes to allocations and to packed pool pieces. After each few,
// a kernel reads through loaded pointers, and must get exactly the bytes that a
// model allows. A read that is refused gives zero.
// RUN: %cc -O2 %s -o %t
// RUN: env HIPSAN_OPTIONS='halt_on_error=0 exitcode=0 strict_bounds=all log_path=%t.log' %run %t 1 | FileCheck %s
// RUN: env HIPSAN_OPTIONS='halt_on_error=0 exitcode=0 strict_bounds=all log_path=%t.log quarantine_size_mb=0 redzone=16' %run %t 2 | FileCheck %s
// CHECK: {{[1-9][0-9]+}} allowed, {{[1-9][0-9]+}} refused
#include "test.h"

#include <map>
#include <random>
#include <sanitizer/hipsan_interface.h>
#include <vector>

enum { ROUNDS = 300,
       PROBES = 256,
       POOL_BYTES = 3 << 20 };

struct Probe {
  char *pointer;
  long offset;
  char seen;
};

__global__ void read_all(Probe *probes) {
  Probe *probe = probes + threadIdx.x;
  probe->seen = probe->pointer[probe->offset];
}

typedef std::map<char *, long> Objects;
static std::mt19937_64 generator;

static long below(long limit) { return generator() % limit; }
static long any_size(int bits) { return 1 + below(1L << below(bits)); }
static Objects::iterator any_of(Objects &objects) { return std::next(objects.begin(), below(objects.size())); }

static void change_blocks(Objects &blocks) {
  if (blocks.size() > 50) {
    auto victim = any_of(blocks);
    OK(hipFree(victim->first));
    blocks.erase(victim);
  }
  char *block;
  long bytes = any_size(24);
  OK(hipMalloc((void **)&block, bytes));
  OK(hipMemset(block, 1, bytes));
  blocks[block] = bytes;
}

static void change_pieces(Objects &pieces, char *pool) {
  char *piece = pool + below(POOL_BYTES);
  if (!pieces.empty() && below(2)) {
    auto neighbor = any_of(pieces);
    piece = neighbor->first + neighbor->second;
    if (!below(3)) {
      hipsan_pool_free(neighbor->first);
      pieces.erase(neighbor);
    }
  }
  long bytes = std::min(any_size(19), long(pool + POOL_BYTES - piece));
  for (auto other = pieces.begin(); other != pieces.end();)
    other = other->first < piece + bytes && piece < other->first + other->second && bytes ? pieces.erase(other) : ++other;
  if (bytes) {
    hipsan_pool_alloc(piece, bytes);
    pieces[piece] = bytes;
  }
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  generator.seed(atoi(argv[1]));
  char *pool;
  Probe *probes;
  OK(hipMalloc((void **)&pool, POOL_BYTES));
  OK(hipMemset(pool, 1, POOL_BYTES));
  OK(hipHostMalloc((void **)&probes, PROBES * sizeof *probes, hipHostMallocMapped));
  hipsan_pool_create(pool, POOL_BYTES);
  Objects blocks, pieces;
  long counts[2] = {};
  for (int round = 0; round < ROUNDS; ++round) {
    change_blocks(blocks);
    do
      change_pieces(pieces, pool);
    while (pieces.empty() || below(4));
    std::vector<bool> expected;
    for (int index = 0; index < PROBES; ++index) {
      auto [base, bytes] = *any_of(index % 2 ? blocks : pieces);
      long from = below(bytes), targets[] = {0, bytes - 1, bytes, below(bytes), -1};
      // A pointer to a base may be the end pointer of the piece below.
      long target = targets[below(from ? 5 : 4)];
      probes[index] = {base + from, target - from, 2};
      expected.push_back(target >= 0 && target < bytes);
    }
    read_all<<<1, PROBES>>>(probes);
    OK(hipDeviceSynchronize());
    for (int index = 0; index < PROBES; ++index) {
      EXPECT(probes[index].seen == expected[index]);
      ++counts[expected[index]];
    }
  }
  printf("%ld allowed, %ld refused\n", counts[1], counts[0]);
}
