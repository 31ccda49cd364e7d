#include "accesses.h"

#include "instrument/copies.h"
#include "instrument/guards.h"
#include "instrument/library.h"
#include "instrument/target.h"
#include "instrument/variables.h"

#include <string.h>

enum { MOST_CALLS = 64, MOST_ALTERNATIVES = 3, MOST_NODES = 60000 };

static Provability worse(Provability a, Provability b) { return a > b ? a : b; }

static uint32_t extend_path(Description *description, uint32_t parent,
                            HipsanStepKind kind, Node node) {
  if (!node)
    return parent;
  Path path = {parent, kind, node};
  uint32_t index = hmget(description->path_indices, path);
  if (!index) {
    index = arrlen(description->paths);
    arrput(description->paths, path);
    hmput(description->path_indices, path, index);
  }
  return index;
}

// Enters the short loops from `entered`, which holds `loop`, down to `loop`.
static uint32_t enter_loops(Description *description, Scope *scope,
                            uint32_t path, Block loop, Block *entered,
                            Block reached) {
  if (!loop || loop == *entered)
    return path;
  path = enter_loops(description, scope, path, bridge_parent_loop(loop),
                     entered, reached);
  if (!bridge_dominates(loop, reached))
    return path;
  *entered = loop;
  return extend_path(description, path, HIPSAN_STEP_LOOP,
                     short_loop(scope, loop));
}

static uint32_t path_to(Description *description, Scope *scope, uint32_t path,
                        Block block) {
  Edge *edges = dominating_edges(NULL, block);
  Block loop = bridge_loop_of(block), entered = NULL;
  FOR_EACH(edge, edges) {
    path = enter_loops(description, scope, path, loop, &entered,
                       LLVMGetInstructionParent(edge->terminator));
    path = extend_path(description, path, HIPSAN_STEP_IF,
                       describe_edge(scope, *edge));
  }
  arrfree(edges);
  return enter_loops(description, scope, path, loop, &entered, block);
}

// Whether loaded data may be all that keeps an index in range.
static bool limits_index_by_data(Graph *graph, Node condition) {
  HipsanNode fields = graph->nodes[condition];
  if (fields.kind == HIPSAN_NODE_BOTH || fields.kind == HIPSAN_NODE_EITHER)
    return limits_index_by_data(graph, fields.a) ||
           limits_index_by_data(graph, fields.b);
  return fields.kind != HIPSAN_NODE_SHORT_LOOP &&
         dependence(graph, condition) == (DEPENDS_ON_DATA | DEPENDS_ON_INDEX);
}

static Provability add_access(Description *description, uint32_t path,
                              HipsanStep step) {
  Graph *graph = &description->graph;
  int64_t begin, size;
  Node rest = peel_constant(graph, step.node, &begin);
  if (begin > -(1 << 30) && begin < 1 << 30) {
    step.node = rest;
    step.begin = (int32_t)begin;
    step.residue = begin & (step.alignment - 1);
  }
  bool is_sized = step.kind == HIPSAN_STEP_SIZED_ACCESS;
  if (is_sized && !step.node && !step.length && !step.widened &&
      !step.residue && as_constant(graph, step.object, &size) && begin >= 0 &&
      begin + step.bytes <= size)
    return PROOF_NOT_NEEDED;

  unsigned depends = dependence(graph, step.node) |
                     dependence(graph, step.length) |
                     (is_sized ? dependence(graph, step.object) : 0);
  for (uint32_t above = path; above && depends == DEPENDS_ON_INDEX;
       above = description->paths[above].parent)
    if (limits_index_by_data(graph, description->paths[above].node))
      depends |= DEPENDS_ON_DATA;
  Provability provability =
      depends & DEPENDS_ON_DATA ? PROOF_FROM_RANGES : PROOF_FROM_LAUNCH;
  arrput(description->accesses, ((DescribedAccess){step, path, provability}));
  return provability;
}

static Provability describe_target(Description *description, Scope *scope,
                                   uint32_t path, Value pointer,
                                   HipsanStep step, int alternatives);

