#!/usr/bin/env python3
"""Times the CPU device against PoCL and Oclgrind, and a small program's whole run.

Needs the Debian packages oclgrind, pocl-opencl-icd and ocl-icd-opencl-dev.
"""

import argparse
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
CHECKS = ["-Xarch_device", "-fsanitize=address"]

# Name, dimensions, then the problem's side against PoCL and against Oclgrind.
KERNELS = [
    ("triad", 1, 2048, 512), ("stencil", 2, 2048, 512), ("product", 2, 400, 96), ("gather", 1, 1024, 256),
    ("forces", 1, 512, 96), ("histogram", 1, 1024, 512), ("tiled_product", 2, 400, 96), ("transpose", 2, 2048, 256),
    ("reduce", 1, 1024, 256), ("scan", 1, 1024, 128),
]

Command = list[str | Path]


def best_times(commands: list[Command], arguments: list[object], runs: list[int], rounds: int) -> list[float]:
    """Runs the commands in turn, and requires that they compute the same."""
    best = [math.inf] * len(commands)
    checksums = []
    for _ in range(rounds):
        for index, command in enumerate(commands):
            output = subprocess.check_output([*command, *map(str, arguments), str(runs[index])], cwd=HERE)
            seconds, checksum = map(float, output.split())
            best[index] = min(best[index], seconds)
            checksums.append(checksum)
    if not math.isclose(min(checksums), max(checksums), rel_tol=1e-4):
        raise SystemExit(f"{arguments[0]}: the results differ: {checksums}")
    return best


def whole_run(command: Command, cache: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL,
                   env={**os.environ, "HIPSAN_CPU_CACHE_DIR": str(cache)})
    return time.perf_counter() - start


def compare(tools: Path, scratch: Path, names: list[str], rounds: int) -> None:
    def build(name: str, *flags: str) -> Command:
        subprocess.run([tools / "hipsan-cc", "-O2", "--offload-arch=gfx942", *flags, "-x", "hip", HERE / "host.cpp",
                        "-o", scratch / name], check=True)
        return [tools / "hipsan", "run", "--cpu", scratch / name]

    plain, checked = build("plain"), build("checked", *CHECKS)
    unproved = build("unproved", *CHECKS, "-fno-hipsan-remove-checks")
    opencl = scratch / "opencl"
    subprocess.run(["c++", "-O2", HERE / "host.cpp", "-lOpenCL", "-o", opencl], check=True)

    print("| kernel | PoCL, ms | plain / PoCL | Oclgrind, ms | Oclgrind / checked | the same, no check removed |")
    print("|---|---|---|---|---|---|")
    for name, dimensions, large, small in KERNELS:
        if names and name not in names:
            continue
        pocl, ours = best_times([[opencl], plain], [name, large, dimensions], [20, 20], rounds)
        oclgrind, default, full = best_times([["oclgrind", opencl], checked, unproved], [name, small, dimensions],
                                             [1, 20, 20], rounds)
        print(f"| {name} | {pocl * 1e3:.2f} | {ours / pocl:.2f} | {oclgrind * 1e3:.0f} | {oclgrind / default:.0f} "
              f"| {oclgrind / full:.0f} |", flush=True)

    small_run = build("host_checked", "-g", "-fsanitize=address") + ["reduce", "64", "1", "1"]
    caches = [scratch / f"cache{index}" for index in range(5)]
    cold, cached = (min(whole_run(small_run, cache) for cache in caches) for _ in range(2))
    print(f"\nA small checked program: {cold:.3f} s cold, {cached:.3f} s cached")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="default: all")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="where hipsan and hipsan-cc are")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(options.bin.resolve(), Path(scratch), options.kernels, options.rounds)


if __name__ == "__main__":
    main()
