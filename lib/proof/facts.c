#include "facts.h"

// Eliminations for one bound; a search that runs out keeps the best so far.
enum { SEARCH_BUDGET = 160, DERIVATION_DEPTH = 2 };
#define NO_GOAL (-((Wide)1 << 75))

void restore_facts(Facts *facts, FactCounts mark) {
  for (int i = facts->counts.narrowings; i-- > mark.narrowings;)
    facts->ranges[facts->narrowings[i].atom] = facts->narrowings[i].before;
  facts->counts = mark;
}

Form new_atom(Facts *facts, Wide low, Wide high) {
  if (facts->counts.atoms == MOST_ATOMS) {
    facts->fuel = -1;
    return constant_form(0);
  }
  int atom = facts->counts.atoms++;
  facts->ranges[atom] = (Range){low, high};
  return (Form){.factors = {1}, .atoms = {atom}, .count = 1};
}

Form any_value(Facts *facts, Wide low, Wide high) {
  return low >= high ? constant_form(low) : new_atom(facts, low, high);
}

static Wide largest_term(const Facts *facts, int atom, int64_t factor) {
  return factor *
         (factor > 0 ? facts->ranges[atom].high : facts->ranges[atom].low);
}

static Wide upper_by_ranges(const Facts *facts, const Form *form) {
  Wide sum = form->constant;
  for (int i = 0; i < form->count; ++i)
    sum += largest_term(facts, form->atoms[i], form->factors[i]);
  return sum;
}

static int newest_atom(const Form *form) {
  return form->atoms[form->count - 1];
}

static int64_t newest_factor(const Form *form) {
  return form->factors[form->count - 1];
}

// Sets `*out` to `*weight` times `form`, plus the multiple of `other` that
// cancels their newest atom.
static bool eliminate(Form *out, Wide *weight, const Form *form,
                      const Form *other) {
  int64_t own = newest_factor(form), theirs = newest_factor(other);
  int64_t common = (int64_t)common_divisor(own < 0 ? -own : own,
                                           theirs < 0 ? -theirs : theirs);
  *weight = (theirs < 0 ? -theirs : theirs) / common;
  return combine(out, *weight, form, (theirs < 0 ? own : -own) / common, other);
}

static Wide scaled_goal(Wide goal, Wide weight) {
  if (goal <= NO_GOAL || goal >= -NO_GOAL)
    return NO_GOAL;
  return goal * weight + weight - 1;
}

// Stops as soon as it has a bound of at most `goal`.
static Wide search_upper(Facts *facts, const Form *form, Wide goal,
                         int *budget) {
  Wide best = upper_by_ranges(facts, form);
  if (best <= goal || !form->count || !facts->counts.constraints ||
      --*budget < 0)
    return best;
  // The form takes only values that its factors' common divisor allows.
  Wide stride = common_factor(form, 0);
  for (int i = facts->counts.constraints; i-- > 0 && best > goal;) {
    const Form *constraint = &facts->constraints[i];
    Form rest;
    Wide weight;
    if (newest_atom(constraint) != newest_atom(form) ||
        (newest_factor(constraint) < 0) != (newest_factor(form) < 0) ||
        !eliminate(&rest, &weight, form, constraint))
      continue;
    Wide bound = floor_divide(
        search_upper(facts, &rest, scaled_goal(goal, weight), budget), weight);
    best = wide_min(best,
                    form->constant +
                        floor_divide(bound - form->constant, stride) * stride);
  }
  if (best <= goal || form->count == 1)
    return best;
  Form rest = *form;
  --rest.count;
  rest.constant += largest_term(facts, newest_atom(form), newest_factor(form));
  return wide_min(best, search_upper(facts, &rest, goal, budget));
}

static Wide find_upper(Facts *facts, const Form *form, Wide goal) {
  int budget = SEARCH_BUDGET;
  Wide bound = search_upper(facts, form, goal, &budget);
  facts->fuel -= 1 + SEARCH_BUDGET - budget;
  return bound;
}

Wide upper_bound(Facts *facts, const Form *form) {
  return find_upper(facts, form, NO_GOAL);
}

bool is_at_most(Facts *facts, const Form *form, Wide limit) {
  return find_upper(facts, form, limit) <= limit;
}

bool is_at_least(Facts *facts, const Form *form, Wide limit) {
  Form opposite = negated(*form);
  return is_at_most(facts, &opposite, -limit);
}

bool is_within(Facts *facts, const Form *form, Wide low, Wide high) {
  if (!form->count)
    return low <= form->constant && form->constant <= high;
  return is_at_most(facts, form, high) && is_at_least(facts, form, low);
}

Range range_of(Facts *facts, const Form *form) {
  Form opposite = negated(*form);
  return (Range){-upper_bound(facts, &opposite), upper_bound(facts, form)};
}

