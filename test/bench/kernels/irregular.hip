// Addresses that depend on data: sparse and graph work, loaded pointers, calls.
#include "harness.h"
#include <algorithm>
#include <numeric>

// Compressed rows of 1 to 31 entries near the diagonal.
struct Pattern {
  std::vector<int> starts{0}, columns;

  explicit Pattern(int rows) {
    for (int row = 0; row < rows; ++row) {
      for (int left = 1 + random_below(31); left > 0; --left)
        columns.push_back((row + random_below(2000)) % rows);
      starts.push_back(columns.size());
    }
  }
};

__global__ void sparse_matvec(float *out, const int *starts, const int *columns,
                              const float *entries, const float *in, int rows) {
  int row = global_thread();
  if (row >= rows)
    return;
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; ++i)
    sum += entries[i] * in[columns[i]];
  out[row] = sum;
}

BENCHMARK(sparse_matvec) {
  int rows = large ? 1000000 : 5000;
  Pattern pattern(rows);
  Buffer<int> starts(pattern.starts), columns(pattern.columns);
  Buffer<float> entries(random_floats(starts[rows])), in(random_floats(rows));
  Buffer<float> out(rows);
  auto reference = [&](int row) {
    double sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; ++i)
      sum += entries[i] * in[columns[i]];
    return sum;
  };
  measure(
      [&] {
        sparse_matvec<<<blocks_for(rows), 256>>>(out.device, starts.device,
                                                 columns.device, entries.device,
                                                 in.device, rows);
      },
      [&] { return out.matches(reference); });
}

// One level of a breadth-first search.
__global__ void expand_frontier(int *reached, const int *frontier, int count,
                                const int *starts, const int *neighbours,
                                const int *levels, int level) {
  if (global_thread() >= count)
    return;
  int vertex = frontier[global_thread()];
  for (int edge = starts[vertex]; edge < starts[vertex + 1]; ++edge) {
    int neighbour = neighbours[edge];
    if (levels[neighbour] > level)
      reached[neighbour] = 1;
  }
}

BENCHMARK(expand_frontier) {
  int n = large ? 1000000 : 5000;
  Pattern graph(n);
  Buffer<int> starts(graph.starts), neighbours(graph.columns), reached(n);
  Buffer<int> levels(random_integers<int>(n, 3));
  std::vector<int> vertices, want(n);
  for (int vertex = 0; vertex < n; ++vertex) {
    if (levels[vertex] != 1)
      continue;
    vertices.push_back(vertex);
    for (int edge = starts[vertex]; edge < starts[vertex + 1]; ++edge)
      want[neighbours[edge]] = levels[neighbours[edge]] > 1;
  }
  Buffer<int> frontier(vertices);
  int count = vertices.size();
  measure(
      [&] {
        expand_frontier<<<blocks_for(count), 256>>>(
            reached.device, frontier.device, count, starts.device,
            neighbours.device, levels.device, 1);
      },
      [&] { return reached.download() == want; });
}

__global__ void binary_search(int *places, const int *sorted, int size,
                              const int *keys, int count) {
  int i = global_thread(), low = 0, high = size;
  if (i >= count)
    return;
  for (int key = keys[i]; low < high;) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  places[i] = low;
}

BENCHMARK(binary_search) {
  int size = large ? 1000000 : 5000, count = 2 * size;
  std::vector<int> steps = random_integers<int>(size, 20);
  std::partial_sum(steps.begin(), steps.end(), steps.begin());
  Buffer<int> sorted(steps), keys(random_integers<int>(count, 10 * size));
  Buffer<int> places(count);
  auto reference = [&](int i) {
    return std::lower_bound(steps.begin(), steps.end(), keys[i]) -
           steps.begin();
  };
  measure(
      [&] {
        binary_search<<<blocks_for(count), 256>>>(places.device, sorted.device,
                                                  size, keys.device, count);
      },
      [&] { return places.matches(reference, 0); });
}

// The position of each particle after a time step.
struct Motion {
  float *next;
  const float *position, *velocity, *force, *mass;
  int count;

  __device__ void operator()(int i) const {
    if (i < count)
      next[i] = position[i] + 0.1f * (velocity[i] + force[i] / (1 + mass[i]));
  }
};

__global__ void struct_by_value(Motion motion) { motion(global_thread()); }

