#include "runtime/graphs.h"
#include "runtime/frees.h"
#include "runtime/guesses.h"
#include "runtime/ranges.h"
#include "runtime/shadow.h"
#include "runtime/stats.h"
#include "runtime/watcher.h"

#include <stdlib.h>

// A graph that executables were made from. Their nodes are updated through its
// nodes, so it has to live as long as they do.
typedef struct {
  void *graph;
  size_t executables;
  Status (*destroy)(void *graph); // set once the program has destroyed it
} Source;

struct Executable {
  Source *source;
  Nodes nodes;
  Map nodes_by_handle;
  // What the nodes were last checked against.
  uint64_t objects_version, ordered_frees;
  // Sums over the nodes, so that a replay need not visit them.
  bool has_sums, has_memory_nodes;
  uint64_t shadow_devices;
};

// The vendor lets only one thread use an executable at a time, but several may
// instantiate one graph. This comes before every mutex but that of the errors.
static pthread_mutex_t loan_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Map executables, sources;
static uint64_t ordered_frees;

void graphs_note_ordered_free(void) { ++ordered_frees; }

static Executable *find_executable(void *handle) {
  HOLD(&state_mutex);
  return map_get(&executables, address_of(handle));
}

static void swap(const Node *nodes, size_t count, bool to_checked) {
  PlatformScope scope = platform_enter(platform_current_device());
  nodes_swap(nodes, count, to_checked);
  platform_leave(scope);
}

GraphLoan graph_lend(void *graph) {
  GraphLoan loan = {.graph = graph};
  pthread_mutex_lock(&loan_mutex);
  PlatformScope scope = platform_enter(platform_current_device());
  nodes_read(&loan.nodes, graph, NULL);
  nodes_swap(loan.nodes.items, loan.nodes.count, true);
  platform_leave(scope);
  return loan;
}

static void end_loan(GraphLoan *loan) {
  swap(loan->nodes.items, loan->nodes.count, false);
  pthread_mutex_unlock(&loan_mutex);
}

static void adopt_nodes(Executable *executable, Nodes *nodes) {
  nodes_destroy(&executable->nodes);
  map_clear(&executable->nodes_by_handle);
  executable->nodes = *nodes;
  *nodes = (Nodes){0};
  for (size_t index = 0; index < executable->nodes.count; ++index) {
    Node *node = &executable->nodes.items[index];
    map_put(&executable->nodes_by_handle, address_of(node->handle), node);
  }
  executable->has_sums = false;
  executable->objects_version = 0;
}

void graph_instantiated(GraphLoan *loan, void *handle, Status status) {
  end_loan(loan);
  if (status) {
    nodes_destroy(&loan->nodes);
    return;
  }
  Executable *executable = NEW(Executable, 1);
  adopt_nodes(executable, &loan->nodes);
  HOLD(&state_mutex);
  executable->ordered_frees = ordered_frees;
  Source *source = map_get(&sources, address_of(loan->graph));
  if (!source) {
    map_put(&sources, address_of(loan->graph), source = NEW(Source, 1));
    source->graph = loan->graph;
  }
  ++source->executables;
  executable->source = source;
  map_put(&executables, address_of(handle), executable);
}

static const Kernel *kernel_of(const Node *node) {
  return node->checked ? node->checked->launch.kernel->kernel : NULL;
}

// The vendor pairs the nodes of two graphs by their shape, and does not say
// how. Graphs that were built in the same order are taken to pair in order.
static bool pair_in_order(const Node *old, const Nodes *new) {
  bool has_same_kernels = true;
  size_t kernels = 0;
  for (size_t index = 0; index < new->count; ++index) {
    if (old[index].kind != new->items[index].kind)
      return false;
    has_same_kernels &= kernel_of(&old[index]) == kernel_of(&new->items[index]);
    kernels += old[index].kind == NODE_KERNEL;
  }
  return has_same_kernels || kernels == 1;
}

static void replace_nodes(Executable *executable, Node *old, size_t count,
                          Nodes *new) {
  bool is_paired = count == new->count && pair_in_order(old, new);
  for (size_t index = 0; index < count; ++index) {
    checked_node_destroy(old[index].checked);
    Node node =
        index < new->count ? new->items[index] : (Node){.kind = NODE_OTHER};
    if (index < new->count)
      new->items[index].checked = NULL;
    node.handle = old[index].handle;
    node.parent = old[index].parent;
    // The graph that holds a child's nodes now differs from the executable.
    node.is_fixed = !is_paired || node.parent;
    old[index] = node;
  }
  executable->has_sums = false;
  executable->objects_version = 0;
}

void graph_updated(GraphLoan *loan, void *handle, Status status) {
  end_loan(loan);
  Executable *executable = find_executable(handle);
  if (executable && !status && loan->graph == executable->source->graph)
    adopt_nodes(executable, &loan->nodes);
  else if (executable && !status)
    replace_nodes(executable, executable->nodes.items, executable->nodes.count,
                  &loan->nodes);
  nodes_destroy(&loan->nodes);
}

static size_t count_children(const Executable *executable, const Node *parent) {
  const Node *end = executable->nodes.items + executable->nodes.count;
  size_t count = 0;
  while (parent + count + 1 < end && parent[count + 1].parent == parent->handle)
    ++count;
  return count;
}

void graph_child_updated(GraphLoan *loan, void *handle, void *node_handle,
                         Status status) {
  end_loan(loan);
  Executable *executable = find_executable(handle);
  Node *node = executable && !status ? map_get(&executable->nodes_by_handle,
                                               address_of(node_handle))
                                     : NULL;
  if (node)
    replace_nodes(executable, node + 1, count_children(executable, node),
                  &loan->nodes);
  nodes_destroy(&loan->nodes);
}

