// A bump allocator with annotations, and a kernel that overruns one of its
// pieces.
#include <hip/hip_runtime.h>
#include <sanitizer/hipsan_interface.h>

struct Arena {
  char *base;
  size_t used = 0;

  explicit Arena(size_t bytes) {
    (void)hipMalloc(&base, bytes);
    hipsan_pool_create(base, bytes);
  }
  void *take(size_t bytes) {
    void *piece = base + used;
    used += (bytes + 15) / 16 * 16;
    hipsan_pool_alloc(piece, bytes);
    return piece;
  }
  ~Arena() {
    hipsan_pool_destroy(base);
    (void)hipFree(base);
  }
};

__global__ void number(int *values) { values[threadIdx.x] = threadIdx.x; }

int main() {
  Arena arena(4096);
  int *first = (int *)arena.take(16 * sizeof(int));
  arena.take(16 * sizeof(int));
  number<<<1, 17>>>(first);
  return hipDeviceSynchronize();
}
