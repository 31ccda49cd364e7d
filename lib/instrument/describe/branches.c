// Branch conditions as nodes. What cannot be described is left out, which only
// weakens a condition.
#include "values.h"

#include "instrument/variables.h"

enum { MOST_CASES = 16 };

static Node make_comparison(Graph *graph, LLVMIntPredicate predicate,
                            bool truth, Node a, Node b) {
  static const struct {
    LLVMIntPredicate opposite;
    HipsanNodeKind kind;
    bool swapped;
  } forms[] = {[LLVMIntEQ] = {LLVMIntNE, HIPSAN_NODE_EQ, false},
               [LLVMIntNE] = {LLVMIntEQ, HIPSAN_NODE_NE, false},
               [LLVMIntULT] = {LLVMIntUGE, HIPSAN_NODE_ULT, false},
               [LLVMIntUGT] = {LLVMIntULE, HIPSAN_NODE_ULT, true},
               [LLVMIntULE] = {LLVMIntUGT, HIPSAN_NODE_ULE, false},
               [LLVMIntUGE] = {LLVMIntULT, HIPSAN_NODE_ULE, true},
               [LLVMIntSLT] = {LLVMIntSGE, HIPSAN_NODE_SLT, false},
               [LLVMIntSGT] = {LLVMIntSLE, HIPSAN_NODE_SLT, true},
               [LLVMIntSLE] = {LLVMIntSGT, HIPSAN_NODE_SLE, false},
               [LLVMIntSGE] = {LLVMIntSLT, HIPSAN_NODE_SLE, true}};
  if (!truth)
    predicate = forms[predicate].opposite;
  return make_binary(graph, forms[predicate].kind,
                     forms[predicate].swapped ? b : a,
                     forms[predicate].swapped ? a : b);
}

static Node compare_pointers(Scope *scope, Value comparison, bool truth) {
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
  Place left = describe_pointer(scope, LLVMGetOperand(comparison, 0));
  Place right = describe_pointer(scope, LLVMGetOperand(comparison, 1));
  bool same_root =
      left.root && left.root == right.root && left.scope == right.scope;
  if (same_root && (predicate == LLVMIntEQ || predicate == LLVMIntNE) &&
      LLVMPointerSizeForAS(layout_of(scope->function),
                           address_space(LLVMGetOperand(comparison, 0))) == 8)
    return make_comparison(scope->graph, predicate, truth, left.offset,
                           right.offset);
  Variable variable;
  if (same_root &&
      as_variable(layout_of(scope->function), left.root, &variable)) {
    // Near a variable, addresses are ordered as the signed offsets are.
    if (predicate >= LLVMIntUGT && predicate <= LLVMIntULE)
      predicate += LLVMIntSGT - LLVMIntUGT;
    return make_comparison(scope->graph, predicate, truth, left.offset,
                           right.offset);
  }
  Node a = describe_address(left), b = describe_address(right);
  return a && b ? make_comparison(scope->graph, predicate, truth, a, b) : 0;
}

static Node describe_comparison(Scope *scope, Value comparison, bool truth) {
  Value left = LLVMGetOperand(comparison, 0);
  if (is_pointer(left))
    return compare_pointers(scope, comparison, truth);
  if (!integer_bits(left) || integer_bits(left) > 64)
    return 0;
  Node a = describe_value(scope, left);
  return make_comparison(scope->graph, LLVMGetICmpPredicate(comparison), truth,
                         a,
                         describe_value(scope, LLVMGetOperand(comparison, 1)));
}

// `route`, and `value` is `truth`; or one of the ways in `*others`.
static void add_way(Scope *scope, Node route, Value value, bool truth,
                    Node *others, bool *any) {
  if (LLVMIsAConstantInt(value) && LLVMIsNull(value) == truth)
    return;
  Node way = make_binary(scope->graph, HIPSAN_NODE_BOTH, route,
                         describe_condition(scope, value, truth));
  *others =
      *any ? make_binary(scope->graph, HIPSAN_NODE_EITHER, *others, way) : way;
  *any = true;
}

