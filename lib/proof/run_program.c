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

static bool prove_steps(Evaluator *evaluator, Steps steps) {
  start_evaluation(evaluator, FUEL);
  bool safe = are_safe(evaluator, &steps);
  unbind(evaluator, 0);
  return safe;
}

HipsanVerdict run_program(const Program *program, Evaluator *evaluator) {
  uint32_t middle = program->header.static_steps;
  if (!prove_steps(evaluator, (Steps){program, 0, middle}))
    return HIPSAN_PROVED_NOTHING;
  return program->header.is_complete &&
                 prove_steps(evaluator,
                             (Steps){program, middle,
                                     middle + program->header.data_steps})
             ? HIPSAN_PROVED_ALL
             : HIPSAN_PROVED_STATIC;
}
