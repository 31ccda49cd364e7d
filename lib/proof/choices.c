// Values that are one of several, each under its own condition.
#include "evaluator.h"

enum { MOST_ARMS = 8 };

typedef struct {
  HipsanNode node;
  Form value;
} Arm;

typedef struct {
  Arm arms[MOST_ARMS]; // that are possible
  int count;
  Range hull;
  uint64_t low_bits; // ORed over all values, to keep their alignment
} Survey;

static bool survey_arms(Evaluator *evaluator, uint32_t choice, Survey *survey) {
  survey->count = 0;
  survey->low_bits = 16;
  for (int seen = 0; choice; choice = evaluator->nodes[choice].c) {
    HipsanNode node = evaluator->nodes[choice];
    if (node.kind != HIPSAN_NODE_CHOICE || seen++ == MOST_ARMS)
      return false;
    Mark mark = mark_of(evaluator);
    if (assume(evaluator, node.b)) {
      Form value = evaluate(evaluator, node.a);
      Range range = range_of(&evaluator->facts, &value),
            hull = survey->count ? survey->hull : range;
      survey->hull = (Range){wide_min(hull.low, range.low),
                             wide_max(hull.high, range.high)};
      survey->low_bits |= common_factor(&value, 16) | (uint64_t)value.constant;
      survey->arms[survey->count++] = (Arm){node, value};
    }
    restore(evaluator, mark);
  }
  return survey->count;
}

// Whether the form outlived the arm that it was made in.
static bool is_older(const Form *form, int atoms) {
  return !form->count || form->atoms[form->count - 1] < atoms;
}

// A choice is often a minimum or maximum in disguise: where the other arm is
// taken, its value stays on one side of this arm's.
static void relate(Evaluator *evaluator, const Form *result, int outer_atoms,
                   const Form *own, const Arm *other) {
  Facts *facts = &evaluator->facts;
  if (!own->count || !is_older(own, outer_atoms) ||
      !is_older(&other->value, outer_atoms))
    return;
  Mark mark = mark_of(evaluator);
  assume(evaluator, other->node.b);
  Form excess;
  bool known = combine(&excess, 1, &other->value, -1, own);
  bool below = known && is_at_most(facts, &excess, 0),
       above = known && is_at_least(facts, &excess, 0);
  restore(evaluator, mark);
  if (below)
    assume_ordered(facts, result, 0, own);
  if (above)
    assume_ordered(facts, own, 0, result);
}

Form evaluate_choice(Evaluator *evaluator, uint32_t choice) {
  unsigned bits = evaluator->nodes[choice].bits;
  int outer_atoms = evaluator->facts.counts.atoms;
  Survey survey;
  if (!survey_arms(evaluator, choice, &survey) ||
      survey.hull.low < -power_of_two(64) ||
      survey.hull.high > power_of_two(64))
    return any_bits(evaluator, bits, true);
  if (survey.count == 1)
    return evaluate(evaluator, survey.arms[0].node.a);
  unsigned zeros = __builtin_ctzll(survey.low_bits);
  Form value = any_value(&evaluator->facts, survey.hull.low >> zeros,
                         survey.hull.high >> zeros);
  if (!scale(&value, power_of_two(zeros), &value))
    return any_bits(evaluator, bits, true);
  for (int i = 0; i < 2 && survey.count == 2; ++i)
    relate(evaluator, &value, outer_atoms, &survey.arms[i].value,
           &survey.arms[!i]);
  return value;
}
