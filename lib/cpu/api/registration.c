// The fat binaries, kernels and variables that clang's start-up code registers.
#include "cpu/api/api.h"

#include <search.h>

typedef struct {
  uint32_t magic, version;
  const void *bundle;
} FatBinaryWrapper;

typedef struct {
  const void *host; // the stub or the shadow variable
  struct FatBinary *binary;
  char *name;
  bool is_kernel;
  Allocation *managed;
  Kernel *kernels[MAX_DEVICES];
} Symbol;

typedef struct FatBinary {
  Bytes image;
  hipModule_t modules[MAX_DEVICES]; // loaded on first use
  ARRAY(Symbol *) symbols;
} FatBinary;

static ARRAY(FatBinary *) binaries;
static void *symbols;

// The devices take on the first target that the program was built for.
const char *device_arch(void) {
  static char *arch;
  if (!arch && settings()->arch)
    arch =
        format("gfx%s", settings()->arch + strspn(settings()->arch, "gfxGFX"));
  for (size_t i = 0; !arch && i < binaries.count; ++i) {
    CodeObject object;
    if (open_code_object(binaries.items[i]->image, NULL, &object) != IMAGE_OK)
      continue;
    arch = *object.arch ? format("%s", object.arch) : NULL;
    close_code_object(&object);
  }
  return arch ?: "gfx942";
}

static int compare_hosts(const void *left, const void *right) {
  const void *a = ((const Symbol *)left)->host,
             *b = ((const Symbol *)right)->host;
  return (a > b) - (a < b);
}

static Symbol *find_registered(const void *host) {
  Symbol **found = tfind(&(Symbol){.host = host}, &symbols, compare_hosts);
  return found ? *found : NULL;
}

// An inline kernel is registered by every unit that uses it. The first counts.
static Symbol *add_symbol(FatBinary *binary, const void *host,
                          const char *name) {
  Symbol *symbol = allocate(sizeof *symbol);
  *symbol = (Symbol){host, binary, .name = format("%s", name)};
  tsearch(symbol, &symbols, compare_hosts);
  PUSH(binary->symbols, symbol);
  return symbol;
}

EXPORT FatBinary *__hipRegisterFatBinary(const FatBinaryWrapper *wrapper) {
  LOCKED;
  FatBinary *binary = allocate(sizeof *binary);
  binary->image = (Bytes){wrapper->bundle, SIZE_MAX};
  PUSH(binaries, binary);
  return binary;
}

// The calls below have further parameters, which HIP does not use either.
EXPORT void __hipRegisterFunction(FatBinary *binary, const void *stub,
                                  const char *unused, const char *name) {
  LOCKED;
  (void)unused;
  add_symbol(binary, stub, name)->is_kernel = true;
}

EXPORT void __hipRegisterVar(FatBinary *binary, const void *shadow,
                             const char *name) {
  LOCKED;
  add_symbol(binary, shadow, name);
}

// Host and device code both reach a managed variable through a pointer.
EXPORT void __hipRegisterManagedVar(FatBinary *binary, void **pointer,
                                    const void *initial, const char *name,
                                    size_t bytes) {
  LOCKED;
  Region *region;
  if (!(*pointer = heap_allocate(bytes, &region)))
    fatal("no memory for the managed variable %s", name);
  memcpy(*pointer, initial, bytes);
  Symbol *symbol = add_symbol(binary, pointer, name);
  symbol->managed = track(*pointer, bytes, MEMORY_MANAGED, 0);
  symbol->managed->region = region;
  symbol->managed->is_variable = true;
}

EXPORT void __hipUnregisterFatBinary(FatBinary *binary) {
  LOCKED;
  // A host function has called exit, and its stream would wait for itself.
  if (is_stream_thread)
    return;
  for (int id = 0; id < MAX_DEVICES; ++id)
    if (binary->modules[id])
      unload_module(binary->modules[id]);
  FOR_EACH (other, binaries) {
    if (*other == binary)
      *other = binaries.items[--binaries.count];
  }
  FOR_EACH (symbol, binary->symbols) {
    if (find_registered((*symbol)->host) == *symbol)
      tdelete(*symbol, &symbols, compare_hosts);
    // A managed variable stays: later destructors may still use it.
    free((*symbol)->name);
    free(*symbol);
  }
  CLEAR(binary->symbols);
  free(binary);
}

static hipError_t load_binary(FatBinary *binary, int device) {
  if (binary->modules[device])
    return hipSuccess;
  TRY(load_module(binary->image, device, &binary->modules[device]));
  FOR_EACH (symbol, binary->symbols) {
    size_t bytes;
    void **pointer = (*symbol)->managed ? get_variable(binary->modules[device],
                                                       (*symbol)->name, &bytes)
                                        : NULL;
    if (pointer)
      *pointer = (*symbol)->managed->base;
  }
  return hipSuccess;
}

hipError_t find_kernel(const void *function, int device, Kernel **kernel) {
  Symbol *symbol = find_registered(function);
  if (!symbol && is_handle(function, HANDLE_KERNEL))
    ANSWER(kernel, (Kernel *)function);
  REQUIRE(symbol && symbol->is_kernel, hipErrorInvalidDeviceFunction);
  if (!symbol->kernels[device]) {
    TRY(load_binary(symbol->binary, device));
    REQUIRE(!get_kernel(symbol->binary->modules[device], symbol->name,
                        &symbol->kernels[device]),
            hipErrorInvalidDeviceFunction);
  }
  ANSWER(kernel, symbol->kernels[device]);
}

hipError_t find_variable(const void *shadow, void **address, size_t *bytes) {
  const Symbol *symbol = find_registered(shadow);
  // Host code takes a managed variable's address through its pointer.
  const Allocation *managed =
      symbol ? symbol->managed : find_allocation(shadow);
  if (managed && managed->is_variable) {
    *bytes = managed->bytes;
    ANSWER(address, managed->base);
  }
  REQUIRE(symbol && !symbol->is_kernel, hipErrorInvalidSymbol);
  int device = current_device()->id;
  TRY(load_binary(symbol->binary, device));
  *address = get_variable(symbol->binary->modules[device], symbol->name, bytes);
  REQUIRE(*address, hipErrorInvalidSymbol);
  return hipSuccess;
}

hipError_t hipGetSymbolAddress(void **address, const void *symbol) {
  API_CALL;
  VALID(address);
  return find_variable(symbol, address, &(size_t){0});
}

hipError_t hipGetSymbolSize(size_t *bytes, const void *symbol) {
  API_CALL;
  VALID(bytes);
  return find_variable(symbol, &(void *){NULL}, bytes);
}

EXPORT hipError_t hipGetFuncBySymbol(hipFunction_t *function,
                                     const void *stub) {
  API_CALL;
  return find_kernel(stub, current_device()->id, function);
}

const char *hipKernelNameRefByPtr(const void *stub, hipStream_t stream) {
  LOCKED;
  (void)stream;
  return find_registered(stub) ? find_registered(stub)->name : NULL;
}
