#include "kernel.h"

#include "hipsan/abi.h"
#include "pointers.h"
#include "target.h"
#include "variables.h"

#include <string.h>

// These keep launches small. Further pointers are looked up in the shadow, and
// further tests worked out on the device.
enum { MOST_SLOTS = 96, MOST_LIMITS = 40 };

static uint32_t align_up(uint32_t offset, uint32_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

static uint32_t argument_alignment(Value function, unsigned index, Type type) {
  uint32_t natural = LLVMABIAlignmentOfType(layout_of(function), type);
  LLVMAttributeRef attribute = get_attribute(function, index + 1, "align");
  if (!attribute || !in_memory_type(LLVMGetParam(function, index)))
    return natural;
  uint32_t stated = LLVMGetEnumAttributeValue(attribute);
  return stated < natural && is_nvptx(LLVMGetGlobalParent(function)) ? natural
                                                                     : stated;
}

void kernel_open(Kernel *kernel, Value function) {
  *kernel = (Kernel){.original = function};
  for (unsigned i = 0; i < LLVMCountParams(function); ++i) {
    Value parameter = LLVMGetParam(function, i);
    Type type = in_memory_type(parameter) ?: LLVMTypeOf(parameter);
    HipsanArgumentEntry argument = {
        align_up(kernel->argument_bytes, argument_alignment(function, i, type)),
        LLVMABISizeOfType(layout_of(function), type)};
    arrput(kernel->arguments, argument);
    kernel->argument_bytes = argument.offset + argument.bytes;
  }
  kernel->launch_info_offset = align_up(kernel->argument_bytes, 8);
  uint32_t used = kernel->launch_info_offset + sizeof(HipsanLaunchInfo);
  kernel->has_room = used <= argument_limit(function);
  if (kernel->has_room) {
    uint32_t room = (argument_limit(function) - used) / sizeof(HipsanBounds);
    kernel->most_slots = room < MOST_SLOTS ? room : MOST_SLOTS;
    room -= kernel->most_slots;
    kernel->most_limits = room < MOST_LIMITS ? room : MOST_LIMITS;
  }
}

void kernel_close(Kernel *kernel) {
  arrfree(kernel->arguments);
  arrfree(kernel->slots);
  arrfree(kernel->holders);
  arrfree(kernel->limits);
  arrfree(kernel->proof_words);
}

// Whether nothing writes, through `pointer` or what it leads to, to the bytes
// from `begin` to `end` of its struct.
static bool keeps_bytes(LLVMTargetDataRef layout, Value pointer, int64_t begin,
                        int64_t end) {
  FOR_EACH_USE(use, pointer) {
    Value user = LLVMGetUser(use);
    bool harmless = LLVMIsALoadInst(user) ||
                    (starts_with(callee_name(user), "llvm.memcpy") &&
                     LLVMGetOperand(user, 0) != pointer);
    if (pointer_source(user) == pointer)
      harmless = keeps_bytes(layout, user, begin, end);
    if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer) {
      int64_t at = 0, bytes = (int64_t)LLVMStoreSizeOfType(
                          layout, LLVMTypeOf(LLVMGetOperand(user, 0)));
      harmless = LLVMIsAArgument(strip_constant_offset(layout, pointer, &at)) &&
                 (at >= end || at + bytes <= begin);
    }
    if (!harmless)
      return false;
  }
  return true;
}

// On NVIDIA a kernel may change its own copy of a struct.
static bool is_unchanging(Value parameter, int64_t begin, int64_t end) {
  Value function = LLVMGetParamParent(parameter);
  return address_space(parameter) == SPACE_CONSTANT ||
         get_attribute(function, parameter_index(parameter) + 1, "readonly") ||
         keeps_bytes(layout_of(function), parameter, begin, end);
}

static bool is_kernel_parameter(const Kernel *kernel, Value value) {
  return LLVMIsAArgument(value) &&
         bridge_is_kernel(LLVMGetParamParent(value)) &&
         parameter_index(value) < arrlenu(kernel->arguments);
}

