#include "program.h"

// Some tens of milliseconds, spent once for each new set of values.
enum { FUEL = 400000 };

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
    Mark mark = mark_of(evaluator);
    safe = step->kind == HIPSAN_STEP_LOOP
               ? for_each_iteration(evaluator, step->node, are_safe, &inner)
               : !assume(evaluator, step->node) || are_safe(evaluator, &inner);
    restore(evaluator, mark);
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

static int widest_axis(const Box *box, int first) {
  int widest = first;
  for (int axis = first + 1; axis < first + 3; ++axis)
    if (box->last[axis] - box->first[axis] >
        box->last[widest] - box->first[widest])
      widest = axis;
  return widest;
}

// For a box that failed as a whole. Borders and other special cases drop out
// once they have a part to themselves.
static bool prove_halves(Evaluator *evaluator, Steps steps, Box box,
                         int64_t *fuel) {
  Box one_block = box;
  for (int axis = 0; axis < 3; ++axis)
    one_block.last[axis] = box.first[axis];
  int axis = widest_axis(&box, 0);
  if (box.first[axis] == box.last[axis] ||
      !prove_box(evaluator, steps, &one_block, fuel))
    axis = widest_axis(&box, 3);
  if (box.first[axis] == box.last[axis] || *fuel < 0)
    return false;
  Box halves[2] = {box, box};
  halves[0].last[axis] =
      box.first[axis] + (box.last[axis] - box.first[axis]) / 2;
  halves[1].first[axis] = halves[0].last[axis] + 1;
  // Overflows are mostly at the far end, and the first one ends the search.
  for (int i = 2; i-- > 0;)
    if (!prove_box(evaluator, steps, &halves[i], fuel) &&
        !prove_halves(evaluator, steps, halves[i], fuel))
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
      !prove_halves(evaluator, steps, launch, splitting_fuel))
    return HIPSAN_PROVED_NOTHING;
  steps = (Steps){program, steps.end, steps.end + program->header.data_steps};
  return program->header.is_complete &&
                 prove_box(evaluator, steps, &launch, &fuel)
             ? HIPSAN_PROVED_ALL
             : HIPSAN_PROVED_STATIC;
}
