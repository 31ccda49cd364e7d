// A kernel's proof words: its addresses as expressions of the launch's values.
// They are a HipsanProofHeader, then its nodes, then its steps. A kernel with
// no words cannot be proved.
#ifndef HIPSAN_PROOF_H
#define HIPSAN_PROOF_H

#include <stdint.h>

typedef struct {
  uint32_t node_count;
  uint32_t static_steps; // for the accesses that the lean copy leaves out
  uint32_t data_steps;   // for those that depend on loaded data
  uint32_t is_complete;  // whether the steps cover every access
} HipsanProofHeader;

// A node is an integer of `bits` bits, which wraps, or a condition. Node 0 is
// the condition that always holds, and the end of a list. Where a value changes
// in a loop, a node means its latest one.
typedef enum {
  // These have no node among a, b and c.
  HIPSAN_NODE_NONE,
  HIPSAN_NODE_CONSTANT, // a is the low half, b the high half, sign-extended
  HIPSAN_NODE_ARGUMENT, // at offset b of argument a
  HIPSAN_NODE_BLOCK,    // in dimension a, like the next three
  HIPSAN_NODE_THREAD,
  HIPSAN_NODE_GRID_SIZE,
  HIPSAN_NODE_BLOCK_SIZE,
  HIPSAN_NODE_SHARED_BYTES,
  HIPSAN_NODE_LOADED,  // any value
  HIPSAN_NODE_BOUNDED, // any value from 0 to b

  // In all the others, a, b and c are nodes.
  HIPSAN_NODE_ADD,
  HIPSAN_NODE_SUB,
  HIPSAN_NODE_MUL,
  HIPSAN_NODE_UDIV,
  HIPSAN_NODE_SDIV,
  HIPSAN_NODE_UREM,
  HIPSAN_NODE_SREM,
  HIPSAN_NODE_SHL,
  HIPSAN_NODE_LSHR,
  HIPSAN_NODE_ASHR,
  HIPSAN_NODE_AND,
  HIPSAN_NODE_OR,
  HIPSAN_NODE_XOR,
  HIPSAN_NODE_UMIN,
  HIPSAN_NODE_SMIN,
  HIPSAN_NODE_UMAX,
  HIPSAN_NODE_SMAX,
  HIPSAN_NODE_ZEXT,
  HIPSAN_NODE_SEXT,
  HIPSAN_NODE_TRUNC,
  HIPSAN_NODE_CHOICE, // a, under condition b; or a further CHOICE c

  // Conditions. Each is necessary for its code to run, but may not be enough.
  HIPSAN_NODE_EQ,
  HIPSAN_NODE_NE,
  HIPSAN_NODE_ULT,
  HIPSAN_NODE_ULE,
  HIPSAN_NODE_SLT,
  HIPSAN_NODE_SLE,
  HIPSAN_NODE_BOTH,
  HIPSAN_NODE_EITHER,

  // Loops.
  HIPSAN_NODE_LIST,    // a, then list b
  HIPSAN_NODE_COUNTER, // iterations so far; a lists LIMITs; c is a SHORT_LOOP
  // Comparison a holds whenever the loop goes on. It is b in the first
  // iteration and c in the second.
  HIPSAN_NODE_LIMIT,
  HIPSAN_NODE_RECURRENCE, // starts as a, goes on as b, in SHORT_LOOP c
  // A loop that halves or doubles, to be followed iteration by iteration. It
  // has
  // COUNTER a and list b of RECURRENCEs, and goes on only under condition c.
  // `bits` is 1 if it always does then.
  HIPSAN_NODE_SHORT_LOOP,
  HIPSAN_NODE_KINDS
} HipsanNodeKind;

typedef struct {
  uint16_t kind, bits;
  uint32_t a, b, c;
} HipsanNode;

typedef enum {
  HIPSAN_STEP_IF,   // up to the matching END, condition `node` holds
  HIPSAN_STEP_LOOP, // likewise for the body of SHORT_LOOP `node`
  HIPSAN_STEP_END,
  HIPSAN_STEP_ARGUMENT_ACCESS, // `object` is a slot
  HIPSAN_STEP_SIZED_ACCESS,    // `object` is a node, the object's size
  HIPSAN_STEP_KINDS
} HipsanStepKind;

// An access covers `bytes` plus node `length` from `begin` past the 64-bit
// offset `node`, which counts from the slot's pointer or the object's start.
typedef struct {
  uint16_t kind;
  uint16_t widened; // the whole 32-bit word must be inside
  uint32_t node, object, length;
  int32_t begin;
  uint32_t bytes;
  uint16_t alignment; // of the address `residue` bytes past the offset
  uint16_t residue;
} HipsanStep;

#endif
