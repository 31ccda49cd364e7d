// Streaming kernels and stencils.
#include "harness.h"
#include <algorithm>

__global__ void triad(float *a, const float *b, const float *c, float scale,
                      size_t n) {
  size_t stride = (size_t)gridDim.x * blockDim.x;
  for (size_t i = global_thread(); i < n; i += stride)
    a[i] = b[i] + scale * c[i];
}

BENCHMARK(triad) {
  int n = large ? 30000001 : 50001;
  Buffer<float> a(n), b(random_floats(n)), c(random_floats(n));
  int blocks = std::min(blocks_for(n), 8192);
  measure([&] { triad<<<blocks, 256>>>(a.device, b.device, c.device, 3, n); },
          [&] { return a.matches([&](int i) { return b[i] + 3 * c[i]; }); });
}

__global__ void scale_vectors(float *out, const float *in, float scale, int n) {
  int i = global_thread();
  if (4 * i + 3 < n) {
    float4 v = reinterpret_cast<const float4 *>(in)[i];
    reinterpret_cast<float4 *>(out)[i] =
        make_float4(scale * v.x, scale * v.y, scale * v.z, scale * v.w);
  } else {
    for (int j = 4 * i; j < n; ++j)
      out[j] = scale * in[j];
  }
}

BENCHMARK(scale_vectors) {
  int n = large ? 30000003 : 50003;
  Buffer<float> out(n), in(random_floats(n));
  measure(
      [&] {
        scale_vectors<<<blocks_for(n, 1024), 256>>>(out.device, in.device, 2,
                                                    n);
      },
      [&] { return out.matches([&](int i) { return 2 * in[i]; }); });
}

__global__ void transpose(float *out, const float *in, int rows, int columns) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8)
    if (x < columns && y + j < rows)
      tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * columns + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x;
  y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8)
    if (x < rows && y + j < columns)
      out[(y + j) * rows + x] = tile[threadIdx.x][threadIdx.y + j];
}

BENCHMARK(transpose) {
  int rows = large ? 4000 : 200, columns = large ? 5000 : 250;
  Buffer<float> out(rows * columns), in(random_floats(rows * columns));
  dim3 grid(blocks_for(columns, 32), blocks_for(rows, 32));
  auto reference = [&](int i) { return in[i % rows * columns + i / rows]; };
  measure(
      [&] {
        transpose<<<grid, dim3(32, 8)>>>(out.device, in.device, rows, columns);
      },
      [&] { return out.matches(reference); });
}

__global__ void stencil_7_point(float *out, const float *in, int n) {
  int x = global_thread(), y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z;
  if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1)
    return;
  int i = (z * n + y) * n + x;
  out[i] = 0.4f * in[i] + 0.1f * (in[i - 1] + in[i + 1] + in[i - n] +
                                  in[i + n] + in[i - n * n] + in[i + n * n]);
}

BENCHMARK(stencil_7_point) {
  int n = large ? 270 : 36;
  Buffer<float> out(n * n * n), in(random_floats(n * n * n));
  dim3 grid(blocks_for(n, 32), blocks_for(n, 8), n);
  auto reference = [&](int i) {
    double sum = 0.4 * in[i];
    for (int step : {1, n, n * n}) {
      if (i / step % n == 0 || i / step % n == n - 1)
        return 0.0;
      sum += 0.1 * (in[i - step] + in[i + step]);
    }
    return sum;
  };
  measure(
      [&] { stencil_7_point<<<grid, dim3(32, 8)>>>(out.device, in.device, n); },
      [&] { return out.matches(reference); });
}

__constant__ float filter[121];

__global__ void convolve_clamped(float *out, const float *in, int n,
                                 int radius) {
  int x = global_thread(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n)
    return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      sum += filter[(dy + radius) * (2 * radius + 1) + dx + radius] *
             in[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)];
  out[y * n + x] = sum;
}

BENCHMARK(convolve_clamped) {
  int n = large ? 3000 : 150;
  std::vector<float> weights = random_floats(49);
  CHECK(hipMemcpyToSymbol(filter, weights.data(), 49 * sizeof(float)));
  Buffer<float> out(n * n), in(random_floats(n * n));
  dim3 grid(blocks_for(n, 32), blocks_for(n, 8));
  auto reference = [&](int i) {
    double sum = 0;
    for (int tap = 0; tap < 49; ++tap)
      sum += weights[tap] * in[std::clamp(i / n + tap / 7 - 3, 0, n - 1) * n +
                               std::clamp(i % n + tap % 7 - 3, 0, n - 1)];
    return sum;
  };
  measure(
      [&] {
        convolve_clamped<<<grid, dim3(32, 8)>>>(out.device, in.device, n, 3);
      },
      [&] { return out.matches(reference); });
}

// Threads load a tile and its halo together, then smooth its inside.
__global__ void stencil_tiled(float *out, const float *in, int n) {
  __shared__ float tile[18][18];
  int left = blockIdx.x * 16 - 1, top = blockIdx.y * 16 - 1;
  for (int i = threadIdx.y * 16 + threadIdx.x; i < 18 * 18; i += 256) {
    int x = left + i % 18, y = top + i / 18;
    bool is_inside = x >= 0 && x < n && y >= 0 && y < n;
    tile[i / 18][i % 18] = is_inside ? in[y * n + x] : 0;
  }
  __syncthreads();
  int x = threadIdx.x + 1, y = threadIdx.y + 1;
  if (left + x < n && top + y < n)
    out[(top + y) * n + left + x] = 0.25f * (tile[y][x - 1] + tile[y][x + 1] +
                                             tile[y - 1][x] + tile[y + 1][x]);
}

BENCHMARK(stencil_tiled) {
  int n = large ? 4100 : 200;
  Buffer<float> out(n * n), in(random_floats(n * n));
  dim3 grid(blocks_for(n, 16), blocks_for(n, 16));
  auto at = [&](int x, int y) {
    return x >= 0 && x < n && y >= 0 && y < n ? in[y * n + x] : 0;
  };
  auto reference = [&](int i) {
    int x = i % n, y = i / n;
    return (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1)) / 4;
  };
  measure(
      [&] { stencil_tiled<<<grid, dim3(16, 16)>>>(out.device, in.device, n); },
      [&] { return out.matches(reference); });
}
