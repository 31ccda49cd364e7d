# Written for hipcc, with no knowledge of hipsan.
HIPCC ?= hipcc
FLAGS = -g -fPIC --offload-arch=gfx90a --offload-arch=gfx942 --offload-compress

all: direct static shared

%.o: %.cu
	$(HIPCC) $(FLAGS) -MD -MF $*.d -c $< -o $@
%.o: %.cpp
	$(HIPCC) $(FLAGS) -MD -c $<
libfill.a: fill.o
	$(AR) rcs $@ $^
libfill.so: fill.o
	$(HIPCC) $(FLAGS) -shared $^ -o $@
direct: main.o fill.o
	printf '%s\n' $^ > objects.rsp
	$(HIPCC) $(FLAGS) @objects.rsp -o $@
static: main.o libfill.a
	$(HIPCC) $(FLAGS) $^ -o $@
shared: main.o libfill.so
	$(HIPCC) $(FLAGS) main.o -L. -lfill -Wl,-rpath,'$$ORIGIN' -o $@
