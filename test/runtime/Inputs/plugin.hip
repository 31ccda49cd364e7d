#include <hip/hip_runtime.h>

__device__ char plugin_array[100];

__global__ void plugin_poke(char *pointer, long offset) { pointer[offset] = plugin_array[offset % 100]; }
__global__ void plugin_poke_loaded(char *const *table, long offset) { (*table)[offset] = 1; }

extern "C" int plugin_run(char *pointer, char *const *table, long offset, hipStream_t stream) {
  if (pointer)
    plugin_poke<<<1, 1, 0, stream>>>(pointer, offset);
  if (table)
    plugin_poke_loaded<<<1, 1, 0, stream>>>(table, offset);
  return stream ? hipGetLastError() : hipDeviceSynchronize();
}
