// 16 threads allocate, launch, free and replay graphs on 16 streams. Bugs are
// planted in known launches, each in a kernel of its own thread's.
// RUN: %cc -O2 %s -o %t
// RUN: env HIPSAN_OPTIONS='halt_on_error=0 print_stats=1 quarantine_size_mb=1' not %run %t %launches > %t.log 2>&1
// RUN: FileCheck %s < %t.log
// RUN: test $(grep -c 'ERROR: AddressSanitizer' %t.log) = 16
// Thread N overflows a block of 1000 + N bytes in a grid of N + 2 blocks.
// RUN: tr '\n' ' ' < %t.log | sed 's/SUMMARY/\n/g' > %t.reports
// RUN: for n in $(seq 0 15); do grep -q "planted<$n>.* after a $((1000 + n))-byte .*grid ($((n + 2)),1,1)" %t.reports || exit 1; done
// CHECK: memory stayed flat
// CHECK: unchecked 0
#include "test.h"

#include <pthread.h>
#include <thread>
#include <utility>
#include <vector>

enum { THREADS = 16,
       LAUNCHES_PER_ROUND = 20,
       GRAPH_NODES = 4 };

__global__ void store(char **table, char *pointer) { *table = pointer; }
template <int thread>
__global__ void planted(char *const *table, long offset) { (*table)[offset] = 1; }

static pthread_barrier_t barrier;
static long resident_at_half, resident_at_end;

static long resident_bytes() {
  long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  EXPECT(file && fscanf(file, "%*d %ld", &pages) == 1);
  fclose(file);
  return pages * 4096;
}

static void measure(long *resident) {
  if (pthread_barrier_wait(&barrier))
    *resident = resident_bytes();
  pthread_barrier_wait(&barrier);
}

template <int thread>
static void work(long rounds) {
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t executable = nullptr;
  char **table;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  OK(hipMalloc((void **)&table, sizeof *table));
  for (long round = 0; round < rounds; ++round) {
    if (round == rounds / 2)
      measure(&resident_at_half);
    if (round % 64 == 0) {
      if (executable)
        OK(hipGraphExecDestroy(executable));
      OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
      for (int node = 0; node < GRAPH_NODES; ++node)
        planted<thread><<<1, 1, 0, stream>>>(table, node);
      OK(hipStreamEndCapture(stream, &graph));
      OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
      OK(hipGraphDestroy(graph));
    }
    bool has_bug = round == rounds * (thread + 1) / (THREADS + 1), is_ordered = round % 4;
    long bytes = has_bug ? 1000 + thread : 8 + (round * 131 + thread) % 900;
    char *block;
    OK(is_ordered ? hipMallocAsync((void **)&block, bytes, stream) : hipMalloc((void **)&block, bytes));
    store<<<1, 1, 0, stream>>>(table, block);
    planted<thread><<<has_bug ? thread + 2 : 1, 1, 0, stream>>>(table, bytes - !has_bug);
    for (int launch = 2 + GRAPH_NODES; launch < LAUNCHES_PER_ROUND; ++launch)
      planted<thread><<<1, 1, 0, stream>>>(table, bytes - 1);
    OK(hipGraphLaunch(executable, stream));
    OK(is_ordered ? hipFreeAsync(block, stream) : hipFree(block));
  }
  OK(hipStreamSynchronize(stream));
  measure(&resident_at_end);
}

template <int... thread>
static void run_all(long rounds, std::integer_sequence<int, thread...>) {
  std::thread threads[] = {std::thread(work<thread>, rounds)...};
  for (std::thread &each : threads)
    each.join();
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  pthread_barrier_init(&barrier, nullptr, THREADS);
  run_all(atol(argv[1]) / THREADS / LAUNCHES_PER_ROUND, std::make_integer_sequence<int, THREADS>());
  printf("resident: %ld KiB at half time, %ld KiB at the end\n", resident_at_half >> 10, resident_at_end >> 10);
  if (resident_at_end - resident_at_half < 16 << 20)
    puts("memory stayed flat");
  fflush(stdout);
}
