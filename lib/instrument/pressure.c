#include "pressure.h"

#include "pointers.h"
#include "target.h"
#include "variables.h"

typedef struct {
  Block key;
  PointerSet *value;
} LiveOut;

// Whether the value is the same in all threads and cheap to make again.
static bool is_free(Value value, int depth) {
  if (!LLVMIsAInstruction(value) || LLVMIsAAllocaInst(value))
    return true;
  if (LLVMIsACallInst(value))
    return starts_with(callee_name(value), "llvm.nvvm.read.ptx.sreg.");
  if (LLVMIsALoadInst(value)) {
    Value root = nearest_root(LLVMGetOperand(value, 0));
    return LLVMIsAArgument(root) && in_memory_type(root);
  }
  if (LLVMIsAPHINode(value) || !depth)
    return false;
  for (int i = 0; i < LLVMGetNumOperands(value); ++i)
    if (LLVMIsACallInst(LLVMGetOperand(value, i)) ||
        !is_free(LLVMGetOperand(value, i), depth - 1))
      return false;
  return true;
}

static unsigned registers_of(LLVMTargetDataRef layout, Value value) {
  Type type = LLVMTypeOf(value);
  if (!LLVMIsAInstruction(value) || !LLVMTypeIsSized(type) ||
      integer_bits(value) == 1 || is_free(value, 2))
    return 0;
  if (is_pointer(value)) {
    Value root = nearest_root(value);
    // On-chip addresses have 32 bits.
    if (LLVMIsAAllocaInst(root) || address_space(root) == SPACE_SHARED)
      return 1;
  }
  return (LLVMStoreSizeOfType(layout, type) + 3) / 4;
}

// A constant offset becomes part of the access itself.
static Value holder_of(LLVMTargetDataRef layout, Value value) {
  int64_t offset = 0;
  return strip_constant_offset(layout, value, &offset);
}

// Marks the value live from the end of each of `blocks` up to its definition.
static void mark_live(LiveOut **live_out, Value value, Block *blocks) {
  while (arrlen(blocks)) {
    Block block = arrpop(blocks);
    PointerSet *set = hmget(*live_out, block);
    bool is_new = set_insert(&set, value);
    hmput(*live_out, block, set);
    if (!is_new || block == LLVMGetInstructionParent(value))
      continue;
    Block *above = predecessors(block);
    FOR_EACH(other, above)
      arrput(blocks, *other);
    arrfree(above);
  }
  arrfree(blocks);
}

static LiveOut *find_live_out(LLVMTargetDataRef layout, Value function) {
  LiveOut *live_out = NULL;
  FOR_EACH_INSTRUCTION(user, function) {
    Block block = LLVMGetInstructionParent(user);
    for (int i = 0; i < LLVMGetNumOperands(user); ++i) {
      Value value = holder_of(layout, LLVMGetOperand(user, i));
      if (!registers_of(layout, value))
        continue;
      Block *blocks = NULL;
      if (LLVMIsAPHINode(user))
        arrput(blocks, LLVMGetIncomingBlock(user, i));
      else if (LLVMGetInstructionParent(value) != block)
        blocks = predecessors(block);
      mark_live(&live_out, value, blocks);
    }
  }
  return live_out;
}

static unsigned block_pressure(LLVMTargetDataRef layout, Block block,
                               PointerSet *live) {
  unsigned now = 0;
  for (ptrdiff_t i = 0; i < hmlen(live); ++i)
    now += registers_of(layout, live[i].key);
  unsigned most = now;
  for (Value user = LLVMGetLastInstruction(block);
       user && !LLVMIsAPHINode(user); user = LLVMGetPreviousInstruction(user)) {
    if (hmdel(live, user))
      now -= registers_of(layout, user);
    for (int i = 0; i < LLVMGetNumOperands(user); ++i) {
      Value value = holder_of(layout, LLVMGetOperand(user, i));
      unsigned registers = registers_of(layout, value);
      now += registers && set_insert(&live, value) ? registers : 0;
    }
    most = now > most ? now : most;
  }
  hmfree(live);
  return most;
}

unsigned register_pressure(Value function) {
  LLVMTargetDataRef layout = layout_of(function);
  LiveOut *live_out = find_live_out(layout, function);
  unsigned most = 0;
  FOR_EACH_BLOCK(block, function) {
    unsigned pressure = block_pressure(layout, block, hmget(live_out, block));
    most = pressure > most ? pressure : most;
  }
  hmfree(live_out);
  return most;
}

enum {
  BLOCK_REGISTERS = 65536,
  MOST_THREADS = 1024,
  MOST_REGISTERS = 255,
  LOOKUP_PRESSURE = 8
};

// Threads come in groups of four warps, and registers in eights.
static unsigned registers_for(unsigned threads) {
  return BLOCK_REGISTERS / ((threads + 127) / 128 * 128) / 8 * 8;
}

void limit_registers(Value copy, unsigned pressure, bool has_lookups) {
  static const struct {
    unsigned pressure, registers;
  } steps[] = {{30, 64}, {18, 48}, {13, 40}, {8, 32}};
  if (bridge_nvptx_limit(copy, "maxnreg") ||
      bridge_nvptx_limit(copy, "minctasm"))
    return;
  pressure += has_lookups ? LOOKUP_PRESSURE : 0;
  unsigned registers = (pressure + 40) / 8 * 8,
           threads = bridge_nvptx_limit(copy, "maxntid");
  for (size_t i = 0; i < COUNT_OF(steps) && pressure <= steps[i].pressure; ++i)
    registers = steps[i].registers;
  if (threads && registers > registers_for(threads))
    registers = registers_for(threads);
  if (registers < MOST_REGISTERS)
    bridge_nvptx_set_limit(copy, "maxnreg", registers);
}

bool fits_any_block(Value copy) {
  unsigned registers = bridge_nvptx_limit(copy, "maxnreg");
  return bridge_nvptx_limit(copy, "maxntid") ||
         (registers && registers <= registers_for(MOST_THREADS));
}

void fit_any_block(Value copy) {
  bridge_nvptx_set_limit(copy, "maxnreg", registers_for(MOST_THREADS));
}