// A pointer that is one of several, as in `left ? a : b`.
static Provability describe_alternatives(Description *description, Place place,
                                         uint32_t path, HipsanStep step,
                                         int alternatives) {
  Scope *scope = place.scope;
  Value merge = nearest_root(place.pointer);
  Block block = LLVMGetInstructionParent(merge);
  bool is_phi = LLVMIsAPHINode(merge);
  if (!alternatives || (is_phi && LLVMCountIncoming(merge) > 4))
    return PROOF_IMPOSSIBLE;
  step.node = make_binary(scope->graph, HIPSAN_NODE_ADD, step.node,
                          describe_steps(scope, place.pointer));
  Provability provability = PROOF_NOT_NEEDED;
  if (is_phi && bridge_loop_of(block) == block) {
    Value *buffers = rotating_values(merge);
    if (!buffers)
      return PROOF_IMPOSSIBLE;
    FOR_EACH(buffer, buffers)
      provability =
          worse(provability, describe_target(description, scope, path, *buffer,
                                             step, alternatives - 1));
    arrfree(buffers);
    return provability;
  }
  for (int i = !is_phi; i < LLVMGetNumOperands(merge); ++i) {
    if (is_phi && !bridge_is_reachable(LLVMGetIncomingBlock(merge, i)))
      continue;
    Node route =
        is_phi ? describe_route(scope, bridge_immediate_dominator(block),
                                LLVMGetIncomingBlock(merge, i), block)
               : describe_condition(scope, LLVMGetOperand(merge, 0), i == 1);
    provability = worse(
        provability,
        describe_target(description, scope,
                        extend_path(description, path, HIPSAN_STEP_IF, route),
                        LLVMGetOperand(merge, i), step, alternatives - 1));
  }
  return provability;
}

// `step.node` is an offset from `pointer`.
static Provability describe_target(Description *description, Scope *scope,
                                   uint32_t path, Value pointer,
                                   HipsanStep step, int alternatives) {
  Graph *graph = scope->graph;
  Place place = describe_pointer(scope, pointer);
  step.node = make_binary(graph, HIPSAN_NODE_ADD, place.offset, step.node);
  if (!place.root)
    return describe_alternatives(description, place, path, step, alternatives);

  HipsanStep sized = step;
  sized.kind = HIPSAN_STEP_SIZED_ACCESS;
  Variable variable = {0};
  if (LLVMIsNull(place.root) ||
      as_variable(layout_of(scope->function), place.root, &variable)) {
    sized.object = variable.kind == HIPSAN_VARIABLE_DYNAMIC_SHARED
                       ? make(graph, HIPSAN_NODE_SHARED_BYTES, 64, 0, 0, 0)
                       : make_constant(graph, 64, (int64_t)variable.bytes);
    return add_access(description, path, sized);
  }
  if (!strcmp(callee_name(place.root), NARROW_FUNCTION)) {
    if (step.widened)
      return PROOF_IMPOSSIBLE;
    sized.object = describe_value(place.scope, LLVMGetOperand(place.root, 1));
    sized.alignment = 1;
    Provability slice = add_access(description, path, sized);
    return worse(slice, describe_target(description, place.scope, path,
                                        LLVMGetOperand(place.root, 0), step,
                                        alternatives));
  }
  int slot = slot_of(scope->kernel, place.root);
  if (slot < 0) {
    description->has_guess |= guessed_slot_of(scope->kernel, place.root) >= 0;
    return PROOF_IMPOSSIBLE;
  }
  step.kind = HIPSAN_STEP_ARGUMENT_ACCESS;
  step.object = slot;
  return add_access(description, path, step);
}

static Provability describe_op(Description *description, Scope *scope,
                               uint32_t path, const MemoryOp *op) {
  Graph *graph = scope->graph;
  Provability provability = PROOF_NOT_NEEDED;
  for (const Access *access = op->accesses; access < op->accesses + op->count;
       ++access) {
    if (access->bytes >= 1 << 30)
      return PROOF_IMPOSSIBLE;
    HipsanStep step = {
        .node = make_constant(graph, 64, access->displacement),
        .length = access->length ? describe_value(scope, access->length) : 0,
        .bytes = access->length ? 0 : access->bytes,
        .alignment = access->alignment,
        .widened = access->widened};
    provability = worse(provability, describe_target(description, scope, path,
                                                     access->pointer, step,
                                                     MOST_ALTERNATIVES));
  }
  return provability;
}

