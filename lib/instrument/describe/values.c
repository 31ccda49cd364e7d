#include "values.h"

#include "instrument/pointers.h"
#include "instrument/variables.h"

enum { MOST_CHOICES = 8 };

void scope_close(Scope *scope) {
  hmfree(scope->values);
  hmfree(scope->counters);
  hmfree(scope->conditions[0]);
  hmfree(scope->conditions[1]);
}

static unsigned node_bits(Value value) {
  return is_pointer(value) ? 64 : integer_bits(value);
}

static bool is_describable(Value value) {
  return integer_bits(value) && integer_bits(value) <= 64;
}

static Home home_of(Scope *scope, Value value) {
  return (Home){scope, LLVMIsAInstruction(value)
                           ? LLVMGetInstructionParent(value)
                           : LLVMGetEntryBasicBlock(scope->function)};
}

Node describe_unknown(Scope *scope, Value value) {
  return make_distinct(scope->graph, HIPSAN_NODE_LOADED, node_bits(value),
                       home_of(scope, value));
}

static Node operand(Scope *scope, Value value, int index) {
  return describe_value(scope, LLVMGetOperand(value, index));
}

static Node make_select(Scope *scope, Value result, Value condition,
                        Node chosen, Node otherwise) {
  Home home = home_of(scope, result);
  Node second = make_choice(scope->graph, home, otherwise,
                            describe_condition(scope, condition, false), 0);
  return make_choice(scope->graph, home, chosen,
                     describe_condition(scope, condition, true), second);
}

static Node describe_phi(Scope *scope, Value phi) {
  Block block = LLVMGetInstructionParent(phi);
  if (bridge_loop_of(block) == block)
    return describe_loop_phi(scope, phi);
  unsigned count = LLVMCountIncoming(phi);
  if (count == 1)
    return operand(scope, phi, 0);
  for (unsigned i = 0; i < count; ++i)
    if (count > MOST_CHOICES ||
        !bridge_is_reachable(LLVMGetIncomingBlock(phi, i)))
      return 0;
  Node choice = 0;
  for (unsigned i = 0; i < count; ++i) {
    Node route = describe_route(scope, bridge_immediate_dominator(block),
                                LLVMGetIncomingBlock(phi, i), block);
    choice = make_choice(scope->graph, home_of(scope, phi),
                         operand(scope, phi, (int)i), route, choice);
  }
  return choice;
}

// The optimizer turns `c ? x - 1 : x` into x plus an extended condition. As a
// choice again, each arm is known to hold only under its condition.
static Node describe_conditional_sum(Scope *scope, Value sum) {
  for (int side = 0; side < 2; ++side) {
    Value cast = LLVMGetOperand(sum, side);
    if ((!LLVMIsAZExtInst(cast) && !LLVMIsASExtInst(cast)) ||
        integer_bits(LLVMGetOperand(cast, 0)) != 1)
      continue;
    Node other = operand(scope, sum, 1 - side);
    Node change = make_constant(scope->graph, integer_bits(sum),
                                LLVMIsAZExtInst(cast) ? 1 : -1);
    return make_select(
        scope, sum, LLVMGetOperand(cast, 0),
        make_binary(scope->graph, HIPSAN_NODE_ADD, other, change), other);
  }
  return 0;
}

