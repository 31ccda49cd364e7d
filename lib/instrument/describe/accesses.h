// Finds a kernel's accesses, each with the branches and loops around it.
#ifndef HIPSAN_DESCRIBE_ACCESSES_H
#define HIPSAN_DESCRIBE_ACCESSES_H

#include "values.h"

// From best to worst.
typedef enum {
  PROOF_NOT_NEEDED,
  PROOF_FROM_LAUNCH, // the launch's values should decide
  PROOF_FROM_RANGES, // depends on loaded data, which may be bounded
  PROOF_IMPOSSIBLE
} Provability;

// Paths form a tree of IF and LOOP steps. Path 0 is the root.
typedef struct {
  uint32_t parent, kind;
  Node node;
} Path;

typedef struct {
  HipsanStep step;
  uint32_t path;
  Provability provability;
} DescribedAccess;

typedef struct {
  Graph graph;
  Path *paths;
  struct {
    Path key;
    uint32_t value;
  } *path_indices;
  DescribedAccess *accesses;
  Scope **scopes;
  unsigned proved_count, unproved_count; // of the kernel's own instructions
  bool has_guess;
} Description;

// Also tags the instructions whose accesses are all PROOF_FROM_LAUNCH.
Provability describe_accesses(Description *description, Kernel *kernel);
void description_close(Description *description);

#endif