// Gives each atom what the others leave for it.
static void narrow_ranges(Facts *facts, const Form *constraint) {
  Form opposite = negated(*constraint);
  Wide slack = upper_by_ranges(facts, &opposite);
  for (int i = 0; i < constraint->count; ++i) {
    int64_t factor = constraint->factors[i],
            size = factor < 0 ? -factor : factor;
    Range *range = &facts->ranges[constraint->atoms[i]];
    if ((range->high - range->low) * size <= slack ||
        facts->counts.narrowings == MOST_NARROWINGS)
      continue;
    facts->narrowings[facts->counts.narrowings].atom = constraint->atoms[i];
    facts->narrowings[facts->counts.narrowings++].before = *range;
    if (factor > 0)
      range->high = range->low + floor_divide(slack, size);
    else
      range->low = range->high - floor_divide(slack, size);
  }
}

static bool add_constraint(Facts *facts, Form form, int depth) {
  if (upper_by_ranges(facts, &form) <= 0)
    return true;
  int64_t common = (int64_t)common_factor(&form, 0);
  if (common > 1) {
    for (int i = 0; i < form.count; ++i)
      form.factors[i] /= common;
    form.constant = -floor_divide(-form.constant, common);
  }
  if (is_at_least(facts, &form, 1))
    return false;
  narrow_ranges(facts, &form);
  int known = facts->counts.constraints;
  if (form.count > 1 && known < MOST_CONSTRAINTS)
    facts->constraints[facts->counts.constraints++] = form;

  // A limit on a quotient or a counter also limits what it was made from.
  for (int i = 0; i < known && depth > 0; ++i) {
    const Form *other = &facts->constraints[i];
    Form derived;
    Wide weight;
    if (newest_atom(other) == newest_atom(&form) &&
        (newest_factor(other) < 0) != (newest_factor(&form) < 0) &&
        eliminate(&derived, &weight, &form, other) &&
        !add_constraint(facts, derived, depth - 1))
      return false;
  }
  return true;
}

bool assume_at_most_zero(Facts *facts, Form form) {
  return add_constraint(facts, form, DERIVATION_DEPTH);
}

bool assume_ordered(Facts *facts, const Form *smaller, Wide gap,
                    const Form *larger) {
  Form difference;
  if (!combine(&difference, 1, smaller, -1, larger))
    return true;
  difference.constant += gap;
  return assume_at_most_zero(facts, difference);
}

// Keeps `form` between 0 and `most`. A definition says nothing new about older
// atoms, so nothing is derived from it.
static void define(Facts *facts, Form form, Wide most) {
  if (facts->counts.constraints + 2 > MOST_CONSTRAINTS)
    return;
  facts->constraints[facts->counts.constraints++] = negated(form);
  form.constant -= most;
  facts->constraints[facts->counts.constraints++] = form;
}

// For a dividend whose factors share nothing with the divisor.
static bool divide_reduced(Facts *facts, const Form *dividend, Wide divisor,
                           Division *result) {
  for (int i = 0; i < facts->counts.divisions; ++i) {
    if (facts->divisions[i].divisor == divisor &&
        same_form(&facts->divisions[i].dividend, dividend)) {
      *result = facts->divisions[i];
      return true;
    }
  }
  Range range = range_of(facts, dividend);
  Wide low = floor_divide(range.low, divisor),
       high = floor_divide(range.high, divisor);
  if (low < -power_of_two(64) || high > power_of_two(64))
    return false;
  *result = (Division){.dividend = *dividend,
                       .divisor = divisor,
                       .quotient = any_value(facts, low, high)};
  Form exact, error;
  if (!combine(&exact, 1, dividend, -divisor, &result->quotient))
    return false;
  result->remainder = exact;
  if (result->quotient.count) {
    // An atom of its own gives the remainder its exact range.
    define(facts, exact, divisor - 1);
    result->remainder = new_atom(facts, 0, divisor - 1);
    if (result->remainder.count &&
        combine(&error, 1, &result->remainder, -1, &exact))
      define(facts, error, 0);
    if (facts->counts.divisions < MOST_DIVISIONS)
      facts->divisions[facts->counts.divisions++] = *result;
  }
  return true;
}

bool divide(Facts *facts, const Form *dividend, Wide divisor,
            Division *result) {
  Form whole = constant_form(floor_divide(dividend->constant, divisor));
  Form rest = constant_form(dividend->constant - whole.constant * divisor);
  if (!dividend->count) {
    *result = (Division){.quotient = whole, .remainder = rest};
    return true;
  }
  if (divisor > INT64_MAX)
    return false;
  for (int i = 0; i < dividend->count; ++i) {
    int64_t factor = dividend->factors[i];
    Form *part = factor % (int64_t)divisor ? &rest : &whole;
    part->atoms[part->count] = dividend->atoms[i];
    part->factors[part->count++] =
        part == &rest ? factor : factor / (int64_t)divisor;
  }
  // What the factors share with the divisor stays in the remainder's factor.
  int64_t common = (int64_t)common_factor(&rest, (uint64_t)divisor);
  Form low_part = constant_form(rest.constant % common);
  rest.constant /= common;
  for (int i = 0; i < rest.count; ++i)
    rest.factors[i] /= common;
  return divide_reduced(facts, &rest, divisor / common, result) &&
         combine(&result->quotient, 1, &result->quotient, 1, &whole) &&
         combine(&result->remainder, common, &result->remainder, 1, &low_part);
}
