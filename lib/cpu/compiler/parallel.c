// Lets the loop over work-items be vectorized without proof that they do not
// overlap: with no barrier between them, they may run in any order.
#include "cpu/compiler/compiler.h"

#include <llvm-c/IRReader.h>

// The C API cannot create a distinct node, but its parser can.
static const char annotations[] =
    "!nodes = !{!0, !1}\n"
    "!0 = distinct !{}\n"
    "!1 = distinct !{!1, !{!\"llvm.loop.parallel_accesses\", !0}}\n";

static bool has_private_memory(Value function) {
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (LLVMIsAAllocaInst(instruction))
      return true;
  }
  return false;
}

void declare_items_independent(Value body, Value runner) {
  // The iterations would share it.
  if (has_private_memory(body))
    return;
  LLVMModuleRef holder;
  char *error;
  if (LLVMParseIRInContext(
          context,
          LLVMCreateMemoryBufferWithMemoryRange(
              annotations, sizeof annotations - 1, "annotations", true),
          &holder, &error))
    fatal("%s", error);
  Value nodes[2];
  LLVMGetNamedMetadataOperands(holder, "nodes", nodes);

  Value call_site = first_instruction(runner);
  while (callee_of(call_site) != body)
    call_site = next_instruction(call_site);
  set_metadata(call_site, "llvm.access.group", nodes[0]);
  BlockOrder order = order_blocks(runner);
  int loop =
      order.items[index_of(&order, LLVMGetInstructionParent(call_site))].loop;
  LLVMBasicBlockRef latch = order.items[order.items[loop].loop_end - 1].block;
  set_metadata(LLVMGetBasicBlockTerminator(latch), "llvm.loop", nodes[1]);
}
