#include <hip/hip_runtime.h>

extern "C" {
__device__ char module_array[100];
__global__ void module_poke(char *pointer, long offset, char value) { pointer[offset] = value; }
}
