// The hipMemset family.
#include "cpu/api/api.h"

static bool is_empty(const Fill *fill) {
  return !fill->rows.width || !fill->rows.height || !fill->depth;
}

hipError_t make_fill(const Fill *fill, Command *command) {
  const hipMemsetParams *rows = &fill->rows;
  size_t row_bytes;
  VALID(rows->elementSize == 1 || rows->elementSize == 2 ||
        rows->elementSize == 4);
  VALID(!__builtin_mul_overflow(rows->width, rows->elementSize, &row_bytes));
  if (!is_empty(fill)) {
    VALID(rows->height == 1 || row_bytes <= rows->pitch);
    VALID(find_allocation(rows->dst));
    VALID(fits_allocation(rows->dst, (fill->depth - 1) * fill->slice_pitch +
                                         (rows->height - 1) * rows->pitch +
                                         row_bytes));
  }
  ANSWER(command, (Command){COMMAND_FILL, .fill = *fill});
}

static void fill_row(char *row, const hipMemsetParams *rows) {
  size_t bytes = rows->width * rows->elementSize;
  if (rows->elementSize == 1) {
    device_memset(row, (int)rows->value, bytes);
    return;
  }
  device_memmove(row, &rows->value, rows->elementSize);
  for (size_t done = rows->elementSize; done < bytes; done *= 2)
    device_memmove(row + done, row, done < bytes - done ? done : bytes - done);
}

void execute_fill(const Fill *fill) {
  for (size_t z = 0; !is_empty(fill) && z < fill->depth; ++z)
    for (size_t y = 0; y < fill->rows.height; ++y)
      fill_row((char *)fill->rows.dst + z * fill->slice_pitch +
                   y * fill->rows.pitch,
               &fill->rows);
}

// As in HIP, even hipMemset does not wait for a fill of device memory.
static hipError_t start_fill(Fill fill, hipStream_t stream, bool is_async) {
  API_CALL;
  if (!is_async && stream != hipStreamPerThread)
    TRY(forbid_implicit_wait());
  TRY(resolve_stream(&stream));
  Command command;
  TRY(make_fill(&fill, &command));
  if (is_empty(&fill))
    return hipSuccess;
  const Allocation *allocation = find_allocation(fill.rows.dst);
  bool waits =
      !is_async && !stream->capture &&
      (allocation->kind != MEMORY_DEVICE || allocation->base != fill.rows.dst);
  TRY(submit(stream, command));
  return waits ? finish_stream(stream) : hipSuccess;
}

static Fill box(hipPitchedPtr to, unsigned value, unsigned element_bytes,
                hipExtent extent) {
  return (Fill){{.dst = to.ptr,
                 .elementSize = element_bytes,
                 .width = extent.width,
                 .height = extent.height,
                 .pitch = to.pitch,
                 .value = value},
                extent.depth,
                to.pitch * to.ysize};
}

static Fill line(void *to, unsigned value, unsigned element_bytes,
                 size_t count) {
  return box((hipPitchedPtr){.ptr = to}, value, element_bytes,
             (hipExtent){count, 1, 1});
}

DEFINE_VARIANTS(hipMemset, start_fill, (void *to, int value, size_t bytes),
                (line(to, value, 1, bytes)))
DEFINE_VARIANTS(hipMemsetD8, start_fill,
                (hipDeviceptr_t to, unsigned char value, size_t count),
                (line(to, value, 1, count)))
DEFINE_VARIANTS(hipMemsetD16, start_fill,
                (hipDeviceptr_t to, unsigned short value, size_t count),
                (line(to, value, 2, count)))
DEFINE_VARIANTS(hipMemsetD32, start_fill,
                (hipDeviceptr_t to, int value, size_t count),
                (line(to, value, 4, count)))
DEFINE_VARIANTS(hipMemset2D, start_fill,
                (void *to, size_t pitch, int value, size_t width,
                 size_t height),
                (box((hipPitchedPtr){to, pitch, width, height}, value, 1,
                     (hipExtent){width, height, 1})))
DEFINE_VARIANTS(hipMemset3D, start_fill,
                (hipPitchedPtr to, int value, hipExtent extent),
                (box(to, value, 1, extent)))
