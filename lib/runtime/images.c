#include "runtime/images.h"

#include <stdlib.h>
#include <string.h>

// Libraries load thousands of kernels that were built without hipsan.
enum { PLAIN_KERNELS_ANNOUNCED = 3 };

// Comes before a device's mutex.
static pthread_mutex_t load_mutex = PTHREAD_MUTEX_INITIALIZER;

static uint64_t symbol_address(const Module *module, const void *stub,
                               const char *name) {
  return module->is_fat_binary ? platform_variable_address(stub)
                               : platform_module_variable(module->handle, name);
}

static void *read_block(Device *device, uint64_t address, uint64_t bytes) {
  void *block = allocate_zeroed(1, bytes);
  if (address && device_read(device, block, address, bytes))
    return block;
  free(block);
  return NULL;
}

static const char *read_table(Image *image, Device *device, uint64_t address) {
  HipsanTableHeader header;
  if (!device_read(device, &header, address, sizeof header))
    return "its kernel table cannot be read";
  const char *problem = table_check_header(&header);
  if (problem)
    return problem;
  void *data = read_block(device, address, header.bytes);
  problem = data ? table_open(&image->table, data, header.bytes)
                 : "its kernel table cannot be read";
  if (problem)
    free(data);
  return problem;
}

static const char *kernel_name(const Table *table, uint32_t index) {
  return table->strings + table->kernels[index].name;
}

static int compare_kernels(const void *left, const void *right, void *table) {
  return strcmp(kernel_name(table, *(const uint32_t *)left),
                kernel_name(table, *(const uint32_t *)right));
}

static void index_kernels(Image *image) {
  uint32_t count = image->table.header->kernels.count;
  image->kernels_by_name = NEW(uint32_t, count);
  for (uint32_t index = 0; index < count; ++index)
    image->kernels_by_name[index] = index;
  qsort_r(image->kernels_by_name, count, sizeof(uint32_t), compare_kernels,
          &image->table);
}

typedef struct {
  const Table *table;
  const char *name;
} KernelKey;

static int compare_to_key(const void *key, const void *index) {
  const KernelKey *wanted = key;
  return strcmp(wanted->name,
                kernel_name(wanted->table, *(const uint32_t *)index));
}

static const HipsanKernelEntry *find_entry(const Image *image,
                                           const char *name) {
  const uint32_t *index = bsearch(
      &(KernelKey){&image->table, name}, image->kernels_by_name,
      image->table.header->kernels.count, sizeof(uint32_t), compare_to_key);
  return index ? &image->table.kernels[*index] : NULL;
}

// Needs the state mutex.
static void add_variable(Image *image, Object *description) {
  if (!description->base || !description->bytes ||
      description->bytes > HIPSAN_SIZE_MASK ||
      object_end(description) < description->base)
    return;
  // Linkers let one string be the tail of another.
  object_join_overlaps(description);
  object_add(description)->born_at = 0;
  APPEND(image->globals, image->global_count, description->base);
}

static bool adopt_globals(const Module *module, Image *image, Device *device) {
  const Table *table = &image->table;
  uint32_t count = table->header->global_count;
  if (!count)
    return true;
  HipsanGlobalEntry *globals = read_block(
      device,
      symbol_address(module, &module->globals_stub, HIPSAN_GLOBALS_SYMBOL),
      count * sizeof *globals);
  if (!globals)
    return false;
  HOLD(&state_mutex);
  for (const HipsanGlobalEntry *global = globals; global < globals + count;
       ++global) {
    HipsanVariableEntry variable = {0};
    if (global->variable < table->header->variables.count)
      variable = table->variables[global->variable];
    add_variable(image,
                 &(Object){.base = global->address,
                           .bytes = global->bytes,
                           .memory = variable.kind == HIPSAN_VARIABLE_CONSTANT
                                         ? MEMORY_CONSTANT_VARIABLE
                                         : MEMORY_GLOBAL_VARIABLE,
                           .device = device->index,
                           .name = table->strings + variable.name,
                           .file = table->strings + variable.file,
                           .line = variable.line,
                           .owner = module});
  }
  free(globals);
  return true;
}

