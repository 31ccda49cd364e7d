// Every copy is a three-dimensional one.
#include "cpu/api/api.h"

#define MAX_STAGED_BYTES (1u << 20)

#if HIP_VERSION_MAJOR >= 7
#define HOST_SOURCE const void
#else
#define HOST_SOURCE void
#endif

void *(*device_memmove)(void *, const void *, size_t);
void *(*device_memset)(void *, int, size_t);

__attribute__((constructor)) static void bypass_host_sanitizers(void) {
  device_memmove = find_in_libraries("memmove");
  device_memset = find_in_libraries("memset");
}

static char *first_byte(hipPitchedPtr pitched, hipPos position) {
  return (char *)pitched.ptr +
         (position.z * pitched.ysize + position.y) * pitched.pitch + position.x;
}

static bool is_empty(hipExtent extent) {
  return !extent.width || !extent.height || !extent.depth;
}

// Pageable memory has no known size.
bool fits_allocation(const void *address, size_t bytes) {
  const Allocation *allocation = find_allocation(address);
  return !allocation || bytes <= accessible_bytes(allocation, address);
}

static hipError_t check_side(hipPitchedPtr pitched, hipPos position,
                             hipExtent extent) {
  VALID(pitched.ptr);
  REQUIRE(extent.width <= pitched.pitch, hipErrorInvalidPitchValue);
  VALID(extent.depth == 1 || extent.height <= pitched.ysize);
  char *first = first_byte(pitched, position);
  size_t span =
      extent.width +
      pitched.pitch * (extent.height - 1 + pitched.ysize * (extent.depth - 1));
  VALID(fits_allocation(pitched.ptr, first - (char *)pitched.ptr + span));
  return hipSuccess;
}

hipError_t make_copy(const hipMemcpy3DParms *copy, Command *command) {
  VALID(copy && !copy->srcArray && !copy->dstArray);
  REQUIRE(copy->kind <= hipMemcpyDefault ||
              copy->kind == hipMemcpyDeviceToDeviceNoCU,
          hipErrorInvalidMemcpyDirection);
  if (!is_empty(copy->extent)) {
    TRY(check_side(copy->srcPtr, copy->srcPos, copy->extent));
    TRY(check_side(copy->dstPtr, copy->dstPos, copy->extent));
  }
  ANSWER(command, (Command){COMMAND_COPY, .copy = *copy});
}

void execute_copy(const hipMemcpy3DParms *copy) {
  char *to = first_byte(copy->dstPtr, copy->dstPos);
  const char *from = first_byte(copy->srcPtr, copy->srcPos);
  for (size_t z = 0; copy->extent.width && z < copy->extent.depth; ++z)
    for (size_t y = 0; y < copy->extent.height; ++y)
      device_memmove(to + (z * copy->dstPtr.ysize + y) * copy->dstPtr.pitch,
                     from + (z * copy->srcPtr.ysize + y) * copy->srcPtr.pitch,
                     copy->extent.width);
}

static bool is_device_memory(const Allocation *allocation) {
  return !is_host_memory(allocation) && allocation->kind != MEMORY_MANAGED;
}

static bool is_small_and_linear(const hipMemcpy3DParms *copy) {
  return copy->extent.width <= MAX_STAGED_BYTES && copy->extent.height == 1 &&
         copy->extent.depth == 1;
}

static hipError_t submit_staged(Stream *stream, Command command) {
  hipMemcpy3DParms *copy = &command.copy;
  copy->srcPtr.ptr =
      duplicate(first_byte(copy->srcPtr, copy->srcPos), copy->extent.width);
  copy->srcPos = (hipPos){0};
  enqueue(stream, command);
  return hipLaunchHostFunc(stream, free, copy->srcPtr.ptr);
}

