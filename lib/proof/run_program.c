#include "program.h"

// Some tens of milliseconds, spent once for each new set of values.
enum { FUEL = 400000 };
enum { MOST_SPLITS = 4 };

static bool is_access_safe(Evaluator *evaluator, const HipsanStep *step) {
  Facts *facts = &evaluator->facts;
  Form offset = evaluate(evaluator, step->node), size;
  Wide start = 0;        // of the object, as an offset
  uint64_t low_bits = 0; // of the address at offset 0
  if (step->kind == HIPSAN_STEP_SIZED_ACCESS) {
    size = exact_value(evaluator, step->object, false);
  } else {
    HipsanBounds bounds = evaluator->input->bounds[step->object];
    low_bits = evaluator->input->pointers[step->object];
    start = (int64_t)(bounds.base - low_bits);
    size = constant_form(hipsan_extent_size(bounds.extent));
  }
  if (common_factor(&offset, step->alignment) != step->alignment ||
      (low_bits + (uint64_t)offset.constant + step->residue) &
          (step->alignment - 1))
    return false;
  if (step->widened) {
    if (size.count)
      return false;
    Wide end = start + size.constant;
    start += -(low_bits + start) & 3;
    size.constant = end - ((low_bits + end) & 3) - start;
  }

  offset.constant += step->begin - start;
  Form length = exact_value(evaluator, step->length, false), excess;
  return is_at_least(facts, &offset, 0) &&
         combine(&excess, 1, &offset, 1, &length) &&
         combine(&excess, 1, &excess, -1, &size) &&
         is_at_most(facts, &excess, -(Wide)step->bytes);
}

typedef struct {
  const Program *program;
  uint32_t first, end;
} Steps;

static bool are_safe(Evaluator *evaluator, void *context);

static uint32_t first_alternative(const HipsanNode *nodes, uint32_t condition,
                                  int depth) {
  HipsanNode node = nodes[condition];
  if (node.kind != HIPSAN_NODE_BOTH || !depth)
    return node.kind == HIPSAN_NODE_EITHER ? condition : 0;
  return first_alternative(nodes, node.a, depth - 1)
             ?: first_alternative(nodes, node.b, depth - 1);
}

// Facts cannot hold "a or b", so each gets a proof of its own if need be.
static bool are_safe_if(Evaluator *evaluator, uint32_t condition, Steps *steps,
                        int splits) {
  Mark mark = mark_of(evaluator);
  bool safe = !assume(evaluator, condition) || are_safe(evaluator, steps);
  uint32_t either = safe || !splits ? 0
                                    : first_alternative(evaluator->nodes,
                                                        condition, MOST_SPLITS);
  if (either)
    safe =
        are_safe_if(evaluator, evaluator->nodes[either].a, steps, splits - 1) &&
        are_safe_if(evaluator, evaluator->nodes[either].b, steps, splits - 1);
  restore(evaluator, mark);
  return safe;
}

static bool are_safe(Evaluator *evaluator, void *context) {
  const Steps *steps = context;
  const Program *program = steps->program;
  if (!descend(evaluator))
    return false;
  bool safe = true;
  for (uint32_t i = steps->first; i < steps->end && safe; ++i) {
    const HipsanStep *step = &program->steps[i];
    if (step->kind > HIPSAN_STEP_END) {
      safe = is_access_safe(evaluator, step);
      continue;
    }
    Steps inner = {program, i + 1, program->ends[i]};
    safe = step->kind == HIPSAN_STEP_LOOP
               ? for_each_iteration(evaluator, step->node, are_safe, &inner)
               : are_safe_if(evaluator, step->node, &inner, MOST_SPLITS);
    i = inner.end;
  }
  --evaluator->depth;
  return safe && evaluator->facts.fuel >= 0;
}

static bool prove_box(Evaluator *evaluator, Steps steps, const Box *box,
                      int64_t *fuel) {
  start_evaluation(evaluator, box, *fuel);
  bool safe = are_safe(evaluator, &steps);
  unbind(evaluator, 0);
  *fuel = evaluator->facts.fuel - 1;
  return safe;
}

// An axis of the grid, or of the block, to split. Returns -1 if there is none.
static int choose_axis(const Box *box, const Box *launch, int first_axis) {
  int best = -1;
  uint64_t best_score = 0;
  for (int axis = first_axis; axis < first_axis + 3; ++axis) {
    uint64_t width = box->last[axis] - box->first[axis];
    uint64_t borders =
        2 * (box->last[axis] == launch->last[axis]) + !box->first[axis];
    if (width && (borders << 32 | width) > best_score) {
      best = axis;
      best_score = borders << 32 | width;
    }
  }
  return best;
}

// Borders are the usual special cases, so they are split off first.
static uint32_t end_of_first_part(const Box *box, const Box *launch, int axis) {
  if (box->last[axis] == launch->last[axis])
    return box->last[axis] - 1;
  return box->first[axis]
             ? box->first[axis] + (box->last[axis] - box->first[axis]) / 2
             : 0;
}

// For a box that failed as a whole.
static bool prove_parts(Evaluator *evaluator, Steps steps, Box box,
                        const Box *launch, int64_t *fuel) {
  Box one_block = box;
  for (int axis = 0; axis < 3; ++axis)
    one_block.last[axis] = box.first[axis];
  int axis = choose_axis(&box, launch, 0);
  if (axis < 0 || !prove_box(evaluator, steps, &one_block, fuel))
    axis = choose_axis(&box, launch, 3);
  if (axis < 0 || *fuel < 0)
    return false;
  Box parts[2] = {box, box};
  parts[0].last[axis] = end_of_first_part(&box, launch, axis);
  parts[1].first[axis] = parts[0].last[axis] + 1;
  // Overflows are mostly at the far end, and the first one ends the search.
  for (int i = 2; i-- > 0;)
    if (!prove_box(evaluator, steps, &parts[i], fuel) &&
        !prove_parts(evaluator, steps, parts[i], launch, fuel))
      return false;
  return true;
}

HipsanVerdict run_program(const Program *program, Evaluator *evaluator,
                          int64_t *splitting_fuel) {
  Box launch = {0};
  for (int axis = 0; axis < AXES; ++axis) {
    uint32_t size =
        (axis < 3 ? evaluator->input->grid : evaluator->input->block)[axis % 3];
    launch.last[axis] = size ? size - 1 : 0;
  }
  int64_t fuel = FUEL;
  Steps steps = {program, 0, program->header.static_steps};
  if (!prove_box(evaluator, steps, &launch, &fuel) &&
      !prove_parts(evaluator, steps, launch, &launch, splitting_fuel))
    return HIPSAN_PROVED_NOTHING;
  steps = (Steps){program, steps.end, steps.end + program->header.data_steps};
  return program->header.is_complete &&
                 prove_box(evaluator, steps, &launch, &fuel)
             ? HIPSAN_PROVED_ALL
             : HIPSAN_PROVED_STATIC;
}
