// Loops. A counter is limited by induction; a loop that halves or doubles is
// followed iteration by iteration.
#include "evaluator.h"

enum { MOST_ITERATIONS = 66, MOST_LIMITS = 4, MOST_RECURRENCES = 8 };

// The guess that the margin in iteration k is first + step * k.
typedef struct {
  uint32_t comparison;
  Form first;
  Wide step;
} Guess;

static bool guess_margin(Evaluator *evaluator, HipsanNode limit, Guess *guess) {
  Form second;
  guess->comparison = limit.a;
  if (!margin(evaluator, limit.b, &guess->first))
    return false;
  // The second iteration may not exist, so its operands are not made exact.
  HipsanNode early = evaluator->nodes[limit.b],
             late = evaluator->nodes[limit.c];
  if (late.kind != early.kind)
    return false;
  Mark mark = mark_of(evaluator);
  assume(evaluator, limit.b);
  Form before = evaluate(evaluator, early.a),
       after = evaluate(evaluator, late.a);
  bool known = combine(&second, 1, &after, -1, &before) && !second.count;
  guess->step = second.constant;
  before = evaluate(evaluator, early.b);
  after = evaluate(evaluator, late.b);
  known = known && combine(&second, 1, &after, -1, &before) && !second.count;
  guess->step -= second.constant;
  restore(evaluator, mark);
  return known && guess->step;
}

// What must be at most 0 in each iteration, given that all earlier ones went
// on.
static bool invariant(Evaluator *evaluator, const Guess *guess,
                      const Form *counter, Form *result) {
  Facts *facts = &evaluator->facts;
  Form start = guess->first;
  Wide step = guess->step;
  if (evaluator->nodes[guess->comparison].kind == HIPSAN_NODE_NE) {
    // The margin must reach 0 exactly, not step over it.
    if (step < 0) {
      start = negated(start);
      step = -step;
    }
    if (step > INT64_MAX || common_factor(&start, (uint64_t)step) != step ||
        start.constant % step || !is_at_most(facts, &start, 0))
      return false;
  } else {
    if (step < 0)
      return false;
    // The first iteration runs untested, unless a guard before the loop did.
    start.constant -= step;
    if (!is_at_most(facts, &start, 0))
      start.constant -= upper_bound(facts, &start);
  }
  return combine(result, 1, &start, step, counter);
}

// If the guess is exact wherever the invariant holds, the invariant holds in
// the next iteration too. That fails if an operand can wrap around.
static void apply_limit(Evaluator *evaluator, const Guess *guess,
                        const Form *counter) {
  Mark mark = mark_of(evaluator);
  Form limit, expected, actual;
  if (!invariant(evaluator, guess, counter, &limit) ||
      !assume_at_most_zero(&evaluator->facts, limit) ||
      !combine(&expected, 1, &guess->first, guess->step, counter) ||
      !margin(evaluator, guess->comparison, &actual) ||
      !same_form(&expected, &actual))
    restore(evaluator, mark);
}

Form evaluate_counter(Evaluator *evaluator, uint32_t index) {
  Guess guesses[MOST_LIMITS];
  int count = 0;
  HipsanNode list = evaluator->nodes[evaluator->nodes[index].a];
  for (int i = 0; i < MOST_LIMITS && list.kind == HIPSAN_NODE_LIST;
       ++i, list = evaluator->nodes[list.b]) {
    HipsanNode limit = evaluator->nodes[list.a];
    count += limit.kind == HIPSAN_NODE_LIMIT &&
             guess_margin(evaluator, limit, &guesses[count]);
  }
  // No loop ever runs this long.
  Form counter = new_atom(&evaluator->facts, 0, power_of_two(62));
  bind_node(evaluator, index, counter);
  for (int i = 0; i < count; ++i)
    apply_limit(evaluator, &guesses[i], &counter);
  return counter;
}