// As in HIP, the host waits for a copy of pageable memory unless its source can
// be staged, and never for one within device memory.
static hipError_t start_copy(const hipMemcpy3DParms *copy, hipStream_t stream,
                             bool is_async) {
  API_CALL;
  if (!is_async && stream != hipStreamPerThread)
    TRY(forbid_implicit_wait());
  TRY(resolve_stream(&stream));
  Command command;
  TRY(make_copy(copy, &command));
  if (is_empty(copy->extent))
    return hipSuccess;
  const Allocation *from = find_allocation(copy->srcPtr.ptr);
  const Allocation *to = find_allocation(copy->dstPtr.ptr);
  bool waits =
      !stream->capture &&
      (!from || !to ||
       (!is_async && !(is_device_memory(from) && is_device_memory(to))));
  if (waits && is_idle(stream) && !stream->device->fault) {
    unlock_api();
    execute_copy(copy);
    lock_api();
    return hipSuccess;
  }
  if (waits && is_async && !from && to && is_small_and_linear(copy))
    return submit_staged(stream, command);
  TRY(submit(stream, command));
  return waits ? finish_stream(stream) : hipSuccess;
}

static hipMemcpy3DParms planar_copy(void *to, size_t to_pitch, const void *from,
                                    size_t from_pitch, size_t width,
                                    size_t height, hipMemcpyKind kind) {
  return (hipMemcpy3DParms){.srcPtr = {(void *)from, from_pitch, width, height},
                            .dstPtr = {to, to_pitch, width, height},
                            .extent = {width, height, 1},
                            .kind = kind};
}

hipMemcpy3DParms linear_copy(void *to, const void *from, size_t bytes,
                             hipMemcpyKind kind) {
  return planar_copy(to, bytes, from, bytes, bytes, 1, kind);
}

static hipError_t start_linear(void *to, const void *from, size_t bytes,
                               hipMemcpyKind kind, hipStream_t stream,
                               bool is_async) {
  hipMemcpy3DParms copy = linear_copy(to, from, bytes, kind);
  return start_copy(&copy, stream, is_async);
}

hipError_t symbol_range(const void *symbol, size_t offset, size_t bytes,
                        void **address) {
  API_CALL;
  size_t size;
  TRY(find_variable(symbol, address, &size));
  VALID(offset <= size && bytes <= size - offset);
  ANSWER(address, (char *)*address + offset);
}

static hipError_t start_to_symbol(const void *symbol, const void *from,
                                  size_t bytes, size_t offset,
                                  hipMemcpyKind kind, hipStream_t stream,
                                  bool is_async) {
  void *to;
  REQUIRE(kind != hipMemcpyHostToHost && kind != hipMemcpyDeviceToHost,
          hipErrorInvalidMemcpyDirection);
  TRY(symbol_range(symbol, offset, bytes, &to));
  return start_linear(to, from, bytes, kind, stream, is_async);
}

static hipError_t start_from_symbol(void *to, const void *symbol, size_t bytes,
                                    size_t offset, hipMemcpyKind kind,
                                    hipStream_t stream, bool is_async) {
  void *from;
  REQUIRE(kind != hipMemcpyHostToHost && kind != hipMemcpyHostToDevice,
          hipErrorInvalidMemcpyDirection);
  TRY(symbol_range(symbol, offset, bytes, &from));
  return start_linear(to, from, bytes, kind, stream, is_async);
}

static hipError_t start_planar(void *to, size_t to_pitch, const void *from,
                               size_t from_pitch, size_t width, size_t height,
                               hipMemcpyKind kind, hipStream_t stream,
                               bool is_async) {
  hipMemcpy3DParms copy =
      planar_copy(to, to_pitch, from, from_pitch, width, height, kind);
  return start_copy(&copy, stream, is_async);
}

hipError_t convert_copy(const HIP_MEMCPY3D *copy, hipMemcpy3DParms *converted) {
  VALID(copy);
  VALID(copy->srcMemoryType != hipMemoryTypeArray &&
        copy->dstMemoryType != hipMemoryTypeArray);
  size_t width = copy->WidthInBytes;
  ANSWER(
      converted,
      (hipMemcpy3DParms){
          .srcPos = {copy->srcXInBytes, copy->srcY, copy->srcZ},
          .srcPtr = {copy->srcMemoryType == hipMemoryTypeHost
                         ? (void *)copy->srcHost
                         : copy->srcDevice,
                     copy->srcPitch ?: width, width, copy->srcHeight},
          .dstPos = {copy->dstXInBytes, copy->dstY, copy->dstZ},
          .dstPtr = {copy->dstMemoryType == hipMemoryTypeHost ? copy->dstHost
                                                              : copy->dstDevice,
                     copy->dstPitch ?: width, width, copy->dstHeight},
          .extent = {width, copy->Height, copy->Depth},
          .kind = hipMemcpyDefault});
}

