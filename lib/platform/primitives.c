// runtime/platform.h, but for graphs.
#include "platform/types.h"

const PlatformTraits *platform_traits(void) {
  static const PlatformTraits hip = {
      .allocation_granule = 4096,
      .pinned_free_advice = "pinned memory must be freed by hipHostFree",
      .end_of_extra = (void *)3};
  static const PlatformTraits cuda = {
      .registers_limit_blocks = true,
      .allocation_granule = 512,
      .pinned_free_advice = "pinned memory must be freed by cudaFreeHost"};
  return vendor_is_hip ? &hip : &cuda;
}

Status platform_last_error(void) { return RUNTIME(PeekAtLastError); }

void platform_restore_error(Status before) {
  if (!before)
    RUNTIME(GetLastError);
}

PlatformScope platform_enter(int device) {
  PlatformScope scope = {.last_error = platform_last_error(),
                         .program_device = platform_current_device(),
                         .capture_mode = CAPTURE_MODE_RELAXED};
  RUNTIME(ThreadExchangeStreamCaptureMode, &scope.capture_mode);
  if (device < 0 || device == scope.program_device)
    scope.program_device = -1;
  else
    RUNTIME(SetDevice, device);
  return scope;
}

void platform_leave(PlatformScope scope) {
  if (scope.program_device >= 0)
    RUNTIME(SetDevice, scope.program_device);
  RUNTIME(ThreadExchangeStreamCaptureMode, &scope.capture_mode);
  platform_restore_error(scope.last_error);
}

int platform_device_count(void) {
  static atomic_int known;
  int count = known;
  if (!count && !RUNTIME(GetDeviceCount, &count))
    known = count;
  return known;
}

int platform_current_device(void) {
  int count = platform_device_count(), device = 0;
  return !count || (count > 1 && RUNTIME(GetDevice, &device)) ? -1 : device;
}

// HIP runs work on the stream's device; CUDA insists on the current one.
int platform_device_of_stream(void *stream) {
  bool is_default = address_of(stream) <= address_of(STREAM_PER_THREAD);
  return vendor_is_hip && !is_default && platform_device_count() > 1
             ? CALL(hipGetStreamDeviceId, stream)
             : platform_current_device();
}

bool platform_is_capturing(void *stream) {
  int state = 0;
  return stream && stream != STREAM_LEGACY &&
         !RUNTIME(StreamIsCapturing, stream, &state) && state;
}

static MemoryKind memory_kind(int type, bool is_managed) {
  return is_managed                 ? MEMORY_MANAGED
         : type == MEMORY_TYPE_HOST ? MEMORY_PINNED
                                    : MEMORY_DEVICE;
}

static bool describe_with_hip(void *pointer, VendorAllocation *allocation) {
  struct {
    int type, device;
    char *device_pointer, *host_pointer;
    int is_managed;
    unsigned flags;
  } found = {0};
  if (CALL(hipPointerGetAttributes, &found, pointer) || !found.type)
    return false;
  allocation->memory = memory_kind(found.type, found.is_managed);
  allocation->device = found.device;
  if (!CALL(hipMemGetAddressRange, &allocation->base, &allocation->bytes,
            pointer) &&
      address_of(pointer) - allocation->base < allocation->bytes)
    return true;
  // HIP gives no base for registered memory.
  allocation->bytes = 0;
  return true;
}

static bool describe_with_cuda(void *pointer, VendorAllocation *allocation) {
  int wanted[] = {CUDA_POINTER_MEMORY_TYPE, CUDA_POINTER_IS_MANAGED,
                  CUDA_POINTER_DEVICE, CUDA_POINTER_RANGE_START,
                  POINTER_RANGE_SIZE};
  int type = 0, is_managed = 0;
  void *results[] = {&type, &is_managed, &allocation->device, &allocation->base,
                     &allocation->bytes};
  if (CALL(cuPointerGetAttributes, 5u, wanted, results, pointer) || !type)
    return false;
  allocation->memory = memory_kind(type, is_managed);
  return true;
}

bool platform_describe(uint64_t address, VendorAllocation *allocation) {
  *allocation = (VendorAllocation){0};
  if (!vendor_is_hip)
    return describe_with_cuda((void *)address, allocation);
  Status before = platform_last_error();
  bool is_known = describe_with_hip((void *)address, allocation);
  platform_restore_error(before);
  return is_known;
}

static int device_attribute(int device, int hip, int cuda) {
  int value = 0;
  RUNTIME(DeviceGetAttribute, &value, vendor_is_hip ? hip : cuda, device);
  return value;
}

bool platform_reaches_pageable_memory(int device) {
  return device_attribute(device, HIP_ATTRIBUTE_PAGEABLE_ACCESS,
                          CUDA_ATTRIBUTE_PAGEABLE_ACCESS);
}

int platform_multiprocessors(int device) {
  return device_attribute(device, HIP_ATTRIBUTE_MULTIPROCESSORS,
                          CUDA_ATTRIBUTE_MULTIPROCESSORS);
}