typedef struct {
  HipsanNode loop;
  uint32_t recurrences[MOST_RECURRENCES];
  Form values[MOST_RECURRENCES];
  int count;
  bool is_decided; // each iteration but the last surely went on
} Walk;

typedef enum { WALK_ENDED, WALK_ENDLESS, WALK_STOPPED } WalkEnd;

static void open_walk(Evaluator *evaluator, uint32_t loop, Walk *walk) {
  const HipsanNode *nodes = evaluator->nodes;
  walk->loop =
      nodes[loop].kind == HIPSAN_NODE_SHORT_LOOP ? nodes[loop] : nodes[0];
  walk->count = 0;
  for (HipsanNode list = nodes[walk->loop.b];
       walk->count < MOST_RECURRENCES && list.kind == HIPSAN_NODE_LIST &&
       nodes[list.a].kind == HIPSAN_NODE_RECURRENCE;
       list = nodes[list.b])
    walk->recurrences[walk->count++] = list.a;
}

// Facts pile up from one iteration to the next; values are forgotten. Leaves
// the last iteration's values in `walk`.
static WalkEnd iterate(Evaluator *evaluator, Walk *walk, LoopBody *body,
                       void *context) {
  for (int i = 0; i < walk->count; ++i)
    walk->values[i] =
        evaluate(evaluator, evaluator->nodes[walk->recurrences[i]].a);
  walk->is_decided = walk->loop.bits;
  int bindings = evaluator->binding_count;
  for (int iteration = 0;
       iteration < MOST_ITERATIONS && evaluator->facts.fuel >= 0; ++iteration) {
    unbind(evaluator, bindings);
    bind_node(evaluator, walk->loop.a, constant_form(iteration));
    for (int i = 0; i < walk->count; ++i)
      bind_node(evaluator, walk->recurrences[i], walk->values[i]);
    if (body && !body(evaluator, context))
      return WALK_STOPPED;
    bool surely = must_hold(evaluator, walk->loop.c);
    if (!surely && !assume(evaluator, walk->loop.c))
      return WALK_ENDED;
    walk->is_decided &= surely;
    for (int i = 0; i < walk->count; ++i)
      walk->values[i] =
          evaluate(evaluator, evaluator->nodes[walk->recurrences[i]].b);
  }
  return WALK_ENDLESS;
}

static WalkEnd walk_loop(Evaluator *evaluator, Walk *walk, LoopBody *body,
                         void *context) {
  Mark mark = mark_of(evaluator);
  WalkEnd end = iterate(evaluator, walk, body, context);
  restore(evaluator, mark);
  return end;
}

bool for_each_iteration(Evaluator *evaluator, uint32_t loop, LoopBody *body,
                        void *context) {
  Walk walk;
  open_walk(evaluator, loop, &walk);
  if (walk_loop(evaluator, &walk, NULL, NULL) == WALK_ENDED)
    return walk_loop(evaluator, &walk, body, context) == WALK_ENDED;

  // Too long to follow: one pass for all iterations, knowing only the counter.
  Mark mark = mark_of(evaluator);
  for (int i = 0; i < walk.count; ++i)
    bind_node(
        evaluator, walk.recurrences[i],
        any_bits(evaluator, evaluator->nodes[walk.recurrences[i]].bits, true));
  bool safe = body(evaluator, context);
  restore(evaluator, mark);
  return safe;
}

Form evaluate_after_loop(Evaluator *evaluator, uint32_t recurrence) {
  Walk walk;
  open_walk(evaluator, evaluator->nodes[recurrence].c, &walk);
  if (walk_loop(evaluator, &walk, NULL, NULL) == WALK_ENDED && walk.is_decided)
    for (int i = 0; i < walk.count; ++i)
      if (walk.recurrences[i] == recurrence && !walk.values[i].count)
        return walk.values[i];
  return any_bits(evaluator, evaluator->nodes[recurrence].bits, true);
}
