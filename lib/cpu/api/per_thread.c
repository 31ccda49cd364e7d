// What -fgpu-default-stream=per-thread calls, apart from copies and fills.
#include "cpu/api/api.h"

#define DEFINE_PER_THREAD(name, parameters, ...)                               \
  EXPORT hipError_t name##_spt parameters {                                    \
    stream = PER_THREAD(stream);                                               \
    return name(__VA_ARGS__);                                                  \
  }

// clang-format off
DEFINE_PER_THREAD(hipStreamQuery, (hipStream_t stream), stream)
DEFINE_PER_THREAD(hipStreamSynchronize, (hipStream_t stream), stream)
DEFINE_PER_THREAD(hipStreamGetPriority, (hipStream_t stream, int *priority),
                  stream, priority)
DEFINE_PER_THREAD(hipStreamGetFlags, (hipStream_t stream, unsigned *flags),
                  stream, flags)
DEFINE_PER_THREAD(hipStreamWaitEvent,
                  (hipStream_t stream, hipEvent_t event, unsigned flags),
                  stream, event, flags)
DEFINE_PER_THREAD(hipEventRecord, (hipEvent_t event, hipStream_t stream),
                  event, stream)
DEFINE_PER_THREAD(hipStreamAddCallback,
                  (hipStream_t stream, hipStreamCallback_t function, void *data,
                   unsigned flags),
                  stream, function, data, flags)
DEFINE_PER_THREAD(hipLaunchHostFunc,
                  (hipStream_t stream, hipHostFn_t function, void *data),
                  stream, function, data)
DEFINE_PER_THREAD(hipLaunchKernel,
                  (const void *function, dim3 blocks, dim3 size,
                   void **parameters, size_t shared, hipStream_t stream),
                  function, blocks, size, parameters, shared, stream)
DEFINE_PER_THREAD(hipLaunchCooperativeKernel,
                  (const void *function, dim3 blocks, dim3 size,
                   void **parameters, uint32_t shared, hipStream_t stream),
                  function, blocks, size, parameters, shared, stream)
DEFINE_PER_THREAD(hipGraphLaunch, (hipGraphExec_t exec, hipStream_t stream),
                  exec, stream)
DEFINE_PER_THREAD(hipStreamBeginCapture,
                  (hipStream_t stream, hipStreamCaptureMode mode), stream, mode)
DEFINE_PER_THREAD(hipStreamEndCapture, (hipStream_t stream, hipGraph_t *graph),
                  stream, graph)
DEFINE_PER_THREAD(hipStreamIsCapturing,
                  (hipStream_t stream, hipStreamCaptureStatus *status),
                  stream, status)
DEFINE_PER_THREAD(hipStreamGetCaptureInfo,
                  (hipStream_t stream, hipStreamCaptureStatus *status,
                   unsigned long long *id),
                  stream, status, id)
DEFINE_PER_THREAD(hipStreamGetCaptureInfo_v2,
                  (hipStream_t stream, hipStreamCaptureStatus *status,
                   unsigned long long *id, hipGraph_t *graph,
                   const hipGraphNode_t **nodes, size_t *count),
                  stream, status, id, graph, nodes, count)
// clang-format on
