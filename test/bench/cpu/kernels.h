// One source for HIP and OpenCL. Every kernel takes the same arguments: n is the
// side of a square problem, and the buffers hold n * n elements.
#ifdef __HIP__
#define KERNEL(name) extern "C" __global__ void name(float *out, const float *a, const float *b, int *indices, int n)
#define SHARED __shared__
#define BARRIER() __syncthreads()
#define atomic_inc(address) atomicAdd(address, 1)
#define LOCAL(axis) (int)(axis ? threadIdx.y : threadIdx.x)
#define GROUP(axis) (int)(axis ? blockIdx.y : blockIdx.x)
#define GLOBAL(axis) (GROUP(axis) * (int)(axis ? blockDim.y : blockDim.x) + LOCAL(axis))
#else
#define KERNEL(name) kernel void name(global float *out, global const float *a, global const float *b, global int *indices, int n)
#define SHARED local
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define LOCAL(axis) (int)get_local_id(axis)
#define GROUP(axis) (int)get_group_id(axis)
#define GLOBAL(axis) (int)get_global_id(axis)
#endif

KERNEL(triad) {
  int i = GLOBAL(0);
  if (i < n * n)
    out[i] = a[i] + 3 * b[i];
}

KERNEL(stencil) {
  int x = GLOBAL(0), y = GLOBAL(1), i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
    out[i] = a[i - 1] + a[i + 1] + a[i - n] + a[i + n] - 4 * a[i];
}

KERNEL(product) {
  int x = GLOBAL(0), y = GLOBAL(1);
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += a[y * n + k] * b[k * n + x];
  out[y * n + x] = sum;
}

KERNEL(gather) {
  int i = GLOBAL(0);
  float sum = 0;
  for (int k = i / 8 * 8; k <= i; ++k)
    sum += a[k] * b[indices[k]];
  out[i] = sum;
}

KERNEL(forces) {
  int i = GLOBAL(0);
  float force = 0;
  for (int k = 0; k < 64; ++k) {
    float dx = a[k] - a[i], dy = b[k] - b[i], square = dx * dx + dy * dy + 0.5f;
    force += dy * dy / (square * sqrt(square));
  }
  out[i] = force;
}

KERNEL(histogram) { atomic_inc(&indices[(int)(a[GLOBAL(0)] * 1000)]); }

KERNEL(tiled_product) {
  SHARED float left[16][16], right[16][16];
  int x = LOCAL(0), y = LOCAL(1), column = GLOBAL(0), row = GLOBAL(1);
  float sum = 0;
  for (int tile = 0; tile < n; tile += 16) {
    left[y][x] = a[row * n + tile + x];
    right[y][x] = b[(tile + y) * n + column];
    BARRIER();
    for (int k = 0; k < 16; ++k)
      sum += left[y][k] * right[k][x];
    BARRIER();
  }
  out[row * n + column] = sum;
}

KERNEL(transpose) {
  SHARED float tile[16][17];
  int x = LOCAL(0), y = LOCAL(1);
  tile[y][x] = a[GLOBAL(1) * n + GLOBAL(0)];
  BARRIER();
  out[(GROUP(0) * 16 + y) * n + GROUP(1) * 16 + x] = tile[x][y];
}

KERNEL(reduce) {
  SHARED float sums[256];
  int i = LOCAL(0);
  sums[i] = a[GLOBAL(0)];
  for (int count = 128; count; count /= 2) {
    BARRIER();
    if (i < count)
      sums[i] += sums[i + count];
  }
  if (!i)
    out[GROUP(0)] = sums[0];
}

KERNEL(scan) {
  SHARED float sums[256];
  int i = LOCAL(0);
  sums[i] = a[GLOBAL(0)];
  for (int distance = 1; distance < 256; distance *= 2) {
    BARRIER();
    float earlier = i >= distance ? sums[i - distance] : 0;
    BARRIER();
    sums[i] += earlier;
  }
  out[GLOBAL(0)] = sums[i];
}
