"""Print a HIP program of random kernels for Inputs/differential.h: generate.py SEED KERNELS."""

import random
import sys

POSITIONS = ["p.tx", "p.tx", "p.ty", "p.bx", "p.by", "gid", "gid", "row"]
UNIFORMS = ["a", "b", "c", "n", "n", "p.nx", "p.ny", "stride"]


class Kernel:
    def __init__(self, rng):
        self.rng = rng
        # Signed overflow is undefined, so only the unsigned types wrap.
        self.type = rng.choice(["int", "int", "int", "unsigned", "unsigned", "long", "size_t"])
        self.variables = []
        self.names = 0

    def constant(self):
        return f"T({self.rng.choice([1, 1, 2, 3, 4, 5, 7, 8, 16, 31, 32])})"

    def uniform(self):
        return self.rng.choice([self.constant(), f"T({self.rng.choice(UNIFORMS)})"])

    def positive(self):
        return self.rng.choice([self.constant(), "T(p.nx)", "T(stride)", "T((a & 7) + 1)"])

    def leaf(self):
        if self.variables and self.rng.random() < 0.55:
            return self.rng.choice(self.variables)
        return f"T({self.rng.choice(POSITIONS)})"

    def index(self, depth=2):
        rng = self.rng
        if depth == 0 or rng.random() < 0.15:
            return self.leaf()
        x = self.index(depth - 1)
        return rng.choice([
            lambda: f"({x} + {self.uniform()})",
            lambda: f"({x} - {self.uniform()})",
            lambda: f"({self.uniform()} - {x})",
            lambda: f"({x} + {self.index(depth - 1)})",
            lambda: f"({self.leaf()} * {self.uniform()} + {x})",
            lambda: f"({self.leaf()} * {self.uniform()} + {x})",
            lambda: f"({self.leaf()} * T(p.tx) + {x})",
            lambda: f"({x} {rng.choice('/%')} {self.positive()})",
            lambda: f"({x} {rng.choice(['&', '|', '^'])} {rng.choice([self.uniform(), self.leaf(), '~T(3)'])})",
            lambda: f"({x} >> {rng.choice(['1', '2', '5', '(c & 3)', '(p.tx & 1)'])})",
            lambda: f"{rng.choice(['least', 'most'])}<T>({x}, {rng.choice([self.uniform(), self.leaf(), 'T(0)'])})",
            lambda: f"({self.condition(0)} ? {x} : {self.index(depth - 1)})",
            lambda: f"(({self.condition(0)} ? T(40) : T(0)) - ({self.condition(0)} ? T(40) : T(0)) + {x})",
            lambda: f"T(__builtin_labs(int({x} - {self.uniform()}) + 0L))",
            lambda: f"T(({rng.choice(['unsigned char', 'short', 'unsigned', 'int'])})({x} - {self.uniform()}))",
            lambda: f"T(m.table({x}){rng.choice(['', ' & 15', ' % 5'])})",
        ])()

    def condition(self, depth=1):
        rng = self.rng
        if depth and rng.random() < 0.3:
            return f"({self.condition(depth - 1)} {rng.choice(['&&', '&&', '||'])} {self.condition(depth - 1)})"
        if rng.random() < 0.1:
            # A proof does not look into floating point.
            return f"float({self.leaf()}) * 0.5f < {rng.randint(1, 9)}.25f"
        operator = rng.choice(["<", "<", "<", "<=", ">", ">=", "!=", "=="])
        return f"{self.index(depth)} {operator} {rng.choice([self.uniform(), 'T(n)', 'T(0)', self.leaf()])}"

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def loop_head(self, i):
        rng = self.rng
        start = rng.choice(["0", "0", self.leaf(), self.uniform()])
        end = rng.choice(["T(n)", self.uniform(), self.leaf(), self.index(1)])
        return rng.choice([
            f"T {i} = {start}; {i} {rng.choice(['<', '<', '<='])} {end}; {i} += {self.positive()}",
            f"T {i} = {start}; {i} < {end}; ++{i}",
            f"T {i} = {start}; {i} != {end}; {i} += {rng.choice(['1', '1', '2'])}",
            f"T {i} = {end}; {i} {rng.choice(['>', '>=', '!='])} {start}; {i} -= {rng.choice(['1', self.positive()])}",
            f"unsigned {i} = {start}; {i} < size_t({end}); {i} += {self.positive()}",
            f"T {i} = {end}; {i} > 0; {i} {rng.choice(['>>= 1', '/= 2', '/= 3'])}",
            f"T {i} = 1; {i} {rng.choice(['<', '<='])} {end}; {i} *= 2",
        ])

    def carried(self):
        """Declare two variables, and return that with a statement that changes them in each iteration."""
        x, y = self.name(), self.name()
        declaration = f"T {x} = {self.index(1)}, {y} = {self.uniform()}; "
        update = self.rng.choice([f"{{ T old = {x}; {x} = {y}; {y} = old; }}", f"{x} ^= 1; {y} = 3 - {y};",
                                  f"{x} = ({x} + 1) & 7; {y} = {x};", f"{x} += {self.uniform()}; {y} += {x};",
                                  f"if ({self.condition(0)}) {x} = {y};"])
        self.variables += [x, y]
        return declaration, update

    def block(self, depth, declared=None):
        outer = list(self.variables)
        self.variables += [f"T({declared})"] if declared else []
        body = [self.statement(depth, declared) for _ in range(self.rng.randint(1, 3))]
        self.variables = outer
        return " ".join(body)

    def statement(self, depth, in_loop):
        rng = self.rng
        choice = rng.random() if depth else 1
        if choice < 0.25:
            other = f" else {{ {self.block(depth - 1)} }}" if rng.random() < 0.3 else ""
            return f"if ({self.condition()}) {{ {self.block(depth - 1)} }}{other}"
        if choice < 0.5:
            i = self.name()
            head = self.loop_head(i)
            carried, update = self.carried() if rng.random() < 0.3 else ("", "")
            loop = f"for ({head}) {{ if (m.tired()) return sum; {self.block(depth - 1, i)} {update} }}"
            if carried or rng.random() < 0.75:
                return carried + loop
            # The counter outlives its loop.
            declaration, rest = loop[len("for ("):].split(";", 1)
            self.variables.append(f"T({i})")
            return f"{declaration}; for (;{rest}"
        if choice < 0.58:
            return f"if ({self.condition()}) {rng.choice(['break', 'continue']) if in_loop else 'return sum'};"
        if choice < 0.68:
            name, value = self.name(), self.index()
            self.variables.append(name)
            return f"T {name} = {value};"
        index = self.index()
        return rng.choice([f"sum += m.load({index});", f"sum += m.load({index}) + m.load({index} + 1);",
                           f"m.store({index}, sum);", f"m.store({index}, sum);", f"sum += m.load_pair({index});",
                           f"m.share({index}, sum);"])


def main():
    rng = random.Random(int(sys.argv[1]))
    count = int(sys.argv[2])
    print('#include "Inputs/differential.h"')
    for number in range(count):
        kernel = Kernel(rng)
        body = ""
        while "m.load" not in body and "m.store" not in body:
            body = kernel.block(3)
        print(f"KERNEL({number}, {kernel.type}, {body})")
    print(f"const Case cases[] = {{{', '.join(f'make_case<Body{number}>()' for number in range(count))}}};")
    print("int main(int, char **argv) { return run_cases(cases, atoi(argv[1])); }")


main()
