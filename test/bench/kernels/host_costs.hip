// What the host pays for launches, graph replays and allocations, in
// microseconds, and the device memory in use, in MiB.
#include "harness.h"
#include <algorithm>
#include <chrono>

__global__ void fill(int *out, int value, int n) {
  int i = global_thread();
  if (i < n)
    out[i] = value;
}

// No proof at launch covers this one, and it needs the shadow.
__global__ void fill_rows(int *const *rows, int value, int n) {
  int i = global_thread();
  if (i < n)
    rows[0][i] = value;
}

static double microseconds() {
  auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::micro>(now).count();
}

// A batch is too short to fill the queue, so the device never holds it up.
template <class Call>
static void measure_calls(const char *name, int batch, Call call) {
  std::vector<double> samples(101);
  for (double &sample : samples) {
    double start = microseconds();
    for (int i = 0; i < batch; ++i)
      call(i);
    sample = (microseconds() - start) / batch;
    CHECK(hipDeviceSynchronize());
    CHECK(hipGetLastError());
  }
  std::sort(samples.begin(), samples.end());
  printf("%s %.3f\n", name, samples[samples.size() / 2]);
}

static void measure_graph_replay(hipStream_t stream, int *out, int **rows) {
  hipGraph_t graph;
  hipGraphExec_t replay;
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  for (int i = 0; i < 5; ++i) {
    fill<<<1, 256, 0, stream>>>(out, i, 256);
    fill_rows<<<1, 256, 0, stream>>>(rows, i, 256);
  }
  CHECK(hipStreamEndCapture(stream, &graph));
  CHECK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
  measure_calls("replay_of_10_kernels", 20,
                [&](int) { CHECK(hipGraphLaunch(replay, stream)); });
  CHECK(hipGraphExecDestroy(replay));
  CHECK(hipGraphDestroy(graph));
}

static void measure_launches(int *out, int **rows) {
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  measure_calls("launch_proved", 200,
                [&](int) { fill<<<1, 256, 0, stream>>>(out, 1, 256); });
  measure_calls("launch_proved_new_arguments", 200,
                [&](int i) { fill<<<1, 256, 0, stream>>>(out, i, i + 1); });
  measure_calls("launch_checked", 200,
                [&](int) { fill_rows<<<1, 256, 0, stream>>>(rows, 1, 256); });
  measure_graph_replay(stream, out, rows);
  CHECK(hipStreamDestroy(stream));
}

// The mean, since a quarantine makes some frees cheap and others dear.
static void measure_allocation(const char *size_name, size_t bytes) {
  double start = microseconds();
  int count = 0;
  for (; count < 8 || microseconds() - start < 2e5; ++count) {
    void *block;
    CHECK(hipMalloc(&block, bytes));
    CHECK(hipFree(block));
  }
  printf("allocate_and_free_%s %.3f\n", size_name,
         (microseconds() - start) / count);
}

// Nothing has been freed yet, so the quarantine is empty.
static void measure_memory(const char *name, int **rows) {
  fill_rows<<<1, 256>>>(rows, 1, 256);
  CHECK(hipDeviceSynchronize());
  size_t available, total;
  CHECK(hipMemGetInfo(&available, &total));
  printf("%s %.3f\n", name, (total - available) / 1048576.0);
}

void measure_host_costs() {
  Buffer<int> out(256);
  Buffer<int *> rows(std::vector<int *>{out.device});
  void *live;
  for (int shift = 11; shift <= 30; ++shift)
    CHECK(hipMalloc(&live, size_t(1) << shift));
  measure_memory("memory_with_20_buffers", rows.device);
  for (int i = 0; i < 100000; ++i)
    CHECK(hipMalloc(&live, 1 + random_below(4096)));
  measure_memory("memory_with_100000_more", rows.device);

  measure_launches(out.device, rows.device);
  measure_allocation("256_B", 256);
  measure_allocation("64_KiB", 64 << 10);
  measure_allocation("1_MiB", 1 << 20);
  measure_allocation("64_MiB", 64 << 20);
  measure_allocation("1_GiB", 1 << 30);
  measure_allocation("8_GiB", size_t(8) << 30);
}