static Node describe_intrinsic(Scope *scope, Value call) {
  static const struct {
    const char *prefix;
    HipsanNodeKind kind;
  } binary[] = {{"llvm.umin.", HIPSAN_NODE_UMIN},
                {"llvm.smin.", HIPSAN_NODE_SMIN},
                {"llvm.umax.", HIPSAN_NODE_UMAX},
                {"llvm.smax.", HIPSAN_NODE_SMAX}};
  Graph *graph = scope->graph;
  const char *name = callee_name(call);
  for (size_t i = 0; i < COUNT_OF(binary); ++i) {
    if (starts_with(name, binary[i].prefix)) {
      Node left = operand(scope, call, 0);
      return make_binary(graph, binary[i].kind, left, operand(scope, call, 1));
    }
  }
  if (starts_with(name, "llvm.usub.sat.")) {
    Node left = operand(scope, call, 0), right = operand(scope, call, 1);
    return make_binary(graph, HIPSAN_NODE_SUB,
                       make_binary(graph, HIPSAN_NODE_UMAX, left, right),
                       right);
  }
  if (starts_with(name, "llvm.abs.")) {
    Node value = operand(scope, call, 0),
         zero = make_constant(graph, integer_bits(call), 0);
    Node negative =
        make_choice(graph, home_of(scope, call),
                    make_binary(graph, HIPSAN_NODE_SUB, zero, value),
                    make_binary(graph, HIPSAN_NODE_SLT, value, zero), 0);
    return make_choice(graph, home_of(scope, call), value,
                       make_binary(graph, HIPSAN_NODE_SLE, zero, value),
                       negative);
  }
  if (starts_with(name, "llvm.nvvm.mul24.")) {
    bool is_signed = !starts_with(name, "llvm.nvvm.mul24.u");
    Node factors[2];
    for (int i = 0; i < 2; ++i)
      factors[i] =
          make_cast(graph, make_cast(graph, operand(scope, call, i), 24, false),
                    32, is_signed);
    return make_binary(graph, HIPSAN_NODE_MUL, factors[0], factors[1]);
  }
  return 0;
}

static HipsanNodeKind binary_kind(Value value) {
  switch (opcode_of(value)) {
  case LLVMAdd:
    return HIPSAN_NODE_ADD;
  case LLVMSub:
    return HIPSAN_NODE_SUB;
  case LLVMMul:
    return HIPSAN_NODE_MUL;
  case LLVMUDiv:
    return HIPSAN_NODE_UDIV;
  case LLVMSDiv:
    return HIPSAN_NODE_SDIV;
  case LLVMURem:
    return HIPSAN_NODE_UREM;
  case LLVMSRem:
    return HIPSAN_NODE_SREM;
  case LLVMShl:
    return HIPSAN_NODE_SHL;
  case LLVMLShr:
    return HIPSAN_NODE_LSHR;
  case LLVMAShr:
    return HIPSAN_NODE_ASHR;
  case LLVMAnd:
    return HIPSAN_NODE_AND;
  case LLVMOr:
    return LLVMIsAInstruction(value) && LLVMGetIsDisjoint(value)
               ? HIPSAN_NODE_ADD
               : HIPSAN_NODE_OR;
  case LLVMXor:
    return HIPSAN_NODE_XOR;
  default:
    return HIPSAN_NODE_NONE;
  }
}

static Node describe_cast(Scope *scope, Value cast) {
  Graph *graph = scope->graph;
  Value source = LLVMGetOperand(cast, 0);
  unsigned bits = integer_bits(cast);
  bool is_signed = opcode_of(cast) == LLVMSExt;
  if (is_pointer(source)) {
    Node address = describe_address(describe_pointer(scope, source));
    return address ? make_cast(graph, address, bits, false) : 0;
  }
  if (integer_bits(source) == 1)
    return make_select(scope, cast, source,
                       make_constant(graph, bits, is_signed ? -1 : 1),
                       make_constant(graph, bits, 0));
  return is_describable(source)
             ? make_cast(graph, describe_value(scope, source), bits, is_signed)
             : 0;
}

