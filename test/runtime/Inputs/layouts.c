// hipsan's structs and constants against the vendor's own.
#include "platform/types.h"

#define SAME(left, right) _Static_assert((long)(left) == (long)(right), #left)
#define SIZE(own, theirs) SAME(sizeof(own), sizeof(theirs))
#define FIELD(own, field, theirs, their_field) SAME(offsetof(own, field), offsetof(theirs, their_field))

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#define VENDOR(name) hip##name
#define STRUCT(name) hip##name

SIZE(HipKernelNode, hipKernelNodeParams);
FIELD(HipKernelNode, function, hipKernelNodeParams, func);
FIELD(HipKernelNode, arguments, hipKernelNodeParams, kernelParams);
FIELD(HipKernelNode, shared_bytes, hipKernelNodeParams, sharedMemBytes);
FIELD(HipFillNode, pitch, hipMemsetParams, pitch);
FIELD(HipFillNode, width, hipMemsetParams, width);
FIELD(DriverCopy2D, to.pitch, hip_Memcpy2D, dstPitch);
FIELD(HipDriverCopy3D, to.height, HIP_MEMCPY3D, dstHeight);
SIZE(DeviceLaunch, hipLaunchParams);
FIELD(DeviceLaunch, arguments, hipLaunchParams, args);
SIZE(DeviceModuleLaunch, hipFunctionLaunchParams);
FIELD(DeviceModuleLaunch, arguments, hipFunctionLaunchParams, kernelParams);
SAME(HIP_MEMORY_TYPE_ARRAY, hipMemoryTypeArray);
SAME(HIP_ATTRIBUTE_MULTIPROCESSORS, hipDeviceAttributeMultiprocessorCount);
SAME(HIP_ATTRIBUTE_PAGEABLE_ACCESS, hipDeviceAttributePageableMemoryAccess);
SAME(POINTER_RANGE_SIZE, HIP_POINTER_ATTRIBUTE_RANGE_SIZE);
SAME(STATUS_SHUT_DOWN, hipErrorDeinitialized);
#if HIP_VERSION_MAJOR >= 7
SIZE(LaunchAttribute, hipLaunchAttribute);
FIELD(LaunchConfig, attribute_count, hipLaunchConfig_t, numAttrs);
FIELD(LaunchConfig, attribute_count, HIP_LAUNCH_CONFIG, numAttrs);
SAME(LAUNCH_ATTRIBUTE_COOPERATIVE, hipLaunchAttributeCooperative);
#endif
#else
#include <cuda.h>
#include <cuda_runtime_api.h>
#define VENDOR(name) cuda##name
#define STRUCT(name) struct cuda##name

SIZE(CudaKernelNode, struct cudaKernelNodeParams);
SIZE(CudaKernelNode, CUDA_KERNEL_NODE_PARAMS_v1);
SAME(sizeof(CudaKernelNode) + 2 * sizeof(void *), sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
FIELD(CudaKernelNode, arguments, struct cudaKernelNodeParams, kernelParams);
FIELD(CudaFillNode, element_bytes, struct cudaMemsetParams, elementSize);
FIELD(CudaFillNode, height, struct cudaMemsetParams, height);
FIELD(CudaPeerCopy3D, extent, struct cudaMemcpy3DPeerParms, extent);
FIELD(DriverCopy2D, to.pitch, CUDA_MEMCPY2D, dstPitch);
SIZE(LaunchAttribute, cudaLaunchAttribute);
SIZE(LaunchAttribute, CUlaunchAttribute);
FIELD(LaunchAttribute, value, cudaLaunchAttribute, val);
FIELD(LaunchConfig, attribute_count, cudaLaunchConfig_t, numAttrs);
FIELD(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs);
SAME(LAUNCH_ATTRIBUTE_COOPERATIVE, cudaLaunchAttributeCooperative);
SAME(NODE_TYPE_CUDA_CONDITIONAL, CU_GRAPH_NODE_TYPE_CONDITIONAL);
SAME(CUDA_MEMORY_TYPE_ARRAY, CU_MEMORYTYPE_ARRAY);
SAME(CUDA_ATTRIBUTE_MULTIPROCESSORS, cudaDevAttrMultiProcessorCount);
SAME(CUDA_ATTRIBUTE_PAGEABLE_ACCESS, cudaDevAttrPageableMemoryAccess);
SAME(CUDA_FUNCTION_MAX_THREADS, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME(CUDA_POINTER_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
SAME(CUDA_POINTER_IS_MANAGED, CU_POINTER_ATTRIBUTE_IS_MANAGED);
SAME(CUDA_POINTER_DEVICE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
SAME(CUDA_POINTER_RANGE_START, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR);
SAME(POINTER_RANGE_SIZE, CU_POINTER_ATTRIBUTE_RANGE_SIZE);
SAME(STATUS_SHUT_DOWN, cudaErrorCudartUnloading);
#endif

SIZE(Copy3D, STRUCT(Memcpy3DParms));
FIELD(Copy3D, to.pointer, STRUCT(Memcpy3DParms), dstPtr);
FIELD(PitchedPointer, height, STRUCT(PitchedPtr), ysize);
SIZE(AllocationNode, STRUCT(MemAllocNodeParams));
FIELD(AllocationNode, bytes, STRUCT(MemAllocNodeParams), bytesize);
SIZE(AnyNode, STRUCT(GraphNodeParams));
FIELD(AnyNode, kernel, STRUCT(GraphNodeParams), kernel);
SIZE(IpcHandle, VENDOR(IpcMemHandle_t));
SAME(NODE_TYPE_KERNEL, VENDOR(GraphNodeTypeKernel));
SAME(NODE_TYPE_COPY, VENDOR(GraphNodeTypeMemcpy));
SAME(NODE_TYPE_FILL, VENDOR(GraphNodeTypeMemset));
SAME(NODE_TYPE_GRAPH, VENDOR(GraphNodeTypeGraph));
SAME(NODE_TYPE_ALLOCATION, VENDOR(GraphNodeTypeMemAlloc));
SAME(NODE_TYPE_FREE, VENDOR(GraphNodeTypeMemFree));
SAME(MEMORY_TYPE_HOST, VENDOR(MemoryTypeHost));
SAME(LIMIT_STACK, VENDOR(LimitStackSize));
SAME(COPY_DEFAULT, VENDOR(MemcpyDefault));
SAME(CAPTURE_MODE_RELAXED, VENDOR(StreamCaptureModeRelaxed));
SAME(STREAM_NON_BLOCKING, VENDOR(StreamNonBlocking));
SAME(REGISTER_PORTABLE_AND_MAPPED, VENDOR(HostRegisterPortable) | VENDOR(HostRegisterMapped));
SAME(POOL_USED_BYTES, VENDOR(MemPoolAttrUsedMemCurrent));
SAME(POOL_RESERVED_BYTES, VENDOR(MemPoolAttrReservedMemCurrent));
SAME(STATUS_OUT_OF_MEMORY, VENDOR(ErrorMemoryAllocation));
SAME(STATUS_INVALID_DEVICE_POINTER, VENDOR(ErrorInvalidDevicePointer));
SAME(STATUS_NOT_SUPPORTED, VENDOR(ErrorNotSupported));
