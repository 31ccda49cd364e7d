#include "program.h"

#include <stdlib.h>

enum { MOST_NESTING = 512 };

static bool is_valid_node(HipsanNode node, uint32_t node_count,
                          const HipsanKernelEntry *kernel,
                          const HipsanArgumentEntry *arguments) {
  bool is_integer =
      node.kind != HIPSAN_NODE_NONE && node.kind <= HIPSAN_NODE_CHOICE;
  if (node.kind >= HIPSAN_NODE_KINDS || node.bits > 64 ||
      (is_integer && !node.bits))
    return false;
  if (node.kind == HIPSAN_NODE_ARGUMENT)
    return node.a < kernel->arguments.count &&
           (uint64_t)node.b + (node.bits + 7) / 8 <= arguments[node.a].bytes;
  if (node.kind >= HIPSAN_NODE_BLOCK && node.kind <= HIPSAN_NODE_BLOCK_SIZE)
    return node.a < 3;
  if (node.kind == HIPSAN_NODE_NONE)
    return !node.a && !node.b && !node.c;
  return node.kind < HIPSAN_NODE_ADD ||
         (node.a < node_count && node.b < node_count && node.c < node_count);
}

static bool is_valid_step(const HipsanStep *step, uint32_t node_count,
                          uint32_t slot_count) {
  if (step->kind >= HIPSAN_STEP_KINDS || step->node >= node_count)
    return false;
  return step->kind <= HIPSAN_STEP_END ||
         (step->object < (step->kind == HIPSAN_STEP_SIZED_ACCESS
                              ? node_count
                              : slot_count) &&
          step->length < node_count && step->alignment &&
          step->alignment <= 16 && !(step->alignment & (step->alignment - 1)));
}

static bool match_ends(Program *program, uint32_t first, uint32_t count) {
  uint32_t open[MOST_NESTING], depth = 0;
  for (uint32_t i = first; i < first + count; ++i) {
    if (program->steps[i].kind == HIPSAN_STEP_END) {
      if (!depth)
        return false;
      program->ends[open[--depth]] = i;
    } else if (program->steps[i].kind < HIPSAN_STEP_END) {
      if (depth == MOST_NESTING)
        return false;
      open[depth++] = i;
    }
  }
  return !depth;
}

bool read_program(Program *program, const HipsanKernelEntry *kernel,
                  const HipsanArgumentEntry *arguments, const uint32_t *words) {
  uint64_t bytes = (uint64_t)kernel->proof_words.count * sizeof *words;
  if (bytes < sizeof(HipsanProofHeader))
    return false;
  HipsanProofHeader header = program->header =
      *(const HipsanProofHeader *)words;
  uint64_t step_count = (uint64_t)header.static_steps + header.data_steps;
  if (!header.node_count ||
      bytes != sizeof header + header.node_count * sizeof(HipsanNode) +
                   step_count * sizeof(HipsanStep))
    return false;
  program->nodes = (const HipsanNode *)((const HipsanProofHeader *)words + 1);
  program->steps = (const HipsanStep *)(program->nodes + header.node_count);
  for (uint32_t i = 0; i < header.node_count; ++i)
    if (!is_valid_node(program->nodes[i], header.node_count, kernel, arguments))
      return false;
  for (uint32_t i = 0; i < step_count; ++i)
    if (!is_valid_step(&program->steps[i], header.node_count,
                       kernel->slots.count))
      return false;
  program->ends = calloc(step_count + 1, sizeof *program->ends);
  return program->ends && program->nodes[0].kind == HIPSAN_NODE_NONE &&
         match_ends(program, 0, header.static_steps) &&
         match_ends(program, header.static_steps, header.data_steps);
}
