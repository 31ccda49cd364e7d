#include "fill.h"

#include <stdlib.h>

int main(int argc, char **argv) { return argc == 2 ? fill_on_device(atoi(argv[1])) : 2; }
