// host KERNEL N DIMENSIONS RUNS: prints the best time in seconds and a checksum.
// Built as HIP, or as C++ for OpenCL, where it reads kernels.h at run time.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <random>
#include <string>
#include <vector>

#define CHECK(call) ((call) ? fprintf(stderr, "line %d failed\n", __LINE__), exit(1) : void())

#ifdef __HIP__
#include <hip/hip_runtime.h>

#include "kernels.h"

struct Device {
  const void *kernel;
  void *buffers[4];

  explicit Device(const char *name) {
#define NAMED(function) {#function, (const void *)function}
    kernel = std::map<std::string, const void *>{NAMED(triad), NAMED(stencil), NAMED(product), NAMED(gather), NAMED(forces), NAMED(histogram), NAMED(tiled_product), NAMED(transpose), NAMED(reduce), NAMED(scan)}.at(name);
  }
  void upload(int index, void *data, size_t bytes) {
    CHECK(hipMalloc(&buffers[index], bytes) || hipMemcpy(buffers[index], data, bytes, hipMemcpyHostToDevice));
  }
  void download(int index, void *data, size_t bytes) { CHECK(hipMemcpy(data, buffers[index], bytes, hipMemcpyDeviceToHost)); }
  void run(int n, bool is_square) {
    void *arguments[] = {buffers, buffers + 1, buffers + 2, buffers + 3, &n};
    dim3 grid = is_square ? dim3(n / 16, n / 16) : dim3(n * n / 256), block = is_square ? dim3(16, 16) : dim3(256);
    CHECK(hipLaunchKernel(kernel, grid, block, arguments, 0, nullptr) || hipDeviceSynchronize());
  }
};
#else
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

struct Device {
  cl_context context;
  cl_command_queue queue;
  cl_kernel kernel;
  cl_mem buffers[4];

  explicit Device(const char *name) {
    cl_platform_id platform;
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, nullptr) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    const char *source = "#include \"kernels.h\"";
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    CHECK(clBuildProgram(program, 1, &device, "-I.", nullptr, nullptr));
    kernel = clCreateKernel(program, name, nullptr);
  }
  void upload(int index, void *data, size_t bytes) {
    buffers[index] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data, nullptr);
    CHECK(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[index]));
  }
  void download(int index, void *data, size_t bytes) { CHECK(clEnqueueReadBuffer(queue, buffers[index], true, 0, bytes, data, 0, nullptr, nullptr)); }
  void run(int n, bool is_square) {
    size_t side = n, items[] = {is_square ? side : side * side, side}, group[] = {is_square ? 16u : 256u, 16};
    CHECK(clSetKernelArg(kernel, 4, sizeof n, &n) || clEnqueueNDRangeKernel(queue, kernel, 1 + is_square, nullptr, items, group, 0, nullptr, nullptr) || clFinish(queue));
  }
};
#endif

int main(int argc, char **argv) {
  CHECK(argc != 5);
  int n = atoi(argv[2]), count = n * n;
  std::vector<float> out(count), a(count), b(count);
  std::vector<int> indices(count);
  std::minstd_rand random;
  for (int i = 0; i < count; ++i) {
    a[i] = random() % 1024 / 1024.f;
    b[i] = random() % 1024 / 1024.f;
    indices[i] = random() % count;
  }
  Device device(argv[1]);
  void *contents[] = {out.data(), a.data(), b.data(), indices.data()};
  for (int i = 0; i < 4; ++i)
    device.upload(i, contents[i], count * 4ul);

  double best = 1e9, checksum = 0;
  for (int run = 0; run < atoi(argv[4]); ++run) {
    auto start = std::chrono::steady_clock::now();
    device.run(n, atoi(argv[3]) == 2);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (run)
      continue;
    std::vector<int> counted(count);
    device.download(0, out.data(), count * 4ul);
    device.download(3, counted.data(), count * 4ul);
    for (int i = 0; i < count; ++i)
      checksum += (std::abs(out[i]) + (counted[i] - indices[i])) * (i % 7 + 1);
  }
  printf("%g %.9g\n", best, checksum);
}
