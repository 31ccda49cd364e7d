// CUDA source, with the calls that HIP's headers for NVIDIA do not reach.
// REQUIRES: nvptx
// RUN: %cc -O2 %s -o %t -lcuda
// RUN: %run %t 2>&1 | count 0
// RUN: env HIPSAN_OPTIONS=remove_checks=0 %run %t 2>&1 | count 0
// RUN: env HIPSAN_OPTIONS=halt_on_error=0 not %run %t bug 2>&1 | FileCheck %s --implicit-check-not=ERROR --implicit-check-not=FAILED
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#define OK(call)                                      \
  do {                                                \
    if (int status = (call)) {                        \
      printf("FAILED: %d at %d\n", status, __LINE__); \
      exit(3);                                        \
    }                                                 \
  } while (0)

template <int site>
__global__ void poke(char *pointer, long offset) { pointer[offset] = 1; }
__global__ void poke_loaded(char *const *table, long offset) { (*table)[offset] = 1; }

int main(int argc, char **) {
  long offset = 99 + (argc > 1);
  char *block;
  void *arguments[] = {&block, &offset};
  cudaStream_t stream;
  OK(cudaMalloc(&block, 100));
  OK(cudaStreamCreate(&stream));

  // CHECK: ERROR: AddressSanitizer: out-of-bounds
  // CHECK: in kernel void poke<1>{{.*}}, and 1 more time
  cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t config = {2, 1, 0, stream, &cluster, 1};
  OK(cudaLaunchKernelEx(&config, poke<1>, block, offset));
  OK(cudaStreamSynchronize(stream));

  // CHECK: ERROR: AddressSanitizer: out-of-bounds
  // CHECK: in kernel void poke<2>
  cudaFunction_t handle;
  OK(cudaGetFuncBySymbol(&handle, (void *)poke<2>));
  OK(cuLaunchKernel(handle, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  OK(cuStreamSynchronize(stream));

  // CHECK: ERROR: AddressSanitizer: out-of-bounds
  // CHECK: in kernel void poke<3>
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  cudaGraphNodeParams description = {cudaGraphNodeTypeKernel};
  description.kernel.func = (void *)poke<3>;
  description.kernel.gridDim = description.kernel.blockDim = dim3(1);
  description.kernel.kernelParams = arguments;
  OK(cudaGraphCreate(&graph, 0));
#if CUDART_VERSION >= 13000
  OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &description));
#else
  OK(cudaGraphAddNode(&node, graph, nullptr, 0, &description));
#endif
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));

  // CHECK: ERROR: AddressSanitizer: out-of-bounds
  // CHECK: in kernel void poke<4>
  description.kernel.func = (void *)poke<4>;
  OK(cudaGraphExecNodeSetParams(executable, node, &description));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));

  // A node keeps its cluster size when its kernel is replaced.
  // CHECK: ERROR: AddressSanitizer: out-of-bounds
  // CHECK: in kernel void poke<5>
  size_t count = 1;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaLaunchKernelEx(&config, poke<5>, block, offset));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphGetNodes(graph, &node, &count));
  OK(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &cluster.val));
  OK(cluster.val.clusterDim.x != 2);
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));

  // CHECK: ERROR: AddressSanitizer: out-of-bounds
  // CHECK: in kernel poke_loaded
  // CHECK: 0 bytes after a 100-byte device allocation
  CUdeviceptr from_driver, table;
  OK(cuMemAlloc(&from_driver, 100));
  OK(cuMemAlloc(&table, sizeof from_driver));
  OK(cuMemcpyHtoD(table, &from_driver, sizeof from_driver));
  poke_loaded<<<1, 1>>>((char **)table, offset);
  OK(cuMemFree(from_driver));
  OK(cudaGetLastError());
}
