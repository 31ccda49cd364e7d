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

static bool assume_node(Evaluator *evaluator, HipsanNode node) {
  switch (node.kind) {
  case HIPSAN_NODE_BOTH:
    return assume(evaluator, node.a) && assume(evaluator, node.b);
  case HIPSAN_NODE_EITHER:
    if (!may_hold(evaluator, node.a))
      return assume(evaluator, node.b);
    return may_hold(evaluator, node.b) || assume(evaluator, node.a);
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

bool may_hold(Evaluator *evaluator, uint32_t condition) {
  Mark mark = mark_of(evaluator);
  bool possible = assume(evaluator, condition);
  restore(evaluator, mark);
  return possible;
}

// Only for one comparison of constants, which is all that short loops need.
bool must_hold(Evaluator *evaluator, uint32_t condition) {
  HipsanNode node = evaluator->nodes[condition];
  if (node.kind < HIPSAN_NODE_EQ || node.kind > HIPSAN_NODE_SLE)
    return false;
  bool is_signed = node.kind >= HIPSAN_NODE_SLT;
  return !exact_value(evaluator, node.a, is_signed).count &&
         !exact_value(evaluator, node.b, is_signed).count &&
         may_hold(evaluator, condition);
}

Form evaluate_choice(Evaluator *evaluator, uint32_t choice) {
  Facts *facts = &evaluator->facts;
  unsigned bits = evaluator->nodes[choice].bits;
  Range hull = {0};
  uint64_t low_bits = 16; // ORed over all values, to keep their alignment
  uint32_t only = 0;
  int possible = 0;
  for (; choice && --facts->fuel >= 0; choice = evaluator->nodes[choice].c) {
    HipsanNode arm = evaluator->nodes[choice];
    if (arm.kind != HIPSAN_NODE_CHOICE)
      return any_bits(evaluator, bits, true);
    Mark mark = mark_of(evaluator);
    if (assume(evaluator, arm.b)) {
      Form value = evaluate(evaluator, arm.a);
      Range range = range_of(facts, &value);
      hull = possible++ ? (Range){wide_min(hull.low, range.low),
                                  wide_max(hull.high, range.high)}
                        : range;
      low_bits |= common_factor(&value, 16) | (uint64_t)value.constant;
      only = arm.a;
    }
    restore(evaluator, mark);
  }
  if (possible == 1)
    return evaluate(evaluator, only);
  if (!possible || hull.low < -power_of_two(64) || hull.high > power_of_two(64))
    return any_bits(evaluator, bits, true);
  unsigned zeros = __builtin_ctzll(low_bits);
  Form value = any_value(facts, hull.low >> zeros, hull.high >> zeros);
  return scale(&value, power_of_two(zeros), &value)
             ? value
             : any_bits(evaluator, bits, true);
}