static Node describe_merged(Scope *scope, Value merge, bool truth) {
  Node ways = 0;
  bool any = false;
  if (LLVMIsASelectInst(merge)) {
    for (int arm = 1; arm <= 2; ++arm)
      add_way(scope,
              describe_condition(scope, LLVMGetOperand(merge, 0), arm == 1),
              LLVMGetOperand(merge, arm), truth, &ways, &any);
    return ways;
  }
  Block block = LLVMGetInstructionParent(merge);
  if (bridge_loop_of(block) == block || LLVMCountIncoming(merge) > 4)
    return 0;
  for (unsigned i = 0; i < LLVMCountIncoming(merge); ++i) {
    Block from = LLVMGetIncomingBlock(merge, i);
    if (bridge_is_reachable(from))
      add_way(
          scope,
          describe_route(scope, bridge_immediate_dominator(block), from, block),
          LLVMGetIncomingValue(merge, i), truth, &ways, &any);
  }
  return ways;
}

static Node describe_new_condition(Scope *scope, Value value, bool truth) {
  Graph *graph = scope->graph;
  LLVMOpcode opcode = opcode_of(value);
  Value first = opcode ? LLVMGetOperand(value, 0) : NULL;
  if (opcode == LLVMICmp)
    return describe_comparison(scope, value, truth);
  if (opcode == LLVMFreeze)
    return describe_condition(scope, first, truth);
  if (opcode == LLVMXor && LLVMIsAConstantInt(LLVMGetOperand(value, 1)))
    return describe_condition(scope, first,
                              truth == LLVMIsNull(LLVMGetOperand(value, 1)));
  if (opcode == LLVMAnd || opcode == LLVMOr) {
    Node left = describe_condition(scope, first, truth);
    return make_binary(
        graph,
        (opcode == LLVMAnd) == truth ? HIPSAN_NODE_BOTH : HIPSAN_NODE_EITHER,
        left, describe_condition(scope, LLVMGetOperand(value, 1), truth));
  }
  if (opcode == LLVMSelect || opcode == LLVMPHI)
    return describe_merged(scope, value, truth);
  if (LLVMIsAArgument(value) && scope->caller)
    return describe_condition(
        scope->caller, LLVMGetOperand(scope->call, parameter_index(value)),
        truth);
  if (opcode != LLVMTrunc && !LLVMIsAArgument(value))
    return 0;
  Node bit = make_cast(graph, describe_value(scope, value), 32, false);
  return make_comparison(graph, LLVMIntNE, truth, bit,
                         make_constant(graph, 32, 0));
}

Node describe_condition(Scope *scope, Value value, bool truth) {
  ptrdiff_t known = hmgeti(scope->conditions[truth], value);
  if (known >= 0)
    return scope->conditions[truth][known].value;
  Node node = 0;
  if (++scope->depth < MOST_DESCRIBED_DEPTH && integer_bits(value) == 1)
    node = describe_new_condition(scope, value, truth);
  --scope->depth;
  hmput(scope->conditions[truth], value, node);
  return node;
}

static Node describe_switch_edge(Scope *scope, Edge edge) {
  Graph *graph = scope->graph;
  Value subject = LLVMGetOperand(edge.terminator, 0);
  unsigned count = LLVMGetNumSuccessors(edge.terminator);
  if (count > MOST_CASES || integer_bits(subject) > 64)
    return 0;
  bool is_default = LLVMGetSwitchDefaultDest(edge.terminator) == edge.target;
  Node all = 0;
  for (unsigned i = 1; i < count; ++i) {
    if ((LLVMGetSuccessor(edge.terminator, i) == edge.target) == is_default)
      continue;
    Node value = describe_value(scope, subject);
    Node test = make_comparison(
        graph, LLVMIntEQ, !is_default, value,
        describe_value(scope, bridge_switch_case(edge.terminator, i)));
    all = all ? make_binary(graph,
                            is_default ? HIPSAN_NODE_BOTH : HIPSAN_NODE_EITHER,
                            all, test)
              : test;
  }
  return all;
}

Node describe_edge(Scope *scope, Edge edge) {
  if (LLVMIsASwitchInst(edge.terminator))
    return describe_switch_edge(scope, edge);
  return describe_condition(scope, LLVMGetCondition(edge.terminator),
                            LLVMGetSuccessor(edge.terminator, 0) ==
                                edge.target);
}

Node describe_route(Scope *scope, Block top, Block from, Block to) {
  Edge *edges = dominating_edges(top, from);
  add_edge(&edges, from, to);
  Node route = 0;
  FOR_EACH(edge, edges)
    route = make_binary(scope->graph, HIPSAN_NODE_BOTH, route,
                        describe_edge(scope, *edge));
  arrfree(edges);
  return route;
}
