#!/usr/bin/python3
"""Compare the gfx942 code objects of rocThrust's sort, scan and reduce, plain and checked."""

import resource
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import Any, Callable

import yaml

import programs

# An unused copy is a stub that ends at once.
STUB_BYTES = 8
STATISTICS: dict[str, Callable[[list[int]], float]] = {"median": median, "largest": max}


def compile_device_code(compiler: Path, flags: list[str], output: Path) -> float:
    """Return the least processor time of three compiles."""
    times = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        subprocess.run([compiler, *programs.COMMON_FLAGS, *flags, "--offload-arch=gfx942", "--offload-device-only",
                        "--no-gpu-bundle-output", "-c", programs.HERE / "thrust.hip", "-o", output], check=True)
        times.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before)
    return min(times)


def read_kernels(code_object: Path) -> dict[str, dict[str, Any]]:
    notes = subprocess.check_output(["llvm-readelf-22", "--notes", code_object], text=True)
    kernels = yaml.safe_load(notes[notes.index("---"):notes.rindex("...")])["amdhsa.kernels"]
    return {kernel[".name"]: kernel for kernel in kernels}


def function_bytes(code_object: Path) -> dict[str, int]:
    symbols = subprocess.check_output(["llvm-nm-22", "--format=posix", "--defined-only", code_object], text=True)
    return {name: int(size, 16) for name, kind, _, size in map(str.split, symbols.splitlines()) if kind in "TtWw"}


def main() -> None:
    compiler = programs.base_parser(__doc__).parse_args().build / "bin/hipsan-cc"
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in programs.BUILDS]
        seconds = [compile_device_code(compiler, programs.BUILDS[file.name], file) for file in files]
        plain, checked = map(read_kernels, files)
        sizes = list(map(function_bytes, files))

    # A kernel with nothing to check is its own checked copy.
    copies = {name: checked[name + "__asan" if sizes[1].get(name + "__asan", 0) > STUB_BYTES else name]
              for name in plain}
    rows = [[f"{len(plain)} kernels", "plain", "checked", "change"]]
    for title, key in ("VGPRs", ".vgpr_count"), ("scratch bytes", ".private_segment_fixed_size"):
        for label, statistic in STATISTICS.items():
            before, after = ([kernels[name][key] for name in plain] for kernels in (plain, copies))
            added = [new - old for old, new in zip(before, after)]
            rows.append([f"{title}, {label}", f"{statistic(before):g}", f"{statistic(after):g}",
                         f"{statistic(added):+g}"])
    code = [sum(functions.values()) / 1024 for functions in sizes]
    for title, (old, new) in ("code of all copies, KiB", code), ("device compile time, s", seconds):
        rows.append([title, f"{old:.1f}", f"{new:.1f}", f"{new / old:.2f} times"])
    programs.print_table(rows)


if __name__ == "__main__":
    main()
