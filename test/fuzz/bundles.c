#include "cpu/engine/code.h"
#include "fuzz.h"

static volatile char sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  CodeObject object;
  if (open_code_object((Bytes){data, size}, size % 2 ? NULL : "gfx942", &object) != IMAGE_OK)
    return 0;
  if (object.bitcode.size)
    sink = ((const char *)object.bitcode.data)[object.bitcode.size - 1];
  kernel_resources(&object, "clear");
  close_code_object(&object);
  return 0;
}