static Provability describe_function(Description *description, Scope scope,
                                     uint32_t path);

static Provability describe_call(Description *description, Scope *scope,
                                 uint32_t path, Value call) {
  Scope inner = {.graph = scope->graph,
                 .kernel = scope->kernel,
                 .function = callee_of(call),
                 .caller = scope,
                 .call = call};
  for (const Scope *above = scope; above; above = above->caller)
    if (above->function == inner.function ||
        arrlen(description->scopes) > MOST_CALLS)
      return PROOF_IMPOSSIBLE;
  return describe_function(description, inner, path);
}

static bool is_opaque_call(Value instruction) {
  Value callee = callee_of(instruction);
  return callee ? is_heap_function(callee)
                : LLVMIsACallInst(instruction) &&
                      !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

// The path to the block is worked out only when something in it needs one.
static Provability describe_block(Description *description, Scope *scope,
                                  uint32_t entry, Block block) {
  Provability worst = PROOF_NOT_NEEDED;
  int64_t path = -1;
  for (Value instruction = LLVMGetFirstInstruction(block); instruction;
       instruction = LLVMGetNextInstruction(instruction)) {
    MemoryOp op;
    Guard guard;
    bool is_guard = as_guard(instruction, &guard),
         is_call = needs_checked_callee(instruction, false);
    if (is_opaque_call(instruction))
      worst = PROOF_IMPOSSIBLE;
    if (!is_guard && !is_call && classify(instruction, &op) != OP_CHECKABLE)
      continue;
    if (arrlen(scope->graph->nodes) > MOST_NODES)
      return PROOF_IMPOSSIBLE;
    if (path < 0)
      path = path_to(description, scope, entry, block);
    Provability provability;
    if (is_guard) {
      HipsanStep step = {.kind = HIPSAN_STEP_SIZED_ACCESS,
                         .node = describe_value(scope, guard.offset),
                         .object = make_constant(scope->graph, 64,
                                                 (int64_t)guard.variable_bytes),
                         .bytes = guard.bytes,
                         .alignment = 1};
      provability = add_access(description, path, step);
    } else {
      provability = is_call
                        ? describe_call(description, scope, path, instruction)
                        : describe_op(description, scope, path, &op);
    }
    // A call that returns a pointer must still return its bounds.
    if (!scope->caller && provability <= PROOF_FROM_LAUNCH &&
        !(is_call && is_pointer(instruction))) {
      add_tag(instruction, TAG_PROVED);
      description->proved_count += provability == PROOF_FROM_LAUNCH;
    }
    description->unproved_count +=
        !scope->caller && provability > PROOF_FROM_LAUNCH;
    worst = worse(worst, provability);
  }
  return worst;
}

static Provability describe_function(Description *description, Scope scope,
                                     uint32_t path) {
  // Its address tells its nodes apart, so it lives as long as the graph.
  Scope *kept = NULL;
  arrput(kept, scope);
  arrput(description->scopes, kept);
  Provability worst = PROOF_NOT_NEEDED;
  FOR_EACH_BLOCK(block, scope.function)
    if (bridge_is_reachable(block))
      worst = worse(worst, describe_block(description, kept, path, block));
  return worst;
}

Provability describe_accesses(Description *description, Kernel *kernel) {
  *description = (Description){0};
  graph_open(&description->graph);
  arrput(description->paths, (Path){0});
  return describe_function(description,
                           (Scope){.graph = &description->graph,
                                   .kernel = kernel,
                                   .function = kernel->original},
                           0);
}

void description_close(Description *description) {
  FOR_EACH(scope, description->scopes) {
    scope_close(*scope);
    arrfree(*scope);
  }
  arrfree(description->scopes);
  arrfree(description->accesses);
  arrfree(description->paths);
  hmfree(description->path_indices);
  graph_close(&description->graph);
}
