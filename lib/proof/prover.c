// Caches verdicts by all the values that a program reads.
#include "program.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// The table grows while it helps, so that a loop of launches with changing
// arguments is proved only in its first round.
enum { FIRST_ENTRIES = 8, MOST_CACHE_BYTES = 1 << 20, GEOMETRY_WORDS = 4 };

// For all of a kernel's launches together, so that one whose arguments keep
// changing does not hold up the host each time.
enum { SPLITTING_FUEL = 200000 };

struct HipsanProver {
  Program program;
  uint32_t *words;
  HipsanNode *argument_nodes;
  uint32_t argument_node_count, slot_count;
  uint16_t *current;
  int64_t splitting_fuel;

  pthread_mutex_t lock;
  size_t key_words, entry_count, misses;
  uint64_t *key;
  uint64_t *entries; // each a key, then its verdict plus one
};

// Too large for a stack, and only ever needed by one launch at a time.
static pthread_mutex_t evaluator_lock = PTHREAD_MUTEX_INITIALIZER;
static Evaluator evaluator;

static bool resize_cache(HipsanProver *prover, size_t entry_count) {
  uint64_t *entries =
      calloc(entry_count * (prover->key_words + 1), sizeof *entries);
  if (!entries)
    return false;
  free(prover->entries);
  prover->entries = entries;
  prover->entry_count = entry_count;
  prover->misses = 0;
  return true;
}

static bool load(HipsanProver *prover, const HipsanKernelEntry *kernel,
                 const HipsanArgumentEntry *arguments, const uint32_t *words) {
  size_t bytes = kernel->proof_words.count * sizeof *words;
  prover->words = malloc(bytes);
  if (!prover->words || !read_program(&prover->program, kernel, arguments,
                                      memcpy(prover->words, words, bytes)))
    return false;
  uint32_t node_count = prover->program.header.node_count;
  prover->current = calloc(node_count, sizeof *prover->current);
  prover->argument_nodes = calloc(node_count, sizeof *prover->argument_nodes);
  if (!prover->current || !prover->argument_nodes)
    return false;
  for (uint32_t i = 0; i < node_count; ++i)
    if (prover->program.nodes[i].kind == HIPSAN_NODE_ARGUMENT)
      prover->argument_nodes[prover->argument_node_count++] =
          prover->program.nodes[i];
  prover->splitting_fuel = SPLITTING_FUEL;
  prover->slot_count = kernel->slots.count;
  prover->key_words = GEOMETRY_WORDS + prover->argument_node_count +
                      2 * (size_t)prover->slot_count;
  prover->key = calloc(prover->key_words, sizeof *prover->key);
  return prover->key && resize_cache(prover, FIRST_ENTRIES);
}

HipsanProver *hipsan_prover_create(const HipsanKernelEntry *kernel,
                                   const HipsanArgumentEntry *arguments,
                                   const uint32_t *words) {
  HipsanProver *prover = calloc(1, sizeof *prover);
  if (!prover)
    return NULL;
  pthread_mutex_init(&prover->lock, NULL);
  if (!kernel->proof_words.count || load(prover, kernel, arguments, words))
    return prover;
  hipsan_prover_destroy(prover);
  return NULL;
}

void hipsan_prover_destroy(HipsanProver *prover) {
  if (!prover)
    return;
  pthread_mutex_destroy(&prover->lock);
  free(prover->program.ends);
  free(prover->words);
  free(prover->argument_nodes);
  free(prover->current);
  free(prover->key);
  free(prover->entries);
  free(prover);
}

static void fill_key(HipsanProver *prover, const HipsanProofInput *input) {
  uint64_t *word = prover->key;
  for (int i = 0; i < 3; ++i)
    *word++ = (uint64_t)input->grid[i] << 32 | input->block[i];
  *word++ = input->dynamic_shared_bytes;
  for (uint32_t i = 0; i < prover->argument_node_count; ++i)
    *word++ = read_argument(input, prover->argument_nodes[i]);
  for (uint32_t i = 0; i < prover->slot_count; ++i) {
    *word++ = input->pointers[i] - input->bounds[i].base;
    *word++ = hipsan_extent_size(input->bounds[i].extent) << 4 |
              (input->pointers[i] & 15);
  }
}

static uint64_t *entry_for_key(const HipsanProver *prover) {
  uint64_t hash = 0;
  for (size_t i = 0; i < prover->key_words; ++i)
    hash = (hash ^ hash >> 32 ^ prover->key[i]) * UINT64_C(0x9e3779b97f4a7c15);
  return prover->entries +
         (hash >> 32 & (prover->entry_count - 1)) * (prover->key_words + 1);
}

static HipsanVerdict evaluate_launch(HipsanProver *prover,
                                     const HipsanProofInput *input) {
  pthread_mutex_lock(&evaluator_lock);
  evaluator.nodes = prover->program.nodes;
  evaluator.input = input;
  evaluator.current = prover->current;
  HipsanVerdict verdict =
      run_program(&prover->program, &evaluator, &prover->splitting_fuel);
  pthread_mutex_unlock(&evaluator_lock);
  return verdict;
}

HipsanVerdict hipsan_prove(HipsanProver *prover,
                           const HipsanProofInput *input) {
  if (!prover->words)
    return HIPSAN_PROVED_NOTHING;
  pthread_mutex_lock(&prover->lock);
  size_t key_bytes = prover->key_words * sizeof *prover->key;
  fill_key(prover, input);
  uint64_t *entry = entry_for_key(prover);
  if (!entry[prover->key_words] || memcmp(entry, prover->key, key_bytes) != 0) {
    if (++prover->misses > prover->entry_count / 2 &&
        4 * prover->entry_count * key_bytes <= MOST_CACHE_BYTES &&
        resize_cache(prover, 4 * prover->entry_count))
      entry = entry_for_key(prover);
    memcpy(entry, prover->key, key_bytes);
    entry[prover->key_words] = evaluate_launch(prover, input) + 1;
  }
  HipsanVerdict verdict = (HipsanVerdict)(entry[prover->key_words] - 1);
  pthread_mutex_unlock(&prover->lock);
  return verdict;
}
