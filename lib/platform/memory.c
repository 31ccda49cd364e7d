// Allocations and frees of every kind.
#include "platform/types.h"
#include "runtime/allocations.h"
#include "runtime/bounds.h"
#include "runtime/frees.h"
#include "runtime/quarantine.h"

// Evaluates to the status of `call`, which is given `padded` bytes to allocate.
#define ALLOCATE(call, ...)                                                    \
  ({                                                                           \
    Allocation allocation = {__VA_ARGS__};                                     \
    Status status;                                                             \
    allocation_begin(&allocation);                                             \
    for (bool is_done = false; !is_done;                                       \
         is_done = allocation_end(&allocation, status, pointer)) {             \
      size_t padded = allocation.bytes + allocation.redzone;                   \
      status =                                                                 \
          allocation_recycle(&allocation, pointer) ? STATUS_SUCCESS : call;    \
    }                                                                          \
    status;                                                                    \
  })

INTERCEPT(allocate_device, (hipMalloc, cudaMalloc, cuMemAlloc_v2),
          (void **, pointer), (size_t, bytes)) {
  return ALLOCATE(real(pointer, padded), .memory = MEMORY_DEVICE,
                  .bytes = bytes, .is_ordinary = !entry->is_driver);
}

INTERCEPT(allocate_device_with_flags, (hipExtMallocWithFlags),
          (void **, pointer), (size_t, bytes), (unsigned, options)) {
  // HIP insists that signal memory has 8 bytes.
  enum { SIGNAL_MEMORY = 2 };
  return ALLOCATE(real(pointer, padded, options), .memory = MEMORY_DEVICE,
                  .bytes = bytes, .is_exact = options == SIGNAL_MEMORY);
}

INTERCEPT(allocate_managed,
          (hipMallocManaged, cudaMallocManaged, cuMemAllocManaged),
          (void **, pointer), (size_t, bytes), (unsigned, options)) {
  return ALLOCATE(real(pointer, padded, options), .memory = MEMORY_MANAGED,
                  .bytes = bytes);
}

INTERCEPT(allocate_pinned,
          (hipMallocHost, hipMemAllocHost, cudaMallocHost, cuMemAllocHost_v2),
          (void **, pointer), (size_t, bytes)) {
  return ALLOCATE(real(pointer, padded), .memory = MEMORY_PINNED,
                  .bytes = bytes);
}

INTERCEPT(allocate_pinned_with_flags,
          (hipHostMalloc, hipHostAlloc, hipExtHostAlloc, cudaHostAlloc,
           cuMemHostAlloc),
          (void **, pointer), (size_t, bytes), (unsigned, options)) {
  return ALLOCATE(real(pointer, padded, options), .memory = MEMORY_PINNED,
                  .bytes = bytes);
}

INTERCEPT(allocate_in_order,
          (hipMallocAsync, cudaMallocAsync, cudaMallocAsync_ptsz,
           cuMemAllocAsync, cuMemAllocAsync_ptsz),
          (void **, pointer), (size_t, bytes), (void *, stream)) {
  return ALLOCATE(real(pointer, padded, stream), .memory = MEMORY_DEVICE,
                  .bytes = bytes, .is_stream_ordered = true,
                  .is_ordinary = true, .stream = entry_stream(entry, stream));
}

INTERCEPT(allocate_from_pool,
          (hipMallocFromPoolAsync, cudaMallocFromPoolAsync,
           cudaMallocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync,
           cuMemAllocFromPoolAsync_ptsz),
          (void **, pointer), (size_t, bytes), (void *, pool),
          (void *, stream)) {
  return ALLOCATE(real(pointer, padded, pool, stream), .memory = MEMORY_DEVICE,
                  .bytes = bytes, .is_stream_ordered = true, .pool = pool,
                  .stream = entry_stream(entry, stream));
}

// The vendor chooses the pitch, so a pitched block's redzone is one more row.
// `call` is given `spare_rows`.
#define ALLOCATE_ROWS(call, width, rows, pitch)                                \
  ({                                                                           \
    Allocation allocation = {.memory = MEMORY_DEVICE,                          \
                             .bytes = saturating_multiply(width, rows),        \
                             .is_exact = (width) > MAX_SPARE_ROW_BYTES};       \
    Status status;                                                             \
    allocation_begin(&allocation);                                             \
    do {                                                                       \
      size_t spare_rows = allocation.redzone != 0;                             \
      if (!(status = call) && allocation.bytes) {                              \
        allocation.bytes = (pitch) * (rows);                                   \
        allocation.redzone = (pitch) * spare_rows;                             \
      }                                                                        \
    } while (!allocation_end(&allocation, status, pointer));                   \
    status;                                                                    \
  })
enum { MAX_SPARE_ROW_BYTES = 1 << 20 };

INTERCEPT(allocate_pitched, (hipMallocPitch, cudaMallocPitch),
          (void **, pointer), (size_t *, pitch), (size_t, width),
          (size_t, height)) {
  return ALLOCATE_ROWS(real(pointer, pitch, width, height + spare_rows), width,
                       height, *pitch);
}

INTERCEPT(allocate_pitched_elements, (hipMemAllocPitch, cuMemAllocPitch_v2),
          (void **, pointer), (size_t *, pitch), (size_t, width),
          (size_t, height), (unsigned, element_bytes)) {
  return ALLOCATE_ROWS(
      real(pointer, pitch, width, height + spare_rows, element_bytes), width,
      height, *pitch);
}

// HIP checks 3D copies against the shape that it was given, so that must stay.
INTERCEPT(allocate_3d, (hipMalloc3D, cudaMalloc3D), (PitchedPointer *, block),
          (Extent, extent)) {
  void **pointer = (void **)block;
  size_t slice = saturating_multiply(extent.width, extent.height);
  return ALLOCATE_ROWS(real(block, (Extent){extent.width, extent.height,
                                            extent.depth + spare_rows}),
                       slice, extent.depth, block->pitch * extent.height);
}

