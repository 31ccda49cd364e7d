#include "runtime/nodes.h"
#include "runtime/bounds.h"
#include "runtime/guesses.h"

#include <stdlib.h>
#include <string.h>

static HipsanBounds current_bounds(const CheckedNode *node, uint32_t slot) {
  uint64_t pointer = node->launch.pointers[slot];
  Object *block = object_in_layer(LAYER_ALLOCATIONS, pointer);
  HipsanBounds kept = node->note->kept[slot];
  if (kept.base && (!block || object_is_live(block) || block->is_graph_owned))
    return kept;
  Object in_graph;
  if (block && block->is_graph_owned) {
    in_graph = *block;
    in_graph.state = OBJECT_LIVE;
    block = &in_graph;
  }
  return bounds_of_argument(node->launch.kernel->device, block, pointer);
}

// Pieces and a graph's own blocks are not guessed: which of them the node has
// is a matter of its serial.
static HipsanBounds guessed_bounds(Launch *launch, uint32_t slot) {
  Object *object = guess_object(launch, slot);
  if (object &&
      (object->memory == MEMORY_POOL_PIECE || object->is_graph_owned)) {
    launch->pointers[slot] = 0;
    launch->lacks_guess = true;
  }
  return bounds_of_argument(launch->kernel->device, object,
                            launch->pointers[slot]);
}

// Returns whether any bounds have changed.
static bool resolve(CheckedNode *node, bool *has_doubts) {
  Launch *launch = &node->launch;
  bool has_changed = false, lacked_guess = launch->lacks_guess;
  launch->lacks_guess = false;
  HOLD(&state_mutex);
  for (uint32_t slot = 0; slot < launch_slot_count(launch); ++slot) {
    HipsanBounds old = launch->bounds[slot];
    uint64_t old_pointer = launch->pointers[slot];
    launch_set_bounds(launch, slot,
                      launch_guesses(launch, slot)
                          ? guessed_bounds(launch, slot)
                          : current_bounds(node, slot));
    HipsanBounds new = launch->bounds[slot];
    bool differs = old.base != new.base || old.extent != new.extent;
    has_changed |= differs || old_pointer != launch->pointers[slot];
    *has_doubts |= differs && (!new.base || new.extent & HIPSAN_FREED);
  }
  return has_changed || lacked_guess != launch->lacks_guess;
}

// The serial says which pieces of pools the node knows, so it stays that of the
// capture wherever the program has pools.
static void renew_serial(CheckedNode *node) {
  HOLD(&state_mutex);
  if (!node->note->serial || !object_from(LAYER_PIECES, 0))
    node->note->serial = next_serial++;
  node->launch.info->serial = node->note->serial;
}

static void choose(CheckedNode *node) {
  launch_choose(&node->launch,
                &(LaunchOptions){.is_cooperative = node->note->is_cooperative});
  LaunchRecord record = launch_record(&node->launch, node->note->stack);
  HOLD(&state_mutex);
  history_pin(&record);
  history_unpin(node->pinned_serial);
  node->pinned_serial = record.serial;
}

bool checked_node_refresh(CheckedNode *node, bool needs_new_serial) {
  bool has_doubts = false, has_changed = resolve(node, &has_doubts);
  if (has_doubts) {
    launch_adopt(&node->launch);
    resolve(node, &has_doubts);
  }
  if (!has_changed && !(needs_new_serial && node->launch.reads_shadow))
    return false;
  bool was_proved = node->launch.outcome == LAUNCH_PROVED;
  renew_serial(node);
  choose(node);
  return !was_proved || node->launch.outcome != LAUNCH_PROVED;
}

CheckedNode *checked_node_create(const KernelCall *call) {
  CheckedNode *node = NEW(CheckedNode, 1);
  Launch *launch = &node->launch;
  if (!launch_open(launch, call, platform_current_device(), "a graph", true)) {
    checked_node_destroy(node);
    return NULL;
  }
  if (!(node->note = captures_find_note(launch))) {
    node->note =
        allocate_zeroed(1, sizeof(KernelNote) + launch_slot_count(launch) *
                                                    sizeof(HipsanBounds));
    node->note->stack = stack_capture();
  } else if (node->note->device != launch->kernel->device->index) {
    launch_close(launch);
    if (!launch_open(launch, call, node->note->device, "a graph", true)) {
      checked_node_destroy(node);
      return NULL;
    }
  }
  bool has_doubts = false;
  launch_adopt(launch);
  resolve(node, &has_doubts);
  renew_serial(node);
  choose(node);
  return node;
}

void checked_node_destroy(CheckedNode *node) {
  if (!node)
    return;
  launch_close(&node->launch);
  free(node->note);
  HOLD(&state_mutex);
  history_unpin(node->pinned_serial);
  free(node);
}

static Node read_node(void *handle, void *parent) {
  Node node = {
      .handle = handle, .parent = parent, .kind = platform_node_kind(handle)};
  KernelCall call;
  if (node.kind == NODE_KERNEL && platform_get_kernel_node(handle, &call))
    node.checked = checked_node_create(&call);
  else if (node.kind == NODE_CONDITIONAL)
    NOTICE_ONCE("kernels inside a graph's conditional nodes run unchecked");
  else
    platform_node_ranges(handle, node.kind, node.ranges);
  return node;
}

void nodes_read(Nodes *nodes, void *graph, void *parent) {
  size_t count = 0;
  void **handles = platform_graph_nodes(graph, &count);
  for (size_t index = 0; index < count; ++index) {
    Node node = read_node(handles[index], parent);
    APPEND(nodes->items, nodes->count, node);
    if (node.kind == NODE_CHILD_GRAPH)
      nodes_read(nodes, platform_child_graph(node.handle),
                 parent ? parent : node.handle);
  }
  free(handles);
}

void nodes_destroy(Nodes *nodes) {
  for (size_t index = 0; index < nodes->count; ++index)
    checked_node_destroy(nodes->items[index].checked);
  free(nodes->items);
  *nodes = (Nodes){0};
}

void nodes_swap(const Node *nodes, size_t count, bool to_checked) {
  for (const Node *node = nodes; count--; ++node) {
    Launch *launch = node->checked ? &node->checked->launch : NULL;
    if (!launch || launch->outcome != LAUNCH_CHECKED ||
        platform_set_kernel_node(NULL, node->handle,
                                 to_checked ? &launch->call : &launch->program))
      continue;
    launch->outcome = LAUNCH_UNCHECKED;
    kernel_announce(launch->kernel, "its node in a graph cannot be changed");
  }
}
