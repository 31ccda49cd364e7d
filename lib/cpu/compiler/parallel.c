// Lets the loop over work-items be vectorized without proof that they do not
// overlap: with no barrier between them, they may run in any order.
#include "cpu/compiler/compiler.h"

#include <llvm-c/IRReader.h>

// The C API cannot create a distinct node, but its parser can.
static const char annotations[] =
    "!nodes = !{!0, !1}\n"
    "!0 = distinct !{}\n"
    "!1 = distinct !{!1, !{!\"llvm.loop.parallel_accesses\", !0}}\n";

static bool has_constant_indices(Value gep) {
  for (int i = 1; i < LLVMGetNumOperands(gep); ++i)
    if (!LLVMIsAConstantInt(LLVMGetOperand(gep, i)))
      return false;
  return true;
}

// Moves what is derived from `pointer` by constant offsets up to `place`.
static void hoist_users(Value pointer, Value place, bool is_dispatch) {
  Values users = {0};
  FOR_EACH_USE (use, pointer) {
    PUSH(users, LLVMGetUser(use));
  }
  FOR_EACH (user, users) {
    bool is_load = LLVMIsALoadInst(*user) && !LLVMGetVolatile(*user);
    if (!is_load && !LLVMIsAAddrSpaceCastInst(*user) &&
        !(LLVMIsAGetElementPtrInst(*user) && has_constant_indices(*user)))
      continue;
    LLVMInstructionRemoveFromParent(*user);
    insert_before(place);
    LLVMInsertIntoBuilder(builder, *user);
    if (is_load)
      mark_invariant(*user);
    // The only pointer in the Dispatch leads to the arguments.
    if (!is_load)
      hoist_users(*user, place, is_dispatch);
    else if (is_dispatch && is_pointer_in(LLVMTypeOf(*user), SPACE_FLAT))
      hoist_users(*user, place, false);
  }
}

// From the entry block, the optimizer moves them out of the loop altogether.
void hoist_argument_loads(Value body) {
  insert_at_entry(body);
  Value place = LLVMBuildFreeze(builder, LLVMGetParam(body, 1), "");
  hoist_users(LLVMGetParam(body, 0), place, true);
  LLVMInstructionEraseFromParent(place);
}

static bool has_private_memory(Value function) {
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (LLVMIsAAllocaInst(instruction))
      return true;
  }
  return false;
}

void declare_items_independent(Value body) {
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

  Value call_site = LLVMGetUser(LLVMGetFirstUse(body));
  set_metadata(call_site, "llvm.access.group", nodes[0]);
  BlockOrder order = order_blocks(function_of(call_site));
  FOR_EACH (item, order) {
    if (item->block != LLVMGetInstructionParent(call_site))
      continue;
    const OrderedBlock *latch =
        &order.items[order.items[item->loop].loop_end - 1];
    set_metadata(LLVMGetBasicBlockTerminator(latch->block), "llvm.loop",
                 nodes[1]);
  }
}
