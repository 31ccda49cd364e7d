// Integer operators on forms. What is not linear becomes a new atom.
#include "evaluator.h"

static bool fits_atom(Range range) {
  return range.low >= -power_of_two(64) && range.high <= power_of_two(64);
}

// Atoms stand for the product of what remains after the common factors, so that
// the result keeps its alignment.
static bool multiply(Facts *facts, Form a, Form b, Form *result) {
  if (!a.count || !b.count)
    return a.count ? scale(result, b.constant, &a)
                   : scale(result, a.constant, &b);
  Range x = range_of(facts, &a), y = range_of(facts, &b);
  Wide limit = power_of_two(62);
  if (wide_max(-x.low, x.high) > limit || wide_max(-y.low, y.high) > limit)
    return false;
  Wide corners[] = {x.low * y.low, x.low * y.high, x.high * y.low,
                    x.high * y.high};
  Range product = {corners[0], corners[0]};
  for (int i = 1; i < 4; ++i)
    product = (Range){wide_min(product.low, corners[i]),
                      wide_max(product.high, corners[i])};
  if (!fits_atom(product))
    return false;
  uint64_t low_a = common_factor(&a, 16) | (uint64_t)a.constant;
  uint64_t low_b = common_factor(&b, 16) | (uint64_t)b.constant;
  unsigned zeros = __builtin_ctzll(low_a) + __builtin_ctzll(low_b);
  Form atom = any_value(facts, product.low >> zeros, product.high >> zeros);
  return scale(result, power_of_two(zeros), &atom);
}

static bool divide_by_unknown(Facts *facts, Form a, Form b, bool remainder,
                              Form *result) {
  Range x = range_of(facts, &a), y = range_of(facts, &b);
  if (y.low < 1 || !fits_atom(x) || !fits_atom(y))
    return false;
  *result = remainder ? any_value(facts, 0, wide_min(x.high, y.high - 1))
                      : any_value(facts, x.low / y.high, x.high / y.low);
  assume_ordered(facts, result, remainder, remainder ? &b : &a);
  return true;
}

static bool division(Evaluator *evaluator, HipsanNode node, bool is_signed,
                     bool remainder, Form *result) {
  Facts *facts = &evaluator->facts;
  Form a = exact_value(evaluator, node.a, is_signed),
       b = exact_value(evaluator, node.b, is_signed);
  if (!b.count && !b.constant)
    return false;
  if (!a.count && !b.count) {
    *result = constant_form(remainder ? a.constant % b.constant
                                      : a.constant / b.constant);
    return true;
  }
  bool negative = is_signed && !is_at_least(facts, &a, 0);
  if (b.count)
    return !negative && divide_by_unknown(facts, a, b, remainder, result);
  if (b.constant < 0)
    return false;
  if (negative) {
    Range x = range_of(facts, &a);
    *result = remainder
                  ? any_value(facts, 1 - b.constant, b.constant - 1)
                  : any_value(facts, x.low / b.constant, x.high / b.constant);
    return true;
  }
  Division parts;
  if (!divide(facts, &a, b.constant, &parts))
    return false;
  *result = remainder ? parts.remainder : parts.quotient;
  return true;
}

static bool shift(Evaluator *evaluator, HipsanNode node, Form *result) {
  Facts *facts = &evaluator->facts;
  Form amount = exact_value(evaluator, node.b, false);
  Range by = range_of(facts, &amount);
  if (by.low < 0 || by.high >= node.bits || by.low > by.high)
    return false;
  if (node.kind == HIPSAN_NODE_SHL)
    return multiply(
        facts, evaluate(evaluator, node.a),
        any_value(facts, power_of_two(by.low), power_of_two(by.high)), result);
  Form a = exact_value(evaluator, node.a, node.kind == HIPSAN_NODE_ASHR);
  if (by.low < by.high) {
    Range x = range_of(facts, &a);
    *result = any_value(facts, wide_min(x.low >> by.low, x.low >> by.high),
                        wide_max(x.high >> by.low, x.high >> by.high));
    return true;
  }
  Division parts;
  if (!divide(facts, &a, power_of_two(by.low), &parts))
    return false;
  *result = parts.quotient;
  return true;
}

// The bits of `a` that a mask keeps, which is exact where they are adjacent.
static bool mask_bits(Facts *facts, Form a, uint64_t mask, unsigned bits,
                      Form *result) {
  mask &= (uint64_t)(power_of_two(bits) - 1);
  *result = constant_form((uint64_t)a.constant & mask);
  if (!mask || !a.count)
    return true;
  for (*result = constant_form(0); mask;) {
    unsigned low = __builtin_ctzll(mask);
    uint64_t run = mask & ~(mask + (mask & -mask));
    unsigned high = 64 - __builtin_clzll(run);
    Division above, kept;
    if (!divide(facts, &a, power_of_two(low), &above))
      return false;
    // The bits above the type's are of no account.
    kept.remainder = above.quotient;
    if ((high < bits &&
         !divide(facts, &above.quotient, power_of_two(high - low), &kept)) ||
        !combine(result, 1, result, power_of_two(low), &kept.remainder))
      return false;
    mask &= ~run;
  }
  return true;
}

static unsigned bit_length(Wide number) {
  return number > 0 ? 64 - __builtin_clzll((uint64_t)number) : 0;
}

