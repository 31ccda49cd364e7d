// How each target reads the launch's geometry and a lane's place in it.
#include "values.h"

#include "instrument/pointers.h"

#include <string.h>

static Node dimension(Scope *scope, HipsanNodeKind kind, unsigned bits,
                      int64_t index) {
  return make(scope->graph, kind, bits, index, 0, 0);
}

// Shared, since a lane's number never changes.
static Node lane(Scope *scope, uint32_t most) {
  return make(scope->graph, HIPSAN_NODE_BOUNDED, 32, 0, most, 0);
}

static bool counts_all_lanes(Value call, const char *name) {
  return !strcmp(callee_name(call), name) &&
         LLVMIsAConstantInt(LLVMGetOperand(call, 0)) &&
         LLVMConstIntGetSExtValue(LLVMGetOperand(call, 0)) == -1;
}

static bool is_low_lane(Value value) {
  return counts_all_lanes(value, "llvm.amdgcn.mbcnt.lo") &&
         LLVMIsNull(LLVMGetOperand(value, 1));
}

static Node describe_register(Scope *scope, Value call) {
  static const struct {
    const char *prefix;
    HipsanNodeKind kind;
  } registers[] = {{"llvm.amdgcn.workitem.id.", HIPSAN_NODE_THREAD},
                   {"llvm.amdgcn.workgroup.id.", HIPSAN_NODE_BLOCK},
                   {"llvm.nvvm.read.ptx.sreg.tid.", HIPSAN_NODE_THREAD},
                   {"llvm.nvvm.read.ptx.sreg.ctaid.", HIPSAN_NODE_BLOCK},
                   {"llvm.nvvm.read.ptx.sreg.ntid.", HIPSAN_NODE_BLOCK_SIZE},
                   {"llvm.nvvm.read.ptx.sreg.nctaid.", HIPSAN_NODE_GRID_SIZE}};
  const char *name = callee_name(call);
  for (size_t i = 0; i < COUNT_OF(registers); ++i) {
    if (!starts_with(name, registers[i].prefix))
      continue;
    char axis = name[strlen(registers[i].prefix)];
    return axis >= 'x' && axis <= 'z'
               ? dimension(scope, registers[i].kind, 32, axis - 'x')
               : 0;
  }
  if (!strcmp(name, "llvm.nvvm.read.ptx.sreg.warpsize"))
    return make_constant(scope->graph, 32, 32);
  if (!strcmp(name, "llvm.nvvm.read.ptx.sreg.laneid") ||
      !strcmp(assembly_text(call), "mov.u32 $0, %laneid;"))
    return lane(scope, 31);
  bool wave32 = strstr(get_text_attribute(scope->function, "target-features"),
                       "+wavefrontsize32");
  if (is_low_lane(call))
    return lane(scope, wave32 ? 31 : 32);
  if (counts_all_lanes(call, "llvm.amdgcn.mbcnt.hi") &&
      is_low_lane(LLVMGetOperand(call, 1)))
    return lane(scope, wave32 ? 31 : 63);
  return 0;
}

// Byte offsets in AMD's hidden arguments and dispatch packet.
enum {
  HIDDEN_GRID_SIZE = 0,
  HIDDEN_BLOCK_SIZE = 12,
  HIDDEN_LAST_BLOCK_SIZE = 18,
  PACKET_BLOCK_SIZE = 4,
  PACKET_THREAD_COUNT = 12
};

static int64_t axis_at(int64_t offset, int64_t first, unsigned bits) {
  int64_t stride = bits / 8;
  return offset >= first && offset < first + 3 * stride &&
                 (offset - first) % stride == 0
             ? (offset - first) / stride
             : -1;
}

// Only launches of whole blocks are proved, so the last block is like any.
static bool hidden_offset(Scope *scope, Value pointer, int64_t *offset) {
  Graph *graph = scope->graph;
  Node node = describe_value(scope, pointer);
  while (graph->nodes[node].kind == HIPSAN_NODE_SEXT ||
         graph->nodes[node].kind == HIPSAN_NODE_ZEXT)
    node = graph->nodes[node].a;
  HipsanNode choice = graph->nodes[node];
  if (choice.kind != HIPSAN_NODE_CHOICE)
    return as_constant(graph, node, offset);
  int64_t other;
  if (!as_constant(graph, choice.a, offset) ||
      !as_constant(graph, graph->nodes[choice.c].a, &other) ||
      graph->nodes[choice.c].c)
    return false;
  int64_t larger = *offset > other ? *offset : other;
  *offset += other - larger;
  return larger - *offset == HIDDEN_LAST_BLOCK_SIZE - HIDDEN_BLOCK_SIZE &&
         *offset >= HIDDEN_BLOCK_SIZE;
}

static Node describe_hidden_load(Scope *scope, Value load) {
  Value pointer = LLVMGetOperand(load, 0), root = sole_root(pointer);
  bool hidden = !strcmp(callee_name(root), "llvm.amdgcn.implicitarg.ptr");
  bool packet = !strcmp(callee_name(root), "llvm.amdgcn.dispatch.ptr");
  unsigned bits = integer_bits(load);
  int64_t offset;
  if (!(hidden || packet) || (bits != 16 && bits != 32) ||
      !hidden_offset(scope, pointer, &offset))
    return 0;
  int64_t axis =
      axis_at(offset,
              bits == 16 ? (hidden ? HIDDEN_BLOCK_SIZE : PACKET_BLOCK_SIZE)
                         : (hidden ? HIDDEN_GRID_SIZE : PACKET_THREAD_COUNT),
              bits);
  if (axis < 0)
    return 0;
  Node block_size = dimension(scope, HIPSAN_NODE_BLOCK_SIZE, bits, axis);
  if (bits == 16)
    return block_size;
  Node grid_size = dimension(scope, HIPSAN_NODE_GRID_SIZE, bits, axis);
  return hidden ? grid_size
                : make_binary(scope->graph, HIPSAN_NODE_MUL, grid_size,
                              block_size);
}

Node describe_geometry(Scope *scope, Value value) {
  if (LLVMIsALoadInst(value))
    return describe_hidden_load(scope, value);
  return LLVMIsACallInst(value) ? describe_register(scope, value) : 0;
}