// Later versions of HIP allocate these when the first call needs them.
static void adopt_managed_variables(const Module *module, Image *image,
                                    const Device *device) {
  for (const Variable *variable = module->variables; variable;
       variable = variable->next) {
    if (!variable->managed)
      continue;
    if (!*variable->managed)
      platform_variable_address(variable->stub);
    HOLD(&state_mutex);
    const Object *known = object_at(address_of(*variable->managed));
    if (!known || known->owner != module)
      add_variable(image, &(Object){.base = address_of(*variable->managed),
                                    .bytes = variable->bytes,
                                    .memory = MEMORY_GLOBAL_VARIABLE,
                                    .device = device->index,
                                    .name = variable->name,
                                    .owner = module});
  }
}

static bool is_set(const char *variable) {
  const char *value = getenv(variable);
  return value && !strcmp(value, "1");
}

static void warn_of_caching_allocator(void) {
  if ((find_loaded_library("libc10_cuda.so") ||
       find_loaded_library("libc10_hip.so")) &&
      !is_set("PYTORCH_NO_CUDA_MEMORY_CACHING") &&
      !is_set("PYTORCH_NO_HIP_MEMORY_CACHING"))
    NOTICE_ONCE("PyTorch's caching allocator is on, which hides overflows and "
                "use after free; start the program with `hipsan run`, or set "
                "PYTORCH_NO_CUDA_MEMORY_CACHING=1");
}

// Returns NULL if the vendor cannot load the module now.
static Image *read_image(const Module *module, Device *device) {
  uint64_t address =
      symbol_address(module, &module->table_stub, HIPSAN_TABLE_SYMBOL);
  if (!address && module->is_fat_binary)
    return NULL;
  Image *image = NEW(Image, 1);
  if (!address)
    return image;
  const char *problem = read_table(image, device, address);
  if (!problem && !adopt_globals(module, image, device))
    problem = "its list of variables cannot be read";
  if (problem) {
    char *name = demangle(module->kernels ? module->kernels->name : "?");
    fatal("cannot check the module of kernel %s: %s", name, problem);
  }
  image->is_instrumented = true;
  index_kernels(image);
  adopt_managed_variables(module, image, device);
  return image;
}

const Image *image_load(Module *module, Device *device) {
  Image *image = module->images[device->index];
  if (image)
    return image;
  if (!device_prepare(device))
    return NULL;
  {
    HOLD(&load_mutex);
    if ((image = module->images[device->index]))
      return image;
    PlatformScope scope = platform_enter(device->index);
    module->images[device->index] = image = read_image(module, device);
    platform_leave(scope);
  }
  if (image && image->is_instrumented)
    warn_of_caching_allocator();
  return image;
}

void image_unload(Module *module, const Device *device) {
  const Image *image = atomic_exchange(&module->images[device->index], NULL);
  for (size_t index = 0; image && index < image->global_count; ++index) {
    Object *object = object_in_layer(LAYER_ALLOCATIONS, image->globals[index]);
    if (object && object->owner == module)
      object_remove(object);
  }
}

void kernel_announce(LoadedKernel *kernel, const char *reason) {
  if (atomic_exchange(&kernel->has_announced, true))
    return;
  char *name = demangle(kernel->kernel->name);
  notice("kernel %s runs unchecked: %s", name, reason);
  free(name);
}

static const HipsanKernelEntry *checkable_entry(LoadedKernel *loaded) {
  static int plain_kernels;
  const char *name = loaded->kernel->name;
  if (!report_checks_kernel(name))
    return NULL;
  const HipsanKernelEntry *entry =
      loaded->image->is_instrumented ? find_entry(loaded->image, name) : NULL;
  if (!entry && ++plain_kernels <= PLAIN_KERNELS_ANNOUNCED)
    kernel_announce(loaded, "it was not compiled with -fsanitize=address");
  else if (!entry)
    NOTICE_ONCE(
        "more such kernels follow; print_stats=1 counts their launches");
  else if (entry->flags & HIPSAN_KERNEL_NO_ROOM)
    kernel_announce(loaded, "its arguments leave no room for hipsan's");
  else
    return entry;
  return NULL;
}

