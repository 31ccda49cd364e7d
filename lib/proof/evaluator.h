// Evaluates a kernel's nodes for all threads of one launch at once. A node's
// form equals its value modulo 2^bits; `exact_value` removes that doubt.
#ifndef HIPSAN_PROOF_EVALUATOR_H
#define HIPSAN_PROOF_EVALUATOR_H

#include "facts.h"
#include "hipsan/proof.h"
#include "prover.h"

enum { MOST_BINDINGS = 1024, AXES = 6 };

// Part of a launch: a range of the block's x, y and z, and of the thread's.
typedef struct {
  uint32_t first[AXES], last[AXES];
} Box;

typedef struct {
  Form form;
  uint32_t node;
  uint16_t hidden; // the node's binding before this one
} Binding;

typedef struct {
  const HipsanNode *nodes;
  const HipsanProofInput *input;
  uint16_t *current; // for each node its binding, counted from 1, or 0
  int binding_count, depth;
  Form position[AXES];
  Facts facts;
  Binding bindings[MOST_BINDINGS];
} Evaluator;

typedef struct {
  FactCounts facts;
  int bindings;
} Mark;

static inline Mark mark_of(const Evaluator *evaluator) {
  return (Mark){evaluator->facts.counts, evaluator->binding_count};
}

void start_evaluation(Evaluator *evaluator, const Box *box, int64_t fuel);
void unbind(Evaluator *evaluator, int binding_count);
void restore(Evaluator *evaluator, Mark mark);
void bind_node(Evaluator *evaluator, uint32_t node, Form form);
// Counts work and depth. Each true result is paired with `--evaluator->depth`.
bool descend(Evaluator *evaluator);

int64_t read_argument(const HipsanProofInput *input, HipsanNode node);
Form any_bits(Evaluator *evaluator, unsigned bits, bool is_signed);
Form evaluate(Evaluator *evaluator, uint32_t node);
Form exact_value(Evaluator *evaluator, uint32_t node, bool is_signed);

// Returns false if it learns nothing.
bool evaluate_operator(Evaluator *evaluator, HipsanNode node, Form *result);

// Returns false if the condition cannot hold.
bool assume(Evaluator *evaluator, uint32_t condition);

bool must_hold(Evaluator *evaluator, uint32_t condition);
// Left minus right operand; for an order, plus one if it is strict. So an order
// holds while this is at most 0, and NE while it is not 0 modulo 2^bits.
bool margin(Evaluator *evaluator, uint32_t comparison, Form *result);
Form evaluate_choice(Evaluator *evaluator, uint32_t choice);

Form evaluate_counter(Evaluator *evaluator, uint32_t counter);
Form evaluate_after_loop(Evaluator *evaluator, uint32_t recurrence);
// Calls `body` for each iteration of a short loop, until it returns false.
typedef bool LoopBody(Evaluator *evaluator, void *context);
bool for_each_iteration(Evaluator *evaluator, uint32_t loop, LoopBody *body,
                        void *context);

#endif