static Node describe_integer(Scope *scope, Value value) {
  HipsanSlotEntry part;
  if (LLVMIsAArgument(value) && scope->caller)
    return operand(scope->caller, scope->call, (int)parameter_index(value));
  if (as_argument_part(scope->kernel, value, &part))
    return make(scope->graph, HIPSAN_NODE_ARGUMENT, integer_bits(value),
                part.argument, part.offset, 0);
  Node node = describe_geometry(scope, value);
  if (!node && opcode_of(value) == LLVMAdd)
    node = describe_conditional_sum(scope, value);
  if (node)
    return node;
  if (binary_kind(value)) {
    Node left = operand(scope, value, 0);
    return make_binary(scope->graph, binary_kind(value), left,
                       operand(scope, value, 1));
  }
  switch (opcode_of(value)) {
  case LLVMZExt:
  case LLVMSExt:
  case LLVMTrunc:
  case LLVMPtrToInt:
    return describe_cast(scope, value);
  case LLVMFreeze:
    return operand(scope, value, 0);
  case LLVMCall:
    return describe_intrinsic(scope, value);
  default:
    return 0;
  }
}

Node describe_steps(Scope *scope, Value pointer) {
  Graph *graph = scope->graph;
  if (!pointer_source(pointer))
    return make_constant(graph, 64, 0);
  Node offset = describe_steps(scope, pointer_source(pointer));
  OffsetStep step = offset_step(layout_of(scope->function), pointer);
  FOR_EACH(term, step.terms) {
    Node index =
        is_describable(term->index)
            ? make_cast(graph, describe_value(scope, term->index), 64, true)
            : describe_unknown(scope, pointer);
    offset = make_binary(graph, HIPSAN_NODE_ADD, offset,
                         make_binary(graph, HIPSAN_NODE_MUL, index,
                                     make_constant(graph, 64, term->stride)));
  }
  arrfree(step.terms);
  return make_binary(graph, HIPSAN_NODE_ADD, offset,
                     make_constant(graph, 64, step.constant));
}

static Node describe_new(Scope *scope, Value value) {
  if (LLVMIsAPHINode(value))
    return describe_phi(scope, value);
  if (LLVMIsASelectInst(value)) {
    Node chosen = operand(scope, value, 1);
    return make_select(scope, value, LLVMGetOperand(value, 0), chosen,
                       operand(scope, value, 2));
  }
  if (!is_pointer(value))
    return describe_integer(scope, value);
  Node steps = describe_steps(scope, value);
  if (!pointer_source(value))
    return steps;
  return make_binary(scope->graph, HIPSAN_NODE_ADD,
                     describe_value(scope, nearest_root(value)), steps);
}

Node describe_value(Scope *scope, Value value) {
  if (LLVMIsAConstantInt(value))
    return make_constant(scope->graph, integer_bits(value),
                         LLVMConstIntGetSExtValue(value));
  Node node = hmget(scope->values, value);
  if (node)
    return node;
  if (++scope->depth < MOST_DESCRIBED_DEPTH)
    node = describe_new(scope, value);
  --scope->depth;
  if (!node)
    node = describe_unknown(scope, value);
  hmput(scope->values, value, node);
  return node;
}

Place describe_pointer(Scope *scope, Value pointer) {
  Graph *graph = scope->graph;
  Value root = sole_root(pointer);
  if (!root)
    return (Place){scope, NULL, pointer, make_constant(graph, 64, 0)};
  Node offset = describe_value(scope, pointer);
  if (!scope->caller || !LLVMIsAArgument(root) || in_memory_type(root))
    return (Place){scope, root, pointer, offset};
  Place place = describe_pointer(
      scope->caller, LLVMGetOperand(scope->call, parameter_index(root)));
  place.offset = make_binary(graph, HIPSAN_NODE_ADD, place.offset, offset);
  return place;
}

Node describe_address(Place place) {
  Graph *graph = place.scope->graph;
  HipsanSlotEntry part;
  if (!place.root || LLVMPointerSizeForAS(layout_of(place.scope->function),
                                          address_space(place.root)) != 8)
    return 0;
  if (LLVMIsNull(place.root))
    return place.offset;
  if (!as_argument_part(place.scope->kernel, place.root, &part))
    return 0;
  return make_binary(
      graph, HIPSAN_NODE_ADD,
      make(graph, HIPSAN_NODE_ARGUMENT, 64, part.argument, part.offset, 0),
      place.offset);
}
