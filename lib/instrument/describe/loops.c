// The values that loops carry, in terms of each loop's counter.
#include "values.h"

#include "instrument/pointers.h"

// The only block that goes back to the header, otherwise NULL.
static Block latch_of(Block header) {
  Block *all = predecessors(header), latch = NULL;
  int count = 0;
  FOR_EACH(block, all) {
    if (bridge_loop_contains(header, *block)) {
      latch = *block;
      ++count;
    }
  }
  arrfree(all);
  return count == 1 ? latch : NULL;
}

static bool split_phi(Value phi, Value *first, Value *next) {
  Block latch = latch_of(LLVMGetInstructionParent(phi));
  if (!latch || LLVMCountIncoming(phi) != 2)
    return false;
  unsigned back = LLVMGetIncomingBlock(phi, 1) == latch;
  *first = LLVMGetIncomingValue(phi, !back);
  *next = LLVMGetIncomingValue(phi, back);
  return true;
}

// Whether `value` is the phi halved, doubled or the like.
static bool is_scaled(Value value, Value phi, bool scaled) {
  if (value == phi)
    return scaled;
  if (LLVMIsAZExtInst(value) || LLVMIsASExtInst(value) ||
      LLVMIsATruncInst(value))
    return is_scaled(LLVMGetOperand(value, 0), phi, scaled);
  Value amount = LLVMIsABinaryOperator(value)
                     ? LLVMIsAConstantInt(LLVMGetOperand(value, 1))
                     : NULL;
  if (!amount || integer_bits(amount) > 64)
    return false;
  LLVMOpcode opcode = opcode_of(value);
  bool scales = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr ||
                opcode == LLVMUDiv || opcode == LLVMSDiv ||
                (opcode == LLVMMul && LLVMConstIntGetZExtValue(amount) <= 16);
  return (scales || opcode == LLVMAdd || opcode == LLVMOr) &&
         is_scaled(LLVMGetOperand(value, 0), phi, scaled || scales);
}

static bool is_geometric(Value phi) {
  Value first, next;
  return split_phi(phi, &first, &next) && is_scaled(next, phi, false);
}

static bool has_one_exit(Block header, Block latch) {
  int exits = 0;
  bool at_either_end = false;
  FOR_EACH_BLOCK(block, LLVMGetBasicBlockParent(header)) {
    Value terminator = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; bridge_loop_contains(header, block) &&
                         i < LLVMGetNumSuccessors(terminator);
         ++i) {
      if (bridge_loop_contains(header, LLVMGetSuccessor(terminator, i)))
        continue;
      ++exits;
      at_either_end = (block == header || block == latch) &&
                      LLVMIsABranchInst(terminator) &&
                      LLVMIsAICmpInst(LLVMGetCondition(terminator));
    }
  }
  return exits == 1 && at_either_end;
}

static void add_limits(Scope *scope, Home loop, Node counter, Node condition) {
  Graph *graph = scope->graph;
  HipsanNode fields = graph->nodes[condition];
  if (fields.kind == HIPSAN_NODE_BOTH) {
    add_limits(scope, loop, counter, fields.a);
    add_limits(scope, loop, counter, fields.b);
    return;
  }
  Node first = condition, second = condition;
  if (fields.kind < HIPSAN_NODE_NE || fields.kind > HIPSAN_NODE_SLE ||
      !substitute(graph, &first, loop, counter, make_constant(graph, 64, 0)) ||
      first == condition ||
      !substitute(graph, &second, loop, counter, make_constant(graph, 64, 1)))
    return;
  Node limit = make(graph, HIPSAN_NODE_LIMIT, 0, condition, first, second);
  Node list =
      make(graph, HIPSAN_NODE_LIST, 0, limit, graph->nodes[counter].a, 0);
  graph->nodes[counter].a = list;
}

