"""Builds a directory of HIP sources for each tool, and runs the programs.

Building and running are separate steps, since running needs only Python, the
GPU and the built directory.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMMON_FLAGS = ["-O3", "-std=c++17"]
BUILDS: dict[str, list[str]] = {"plain": [], "checked": ["-Xarch_device", "-fsanitize=address"]}
RUNTIME_FILES = ["libhipsan.so", "hipsan/hipsan-symbolizer"]
TIMED_OUT = 124
CUDA_SPELLINGS = {"hip/hip_": "cuda_", "hipHostMalloc": "cudaHostAlloc", "hipHostFree": "cudaFreeHost",
                  "__shfl_xor(": "__shfl_xor_sync(~0u, "}


def base_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", help="hipsan's build directory")
    return parser


def parser_for(name: str, description: str | None, steps: list[str]) -> argparse.ArgumentParser:
    parser = base_parser(description)
    add = parser.add_argument
    add("--steps", nargs="+", choices=steps, default=steps)
    add("--dir", type=Path, default=HERE.parents[1] / "build" / name, help="for the programs and their results")
    add("--arch", default="sm_90")
    add("--nvcc", help="of CUDA 13.1 or later, for --compiled-sanitizer")
    add("--patching-sanitizer", metavar="COMPUTE_SANITIZER", help="run the plain program under it")
    add("--compiled-sanitizer", metavar="COMPUTE_SANITIZER",
        help="run the program from nvcc -fdevice-sanitize=memcheck under it")
    add("--limit", type=int, default=120, help="seconds that one run may take")
    return parser


def cuda_source(hip: str) -> str:
    """No HIP headers work with CUDA 13.1, which the peer's compiled mode needs."""
    for old, new in CUDA_SPELLINGS.items():
        hip = hip.replace(old, new)
    return re.sub(r"\bhip(?=[A-Z])", "cuda", hip)


def build_with_nvcc(options: argparse.Namespace, sources: Path) -> None:
    translated = options.dir / "cuda"
    translated.mkdir(exist_ok=True)
    for source in sources.iterdir():
        (translated / source.name.replace(".hip", ".cu")).write_text(cuda_source(source.read_text()))
    subprocess.run([options.nvcc, *COMMON_FLAGS, "-fdevice-sanitize=memcheck", f"-arch={options.arch}",
                    f"-I{HERE.parents[1] / 'include'}", *sorted(translated.glob("*.cu")), "-o", options.dir / "nvcc"],
                   check=True)


def build(options: argparse.Namespace, sources: Path) -> None:
    (options.dir / "hipsan").mkdir(parents=True, exist_ok=True)
    for name, flags in BUILDS.items():
        print(f"building {options.dir / name}", file=sys.stderr)
        subprocess.run([options.build / "bin/hipsan-cc", *COMMON_FLAGS, *flags, f"--offload-arch={options.arch}",
                        *sorted(sources.glob("*.hip")), "-o", options.dir / name], check=True)
    for file in RUNTIME_FILES:
        shutil.copy(options.build / "lib" / file, options.dir / file)
    for library in options.build.glob("lib/hipsan/cuda/lib*/libcudart.so.??"):
        shutil.copy(library, options.dir)
    if options.nvcc:
        build_with_nvcc(options, sources)


def peer_commands(options: argparse.Namespace) -> dict[str, tuple[str, Path]]:
    """compute-sanitizer and its program, for each of its modes that was asked for."""
    peers = {"patched": (options.patching_sanitizer, options.dir / "plain"),
             "compiled": (options.compiled_sanitizer, options.dir / "nvcc")}
    return {mode: peer for mode, peer in peers.items() if peer[0]}


def execute(options: argparse.Namespace, command: list[str | Path],
            hipsan_options: str = "") -> subprocess.CompletedProcess[str]:
    libraries = ":".join(filter(None, [str(options.dir.resolve()), os.environ.get("LD_LIBRARY_PATH")]))
    return subprocess.run(["timeout", str(options.limit), *command], capture_output=True, text=True,
                          env=os.environ | {"HIPSAN_OPTIONS": hipsan_options, "LD_LIBRARY_PATH": libraries})


def require_success(done: subprocess.CompletedProcess[str]) -> None:
    if done.returncode:
        sys.exit(f"{' '.join(map(str, done.args))} exited with {done.returncode}:\n{done.stdout}{done.stderr}")


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows[0], ["-" * width for width in widths], *rows[1:]:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
    print()
