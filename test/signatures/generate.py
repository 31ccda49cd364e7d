#!/usr/bin/env python3
"""usage: generate.py SEED KERNELS OUTPUT

Writes a HIP program of kernels with random signatures, and the CHECK lines for it. Each kernel hashes every value
that it was given and the geometry, which AMD passes behind the arguments. With the argument `overflow`, one of each
kernel's pointers leads to an allocation that is too short.
"""
import random
import sys
from dataclasses import dataclass
from pathlib import Path

SCALARS = ["bool", "char", "unsigned char", "short", "int", "long long", "float", "double"]
VECTORS = [("char3", "xyz"), ("short2", "xy"), ("int3", "xyz"), ("float4", "xyzw"), ("double2", "xy")]
ARGUMENT_LIMIT = 4096
LAST_ELEMENT = 63

PROLOGUE = f"""#include "test.h"

__device__ unsigned long long result;
__device__ int loaded_index;

__host__ __device__ inline void mix(unsigned long long &hash, long long value) {{ hash = hash * 1000003 + value; }}

static int *allocate(int count, int value) {{
  int values[{LAST_ELEMENT + 1}], *data;
  for (int &element : values)
    element = value;
  OK(hipMalloc((void **)&data, count * sizeof(int)));
  OK(hipMemcpy(data, values, count * sizeof(int), hipMemcpyHostToDevice));
  return data;
}}

static void expect_result(unsigned long long hash) {{
  unsigned long long got;
  OK(hipGetLastError());
  OK(hipMemcpyFromSymbol(&got, HIP_SYMBOL(result), sizeof got));
  EXPECT(got == hash);
}}
"""


@dataclass
class Type:
    name: str
    # The path to each scalar inside, and whether it is a pointer.
    leaves: list


POINTER = Type("int *", [("", True)])


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = [PROLOGUE]

    def scalar(self):
        return Type(self.random.choice(SCALARS), [("", False)])

    def struct(self, members, attribute="", suffix=""):
        name = f"Struct{len(self.lines)}"
        fields, leaves = [], []
        for number, (member, count) in enumerate(members):
            fields.append(f"{member.name} m{number}{f'[{count}]' if count else ''};")
            for element in [f"[{i}]" for i in sorted({0, count - 1})] if count else [""]:
                leaves += [(f".m{number}{element}{path}", is_pointer) for path, is_pointer in member.leaves]
        self.lines.append(f"struct {attribute} {name} {{ {' '.join(fields)} }} {suffix};")
        return Type(name, leaves)

    def type(self, depth=0):
        kind = self.random.choices(["scalar", "pointer", "vector", "empty", "packed", "struct"],
                                   [6, 3, 1, 1, 1, 3 if depth < 2 else 0])[0]
        if kind == "vector":
            name, axes = self.random.choice(VECTORS)
            return Type(name, [(f".{axis}", False) for axis in axes])
        if kind == "packed":
            return self.struct([(self.scalar(), 0), (POINTER, 0), (self.scalar(), 0)], suffix="__attribute__((packed))")
        if kind == "struct":
            members = [(self.type(depth + 1), self.random.choice([0, 0, 0, 1, 3]))
                       for _ in range(self.random.randint(1, 3))]
            alignment = self.random.choice([0, 0, 16, 32, 64])
            return self.struct(members, f"__attribute__((aligned({alignment})))" if alignment else "")
        return self.struct([]) if kind == "empty" else POINTER if kind == "pointer" else self.scalar()

    def signature(self, number):
        """Return the types, and whether LaunchInfo is sure to fit behind them."""
        if number % 8 != 7:
            return [self.type() for _ in range(self.random.randint(1, 7) if number else 0)], True
        room = self.random.choice([self.random.randint(0, 64), self.random.randint(320, 400)])
        return [POINTER, self.struct([(Type("char", [("", False)]), ARGUMENT_LIMIT - 8 - room)])], room > 64

    def kernel(self, number, types, leaves):
        # A loaded index cannot be proved at launch, so the lean copy runs too.
        index = f"{LAST_ELEMENT - 1} + gridDim.z" if number % 2 else f"{LAST_ELEMENT} + loaded_index"
        parameters = ", ".join(f"{type.name} a{i}" for i, type in enumerate(types))
        self.lines += [f'extern "C" __global__ void kernel{number}({parameters}) {{',
                       "  if (blockIdx.x + blockIdx.y + threadIdx.x + threadIdx.y) return;",
                       "  unsigned long long hash = gridDim.x + 10 * gridDim.y + 100 * blockDim.x + 1000 * blockDim.y;",
                       *(f"  mix(hash, {path}{f'[{index}]' if is_pointer else ''});" for _, path, is_pointer in leaves),
                       "  result = hash;", "}"]

    def launcher(self, number, types, leaves, may_overflow):
        x, y, width, height = (self.random.randint(1, 3) for _ in range(4))
        pointers = [leaf for leaf in leaves if leaf[2]]
        victim = self.random.choice(pointers) if pointers and may_overflow else None
        short_count = self.random.randint(48, LAST_ELEMENT)
        self.lines += [f"static void launch{number}(bool overflow) {{",
                       f"  unsigned long long hash = {x + 10 * y + 100 * width + 1000 * height};",
                       *(f"  {type.name} a{i} = {{}};" for i, type in enumerate(types))]
        for leaf in leaves:
            _, path, is_pointer = leaf
            value = self.random.randint(1, 127)
            if leaf is victim:
                self.lines += [f"  {path} = allocate(overflow ? {short_count} : {LAST_ELEMENT + 1}, {value});",
                               f"  mix(hash, overflow ? 0 : {value});"]
            elif is_pointer:
                self.lines += [f"  {path} = allocate({LAST_ELEMENT + 1}, {value});", f"  mix(hash, {value});"]
            else:
                self.lines.append(f"  mix(hash, {path} = {value});")
        arguments = ", ".join(f"a{i}" for i in range(len(types)))
        self.lines += [f"  kernel{number}<<<dim3({x}, {y}), dim3({width}, {height})>>>({arguments});",
                       "  expect_result(hash);", "}"]
        if victim:
            self.lines += [f"// CHECK: READ of size 4 in kernel kernel{number}{{{{[,(]}}}}",
                           f"// CHECK: is {4 * (LAST_ELEMENT - short_count)} bytes after a {4 * short_count}-byte "
                           f"device allocation {{{{.*}}}}, kernel argument {victim[0] + 1}{{{{$}}}}",
                           "// CHECK: SUMMARY: AddressSanitizer: out-of-bounds"]

    def text(self, count):
        for number in range(count):
            types, may_overflow = self.signature(number)
            leaves = [(i, f"a{i}{path}", is_pointer)
                      for i, type in enumerate(types) for path, is_pointer in type.leaves]
            self.kernel(number, types, leaves)
            self.launcher(number, types, leaves, may_overflow)
        self.lines += ["int main(int argc, char **argv) {",
                       *(f'  launch{number}(SCENARIO("overflow"));' for number in range(count)),
                       '  fputs("all values arrived\\n", stderr);', "}", "// CHECK: all values arrived", ""]
        return "\n".join(self.lines)


if __name__ == "__main__":
    seed, count, output = sys.argv[1:]
    Path(output).write_text(Program(int(seed)).text(int(count)))