static hipError_t start_driver_3d(const HIP_MEMCPY3D *copy, hipStream_t stream,
                                  bool is_async) {
  hipMemcpy3DParms converted;
  TRY(convert_copy(copy, &converted));
  return start_copy(&converted, stream, is_async);
}

static hipError_t start_driver_2d(const hip_Memcpy2D *copy, hipStream_t stream,
                                  bool is_async) {
  VALID(copy);
#define SIDE(side)                                                             \
  .side##XInBytes = copy->side##XInBytes, .side##Y = copy->side##Y,            \
  .side##MemoryType = copy->side##MemoryType, .side##Host = copy->side##Host,  \
  .side##Device = copy->side##Device, .side##Pitch = copy->side##Pitch
  return start_driver_3d(&(HIP_MEMCPY3D){SIDE(src), SIDE(dst),
                                         .WidthInBytes = copy->WidthInBytes,
                                         .Height = copy->Height, .Depth = 1},
                         stream, is_async);
}

static hipError_t start_peer(void *to, int to_device, const void *from,
                             int from_device, size_t bytes, hipStream_t stream,
                             bool is_async) {
  REQUIRE(is_device(to_device) && is_device(from_device),
          hipErrorInvalidDevice);
  return start_linear(to, from, bytes, hipMemcpyDefault, stream, is_async);
}

DEFINE_VARIANTS(hipMemcpy, start_linear,
                (void *to, const void *from, size_t bytes, hipMemcpyKind kind),
                (to, from, bytes, kind))
DEFINE_VARIANTS(hipMemcpyHtoD, start_linear,
                (hipDeviceptr_t to, HOST_SOURCE *from, size_t bytes),
                (to, from, bytes, hipMemcpyHostToDevice))
DEFINE_VARIANTS(hipMemcpyDtoH, start_linear,
                (void *to, hipDeviceptr_t from, size_t bytes),
                (to, from, bytes, hipMemcpyDeviceToHost))
DEFINE_VARIANTS(hipMemcpyDtoD, start_linear,
                (hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes),
                (to, from, bytes, hipMemcpyDeviceToDevice))
DEFINE_VARIANTS(hipMemcpyPeer, start_peer,
                (void *to, int to_device, const void *from, int from_device,
                 size_t bytes),
                (to, to_device, from, from_device, bytes))
DEFINE_VARIANTS(hipMemcpyToSymbol, start_to_symbol,
                (const void *symbol, const void *from, size_t bytes,
                 size_t offset, hipMemcpyKind kind),
                (symbol, from, bytes, offset, kind))
DEFINE_VARIANTS(hipMemcpyFromSymbol, start_from_symbol,
                (void *to, const void *symbol, size_t bytes, size_t offset,
                 hipMemcpyKind kind),
                (to, symbol, bytes, offset, kind))
DEFINE_VARIANTS(hipMemcpy2D, start_planar,
                (void *to, size_t to_pitch, const void *from, size_t from_pitch,
                 size_t width, size_t height, hipMemcpyKind kind),
                (to, to_pitch, from, from_pitch, width, height, kind))
DEFINE_VARIANTS(hipMemcpy3D, start_copy, (const hipMemcpy3DParms *copy), (copy))
DEFINE_VARIANTS(hipMemcpyParam2D, start_driver_2d, (const hip_Memcpy2D *copy),
                (copy))
DEFINE_VARIANTS(hipDrvMemcpy3D, start_driver_3d, (const HIP_MEMCPY3D *copy),
                (copy))

hipError_t hipDrvMemcpy2DUnaligned(const hip_Memcpy2D *copy) {
  return hipMemcpyParam2D(copy);
}

hipError_t hipMemcpyWithStream(void *to, const void *from, size_t bytes,
                               hipMemcpyKind kind, hipStream_t stream) {
  API_CALL;
  TRY(resolve_stream(&stream));
  TRY(hipMemcpyAsync(to, from, bytes, kind, stream));
  return stream->capture ? hipSuccess : finish_stream(stream);
}