__global__ void struct_in_memory(const Motion *motion) {
  (*motion)(global_thread());
}

// As Kokkos launches a large functor.
__constant__ uint64_t functor_bytes[512];

__global__ void constant_functor() {
  (*reinterpret_cast<const Motion *>(functor_bytes))(global_thread());
}

template <class Launch>
static void measure_motion(bool large, Launch launch) {
  int n = large ? 10000000 : 30000;
  Buffer<float> next(n), position(random_floats(n)), velocity(random_floats(n));
  Buffer<float> force(random_floats(n)), mass(random_floats(n));
  Buffer<Motion> motion(
      std::vector<Motion>{{next.device, position.device, velocity.device,
                           force.device, mass.device, n}});
  CHECK(hipMemcpyToSymbol(functor_bytes, &motion[0], sizeof(Motion)));
  auto reference = [&](int i) {
    return position[i] + 0.1 * (velocity[i] + force[i] / (1 + mass[i]));
  };
  measure([&] { launch(blocks_for(n), motion); },
          [&] { return next.matches(reference); });
}

BENCHMARK(struct_by_value) {
  measure_motion(large, [](int blocks, Buffer<Motion> &motion) {
    struct_by_value<<<blocks, 256>>>(motion[0]);
  });
}
BENCHMARK(struct_in_memory) {
  measure_motion(large, [](int blocks, Buffer<Motion> &motion) {
    struct_in_memory<<<blocks, 256>>>(motion.device);
  });
}
BENCHMARK(constant_functor) {
  measure_motion(large, [](int blocks, Buffer<Motion> &) {
    constant_functor<<<blocks, 256>>>();
  });
}

struct Node {
  const Node *next;
  int value;
};

__global__ void chase_pointers(int *sums, const Node *nodes, int count,
                               int steps) {
  if (global_thread() >= count)
    return;
  const Node *node = nodes + global_thread();
  int sum = 0;
  for (int step = 0; step < steps; ++step, node = node->next)
    sum += node->value;
  sums[global_thread()] = sum;
}

BENCHMARK(chase_pointers) {
  int n = large ? 4000000 : 20000, count = n / 16, steps = 32;
  Buffer<Node> nodes(n);
  for (Node &node : nodes.host)
    node = {nodes.device + random_below(n), (int)random_below(100)};
  nodes.upload();
  Buffer<int> sums(count);
  auto reference = [&](int i) {
    int sum = 0;
    for (int step = 0; step < steps; ++step, i = nodes[i].next - nodes.device)
      sum += nodes[i].value;
    return sum;
  };
  measure(
      [&] {
        chase_pointers<<<blocks_for(count), 256>>>(sums.device, nodes.device,
                                                   count, steps);
      },
      [&] { return sums.matches(reference, 0); });
}

__host__ __device__ __attribute__((noinline)) float
squared_distance(const float *a, const float *b, int dimensions) {
  float sum = 0;
  for (int d = 0; d < dimensions; ++d)
    sum += (a[d] - b[d]) * (a[d] - b[d]);
  return sum;
}

// The distance to the nearest centre, as in k-means.
__global__ void call_not_inlined(float *nearest, const float *points, int count,
                                 const float *centres, int centre_count,
                                 int dimensions) {
  int i = global_thread();
  if (i >= count)
    return;
  float best = INFINITY;
  for (int c = 0; c < centre_count; ++c)
    best = fminf(best, squared_distance(points + i * dimensions,
                                        centres + c * dimensions, dimensions));
  nearest[i] = best;
}

BENCHMARK(call_not_inlined) {
  int count = large ? 1000000 : 3000, centre_count = 32, dimensions = 7;
  Buffer<float> nearest(count), points(random_floats(count * dimensions));
  Buffer<float> centres(random_floats(centre_count * dimensions));
  auto reference = [&](int i) {
    float best = INFINITY;
    for (int c = 0; c < centre_count; ++c)
      best = std::min(best,
                      squared_distance(&points[i * dimensions],
                                       &centres[c * dimensions], dimensions));
    return best;
  };
  measure(
      [&] {
        call_not_inlined<<<blocks_for(count), 256>>>(
            nearest.device, points.device, count, centres.device, centre_count,
            dimensions);
      },
      [&] { return nearest.matches(reference); });
}