void graph_node_updated(void *handle, void *node_handle, CheckedNode *checked) {
  Executable *executable = find_executable(handle);
  Node *node = executable ? map_get(&executable->nodes_by_handle,
                                    address_of(node_handle))
                          : NULL;
  if (!node) {
    checked_node_destroy(checked);
    return;
  }
  checked_node_destroy(node->checked);
  node->checked = checked;
  node->ranges[0] = node->ranges[1] = (Range){0};
  executable->has_sums = false;
}

bool graph_may_be_destroyed(void *graph, Status (*destroy)(void *graph)) {
  HOLD(&state_mutex);
  Source *source = map_get(&sources, address_of(graph));
  if (source)
    source->destroy = destroy;
  return !source;
}

void graph_node_destroyed(void *handle) {
  HOLD(&state_mutex);
  MAP_FOR_EACH (Executable, executable, &executables) {
    Node *node = map_get(&executable->nodes_by_handle, address_of(handle));
    for (size_t count = node ? count_children(executable, node) + 1 : 0;
         count--;)
      node[count].is_fixed = true;
  }
}

static Executable *take_executable(void *handle) {
  HOLD(&state_mutex);
  return map_remove(&executables, address_of(handle));
}

void *graph_executable_forget(void *handle) {
  Executable *executable = take_executable(handle);
  if (!executable)
    return NULL;
  Source *source = executable->source;
  nodes_destroy(&executable->nodes);
  map_clear(&executable->nodes_by_handle);
  free(executable);
  HOLD(&state_mutex);
  return --source->executables
             ? NULL
             : map_remove(&sources, address_of(source->graph));
}

void graph_release(void *released) {
  Source *source = released;
  if (source && source->destroy)
    source->destroy(source->graph);
  free(source);
}

// HIP can only replace a child graph whole.
static bool patch_child(const Executable *executable, void *handle,
                        void *parent_handle) {
  const Node *parent =
      map_get(&executable->nodes_by_handle, address_of(parent_handle));
  size_t count = count_children(executable, parent);
  HOLD(&loan_mutex);
  nodes_swap(parent + 1, count, true);
  bool done = platform_update_child_graph(handle, parent_handle,
                                          platform_child_graph(parent_handle));
  nodes_swap(parent + 1, count, false);
  return done;
}

static void patch(const Executable *executable, void *handle,
                  const Node *node) {
  Launch *launch = &node->checked->launch;
  PlatformScope scope = platform_enter(launch->kernel->device->index);
  if (node->is_fixed ||
      !(node->parent
            ? patch_child(executable, handle, node->parent)
            : platform_set_kernel_node(handle, node->handle, &launch->call)))
    kernel_announce(
        launch->kernel,
        "its memory has changed, and its node in a graph cannot be");
  platform_leave(scope);
}

static void refresh(Executable *executable, void *handle, const char *api,
                    bool needs_new_serials) {
  for (size_t index = 0; index < executable->nodes.count; ++index) {
    const Node *node = &executable->nodes.items[index];
    if (node->kind == NODE_COPY || node->kind == NODE_FILL) {
      check_still_live(api, HIPSAN_ACCESS_WRITE, node->ranges[0]);
      check_still_live(api, HIPSAN_ACCESS_READ, node->ranges[1]);
    }
    if (node->checked &&
        checked_node_refresh(node->checked, needs_new_serials)) {
      patch(executable, handle, node);
      executable->has_sums = false;
    }
  }
}

static void sum_up(Executable *executable) {

  executable->shadow_devices = 0;
  for (size_t index = 0; index < executable->nodes.count; ++index) {
    const Node *node = &executable->nodes.items[index];
    const Launch *launch = node->checked ? &node->checked->launch : NULL;
    executable->has_memory_nodes |=
        node->kind == NODE_ALLOCATION || node->kind == NODE_FREE;

    if (launch && launch->reads_shadow)
      executable->shadow_devices |= UINT64_C(1)
                                    << launch->kernel->device->index;
  }
  executable->has_sums = true;
}

// A block's free was added after it, and before the next block in its place.
static void replay_memory_nodes(const Executable *executable) {
  for (size_t index = 0; index < executable->nodes.count; ++index) {
    const Node *node = &executable->nodes.items[index];
    if (node->kind == NODE_ALLOCATION)
      graph_allocates(node->ranges[0]);
    else if (node->kind == NODE_FREE)
      graph_frees(node->ranges[0].address, stack_capture());
  }
}

Executable *graph_before_replay(void *handle, const char *api) {
  pthread_mutex_lock(&state_mutex);
  Executable *executable = map_get(&executables, address_of(handle));
  FOR_EACH_DEVICE (device)
    guesses_review(device);
  uint64_t version = objects_version, frees = ordered_frees;
  pthread_mutex_unlock(&state_mutex);
  if (!executable)
    return NULL;
  if (executable->objects_version != version) {
    refresh(executable, handle, api, executable->ordered_frees != frees);
    executable->objects_version = version;
    executable->ordered_frees = frees;
  }
  if (!executable->has_sums)
    sum_up(executable);
  for (uint64_t left = executable->shadow_devices; left; left &= left - 1) {
    Device *device = devices[__builtin_ctzll(left)];
    if (device->is_ready)
      shadow_flush(device);
    watcher_note_launch(device, true);
  }
  return executable;
}

void graph_after_replay(const Executable *executable) {
  if (!executable)
    return;
  for (size_t index = 0; flags.print_stats && index < executable->nodes.count;
       ++index) {
    const Node *node = &executable->nodes.items[index];
    if (node->kind == NODE_KERNEL)
      stats_count(node->checked ? &node->checked->launch : NULL);
  }
  if (executable->has_memory_nodes)
    replay_memory_nodes(executable);
}
