// rocThrust's sort, scan and reduce, whose code objects code_objects.py reads.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

int sort_scan_and_reduce(thrust::device_vector<int> &values) {
  thrust::sort(values.begin(), values.end());
  thrust::inclusive_scan(values.begin(), values.end(), values.begin());
  return thrust::reduce(values.begin(), values.end());
}