// Recurrences come first, since everything else in the loop may use them.
static void add_recurrences(Scope *scope, Home home, Node counter) {
  Graph *graph = scope->graph;
  Node loop = 0, list = 0;
  for (Value phi = LLVMGetFirstInstruction(home.block); LLVMIsAPHINode(phi);
       phi = LLVMGetNextInstruction(phi)) {
    if (!is_geometric(phi))
      continue;
    if (!loop)
      loop =
          make_distinct(graph, HIPSAN_NODE_SHORT_LOOP,
                        has_one_exit(home.block, latch_of(home.block)), home);
    Node recurrence =
        make_distinct(graph, HIPSAN_NODE_RECURRENCE, integer_bits(phi), home);
    hmput(scope->values, phi, recurrence);
    Value first, next;
    split_phi(phi, &first, &next);
    Node start = describe_value(scope, first),
         step = describe_value(scope, next);
    graph->nodes[recurrence] = (HipsanNode){
        HIPSAN_NODE_RECURRENCE, integer_bits(phi), start, step, loop};
    list = make(graph, HIPSAN_NODE_LIST, 0, recurrence, list, 0);
  }
  if (loop) {
    graph->nodes[loop].a = counter;
    graph->nodes[loop].b = list;
    graph->nodes[counter].c = loop;
  }
}

static Node counter_of(Scope *scope, Block header) {
  Node counter = hmget(scope->counters, header);
  if (counter)
    return counter;
  Graph *graph = scope->graph;
  Home home = {scope, header};
  counter = make_distinct(graph, HIPSAN_NODE_COUNTER, 64, home);
  hmput(scope->counters, header, counter);
  add_recurrences(scope, home, counter);
  Block latch = latch_of(header);
  Node going_on = latch ? describe_route(scope, header, latch, header) : 0;
  add_limits(scope, home, counter, going_on);
  if (graph->nodes[counter].c)
    graph->nodes[graph->nodes[counter].c].c = going_on;
  return counter;
}

Node short_loop(Scope *scope, Block header) {
  Node counter = counter_of(scope, header);
  return scope->graph->nodes[counter].c;
}

static bool leads_to(Value value, Value phi) {
  for (int depth = 0; depth < 8 && value != phi && LLVMIsABinaryOperator(value);
       ++depth)
    if (opcode_of(value) == LLVMAdd && leads_to(LLVMGetOperand(value, 1), phi))
      return true;
    else
      value = LLVMGetOperand(value, 0);
  return value == phi;
}

// What `value` adds to the phi, or 0 if it is no such sum.
static Node describe_increment(Scope *scope, Value value, Value phi) {
  Graph *graph = scope->graph;
  if (is_pointer(phi))
    return nearest_root(value) == phi ? describe_steps(scope, value) : 0;
  if (value == phi)
    return make_constant(graph, integer_bits(phi), 0);
  LLVMOpcode opcode = opcode_of(value);
  if (!LLVMIsAInstruction(value) ||
      (opcode != LLVMAdd && opcode != LLVMSub &&
       !(opcode == LLVMOr && LLVMGetIsDisjoint(value))))
    return 0;
  int side = opcode == LLVMAdd && leads_to(LLVMGetOperand(value, 1), phi);
  Node increment = describe_increment(scope, LLVMGetOperand(value, side), phi);
  if (!increment)
    return 0;
  return make_binary(
      graph, opcode == LLVMSub ? HIPSAN_NODE_SUB : HIPSAN_NODE_ADD, increment,
      describe_value(scope, LLVMGetOperand(value, !side)));
}

// A wider copy of another phi, as `size_t` comparisons of an `int` leave it.
static Node describe_widened(Scope *scope, Value phi, Value first, Value next) {
  if ((!LLVMIsAZExtInst(next) && !LLVMIsASExtInst(next)) ||
      opcode_of(first) != opcode_of(next))
    return 0;
  for (Value other = LLVMGetFirstInstruction(LLVMGetInstructionParent(phi));
       LLVMIsAPHINode(other); other = LLVMGetNextInstruction(other)) {
    Value narrow_first, narrow_next;
    if (split_phi(other, &narrow_first, &narrow_next) &&
        narrow_first == LLVMGetOperand(first, 0) &&
        narrow_next == LLVMGetOperand(next, 0))
      return make_cast(scope->graph, describe_value(scope, other),
                       integer_bits(phi), LLVMIsASExtInst(next));
  }
  return 0;
}

