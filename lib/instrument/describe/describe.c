// Lays a description out as proof words.
#include "describe.h"

#include "accesses.h"

#include <string.h>

typedef struct {
  const Description *description;
  HipsanStep *steps;
  uint32_t path;
  ptrdiff_t first_access; // of the open group, or -1
} Writer;

static void add_step(Writer *writer, HipsanStepKind kind, Node node) {
  arrput(writer->steps, ((HipsanStep){.kind = kind, .node = node}));
}

// A path's index is above its parent's, so the larger one is never the other's
// ancestor.
static void move_to(Writer *writer, uint32_t path) {
  const Path *paths = writer->description->paths;
  while (writer->path > path) {
    add_step(writer, HIPSAN_STEP_END, 0);
    writer->path = paths[writer->path].parent;
  }
  if (writer->path == path)
    return;
  move_to(writer, paths[path].parent);
  add_step(writer, paths[path].kind, paths[path].node);
  writer->path = path;
}

static void close_group(Writer *writer) {
  if (writer->first_access >= 0)
    add_step(writer, HIPSAN_STEP_END, 0);
  writer->first_access = -1;
}

static bool merge(HipsanStep *into, const HipsanStep *step) {
  const HipsanStep *strict = into->alignment >= step->alignment ? into : step;
  const HipsanStep *other = strict == into ? step : into;
  if (into->kind != step->kind || into->node != step->node ||
      into->object != step->object || into->length || step->length ||
      into->widened != step->widened ||
      (strict->residue & (other->alignment - 1)) != other->residue)
    return false;
  int64_t end = (int64_t)into->begin + into->bytes,
          other_end = (int64_t)step->begin + step->bytes;
  into->residue = strict->residue;
  into->alignment = strict->alignment;
  into->begin = into->begin < step->begin ? into->begin : step->begin;
  into->bytes = (end > other_end ? end : other_end) - into->begin;
  return true;
}

// Accesses get a group of their own, so that what is worked out for them is
// forgotten before a loop's next iteration or a branch's stricter facts.
static void add_access(Writer *writer, const DescribedAccess *access) {
  if (writer->first_access < 0 || writer->path != access->path) {
    close_group(writer);
    move_to(writer, access->path);
    add_step(writer, HIPSAN_STEP_IF, 0);
    writer->first_access = arrlen(writer->steps);
  }
  for (ptrdiff_t i = writer->first_access; i < arrlen(writer->steps); ++i)
    if (merge(&writer->steps[i], &access->step))
      return;
  arrput(writer->steps, access->step);
}

static uint32_t add_accesses(Writer *writer, Provability provability) {
  ptrdiff_t before = arrlen(writer->steps);
  FOR_EACH(access, writer->description->accesses)
    if (access->provability == provability)
      add_access(writer, access);
  close_group(writer);
  move_to(writer, 0);
  return arrlen(writer->steps) - before;
}

// Keeps only the nodes that the steps need: each argument that remains is part
// of the key under which the runtime caches its verdicts.
typedef struct {
  const HipsanNode *all;
  HipsanNode *kept;
  struct {
    Node key, value;
  } *indices;
} Renumbering;

static Node keep(Renumbering *renumbering, Node node) {
  ptrdiff_t known = hmgeti(renumbering->indices, node);
  if (known >= 0)
    return renumbering->indices[known].value;
  Node index = arrlen(renumbering->kept);
  arrput(renumbering->kept, renumbering->all[node]);
  hmput(renumbering->indices, node, index);
  return index;
}

static HipsanNode *renumber(const Graph *graph, HipsanStep *steps) {
  Renumbering renumbering = {.all = graph->nodes};
  keep(&renumbering, 0);
  FOR_EACH(step, steps) {
    step->node = keep(&renumbering, step->node);
    step->length = keep(&renumbering, step->length);
    if (step->kind == HIPSAN_STEP_SIZED_ACCESS)
      step->object = keep(&renumbering, step->object);
  }
  for (ptrdiff_t i = 0; i < arrlen(renumbering.kept); ++i) {
    HipsanNode node = renumbering.kept[i];
    if (node.kind < HIPSAN_NODE_ADD)
      continue;
    node.a = keep(&renumbering, node.a);
    node.b = keep(&renumbering, node.b);
    node.c = keep(&renumbering, node.c);
    renumbering.kept[i] = node;
  }
  hmfree(renumbering.indices);
  return renumbering.kept;
}

static void append_words(Kernel *kernel, const void *data, size_t bytes) {
  if (bytes)
    memcpy(arraddnptr(kernel->proof_words, bytes / sizeof(uint32_t)), data,
           bytes);
}

// A large kernel takes long to compile, so its lean copy must save a good
// share.
static bool deserves_lean_copy(const Description *description) {
  enum { FEW_CHECKS = 48 };
  return description->has_guess ||
         (description->proved_count &&
          (description->unproved_count <= FEW_CHECKS ||
           2 * description->proved_count >= description->unproved_count));
}

void describe_kernel(Kernel *kernel) {
  if (get_attribute(kernel->original, LLVMAttributeFunctionIndex, "optnone"))
    return;
  Description description;
  Provability worst = describe_accesses(&description, kernel);
  kernel->wants_lean_copy =
      worst > PROOF_FROM_LAUNCH && deserves_lean_copy(&description);
  if (worst != PROOF_IMPOSSIBLE || kernel->wants_lean_copy) {
    Writer writer = {.description = &description, .first_access = -1};
    HipsanProofHeader header = {.is_complete = worst != PROOF_IMPOSSIBLE};
    header.static_steps = add_accesses(&writer, PROOF_FROM_LAUNCH);
    header.data_steps =
        header.is_complete ? add_accesses(&writer, PROOF_FROM_RANGES) : 0;
    HipsanNode *nodes = renumber(&description.graph, writer.steps);
    header.node_count = arrlen(nodes);
    append_words(kernel, &header, sizeof header);
    append_words(kernel, nodes, arrlenu(nodes) * sizeof *nodes);
    append_words(kernel, writer.steps,
                 arrlenu(writer.steps) * sizeof *writer.steps);
    arrfree(nodes);
    arrfree(writer.steps);
  }
  description_close(&description);
}
