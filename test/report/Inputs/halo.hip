// Overruns its buffer if told that it is the last of two parts.
#include "test.h"

#ifdef WITH_MPI
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#endif

__global__ void copy_halo(int *cells, int part) { cells[part * 8] = part; }

int main(int argc, char **argv) {
  int part = SCENARIO("last"), *cells;
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &part);
#endif
  OK(hipMalloc(&cells, 8 * sizeof *cells));
  copy_halo<<<1, 1>>>(cells, part);
  OK(hipDeviceSynchronize());
#ifdef WITH_MPI
  MPI_Finalize();
#endif
}
