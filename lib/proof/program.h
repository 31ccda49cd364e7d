// A kernel's proof words, validated, and their verdict on one launch.
#ifndef HIPSAN_PROOF_PROGRAM_H
#define HIPSAN_PROOF_PROGRAM_H

#include "evaluator.h"

typedef struct {
  HipsanProofHeader header;
  const HipsanNode *nodes;
  const HipsanStep *steps;
  uint32_t *ends; // for each IF and LOOP step, its END
} Program;

// `words` must outlive the program. Returns false if they are malformed.
bool read_program(Program *program, const HipsanKernelEntry *kernel,
                  const HipsanArgumentEntry *arguments, const uint32_t *words);

// The evaluator has its nodes, input and bindings table.
// A launch that fails as a whole is tried in parts, which uses up
// `*splitting_fuel`.
HipsanVerdict run_program(const Program *program, Evaluator *evaluator,
                          int64_t *splitting_fuel);

#endif
