// The vendors' structs that hipsan reads, under neutral names where they agree.
#ifndef HIPSAN_PLATFORM_TYPES_H
#define HIPSAN_PLATFORM_TYPES_H

#include "platform/intercept.h"

enum {
  CAPTURE_MODE_RELAXED = 2,
  LIMIT_STACK = 0,
  STREAM_NON_BLOCKING = 1,
  STREAM_HIGH_PRIORITY = -1,
  REGISTER_PORTABLE_AND_MAPPED = 3,
  HIP_ATTRIBUTE_MULTIPROCESSORS = 63,
  HIP_ATTRIBUTE_PAGEABLE_ACCESS = 65,
  CUDA_ATTRIBUTE_MULTIPROCESSORS = 16,
  CUDA_ATTRIBUTE_PAGEABLE_ACCESS = 88,
  CUDA_FUNCTION_MAX_THREADS = 0,
  CUDA_POINTER_MEMORY_TYPE = 2,
  CUDA_POINTER_IS_MANAGED = 8,
  CUDA_POINTER_DEVICE = 9,
  CUDA_POINTER_RANGE_START = 11,
  POINTER_RANGE_SIZE = 12,
  POOL_RESERVED_BYTES = 5,
  POOL_USED_BYTES = 7
};

typedef struct {
  size_t width, height, depth;
} Extent;

typedef struct {
  size_t x, y, z;
} Position;

typedef struct {
  void *pointer;
  size_t pitch, width, height;
} PitchedPointer;

typedef enum {
  COPY_HOST_TO_HOST,
  COPY_HOST_TO_DEVICE,
  COPY_DEVICE_TO_HOST,
  COPY_DEVICE_TO_DEVICE,
  COPY_DEFAULT
} CopyKind;

typedef struct {
  void *array;
  Position position;
  PitchedPointer pointer;
} Copy3DSide;

typedef struct {
  Copy3DSide from, to;
  Extent extent;
  CopyKind kind;
} Copy3D;

typedef struct {
  Copy3DSide from;
  int from_device;
  Copy3DSide to;
  int to_device;
  Extent extent;
} CudaPeerCopy3D;

enum {
  MEMORY_TYPE_HOST = 1,
  HIP_MEMORY_TYPE_ARRAY = 10,
  CUDA_MEMORY_TYPE_ARRAY = 3
};

typedef struct {
  size_t x, y;
  int memory_type;
  void *host, *device, *array;
  size_t pitch;
} DriverCopy2DSide;

typedef struct {
  DriverCopy2DSide from, to;
  size_t width, height;
} DriverCopy2D;

typedef struct {
  size_t x, y, z, level;
  int memory_type;
  void *host, *device, *array;
  size_t pitch, height;
} HipDriverCopy3DSide;

typedef struct {
  HipDriverCopy3DSide from, to;
  Extent extent;
} HipDriverCopy3D;

typedef struct {
  void *to;
  unsigned element_bytes;
  size_t height, pitch;
  unsigned value;
  size_t width;
} HipFillNode;

typedef struct {
  void *to;
  size_t pitch;
  unsigned value, element_bytes;
  size_t width, height;
} CudaFillNode;

typedef struct {
  Dim3 block;
  void **extra;
  const void *function;
  Dim3 grid;
  void **arguments;
  unsigned shared_bytes;
} HipKernelNode;

// The runtime's, and the start of every version of the driver's.
typedef struct {
  const void *function;
  Dim3 grid, block;
  unsigned shared_bytes;
  void **arguments, **extra;
} CudaKernelNode;

typedef union {
  HipKernelNode hip;
  CudaKernelNode cuda;
} KernelNode;

typedef struct {
  uint64_t pool_properties[11];
  const void *accesses;
  size_t access_count, bytes;
  void *pointer;
} AllocationNode;

enum {
  NODE_TYPE_KERNEL = 0,
  NODE_TYPE_COPY = 1,
  NODE_TYPE_FILL = 2,
  NODE_TYPE_GRAPH = 4,
  NODE_TYPE_ALLOCATION = 10,
  NODE_TYPE_FREE = 11,
  NODE_TYPE_CUDA_CONDITIONAL = 13
};

// What the functions that take a node of any type are given.
typedef struct {
  int type, reserved[3];
  union {
    KernelNode kernel;
    AllocationNode allocation;
    void *graph;
    uint64_t size[30];
  };
} AnyNode;

typedef struct {
  const void *function;
  Dim3 grid, block;
  void **arguments;
  size_t shared_bytes;
  void *stream;
} DeviceLaunch;

typedef struct {
  const void *function;
  Dim3 grid, block;
  unsigned shared_bytes;
  void *stream;
  void **arguments;
} DeviceModuleLaunch;

enum { LAUNCH_ATTRIBUTE_COOPERATIVE = 2 };

typedef struct {
  int id, padding;
  int value, rest_of_value[15];
} LaunchAttribute;

typedef struct {
  Dim3 grid, block;
  union {
    size_t shared_bytes;
    unsigned driver_shared_bytes;
  };
  void *stream;
  const LaunchAttribute *attributes;
  unsigned attribute_count;
} LaunchConfig;

typedef struct {
  char bytes[64];
} IpcHandle;

KernelCall kernel_node_to_call(const KernelNode *node, bool is_driver);
// Leaves the rest of `node` as it is.
void kernel_node_from_call(KernelNode *node, const KernelCall *call);

// The addresses from a block's first byte to its last, relative to its pointer.
Range pitched_range(uint64_t pointer, size_t pitch, size_t rows_per_slice,
                    Position position, Extent extent);
Range copy_side_range(const Copy3DSide *side, Extent extent);
Range fill_node_range(const void *node);

#endif