static Status free_with(const Entry *entry, FreeFamily family,
                        Status (*real)(void *), void *pointer) {
  return free_memory(
      &(FreeCall){.api = entry->name, .family = family, .real = real}, pointer);
}

INTERCEPT(free_device, (hipFree, cudaFree, cuMemFree_v2), (void *, pointer)) {
  return free_with(entry, FREE_DEVICE, real, pointer);
}

INTERCEPT(free_pinned, (hipHostFree, hipFreeHost, cudaFreeHost, cuMemFreeHost),
          (void *, pointer)) {
  return free_with(entry, FREE_PINNED, real, pointer);
}

INTERCEPT(free_in_order,
          (hipFreeAsync, cudaFreeAsync, cudaFreeAsync_ptsz, cuMemFreeAsync,
           cuMemFreeAsync_ptsz),
          (void *, pointer), (void *, stream)) {
  return free_memory(&(FreeCall){.api = entry->name,
                                 .family = FREE_IN_ORDER,
                                 .real_in_order = real,
                                 .stream = entry_stream(entry, stream)},
                     pointer);
}

INTERCEPT(register_host_memory,
          (hipHostRegister, cudaHostRegister, cuMemHostRegister_v2),
          (void *, pointer), (size_t, bytes), (unsigned, options)) {
  Status status = real(pointer, bytes, options);
  if (!status)
    allocation_record(MEMORY_REGISTERED, pointer, bytes);
  return status;
}

INTERCEPT(unregister_host_memory,
          (hipHostUnregister, cudaHostUnregister, cuMemHostUnregister),
          (void *, pointer)) {
  Status status = free_with(entry, FREE_REGISTRATION, real, pointer);
  if (!status)
    alias_remove(pointer);
  return status;
}

INTERCEPT(get_device_pointer,
          (hipHostGetDevicePointer, cudaHostGetDevicePointer,
           cuMemHostGetDevicePointer_v2),
          (void **, alias), (void *, pointer), (unsigned, options)) {
  Status status = real(alias, pointer, options);
  if (!status && *alias != pointer)
    alias_add(pointer, *alias);
  return status;
}

INTERCEPT(map_memory, (hipMemMap, cuMemMap), (void *, pointer), (size_t, bytes),
          (size_t, offset), (void *, handle), (unsigned long long, options)) {
  Status status = real(pointer, bytes, offset, handle, options);
  if (!status)
    mapping_add(pointer, bytes);
  return status;
}

INTERCEPT(unmap_memory, (hipMemUnmap, cuMemUnmap), (void *, pointer),
          (size_t, bytes)) {
  Status status = real(pointer, bytes);
  if (!status)
    mapping_remove(pointer, bytes);
  return status;
}

INTERCEPT(export_memory,
          (hipIpcGetMemHandle, cudaIpcGetMemHandle, cuIpcGetMemHandle),
          (IpcHandle *, handle), (void *, pointer)) {
  allocation_export(pointer);
  return real(handle, pointer);
}

INTERCEPT(import_memory,
          (hipIpcOpenMemHandle, cudaIpcOpenMemHandle, cuIpcOpenMemHandle_v2),
          (void **, pointer), (IpcHandle, handle), (unsigned, options)) {
  Status status = real(pointer, handle, options);
  if (!status)
    allocation_import(*pointer);
  return status;
}

INTERCEPT(close_import,
          (hipIpcCloseMemHandle, cudaIpcCloseMemHandle, cuIpcCloseMemHandle),
          (void *, pointer)) {
  return import_is_shared(pointer)
             ? real(pointer)
             : free_with(entry, FREE_IMPORT, real, pointer);
}

static Status adopted(Status status, void *const *pointer) {
  if (!status)
    adopt(address_of(*pointer));
  return status;
}

INTERCEPT(import_from_elsewhere,
          (hipMemPoolImportPointer, cudaMemPoolImportPointer,
           hipExternalMemoryGetMappedBuffer, cudaExternalMemoryGetMappedBuffer),
          (void **, pointer), (void *, source), (void *, description)) {
  return adopted(real(pointer, source, description), pointer);
}

INTERCEPT(map_graphics_resource,
          (hipGraphicsResourceGetMappedPointer,
           cudaGraphicsResourceGetMappedPointer),
          (void **, pointer), (size_t *, bytes), (void *, resource)) {
  return adopted(real(pointer, bytes, resource), pointer);
}

// Kernels do not address what these allocate, but the quarantine must not make
// them fail.
#define WITH_ROOM(call)                                                        \
  ({                                                                           \
    Status before = platform_last_error(), status = call;                      \
    if (status == STATUS_OUT_OF_MEMORY) {                                      \
      platform_restore_error(before);                                          \
      quarantine_release_all();                                                \
      status = call;                                                           \
    }                                                                          \
    status;                                                                    \
  })

INTERCEPT(create_physical_memory, (hipMemCreate, cuMemCreate), (void *, handle),
          (size_t, bytes), (const void *, properties),
          (unsigned long long, options)) {
  return WITH_ROOM(real(handle, bytes, properties, options));
}

INTERCEPT(allocate_array, (hipMallocArray, cudaMallocArray), (void *, array),
          (const void *, format), (size_t, width), (size_t, height),
          (unsigned, options)) {
  return WITH_ROOM(real(array, format, width, height, options));
}

INTERCEPT(allocate_3d_array, (hipMalloc3DArray, cudaMalloc3DArray),
          (void *, array), (const void *, format), (Extent, extent),
          (unsigned, options)) {
  return WITH_ROOM(real(array, format, extent, options));
}
