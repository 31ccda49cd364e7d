#include "describe.h"
void describe_kernel(Kernel *kernel) { (void)kernel; }