bool as_argument_part(const Kernel *kernel, Value value,
                      HipsanSlotEntry *part) {
  if (is_kernel_parameter(kernel, value)) {
    *part = (HipsanSlotEntry){.argument = parameter_index(value)};
    return !in_memory_type(value);
  }
  if (!LLVMIsAInstruction(value))
    return false;
  LLVMTargetDataRef layout = layout_of(kernel->original);
  Value source = LLVMGetNumOperands(value) ? LLVMGetOperand(value, 0) : NULL;
  if (LLVMIsAExtractElementInst(value)) {
    Value lane = LLVMIsAConstantInt(LLVMGetOperand(value, 1));
    if (!lane || integer_bits(value) % 8 ||
        !as_argument_part(kernel, source, part))
      return false;
    part->offset += LLVMConstIntGetZExtValue(lane) *
                    LLVMStoreSizeOfType(layout, LLVMTypeOf(value));
    return true;
  }
  if (!LLVMIsALoadInst(value))
    return false;
  int64_t offset = 0;
  Value base = strip_constant_offset(layout, source, &offset);
  if (!is_kernel_parameter(kernel, base) || !in_memory_type(base))
    return false;
  int64_t end =
      offset + (int64_t)LLVMStoreSizeOfType(layout, LLVMTypeOf(value));
  *part =
      (HipsanSlotEntry){.argument = parameter_index(base), .offset = offset};
  return offset >= 0 && end <= kernel->arguments[part->argument].bytes &&
         is_unchanging(base, offset, end);
}

static int add_slot(Kernel *kernel, HipsanSlotEntry entry) {
  FOR_EACH(slot, kernel->slots)
    if (!memcmp(slot, &entry, sizeof entry))
      return (int)(slot - kernel->slots);
  if (arrlenu(kernel->slots) == kernel->most_slots)
    return -1;
  arrput(kernel->slots, entry);
  return (int)arrlen(kernel->slots) - 1;
}

// The 64 bits that `pointer` is made of, otherwise NULL.
static Value pointer_bits(const Kernel *kernel, Value pointer) {
  Value value =
      LLVMIsAIntToPtrInst(pointer) ? LLVMGetOperand(pointer, 0) : pointer;
  return LLVMStoreSizeOfType(layout_of(kernel->original), LLVMTypeOf(value)) ==
                 8
             ? value
             : NULL;
}

int slot_of(Kernel *kernel, Value pointer) {
  Value value = pointer_bits(kernel, pointer);
  HipsanSlotEntry part;
  return value && as_argument_part(kernel, value, &part)
             ? add_slot(kernel, part)
             : -1;
}

int guessed_slot_of(Kernel *kernel, Value pointer) {
  enum { FARTHEST = 65536 };
  Value load = LLVMIsALoadInst(pointer_bits(kernel, pointer));
  if (!load || LLVMGetVolatile(load) || LLVMGetOrdering(load) ||
      slot_of(kernel, pointer) >= 0)
    return -1;
  int64_t offset = 0;
  Value holder = strip_constant_offset(layout_of(kernel->original),
                                       LLVMGetOperand(load, 0), &offset);
  if (offset < 0 || offset >= FARTHEST)
    return -1;
  // The host cannot have written a variable that it does not know.
  if (LLVMIsAGlobalVariable(holder) && LLVMIsExternallyInitialized(holder) &&
      !LLVMIsDeclaration(holder)) {
    ptrdiff_t index = 0;
    while (index < arrlen(kernel->holders) && kernel->holders[index] != holder)
      ++index;
    if (index == arrlen(kernel->holders))
      arrput(kernel->holders, holder);
    return add_slot(kernel,
                    (HipsanSlotEntry){index, offset, HIPSAN_SLOT_IN_VARIABLE});
  }
  int parent = slot_of(kernel, holder);
  if (parent < 0)
    parent = guessed_slot_of(kernel, holder);
  return parent < 0
             ? -1
             : add_slot(kernel, (HipsanSlotEntry){parent, offset,
                                                  HIPSAN_SLOT_BEHIND_SLOT});
}

int limit_of(Kernel *kernel, HipsanLimitEntry limit) {
  FOR_EACH(known, kernel->limits)
    if (!memcmp(known, &limit, sizeof limit))
      return (int)(known - kernel->limits);
  if (arrlenu(kernel->limits) == kernel->most_limits)
    return -1;
  arrput(kernel->limits, limit);
  return (int)arrlen(kernel->limits) - 1;
}
