// Turns conditions into facts.
#include "evaluator.h"

// The difference of two operands, if it is 0 exactly when they are equal.
static bool exact_difference(Evaluator *evaluator, HipsanNode node,
                             Form *difference) {
  Form a = evaluate(evaluator, node.a), b = evaluate(evaluator, node.b);
  Wide modulus = power_of_two(evaluator->nodes[node.a].bits);
  if (!combine(difference, 1, &a, -1, &b))
    return false;
  if (!difference->count)
    difference->constant %= modulus;
  return is_within(&evaluator->facts, difference, 1 - modulus, modulus - 1);
}

static bool assume_equality(Evaluator *evaluator, HipsanNode node) {
  Facts *facts = &evaluator->facts;
  Form difference;
  if (!exact_difference(evaluator, node, &difference))
    return true;
  if (node.kind == HIPSAN_NODE_EQ)
    return assume_at_most_zero(facts, difference) &&
           assume_at_most_zero(facts, negated(difference));
  if (is_at_least(facts, &difference, 0))
    difference = negated(difference);
  else if (!is_at_most(facts, &difference, 0))
    return true;
  ++difference.constant;
  return assume_at_most_zero(facts, difference);
}

static bool assume_order(Evaluator *evaluator, HipsanNode node) {
  Facts *facts = &evaluator->facts;
  bool is_signed = node.kind == HIPSAN_NODE_SLT || node.kind == HIPSAN_NODE_SLE;
  Form larger = exact_value(evaluator, node.b, is_signed);
  if (!is_signed) {
    // One unsigned comparison tests both ends: a negative operand would wrap
    // to above the other.
    Form raw = evaluate(evaluator, node.a);
    Wide modulus = power_of_two(evaluator->nodes[node.a].bits);
    if (!is_at_least(facts, &raw, 0) &&
        is_within(facts, &raw, upper_bound(facts, &larger) + 1 - modulus,
                  modulus - 1) &&
        !assume_at_most_zero(facts, negated(raw)))
      return false;
  }
  Form smaller = exact_value(evaluator, node.a, is_signed);
  return assume_ordered(
      facts, &smaller,
      node.kind == HIPSAN_NODE_ULT || node.kind == HIPSAN_NODE_SLT, &larger);
}

static bool implies(Evaluator *evaluator, uint32_t premise,
                    uint32_t conclusion) {
  Mark mark = mark_of(evaluator);
  bool holds = !assume(evaluator, premise) || must_hold(evaluator, conclusion);
  restore(evaluator, mark);
  return holds;
}

static bool assume_node(Evaluator *evaluator, HipsanNode node) {
  switch (node.kind) {
  case HIPSAN_NODE_BOTH:
    return assume(evaluator, node.a) && assume(evaluator, node.b);
  case HIPSAN_NODE_EITHER:
    if (implies(evaluator, node.a, node.b))
      return assume(evaluator, node.b);
    return !implies(evaluator, node.b, node.a) || assume(evaluator, node.a);
  case HIPSAN_NODE_EQ:
  case HIPSAN_NODE_NE:
    return assume_equality(evaluator, node);
  case HIPSAN_NODE_ULT:
  case HIPSAN_NODE_ULE:
  case HIPSAN_NODE_SLT:
  case HIPSAN_NODE_SLE:
    return assume_order(evaluator, node);
  default:
    return true;
  }
}

bool assume(Evaluator *evaluator, uint32_t condition) {
  if (!condition || !descend(evaluator))
    return true;
  bool possible = assume_node(evaluator, evaluator->nodes[condition]);
  --evaluator->depth;
  return possible;
}

bool margin(Evaluator *evaluator, uint32_t comparison, Form *result) {
  HipsanNode node = evaluator->nodes[comparison];
  if (node.kind < HIPSAN_NODE_NE || node.kind > HIPSAN_NODE_SLE)
    return false;
  bool is_signed = node.kind >= HIPSAN_NODE_SLT,
       is_order = node.kind != HIPSAN_NODE_NE;
  Form a = is_order ? exact_value(evaluator, node.a, is_signed)
                    : evaluate(evaluator, node.a);
  Form b = is_order ? exact_value(evaluator, node.b, is_signed)
                    : evaluate(evaluator, node.b);
  if (!combine(result, 1, &a, -1, &b))
    return false;
  result->constant +=
      node.kind == HIPSAN_NODE_ULT || node.kind == HIPSAN_NODE_SLT;
  return true;
}

bool must_hold(Evaluator *evaluator, uint32_t condition) {
  HipsanNode node = evaluator->nodes[condition];
  Form difference;
  if (node.kind == HIPSAN_NODE_EQ || node.kind == HIPSAN_NODE_NE)
    return exact_difference(evaluator, node, &difference) &&
           !difference.count &&
           !difference.constant == (node.kind == HIPSAN_NODE_EQ);
  return margin(evaluator, condition, &difference) &&
         is_at_most(&evaluator->facts, &difference, 0);
}
