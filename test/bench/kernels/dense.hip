// Matrix products, n-body, and the kernels of neural networks.
#include "harness.h"
#include <hip/hip_fp16.h>

__global__ void matmul_naive(float *c, const float *a, const float *b, int n) {
  int column = global_thread(), row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n || column >= n)
    return;
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void matmul_tiled(float *c, const float *a, const float *b, int n) {
  __shared__ float a_tile[16][16], b_tile[16][16];
  int x = threadIdx.x, y = threadIdx.y;
  int column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    b_tile[y][x] =
        column < n && start + y < n ? b[(start + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < n && column < n)
    c[row * n + column] = sum;
}

// Each thread keeps 4 by 4 results in registers; n is a multiple of 64.
__global__ void matmul_blocked(float *c, const float *a, const float *b,
                               int n) {
  __shared__ float a_tile[16][65], b_tile[16][64];
  int thread = threadIdx.y * 16 + threadIdx.x;
  a += blockIdx.y * 64 * n;
  b += blockIdx.x * 64;
  c += blockIdx.y * 64 * n + blockIdx.x * 64;
  float sums[4][4] = {};
  for (int start = 0; start < n; start += 16, a += 16, b += 16 * n) {
    for (int i = thread; i < 1024; i += 256) {
      a_tile[i % 16][i / 16] = a[i / 16 * n + i % 16];
      b_tile[i / 64][i % 64] = b[i / 64 * n + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
          sums[i][j] +=
              a_tile[k][threadIdx.y * 4 + i] * b_tile[k][threadIdx.x * 4 + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      c[(threadIdx.y * 4 + i) * n + threadIdx.x * 4 + j] = sums[i][j];
}

static void measure_product(decltype(matmul_naive) *kernel, int n, int tile) {
  Buffer<float> c(n * n), a(random_floats(n * n)), b(random_floats(n * n));
  dim3 grid(blocks_for(n, tile), blocks_for(n, tile));
  auto reference = [&](int i) {
    double sum = 0;
    for (int k = 0; k < n; ++k)
      sum += a[i / n * n + k] * b[k * n + i % n];
    return sum;
  };
  measure(
      [&] { kernel<<<grid, dim3(16, 16)>>>(c.device, a.device, b.device, n); },
      [&] { return c.matches(reference); });
}

BENCHMARK(matmul_naive) {
  measure_product(matmul_naive, large ? 1000 : 100, 16);
}
BENCHMARK(matmul_tiled) {
  measure_product(matmul_tiled, large ? 1000 : 100, 16);
}
BENCHMARK(matmul_blocked) {
  measure_product(matmul_blocked, large ? 2048 : 128, 64);
}

// 32 lanes share a row of half-precision weights, and read them in pairs.
__global__ void matvec_half(float *out, const __half *matrix, const __half *in,
                            int rows, int columns) {
  int row = global_thread() / 32, lane = threadIdx.x % 32;
  if (row >= rows)
    return;
  auto *weights = reinterpret_cast<const __half2 *>(matrix + row * columns);
  auto *pairs = reinterpret_cast<const __half2 *>(in);
  float sum = 0;
  for (int i = lane; i < columns / 2; i += 32) {
    float2 product = __half22float2(__hmul2(weights[i], pairs[i]));
    sum += product.x + product.y;
  }
  sum = sum_of_lanes(sum);
  if (lane == 0)
    out[row] = sum;
}

static std::vector<__half> random_halves(size_t count) {
  std::vector<__half> choices, values(count);
  for (float value : random_floats(1024))
    choices.push_back(__float2half(value));
  for (__half &value : values)
    value = choices[random_below(1024)];
  return values;
}

BENCHMARK(matvec_half) {
  int rows = large ? 10000 : 300, columns = large ? 4096 : 256;
  Buffer<__half> matrix(random_halves(rows * columns));
  Buffer<__half> in(random_halves(columns));
  Buffer<float> out(rows);
  auto reference = [&](int row) {
    double sum = 0;
    for (int i = 0; i < columns; ++i)
      sum += __half2float(matrix[row * columns + i]) * __half2float(in[i]);
    return sum;
  };
  measure(
      [&] {
        matvec_half<<<blocks_for(rows, 8), 256>>>(out.device, matrix.device,
                                                  in.device, rows, columns);
      },
      [&] { return out.matches(reference); });
}

// The gravitational potential at each body; n is a multiple of the block size.
__global__ void n_body(float *potential, const float4 *bodies, int n) {
  extern __shared__ float4 others[];
  float4 self = bodies[global_thread()];
  float sum = 0;
  for (int start = 0; start < n; start += blockDim.x) {
    others[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < (int)blockDim.x; ++j) {
      float4 other = others[j];
      float x = other.x - self.x, y = other.y - self.y, z = other.z - self.z;
      sum += other.w * rsqrtf(x * x + y * y + z * z + 0.01f);
    }
    __syncthreads();
  }
  potential[global_thread()] = sum;
}

BENCHMARK(n_body) {
  int n = large ? 32768 : 512;
  Buffer<float> potential(n), bodies(random_floats(4 * n));
  auto reference = [&](int i) {
    double sum = 0;
    for (int j = 0; j < n; ++j) {
      double square = 0.01;
      for (int axis = 0; axis < 3; ++axis)
        square += std::pow(bodies[4 * j + axis] - bodies[4 * i + axis], 2);
      sum += bodies[4 * j + 3] / std::sqrt(square);
    }
    return sum;
  };
  measure(
      [&] {
        n_body<<<n / 128, 128, 128 * sizeof(float4)>>>(
            potential.device, (const float4 *)bodies.device, n);
      },
      [&] { return potential.matches(reference); });
}

// 32 lanes to a row.
__global__ void softmax(float *out, const float *in, int rows, int columns) {
  int row = global_thread() / 32, lane = threadIdx.x % 32;
  if (row >= rows)
    return;
  in += (size_t)row * columns;
  out += (size_t)row * columns;
  float largest = -INFINITY, sum = 0;
  for (int i = lane; i < columns; i += 32)
    largest = fmaxf(largest, in[i]);
  for (int distance = 16; distance > 0; distance /= 2)
    largest = fmaxf(largest, __shfl_xor(largest, distance, 32));
  for (int i = lane; i < columns; i += 32)
    sum += expf(in[i] - largest);
  sum = sum_of_lanes(sum);
  for (int i = lane; i < columns; i += 32)
    out[i] = expf(in[i] - largest) / sum;
}

BENCHMARK(softmax) {
  int rows = large ? 20000 : 200, columns = large ? 1000 : 200;
  Buffer<float> out(rows * columns), in(random_floats(rows * columns));
  auto reference = [&](int i) {
    double sum = 0;
    for (int j = 0; j < columns; ++j)
      sum += std::exp(in[i / columns * columns + j]);
    return std::exp(in[i]) / sum;
  };
  measure(
      [&] {
        softmax<<<blocks_for(rows, 8), 256>>>(out.device, in.device, rows,
                                              columns);
      },
      [&] { return out.matches(reference); });
}

constexpr int HEAD_SIZE = 32, KEY_TILE = 32;

// A thread to each query and a row of blocks to each head, with a running
// softmax over tiles of keys; the length is a multiple of the block size.
__global__ void attention(float *out, const float *queries, const float *keys,
                          const float *values, int length) {
  __shared__ float key_tile[KEY_TILE * HEAD_SIZE];
  __shared__ float value_tile[KEY_TILE * HEAD_SIZE];
  int head = blockIdx.y * length * HEAD_SIZE;
  int own = head + global_thread() * HEAD_SIZE;
  float query[HEAD_SIZE], result[HEAD_SIZE] = {}, largest = -1e30f, sum = 0;
  for (int d = 0; d < HEAD_SIZE; ++d)
    query[d] = queries[own + d];
  for (int start = 0; start < length; start += KEY_TILE) {
    for (int i = threadIdx.x; i < KEY_TILE * HEAD_SIZE; i += blockDim.x) {
      key_tile[i] = keys[head + start * HEAD_SIZE + i];
      value_tile[i] = values[head + start * HEAD_SIZE + i];
    }
    __syncthreads();
    for (int j = 0; j < KEY_TILE; ++j) {
      float score = 0;
      for (int d = 0; d < HEAD_SIZE; ++d)
        score += query[d] * key_tile[j * HEAD_SIZE + d];
      float decay = expf(fminf(largest - score, 0));
      largest = fmaxf(largest, score);
      float weight = expf(score - largest);
      sum = sum * decay + weight;
      for (int d = 0; d < HEAD_SIZE; ++d)
        result[d] = result[d] * decay + weight * value_tile[j * HEAD_SIZE + d];
    }
    __syncthreads();
  }
  for (int d = 0; d < HEAD_SIZE; ++d)
    out[own + d] = result[d] / sum;
}

BENCHMARK(attention) {
  int heads = large ? 64 : 2, length = large ? 1024 : 128;
  int head_floats = length * HEAD_SIZE, n = heads * head_floats;
  Buffer<float> out(n), queries(random_floats(n)), keys(random_floats(n));
  Buffer<float> values(random_floats(n));
  auto reference = [&](int i) {
    int head = i - i % head_floats, own = i - i % HEAD_SIZE;
    double sum = 0, result = 0;
    for (int key = head; key < head + head_floats; key += HEAD_SIZE) {
      double score = 0;
      for (int d = 0; d < HEAD_SIZE; ++d)
        score += queries[own + d] * keys[key + d];
      sum += std::exp(score);
      result += std::exp(score) * values[key + i % HEAD_SIZE];
    }
    return result / sum;
  };
  measure(
      [&] {
        attention<<<dim3(length / 128, heads), 128>>>(
            out.device, queries.device, keys.device, values.device, length);
      },
      [&] { return out.matches(reference); });
}
