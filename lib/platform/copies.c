// Copies and fills: their ranges are checked first, and those that wait for
// the device bring its findings out.
#include "platform/types.h"
#include "runtime/errors.h"
#include "runtime/graphs.h"
#include "runtime/guesses.h"
#include "runtime/ranges.h"

#define READ HIPSAN_ACCESS_READ
#define WRITE HIPSAN_ACCESS_WRITE

Range pitched_range(uint64_t pointer, size_t pitch, size_t rows_per_slice,
                    Position position, Extent extent) {
  if (!extent.width || !extent.height || !extent.depth)
    return (Range){0};
  uint64_t last_row = saturating_add(
      saturating_multiply(extent.depth - 1, rows_per_slice), extent.height - 1);
  return (Range){
      pointer + (position.z * rows_per_slice + position.y) * pitch + position.x,
      saturating_add(saturating_multiply(last_row, pitch), extent.width)};
}

// If either side is an array, the width counts its elements, so this is the
// least that the copy touches.
Range copy_side_range(const Copy3DSide *side, Extent extent) {
  return side->array ? (Range){0}
                     : pitched_range(address_of(side->pointer.pointer),
                                     side->pointer.pitch, side->pointer.height,
                                     side->position, extent);
}

Range fill_node_range(const void *node) {
  const HipFillNode *hip = node;
  CudaFillNode fill = vendor_is_hip
                          ? (CudaFillNode){hip->to,    hip->pitch,
                                           hip->value, hip->element_bytes,
                                           hip->width, hip->height}
                          : *(const CudaFillNode *)node;
  return pitched_range(
      address_of(fill.to), fill.pitch, 0, (Position){0},
      (Extent){saturating_multiply(fill.width, fill.element_bytes), fill.height,
               1});
}

static Side side_of(HipsanAccess access, CopyKind kind) {
  return kind == COPY_DEVICE_TO_DEVICE ||
                 kind == (access == READ ? COPY_DEVICE_TO_HOST
                                         : COPY_HOST_TO_DEVICE)
             ? SIDE_DEVICE
             : SIDE_ANY;
}

static void check_rows(const Entry *entry, HipsanAccess access, CopyKind kind,
                       const void *pointer, size_t pitch, size_t width,
                       size_t height) {
  check_range(entry->name, access, side_of(access, kind), address_of(pointer),
              pitched_range(address_of(pointer), pitch, 0, (Position){0},
                            (Extent){width, height, 1}));
}

static void check(const Entry *entry, HipsanAccess access, CopyKind kind,
                  const void *pointer, size_t bytes) {
  check_rows(entry, access, kind, pointer, 0, bytes, 1);
}

static void check_copy(const Entry *entry, CopyKind kind, const void *to,
                       const void *from, size_t bytes) {
  check(entry, READ, kind, from, bytes);
  check(entry, WRITE, kind, to, bytes);
  if (kind == COPY_HOST_TO_DEVICE || kind == COPY_DEFAULT)
    guesses_note_copy(address_of(to), from, bytes);
}

static void check_copy_to_symbol(const Entry *entry, CopyKind kind,
                                 const void *stub, size_t offset,
                                 const void *from, size_t bytes) {
  check(entry, READ, kind, from, bytes);
  check_variable_range(entry->name, WRITE, stub, offset, bytes);
  guesses_note_variable(stub, offset, from, bytes);
}

static Status waited(Status status) {
  errors_collect();
  return status;
}

INTERCEPT(copy, (hipMemcpy, hipMemcpy_spt, cudaMemcpy, cudaMemcpy_ptds),
          (void *, to), (const void *, from), (size_t, bytes),
          (CopyKind, kind)) {
  check_copy(entry, kind, to, from, bytes);
  return waited(real(to, from, bytes, kind));
}

INTERCEPT(copy_on_stream, (hipMemcpyWithStream), (void *, to),
          (const void *, from), (size_t, bytes), (CopyKind, kind),
          (void *, stream)) {
  check_copy(entry, kind, to, from, bytes);
  return waited(real(to, from, bytes, kind, stream));
}