// A phi that merely remembers a value of the iteration before.
static Node describe_lagging(Scope *scope, Home loop, Node counter, Value first,
                             Value next) {
  Graph *graph = scope->graph;
  Node zero = make_constant(graph, 64, 0),
       earlier = describe_value(scope, next);
  if (graph->nodes[counter].c ||
      !substitute(graph, &earlier, loop, counter,
                  make_binary(graph, HIPSAN_NODE_ADD, counter,
                              make_constant(graph, 64, -1))))
    return 0;
  Node later =
      make_choice(graph, loop, earlier,
                  make_binary(graph, HIPSAN_NODE_NE, counter, zero), 0);
  Node start = describe_value(scope, first);
  return make_choice(graph, loop, start,
                     make_binary(graph, HIPSAN_NODE_EQ, counter, zero), later);
}

Value *rotating_values(Value phi) {
  enum { MOST_ROTATING = 6 };
  Value *values = NULL, member = phi, first;
  while (arrlen(values) < MOST_ROTATING && LLVMIsAPHINode(member) &&
         LLVMGetInstructionParent(member) == LLVMGetInstructionParent(phi) &&
         split_phi(member, &first, &member)) {
    arrput(values, first);
    if (member == phi)
      return values;
  }
  arrfree(values);
  return NULL;
}

static Node describe_rotating(Scope *scope, Home loop, Value phi) {
  Value *values = rotating_values(phi);
  Node choice = 0;
  FOR_EACH(value, values)
    choice = make_choice(scope->graph, loop, describe_value(scope, *value), 0,
                         choice);
  arrfree(values);
  return choice;
}

// The first value, or the next one after any value, which a mask or a remainder
// may bound. `x ^ c` and `c - x` only ever come after the first value or lead
// to it.
static Node describe_cycling(Scope *scope, Home loop, Value phi, Value first,
                             Value next) {
  Graph *graph = scope->graph;
  LLVMOpcode opcode = opcode_of(next);
  int side = opcode == LLVMSub;
  bool toggles = (opcode == LLVMXor || opcode == LLVMSub) &&
                 LLVMGetOperand(next, side) == phi &&
                 LLVMIsAConstantInt(LLVMGetOperand(next, !side));
  if (!toggles && opcode != LLVMAnd && opcode != LLVMURem)
    return 0;
  Node start = describe_value(scope, first),
       later = describe_value(scope, next);
  if (!substitute(graph, &later, loop, describe_value(scope, phi),
                  toggles ? start : describe_unknown(scope, phi)))
    return 0;
  return make_choice(graph, loop, start, 0,
                     make_choice(graph, loop, later, 0, 0));
}

Node describe_loop_phi(Scope *scope, Value phi) {
  Graph *graph = scope->graph;
  Home loop = {scope, LLVMGetInstructionParent(phi)};
  Value first, next;
  if (!split_phi(phi, &first, &next))
    return 0;
  // Describing the loop's limits describes the phis that they test.
  Node counter = counter_of(scope, loop.block),
       node = hmget(scope->values, phi);
  if (node)
    return node;
  // Stands in while its own next value is described.
  Node unknown = describe_unknown(scope, phi);
  hmput(scope->values, phi, unknown);

  Node increment = describe_increment(scope, next, phi), fixed = increment;
  if (increment &&
      substitute(graph, &fixed, loop, counter, make_constant(graph, 64, 0)) &&
      fixed == increment) {
    Node count = make_cast(graph, counter, graph->nodes[increment].bits, false);
    return make_binary(graph, HIPSAN_NODE_ADD, describe_value(scope, first),
                       make_binary(graph, HIPSAN_NODE_MUL, count, increment));
  }
  return describe_widened(scope, phi, first, next) ?: describe_rotating(scope, loop, phi) ?: describe_cycling(scope, loop, phi, first, next) ?: describe_lagging(scope, loop, counter, first, next) ?: unknown;
}
