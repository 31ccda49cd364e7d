// Mutates the proof words of real kernels, inside their table, and proves a
// launch whose values come from the table's strings.
#include "fuzz.h"
#include "proof/prover.h"
#include "runtime/table.h"

enum { MOST_ENTRIES = 32,
       MOST_ARGUMENT_BYTES = 256 };

// Small numbers, which proofs are about, and the extremes, which overflow.
static uint64_t pick(const Table *table, size_t *cursor) {
  static const uint64_t extremes[] = {INT32_MAX, UINT32_MAX, (uint64_t)INT32_MIN, INT64_MAX,
                                      (uint64_t)INT64_MIN, UINT64_MAX, 1024, 1 << 20};
  uint8_t byte = table->strings[(*cursor)++ % table->header->strings.count];
  return byte < 128 ? byte : extremes[byte % 8];
}

static void prove_launch(const Table *table, const HipsanKernelEntry *kernel, HipsanProver *prover) {
  void *arguments[MOST_ENTRIES] = {0};
  uint64_t pointers[MOST_ENTRIES];
  HipsanBounds bounds[MOST_ENTRIES];
  HipsanProofInput input = {.arguments = arguments, .pointers = pointers, .bounds = bounds};
  size_t cursor = kernel->name;
  for (uint32_t i = 0; i < kernel->arguments.count; i++) {
    size_t bytes = table->arguments[kernel->arguments.first + i].bytes;
    uint64_t value = pick(table, &cursor);
    // Exactly as large as the argument, so that ASan sees a read past it.
    arguments[i] = calloc(bytes, 1);
    memcpy(arguments[i], &value, bytes < sizeof value ? bytes : sizeof value);
  }
  for (uint32_t i = 0; i < kernel->slots.count; i++) {
    bounds[i] = (HipsanBounds){UINT64_C(0x7f0000000000), pick(table, &cursor) << 12 & HIPSAN_SIZE_MASK};
    pointers[i] = bounds[i].base + pick(table, &cursor) * 4;
  }
  for (int i = 0; i < 3; i++) {
    input.grid[i] = (uint32_t)pick(table, &cursor);
    input.block[i] = (uint32_t)pick(table, &cursor);
  }
  input.dynamic_shared_bytes = pick(table, &cursor);
  HipsanVerdict verdict = hipsan_prove(prover, &input);
  assert(verdict <= HIPSAN_PROVED_ALL && verdict == hipsan_prove(prover, &input));
  for (uint32_t i = 0; i < kernel->arguments.count; i++)
    free(arguments[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Table table;
  if (table_open(&table, data, size))
    return -1;
  for (uint32_t i = 0; i < table.header->kernels.count; i++) {
    const HipsanKernelEntry *kernel = &table.kernels[i];
    if (kernel->arguments.count > MOST_ENTRIES || kernel->slots.count > MOST_ENTRIES ||
        kernel->argument_bytes > MOST_ARGUMENT_BYTES)
      continue;
    HipsanProver *prover = hipsan_prover_create(kernel, table.arguments + kernel->arguments.first,
                                                table.proof_words + kernel->proof_words.first);
    if (prover)
      prove_launch(&table, kernel, prover);
    hipsan_prover_destroy(prover);
  }
  return 0;
}