INTERCEPT(copy_async,
          (hipMemcpyAsync, hipMemcpyAsync_spt, cudaMemcpyAsync,
           cudaMemcpyAsync_ptsz),
          (void *, to), (const void *, from), (size_t, bytes), (CopyKind, kind),
          (void *, stream)) {
  check_copy(entry, kind, to, from, bytes);
  return real(to, from, bytes, kind, stream);
}

#define DIRECTED_COPY(direction, kind)                                         \
  INTERCEPT(copy_##direction,                                                  \
            (hipMemcpy##direction, cuMemcpy##direction##_v2,                   \
             cuMemcpy##direction##_v2_ptds),                                   \
            (void *, to), (const void *, from), (size_t, bytes)) {             \
    check_copy(entry, kind, to, from, bytes);                                  \
    return waited(real(to, from, bytes));                                      \
  }                                                                            \
  INTERCEPT(copy_##direction##_async,                                          \
            (hipMemcpy##direction##Async, cuMemcpy##direction##Async_v2,       \
             cuMemcpy##direction##Async_v2_ptsz),                              \
            (void *, to), (const void *, from), (size_t, bytes),               \
            (void *, stream)) {                                                \
    check_copy(entry, kind, to, from, bytes);                                  \
    return real(to, from, bytes, stream);                                      \
  }
DIRECTED_COPY(HtoD, COPY_HOST_TO_DEVICE)
DIRECTED_COPY(DtoH, COPY_DEVICE_TO_HOST)
DIRECTED_COPY(DtoD, COPY_DEVICE_TO_DEVICE)

// Defines the call that waits and the one that takes a stream. `checks` is an
// expression of the parameters.
#define COPY_PAIR(body, names, async_names, checks, ...)                       \
  INTERCEPT(body, names, __VA_ARGS__) {                                        \
    checks;                                                                    \
    return waited(real(MAP(PASS, __VA_ARGS__)));                               \
  }                                                                            \
  INTERCEPT(body##_async, async_names, __VA_ARGS__, (void *, stream)) {        \
    checks;                                                                    \
    return real(MAP(PASS, __VA_ARGS__), stream);                               \
  }

// Both vendors' names for a call, with their per-thread variants.
#define WAITING(name)                                                          \
  (hip##name, hip##name##_spt, cuda##name, cuda##name##_ptds)
#define ASYNC(name)                                                            \
  (hip##name##Async, hip##name##Async_spt, cuda##name##Async,                  \
   cuda##name##Async_ptsz)

COPY_PAIR(copy_peer, (hipMemcpyPeer, cudaMemcpyPeer),
          (hipMemcpyPeerAsync, cudaMemcpyPeerAsync),
          check_copy(entry, COPY_DEVICE_TO_DEVICE, to, from, bytes),
          (void *, to), (int, to_device), (const void *, from),
          (int, from_device), (size_t, bytes))

COPY_PAIR(copy_any, (cuMemcpy, cuMemcpy_ptds),
          (cuMemcpyAsync, cuMemcpyAsync_ptsz),
          check_copy(entry, COPY_DEFAULT, to, from, bytes), (void *, to),
          (const void *, from), (size_t, bytes))

COPY_PAIR(copy_to_symbol, WAITING(MemcpyToSymbol), ASYNC(MemcpyToSymbol),
          check_copy_to_symbol(entry, kind, stub, offset, from, bytes),
          (const void *, stub), (const void *, from), (size_t, bytes),
          (size_t, offset), (CopyKind, kind))

COPY_PAIR(copy_from_symbol, WAITING(MemcpyFromSymbol), ASYNC(MemcpyFromSymbol),
          (check_variable_range(entry->name, READ, stub, offset, bytes),
           check(entry, WRITE, kind, to, bytes)),
          (void *, to), (const void *, stub), (size_t, bytes), (size_t, offset),
          (CopyKind, kind))

COPY_PAIR(copy_2d, WAITING(Memcpy2D), ASYNC(Memcpy2D),
          (check_rows(entry, READ, kind, from, from_pitch, width, height),
           check_rows(entry, WRITE, kind, to, to_pitch, width, height)),
          (void *, to), (size_t, to_pitch), (const void *, from),
          (size_t, from_pitch), (size_t, width), (size_t, height),
          (CopyKind, kind))

COPY_PAIR(copy_2d_to_array, WAITING(Memcpy2DToArray), ASYNC(Memcpy2DToArray),
          check_rows(entry, READ, kind, from, pitch, width, height),
          (void *, array), (size_t, x), (size_t, y), (const void *, from),
          (size_t, pitch), (size_t, width), (size_t, height), (CopyKind, kind))

COPY_PAIR(copy_2d_from_array, WAITING(Memcpy2DFromArray),
          ASYNC(Memcpy2DFromArray),
          check_rows(entry, WRITE, kind, to, pitch, width, height),
          (void *, to), (size_t, pitch), (const void *, array), (size_t, x),
          (size_t, y), (size_t, width), (size_t, height), (CopyKind, kind))

COPY_PAIR(copy_to_array,
          (hipMemcpyToArray, cudaMemcpyToArray, cudaMemcpyToArray_ptds),
          (cudaMemcpyToArrayAsync, cudaMemcpyToArrayAsync_ptsz),
          check(entry, READ, kind, from, bytes), (void *, array), (size_t, x),
          (size_t, y), (const void *, from), (size_t, bytes), (CopyKind, kind))

COPY_PAIR(copy_from_array, WAITING(MemcpyFromArray),
          (cudaMemcpyFromArrayAsync, cudaMemcpyFromArrayAsync_ptsz),
          check(entry, WRITE, kind, to, bytes), (void *, to),
          (const void *, array), (size_t, x), (size_t, y), (size_t, bytes),
          (CopyKind, kind))

COPY_PAIR(copy_linear_to_array, (hipMemcpyHtoA, hipMemcpyDtoA),
          (hipMemcpyHtoAAsync), check(entry, READ, COPY_DEFAULT, from, bytes),
          (void *, array), (size_t, offset), (const void *, from),
          (size_t, bytes))

COPY_PAIR(copy_array_to_linear, (hipMemcpyAtoH, hipMemcpyAtoD),
          (hipMemcpyAtoHAsync), check(entry, WRITE, COPY_DEFAULT, to, bytes),
          (void *, to), (void *, array), (size_t, offset), (size_t, bytes))

static void check_3d(const Entry *entry, CopyKind kind, const Copy3DSide *to,
                     const Copy3DSide *from, Extent extent) {
  check_range(entry->name, READ, side_of(READ, kind),
              address_of(from->pointer.pointer), copy_side_range(from, extent));
  check_range(entry->name, WRITE, side_of(WRITE, kind),
              address_of(to->pointer.pointer), copy_side_range(to, extent));
}

static void check_copy_3d(const Entry *entry, const Copy3D *copy) {
  if (copy)
    check_3d(entry, copy->kind, &copy->to, &copy->from, copy->extent);
}

COPY_PAIR(copy_3d, WAITING(Memcpy3D), ASYNC(Memcpy3D),
          check_copy_3d(entry, copy), (const Copy3D *, copy))

COPY_PAIR(copy_3d_peer,
          (hipMemcpy3DPeer, cudaMemcpy3DPeer, cudaMemcpy3DPeer_ptds),
          (hipMemcpy3DPeerAsync, cudaMemcpy3DPeerAsync,
           cudaMemcpy3DPeerAsync_ptsz),
          copy ? check_3d(entry, COPY_DEVICE_TO_DEVICE, &copy->to, &copy->from,
                          copy->extent)
               : (void)0,
          (const CudaPeerCopy3D *, copy))

static Copy3DSide driver_side(HipDriverCopy3DSide side) {
  int array_type =
      vendor_is_hip ? HIP_MEMORY_TYPE_ARRAY : CUDA_MEMORY_TYPE_ARRAY;
  void *pointer =
      side.memory_type == MEMORY_TYPE_HOST ? side.host : side.device;
  return (Copy3DSide){side.memory_type == array_type ? side.array : NULL,
                      {side.x, side.y, side.z},
                      {pointer, side.pitch, 0, side.height}};
}

static void check_driver_3d(const Entry *entry, const HipDriverCopy3D *copy) {
  if (copy)
    check_copy_3d(entry,
                  &(Copy3D){driver_side(copy->from), driver_side(copy->to),
                            copy->extent, COPY_DEFAULT});
}

static HipDriverCopy3DSide as_3d(DriverCopy2DSide side) {
  return (HipDriverCopy3DSide){
      side.x,    side.y,      0,          0,          side.memory_type,
      side.host, side.device, side.array, side.pitch, 0};
}

static void check_driver_2d(const Entry *entry, const DriverCopy2D *copy) {
  if (copy)
    check_driver_3d(entry, &(HipDriverCopy3D){as_3d(copy->from),
                                              as_3d(copy->to),
                                              {copy->width, copy->height, 1}});
}

COPY_PAIR(driver_copy_2d,
          (hipMemcpyParam2D, hipDrvMemcpy2DUnaligned, cuMemcpy2D_v2,
           cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2_ptds,
           cuMemcpy2DUnaligned_v2_ptds),
          (hipMemcpyParam2DAsync, cuMemcpy2DAsync_v2, cuMemcpy2DAsync_v2_ptsz),
          check_driver_2d(entry, copy), (const DriverCopy2D *, copy))

COPY_PAIR(driver_copy_3d, (hipDrvMemcpy3D), (hipDrvMemcpy3DAsync),
          check_driver_3d(entry, copy), (const HipDriverCopy3D *, copy))

// CUDA 12.8 and HIP have one more parameter before the stream. It is passed on
// either way, and ignored where it does not exist.
INTERCEPT(copy_batch,
          (hipMemcpyBatchAsync, cudaMemcpyBatchAsync,
           cudaMemcpyBatchAsync_ptsz),
          (void *const *, to), (const void *const *, from),
          (const size_t *, bytes), (size_t, count), (void *, attributes),
          (size_t *, indices), (size_t, attribute_count), (void *, eighth),
          (void *, ninth)) {
  for (size_t index = 0; to && from && bytes && index < count; ++index)
    check_copy(entry, COPY_DEFAULT, to[index], from[index], bytes[index]);
  return real(to, from, bytes, count, attributes, indices, attribute_count,
              eighth, ninth);
}

#define FILL(elements, element_bytes)                                          \
  check(entry, WRITE, COPY_HOST_TO_DEVICE, to,                                 \
        saturating_multiply(elements, element_bytes))

COPY_PAIR(fill, WAITING(Memset), ASYNC(Memset), FILL(bytes, 1), (void *, to),
          (int, value), (size_t, bytes))

COPY_PAIR(fill_8, (hipMemsetD8, cuMemsetD8_v2, cuMemsetD8_v2_ptds),
          (hipMemsetD8Async, cuMemsetD8Async, cuMemsetD8Async_ptsz),
          FILL(count, 1), (void *, to), (unsigned char, value), (size_t, count))

COPY_PAIR(fill_16, (hipMemsetD16, cuMemsetD16_v2, cuMemsetD16_v2_ptds),
          (hipMemsetD16Async, cuMemsetD16Async, cuMemsetD16Async_ptsz),
          FILL(count, 2), (void *, to), (unsigned short, value),
          (size_t, count))

COPY_PAIR(fill_32, (hipMemsetD32, cuMemsetD32_v2, cuMemsetD32_v2_ptds),
          (hipMemsetD32Async, cuMemsetD32Async, cuMemsetD32Async_ptsz),
          FILL(count, 4), (void *, to), (int, value), (size_t, count))

COPY_PAIR(fill_2d, WAITING(Memset2D), ASYNC(Memset2D),
          check_rows(entry, WRITE, COPY_HOST_TO_DEVICE, to, pitch, width,
                     height),
          (void *, to), (size_t, pitch), (int, value), (size_t, width),
          (size_t, height))

#define FILL_ROWS(bits, Value)                                                 \
  COPY_PAIR(fill_2d_##bits,                                                    \
            (hipMemsetD2D##bits, cuMemsetD2D##bits##_v2,                       \
             cuMemsetD2D##bits##_v2_ptds),                                     \
            (hipMemsetD2D##bits##Async, cuMemsetD2D##bits##Async,              \
             cuMemsetD2D##bits##Async_ptsz),                                   \
            check_rows(entry, WRITE, COPY_HOST_TO_DEVICE, to, pitch,           \
                       saturating_multiply(width, sizeof value), height),      \
            (void *, to), (size_t, pitch), (Value, value), (size_t, width),    \
            (size_t, height))
FILL_ROWS(8, unsigned char)
FILL_ROWS(16, unsigned short)
FILL_ROWS(32, unsigned)

COPY_PAIR(fill_3d, WAITING(Memset3D), ASYNC(Memset3D),
          check_range(entry->name, WRITE, SIDE_DEVICE, address_of(to.pointer),
                      copy_side_range(&(Copy3DSide){.pointer = to}, extent)),
          (PitchedPointer, to), (int, value), (Extent, extent))

// A node's ranges are checked when it is added or changed.
#define COPY_NODE(body, add, set, set_in_executable, checks, ...)              \
  INTERCEPT(add_##body, (hip##add, cuda##add), (void **, node),                \
            (void *, graph), (const void *, dependencies), (size_t, count),    \
            __VA_ARGS__) {                                                     \
    checks;                                                                    \
    return real(node, graph, dependencies, count, MAP(PASS, __VA_ARGS__));     \
  }                                                                            \
  INTERCEPT(set_##body, (hip##set, cuda##set), (void *, node), __VA_ARGS__) {  \
    checks;                                                                    \
    return real(node, MAP(PASS, __VA_ARGS__));                                 \
  }                                                                            \
  INTERCEPT(update_##body, (hip##set_in_executable, cuda##set_in_executable),  \
            (void *, executable), (void *, node), __VA_ARGS__) {               \
    checks;                                                                    \
    Status status = real(executable, node, MAP(PASS, __VA_ARGS__));            \
    if (!status)                                                               \
      graph_node_updated(executable, node, NULL);                              \
    return status;                                                             \
  }

COPY_NODE(copy_node, GraphAddMemcpyNode, GraphMemcpyNodeSetParams,
          GraphExecMemcpyNodeSetParams, check_copy_3d(entry, copy),
          (const Copy3D *, copy))

COPY_NODE(linear_copy_node, GraphAddMemcpyNode1D, GraphMemcpyNodeSetParams1D,
          GraphExecMemcpyNodeSetParams1D,
          check_copy(entry, kind, to, from, bytes), (void *, to),
          (const void *, from), (size_t, bytes), (CopyKind, kind))

COPY_NODE(to_symbol_node, GraphAddMemcpyNodeToSymbol,
          GraphMemcpyNodeSetParamsToSymbol,
          GraphExecMemcpyNodeSetParamsToSymbol,
          check_copy_to_symbol(entry, kind, stub, offset, from, bytes),
          (const void *, stub), (const void *, from), (size_t, bytes),
          (size_t, offset), (CopyKind, kind))

COPY_NODE(from_symbol_node, GraphAddMemcpyNodeFromSymbol,
          GraphMemcpyNodeSetParamsFromSymbol,
          GraphExecMemcpyNodeSetParamsFromSymbol,
          (check_variable_range(entry->name, READ, stub, offset, bytes),
           check(entry, WRITE, kind, to, bytes)),
          (void *, to), (const void *, stub), (size_t, bytes), (size_t, offset),
          (CopyKind, kind))

static void check_fill_node(const Entry *entry, const void *fill) {
  Range range = fill ? fill_node_range(fill) : (Range){0};
  check_range(entry->name, WRITE, SIDE_DEVICE, range.address, range);
}

COPY_NODE(fill_node, GraphAddMemsetNode, GraphMemsetNodeSetParams,
          GraphExecMemsetNodeSetParams, check_fill_node(entry, fill),
          (const void *, fill))