Status platform_synchronize(void) { return RUNTIME(DeviceSynchronize); }

uint64_t platform_stack_limit(void) {
  uint64_t bytes = 0;
  RUNTIME(DeviceGetLimit, &bytes, LIMIT_STACK);
  return bytes;
}

bool platform_set_stack_limit(uint64_t bytes) {
  return !RUNTIME(DeviceSetLimit, LIMIT_STACK, bytes);
}

uint64_t platform_allocate(uint64_t bytes) {
  uint64_t address = 0;
  return RUNTIME(Malloc, &address, bytes) ? 0 : address;
}

Status platform_free(uint64_t address, MemoryKind memory) {
  return memory != MEMORY_PINNED ? RUNTIME(Free, address)
         : vendor_is_hip         ? CALL(hipHostFree, address)
                                 : CALL(cudaFreeHost, address);
}

Status platform_free_in_order(uint64_t address, void *stream) {
  return RUNTIME(FreeAsync, address, stream);
}

uint64_t platform_map_host_memory(void *memory, uint64_t bytes) {
  uint64_t address = 0;
  return RUNTIME(HostRegister, memory, bytes, REGISTER_PORTABLE_AND_MAPPED) ||
                 RUNTIME(HostGetDevicePointer, &address, memory, 0u)
             ? 0
             : address;
}

void platform_unmap_host_memory(void *memory) {
  RUNTIME(HostUnregister, memory);
}

// With its own priority it does not share a hardware queue with ordinary
// streams.
void *platform_create_stream(void) {
  void *stream = NULL;
  return RUNTIME(StreamCreateWithPriority, &stream, STREAM_NON_BLOCKING,
                 STREAM_HIGH_PRIORITY)
             ? NULL
             : stream;
}

void platform_destroy_stream(void *stream) { RUNTIME(StreamDestroy, stream); }

bool platform_upload(uint64_t to, const void *from, uint64_t bytes,
                     void *stream) {
  return !RUNTIME(MemcpyAsync, to, from, bytes, COPY_HOST_TO_DEVICE, stream);
}

bool platform_download(void *to, uint64_t from, uint64_t bytes, void *stream) {
  return !RUNTIME(MemcpyAsync, to, from, bytes, COPY_DEVICE_TO_HOST, stream);
}

bool platform_wait(void *stream) { return !RUNTIME(StreamSynchronize, stream); }

void platform_register_function(void *binary, const void *stub,
                                const char *name) {
  void *none = NULL;
  if (vendor_is_hip)
    CALL_AS(void, __hipRegisterFunction, binary, stub, name, name, -1, none,
            none, none, none, none);
  else
    CALL_AS(void, __cudaRegisterFunction, binary, stub, name, name, -1, none,
            none, none, none, none);
}

// Both vendors take a variable's size from the code object.
void platform_register_variable(void *binary, const void *stub,
                                const char *name) {
  size_t bytes = 0;
  if (vendor_is_hip)
    CALL_AS(void, __hipRegisterVar, binary, stub, name, name, 0, bytes, 0, 0);
  else
    CALL_AS(void, __cudaRegisterVar, binary, stub, name, name, 0, bytes, 0, 0);
}

uint64_t platform_variable_address(const void *stub) {
  uint64_t address = 0;
  return RUNTIME(GetSymbolAddress, &address, stub) ? 0 : address;
}

uint64_t platform_module_variable(void *module, const char *name) {
  uint64_t address = 0, bytes = 0;
  Status status =
      vendor_is_hip
          ? CALL(hipModuleGetGlobal, &address, &bytes, module, name)
          : CALL(cuModuleGetGlobal_v2, &address, &bytes, module, name);
  return status ? 0 : address;
}

void *platform_module_function(void *module, const char *name) {
  void *handle = NULL;
  Status status = vendor_is_hip
                      ? CALL(hipModuleGetFunction, &handle, module, name)
                      : CALL(cuModuleGetFunction, &handle, module, name);
  return status ? NULL : handle;
}

void *platform_handle_of_stub(const void *stub) {
  void *handle = NULL;
  return RUNTIME(GetFuncBySymbol, &handle, stub) ? NULL : handle;
}

uint32_t platform_max_threads(Function function) {
  const void *handle = function.is_handle
                           ? function.address
                           : platform_handle_of_stub(function.address);
  int threads = 0;
  CALL(cuFuncGetAttribute, &threads, CUDA_FUNCTION_MAX_THREADS, handle);
  return threads;
}

int platform_resident_blocks(Function function, int threads,
                             uint64_t shared_bytes) {
  int blocks = 0;
  const void *address = function.address;
  if (!function.is_handle)
    RUNTIME(OccupancyMaxActiveBlocksPerMultiprocessor, &blocks, address,
            threads, shared_bytes);
  else if (vendor_is_hip)
    CALL(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, address,
         threads, shared_bytes);
  else
    CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, address, threads,
         shared_bytes);
  return blocks;
}