// Only the low bits that both operands can have are mixed.
static bool mix_bits(Evaluator *evaluator, HipsanNode node, Form *result) {
  Facts *facts = &evaluator->facts;
  Form a = exact_value(evaluator, node.a, false),
       b = exact_value(evaluator, node.b, false);
  Wide most_a = upper_bound(facts, &a), most_b = upper_bound(facts, &b);
  Wide smaller = wide_min(most_a, most_b);
  if (!fits_atom((Range){0, smaller}) || smaller >= power_of_two(62))
    return false;
  if (node.kind == HIPSAN_NODE_AND) {
    *result = any_value(facts, 0, smaller);
    assume_ordered(facts, result, 0, &a);
    assume_ordered(facts, result, 0, &b);
    return true;
  }
  Wide span = power_of_two(bit_length(smaller));
  Division parts;
  if (!divide(facts, most_a < most_b ? &b : &a, span, &parts))
    return false;
  if (!parts.remainder.count && !parts.remainder.constant)
    return combine(result, 1, &a, 1, &b);
  Form low = any_value(facts, 0, span - 1);
  return combine(result, span, &parts.quotient, 1, &low);
}

static bool bitwise(Evaluator *evaluator, HipsanNode node, Form *result) {
  Form a = evaluate(evaluator, node.a), b = evaluate(evaluator, node.b);
  if (b.count && !a.count) {
    Form constant = a;
    a = b;
    b = constant;
  }
  // a | b is a + b - (a & b), and a ^ b is a + b - 2 (a & b).
  Form shared;
  if (b.count || !mask_bits(&evaluator->facts, a, (uint64_t)b.constant,
                            node.bits, &shared))
    return mix_bits(evaluator, node, result);
  // Those formulas are exact, but hide that the high bits stay as they are.
  if (node.kind != HIPSAN_NODE_AND && shared.count && b.constant > 0 &&
      is_at_least(&evaluator->facts, &a, 0))
    return mix_bits(evaluator, node, result);
  if (node.kind == HIPSAN_NODE_AND) {
    *result = shared;
    return true;
  }
  if (!a.count) {
    uint64_t x = (uint64_t)a.constant, y = (uint64_t)b.constant;
    uint64_t bits = node.kind == HIPSAN_NODE_OR ? x | y : x ^ y;
    *result =
        constant_form((int64_t)(bits << (64 - node.bits)) >> (64 - node.bits));
    return true;
  }
  return combine(&a, 1, &a, 1, &b) &&
         combine(result, 1, &a, node.kind == HIPSAN_NODE_OR ? -1 : -2, &shared);
}

static bool extreme(Evaluator *evaluator, HipsanNode node, bool is_signed,
                    bool is_max, Form *result) {
  Facts *facts = &evaluator->facts;
  Form a = exact_value(evaluator, node.a, is_signed),
       b = exact_value(evaluator, node.b, is_signed);
  if (is_max) {
    a = negated(a);
    b = negated(b);
  }
  Form difference;
  if (!combine(&difference, 1, &a, -1, &b))
    return false;
  if (is_at_most(facts, &difference, 0)) {
    *result = a;
  } else if (is_at_least(facts, &difference, 0)) {
    *result = b;
  } else {
    Range x = range_of(facts, &a), y = range_of(facts, &b);
    *result =
        any_value(facts, wide_min(x.low, y.low), wide_min(x.high, y.high));
    assume_ordered(facts, result, 0, &a);
    assume_ordered(facts, result, 0, &b);
  }
  if (is_max)
    *result = negated(*result);
  return true;
}

static bool arithmetic(Evaluator *evaluator, HipsanNode node, Form *result) {
  Form a = evaluate(evaluator, node.a), b = evaluate(evaluator, node.b);
  if (node.kind == HIPSAN_NODE_MUL)
    return multiply(&evaluator->facts, a, b, result);
  return combine(result, 1, &a, node.kind == HIPSAN_NODE_ADD ? 1 : -1, &b);
}

bool evaluate_operator(Evaluator *evaluator, HipsanNode node, Form *result) {
  HipsanNodeKind kind = node.kind;
  switch (kind) {
  case HIPSAN_NODE_ADD:
  case HIPSAN_NODE_SUB:
  case HIPSAN_NODE_MUL:
    return arithmetic(evaluator, node, result);
  case HIPSAN_NODE_UDIV:
  case HIPSAN_NODE_UREM:
    return division(evaluator, node, false, kind == HIPSAN_NODE_UREM, result);
  case HIPSAN_NODE_SDIV:
  case HIPSAN_NODE_SREM:
    return division(evaluator, node, true, kind == HIPSAN_NODE_SREM, result);
  case HIPSAN_NODE_SHL:
  case HIPSAN_NODE_LSHR:
  case HIPSAN_NODE_ASHR:
    return shift(evaluator, node, result);
  case HIPSAN_NODE_AND:
  case HIPSAN_NODE_OR:
  case HIPSAN_NODE_XOR:
    return bitwise(evaluator, node, result);
  case HIPSAN_NODE_UMIN:
  case HIPSAN_NODE_UMAX:
    return extreme(evaluator, node, false, kind == HIPSAN_NODE_UMAX, result);
  case HIPSAN_NODE_SMIN:
  case HIPSAN_NODE_SMAX:
    return extreme(evaluator, node, true, kind == HIPSAN_NODE_SMAX, result);
  case HIPSAN_NODE_ZEXT:
  case HIPSAN_NODE_SEXT:
    *result = exact_value(evaluator, node.a, kind == HIPSAN_NODE_SEXT);
    return true;
  case HIPSAN_NODE_TRUNC:
    *result = evaluate(evaluator, node.a);
    return true;
  default:
    return false;
  }
}