// 0 if the host cannot name the variable.
static uint64_t variable_address(const Module *module, const Device *device,
                                 const char *name) {
  const Variable *variable = module->variables;
  while (variable && (variable->managed || strcmp(variable->name, name)))
    variable = variable->next;
  if (module->is_fat_binary && !variable)
    return 0;
  PlatformScope scope = platform_enter(device->index);
  uint64_t address =
      symbol_address(module, variable ? variable->stub : NULL, name);
  platform_leave(scope);
  return address;
}

static LoadedKernel *new_loaded_kernel(const Kernel *kernel, Device *device,
                                       const Image *image) {
  LoadedKernel *loaded = NEW(LoadedKernel, 1);
  *loaded = (LoadedKernel){.kernel = kernel, .device = device, .image = image};
  const HipsanKernelEntry *entry = loaded->entry = checkable_entry(loaded);
  if (!entry)
    return loaded;
  const Table *table = &image->table;
  loaded->arguments = table->arguments + entry->arguments.first;
  loaded->slots = table->slots + entry->slots.first;
  loaded->limits = table->limits + entry->limits.first;
  loaded->variable_addresses = NEW(uint64_t, entry->slots.count);
  for (uint32_t slot = 0; slot < entry->slots.count; ++slot)
    if (loaded->slots[slot].source == HIPSAN_SLOT_IN_VARIABLE)
      loaded->variable_addresses[slot] =
          variable_address(kernel->module, device,
                           table->strings + loaded->slots[slot].argument);
  if (flags.remove_checks)
    loaded->prover =
        hipsan_prover_create(entry, loaded->arguments,
                             table->proof_words + entry->proof_words.first);
  return loaded;
}

static LoadedKernel *current(const Kernel *kernel, const Device *device,
                             const Image *image) {
  LoadedKernel *loaded = kernel->loaded ? kernel->loaded[device->index] : NULL;
  return loaded && loaded->image == image ? loaded : NULL;
}

LoadedKernel *kernel_load(Kernel *kernel, Device *device) {
  const Image *image = image_load(kernel->module, device);
  LoadedKernel *loaded = current(kernel, device, image);
  if (loaded || !image)
    return loaded;
  HOLD(&load_mutex);
  if (!kernel->loaded)
    kernel->loaded = NEW(LoadedKernel * _Atomic, platform_device_count());
  if (!current(kernel, device, image))
    kernel->loaded[device->index] = new_loaded_kernel(kernel, device, image);
  return kernel->loaded[device->index];
}

Function kernel_copy(LoadedKernel *loaded, HipsanCopy copy, bool as_handle) {
  const Kernel *kernel = loaded->kernel;
  const Module *module = kernel->module;
  if (module->is_fat_binary && !as_handle)
    return (Function){&kernel->copy_stubs[copy], false};
  if (!loaded->handles[copy]) {
    char *name = kernel_copy_name(kernel, copy);
    PlatformScope scope = platform_enter(loaded->device->index);
    loaded->handles[copy] =
        module->is_fat_binary
            ? platform_handle_of_stub(&kernel->copy_stubs[copy])
            : platform_module_function(module->handle, name);
    platform_leave(scope);
    free(name);
  }
  return (Function){loaded->handles[copy], true};
}

bool kernel_copy_fits(LoadedKernel *kernel, HipsanCopy copy, uint64_t threads) {
  if (!kernel_has_copy(kernel, copy))
    return false;
  if (!platform_traits()->registers_limit_blocks)
    return true;
  if (!kernel->max_threads[copy]) {
    Function function = kernel_copy(kernel, copy, false);
    PlatformScope scope = platform_enter(kernel->device->index);
    kernel->max_threads[copy] = platform_max_threads(function);
    platform_leave(scope);
  }
  return threads <= kernel->max_threads[copy];
}
