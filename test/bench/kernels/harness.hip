// usage: PROGRAM small|large SAMPLES [KERNEL...]
//        PROGRAM host
// Prints a name and a figure on each line; a kernel's is in microseconds.
#include "harness.h"
#include <algorithm>
#include <cstring>
#include <unistd.h>

struct Benchmark {
  const char *name;
  void (*run)(bool large);
};

static std::vector<Benchmark> &benchmarks() {
  static std::vector<Benchmark> all;
  return all;
}

static const char *current_name;
static int sample_count;

void check_status(hipError_t status, const char *file, int line) {
  if (status == hipSuccess)
    return;
  fprintf(stderr, "%s:%d: %s\n", file, line, hipGetErrorString(status));
  exit(1);
}

bool add_benchmark(const char *name, void (*run)(bool large)) {
  benchmarks().push_back({name, run});
  return true;
}

// The stream is held up while the launches are queued, so that the time is the
// device's even for a kernel that is shorter than a launch call.
static double time_launches(const std::function<void()> &launch, int count) {
  hipEvent_t start, stop;
  CHECK(hipEventCreate(&start));
  CHECK(hipEventCreate(&stop));
  CHECK(hipLaunchHostFunc(nullptr, [](void *) { usleep(500); }, nullptr));
  CHECK(hipEventRecord(start, nullptr));
  for (int i = 0; i < count; ++i)
    launch();
  CHECK(hipEventRecord(stop, nullptr));
  CHECK(hipEventSynchronize(stop));
  CHECK(hipGetLastError());
  float milliseconds;
  CHECK(hipEventElapsedTime(&milliseconds, start, stop));
  CHECK(hipEventDestroy(start));
  CHECK(hipEventDestroy(stop));
  return milliseconds * 1e3 / count;
}

void measure(const std::function<void()> &launch,
             const std::function<bool()> &is_right) {
  time_launches(launch, 1);
  if (!is_right()) {
    fprintf(stderr, "%s: wrong result\n", current_name);
    exit(1);
  }
  // A sample takes about two milliseconds, or one launch if that is longer.
  int count = std::clamp(2000 / time_launches(launch, 1), 1.0, 20.0);
  std::vector<double> samples(sample_count);
  for (double &sample : samples)
    sample = time_launches(launch, count);
  std::sort(samples.begin(), samples.end());
  printf("%s %.3f\n", current_name, samples[samples.size() / 2]);
}

int main(int argc, char **argv) {
  // A run that is stopped at its time limit keeps the lines it has.
  setlinebuf(stdout);
  if (argc == 2 && !strcmp(argv[1], "host")) {
    measure_host_costs();
    return 0;
  }
  sample_count = argc > 2 ? atoi(argv[2]) : 0;
  if (sample_count < 1) {
    fprintf(stderr, "usage: %s host | small|large SAMPLES [KERNEL...]\n",
            argv[0]);
    return 2;
  }
  for (const Benchmark &benchmark : benchmarks()) {
    current_name = benchmark.name;
    auto is_current = [](char *name) { return !strcmp(name, current_name); };
    if (argc == 3 || std::any_of(argv + 3, argv + argc, is_current))
      benchmark.run(!strcmp(argv[1], "large"));
  }
}
