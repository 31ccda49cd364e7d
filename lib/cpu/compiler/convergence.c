// Decides where a wave's lanes wait for each other, and numbers those places so
// that the scheduler can tell which lanes the hardware would run together.
#include "cpu/compiler/compiler.h"

#define POSITION_STEP (UINT64_C(1) << WAIT_KIND_BITS)
#define RECURSION_STEP (UINT64_C(1) << 44)

typedef struct {
  Value function;
  bool is_numbered;
  bool waits, waits_for_wave; // the second leaves out barriers
  uint64_t span;              // of its positions, callees included
} Summary;
static ARRAY(Summary) summaries;
static Values wave_intrinsics;

static Summary *summary_of(Value function) {
  FOR_EACH (summary, summaries) {
    if (summary->function == function)
      return summary;
  }
  return NULL;
}

// ROCm's printf, assert and malloc work with any set of active lanes. Running
// them for one lane at a time spares a kernel that needs no fibers otherwise.
static bool runs_alone(Value function) {
  static const char *const prefixes[] = {
      "__assert",   "__ockl_hostcall",   "__ockl_printf",  "__ockl_fprintf",
      "__ockl_dm_", "__ockl_hsa_signal", "__ockl_rtcwait", "__ockl_devmem"};
  for (size_t i = 0; i < COUNT_OF(prefixes); ++i)
    if (starts_with(name_of(function), prefixes[i]))
      return true;
  return false;
}

static bool calls(Value instruction, const char *prefix) {
  Value callee = callee_of(instruction);
  return callee && starts_with(name_of(callee), prefix);
}

static bool is_poll(Value instruction) {
  return calls(instruction, "cpu_poll") ||
         calls(instruction, "llvm.amdgcn.s.sleep");
}

bool is_wait(Value instruction) {
  return contains(&wave_intrinsics, callee_of(instruction)) ||
         is_poll(instruction);
}

// A retry loop on an error path is not worth fibers either.
static bool waits_alone(Value instruction) {
  Value function = function_of(instruction);
  return runs_alone(function) ||
         (is_poll(instruction) && has_attribute(function, "cold"));
}

void converge_before(Value instruction) {
  static const char name[] = "llvm.amdgcn.wave.barrier";
  Value barrier = LLVMGetIntrinsicDeclaration(
      module, LLVMLookupIntrinsicID(name, sizeof name - 1), NULL, 0);
  if (!contains(&wave_intrinsics, barrier))
    PUSH(wave_intrinsics, barrier);
  insert_before(instruction);
  call(barrier, NULL, 0);
}

static bool waits_for_wave(Value instruction) {
  if (is_wait(instruction))
    return !waits_alone(instruction) &&
           !calls(instruction, "llvm.amdgcn.s.barrier");
  const Summary *callee =
      callee_of(instruction) ? summary_of(callee_of(instruction)) : NULL;
  return callee && callee->waits_for_wave;
}

static bool waits(Value instruction) {
  if (is_wait(instruction))
    return !waits_alone(instruction);
  const Summary *callee =
      callee_of(instruction) ? summary_of(callee_of(instruction)) : NULL;
  return callee && callee->waits;
}

static void summarize(void) {
  for (bool changed = true; changed;) {
    changed = false;
    FOR_EACH (summary, summaries) {
      if (runs_alone(summary->function))
        continue;
      Summary before = *summary;
      FOR_EACH_INSTRUCTION (instruction, summary->function) {
        summary->waits |= waits(instruction);
        summary->waits_for_wave |= waits_for_wave(instruction);
      }
      changed |= before.waits != summary->waits ||
                 before.waits_for_wave != summary->waits_for_wave;
    }
  }
}

static bool loop_waits_for_wave(const BlockOrder *order, unsigned header) {
  for (unsigned i = header; i < order->items[header].loop_end; ++i)
    for (Value instruction = LLVMGetFirstInstruction(order->items[i].block);
         instruction; instruction = LLVMGetNextInstruction(instruction))
      if (waits_for_wave(instruction))
        return true;
  return false;
}

// Otherwise a lane in the next iteration would seem to be behind the others.
static void converge_at_latches(const BlockOrder *order) {
  for (unsigned i = 0; i < order->count; ++i) {
    unsigned end = order->items[i].loop_end;
    if (end && loop_waits_for_wave(order, i))
      converge_before(LLVMGetBasicBlockTerminator(order->items[end - 1].block));
  }
}

static void number_waits(Summary *summary);

// Returns the span of the callee's positions.
static uint64_t number_call(Value call_site, uint64_t position) {
  Summary *callee = summary_of(callee_of(call_site));
  number_waits(callee);
  uint64_t distance = callee->span ? position : position - RECURSION_STEP;
  insert_before(call_site);
  CALL_BUILTIN("cpu_shift_call_position", constant_i64(distance));
  insert_before(LLVMGetNextInstruction(call_site));
  CALL_BUILTIN("cpu_shift_call_position", constant_i64(-distance));
  return callee->span ?: POSITION_STEP;
}

static void number_waits(Summary *summary) {
  if (summary->is_numbered)
    return;
  summary->is_numbered = true;
  BlockOrder order = order_blocks(summary->function);
  converge_at_latches(&order);
  uint64_t position = POSITION_STEP;
  FOR_EACH (item, order) {
    for (Value instruction = LLVMGetFirstInstruction(item->block); instruction;
         instruction = LLVMGetNextInstruction(instruction)) {
      if (is_wait(instruction)) {
        Value at =
            constant_i64(waits_alone(instruction) ? POSITION_ALONE : position);
        if (calls(instruction, "cpu_poll"))
          LLVMSetOperand(instruction, 0, at);
        else
          instruction = lower_call(instruction, at);
        position += POSITION_STEP;
      } else if (waits(instruction)) {
        position += number_call(instruction, position);
      }
    }
  }
  summary->span = position;
}

void place_waits(Value body, KernelTraits *traits) {
  FOR_EACH_FUNCTION (function) {
    if (is_wave_intrinsic(function))
      PUSH(wave_intrinsics, function);
    else if (!LLVMIsDeclaration(function))
      PUSH(summaries, (Summary){.function = function});
  }
  FOR_EACH (summary, summaries) {
    mark_polls(summary->function);
    if (!has_attribute(summary->function, "cold"))
      mark_lockstep_accesses(summary->function);
    FOR_EACH_INSTRUCTION (instruction, summary->function) {
      traits->polls |= is_poll(instruction) && !waits_alone(instruction);
    }
  }
  summarize();
  FOR_EACH (summary, summaries) {
    number_waits(summary);
  }
  traits->schedule = summary_of(body)->waits ? SCHEDULE_FIBERS : SCHEDULE_LOOP;
}
