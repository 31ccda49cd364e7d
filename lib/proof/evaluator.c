#include "evaluator.h"

#include <string.h>

// Keeps the recursion within a small thread's stack.
enum { MOST_DEPTH = 100 };

void start_evaluation(Evaluator *evaluator, const Box *box, int64_t fuel) {
  evaluator->binding_count = evaluator->depth = 0;
  evaluator->facts.counts = (FactCounts){0};
  evaluator->facts.fuel = fuel;
  // The thread's x is newest, so that a guard on a global index eliminates it.
  static const int order[AXES] = {2, 1, 0, 5, 4, 3};
  for (int i = 0; i < AXES; ++i)
    evaluator->position[order[i]] =
        any_value(&evaluator->facts, box->first[order[i]], box->last[order[i]]);
}

void unbind(Evaluator *evaluator, int binding_count) {
  while (evaluator->binding_count > binding_count) {
    const Binding *binding = &evaluator->bindings[--evaluator->binding_count];
    evaluator->current[binding->node] = binding->hidden;
  }
}

void restore(Evaluator *evaluator, Mark mark) {
  unbind(evaluator, mark.bindings);
  restore_facts(&evaluator->facts, mark.facts);
}

void bind_node(Evaluator *evaluator, uint32_t node, Form form) {
  if (evaluator->binding_count == MOST_BINDINGS) {
    evaluator->facts.fuel = -1;
    return;
  }
  evaluator->bindings[evaluator->binding_count++] =
      (Binding){form, node, evaluator->current[node]};
  evaluator->current[node] = evaluator->binding_count;
}

bool descend(Evaluator *evaluator) {
  if (evaluator->depth == MOST_DEPTH)
    evaluator->facts.fuel = -1;
  if (--evaluator->facts.fuel < 0)
    return false;
  ++evaluator->depth;
  return true;
}

int64_t read_argument(const HipsanProofInput *input, HipsanNode node) {
  uint64_t bits = 0;
  memcpy(&bits, (const char *)input->arguments[node.a] + node.b,
         (node.bits + 7) / 8);
  return (int64_t)(bits << (64 - node.bits)) >> (64 - node.bits);
}

static Range window(unsigned bits, bool is_signed) {
  Wide low = is_signed && bits ? -power_of_two(bits - 1) : 0;
  return (Range){low, low + power_of_two(bits) - 1};
}

Form any_bits(Evaluator *evaluator, unsigned bits, bool is_signed) {
  Range range = window(bits, is_signed);
  return any_value(&evaluator->facts, range.low, range.high);
}

static Form compute(Evaluator *evaluator, uint32_t index) {
  HipsanNode node = evaluator->nodes[index];
  Form result;
  switch (node.kind) {
  case HIPSAN_NODE_BOUNDED:
    return any_value(&evaluator->facts, 0, node.b);
  case HIPSAN_NODE_CHOICE:
    return evaluate_choice(evaluator, index);
  case HIPSAN_NODE_COUNTER:
    return evaluate_counter(evaluator, index);
  case HIPSAN_NODE_RECURRENCE:
    return evaluate_after_loop(evaluator, index);
  default:
    return evaluate_operator(evaluator, node, &result)
               ? result
               : any_bits(evaluator, node.bits, true);
  }
}

Form evaluate(Evaluator *evaluator, uint32_t index) {
  if (evaluator->current[index])
    return evaluator->bindings[evaluator->current[index] - 1].form;
  HipsanNode node = evaluator->nodes[index];
  switch (node.kind) {
  case HIPSAN_NODE_NONE:
    return constant_form(0);
  case HIPSAN_NODE_CONSTANT:
    return constant_form((int64_t)((uint64_t)node.b << 32 | node.a));
  case HIPSAN_NODE_ARGUMENT:
    return constant_form(read_argument(evaluator->input, node));
  case HIPSAN_NODE_BLOCK:
    return evaluator->position[node.a];
  case HIPSAN_NODE_THREAD:
    return evaluator->position[3 + node.a];
  case HIPSAN_NODE_GRID_SIZE:
    return constant_form(evaluator->input->grid[node.a]);
  case HIPSAN_NODE_BLOCK_SIZE:
    return constant_form(evaluator->input->block[node.a]);
  case HIPSAN_NODE_SHARED_BYTES:
    return constant_form(evaluator->input->dynamic_shared_bytes);
  default:
    break;
  }
  if (!descend(evaluator))
    return constant_form(0);
  Form form = compute(evaluator, index);
  --evaluator->depth;
  bind_node(evaluator, index, form);
  return form;
}

// A signed value that wrapped may be undefined, and later compiled as if it had
// not, so it counts as unknown. Unsigned wrap-around is followed exactly.
Form exact_value(Evaluator *evaluator, uint32_t node, bool is_signed) {
  Facts *facts = &evaluator->facts;
  unsigned bits = evaluator->nodes[node].bits;
  Range fits = window(bits, is_signed);
  Form form = evaluate(evaluator, node);
  if (is_within(facts, &form, fits.low, fits.high))
    return form;
  if (!is_signed) {
    Range range = range_of(facts, &form);
    if (range.low >> bits == range.high >> bits) {
      form.constant -= (range.low >> bits) * power_of_two(bits);
      return form;
    }
  }
  // Bound, so that a guard and an address speak of the same unknown.
  form = any_bits(evaluator, bits, is_signed);
  bind_node(evaluator, node, form);
  return form;
}
