#!/usr/bin/env python3
"""Switch off each kind of check in turn, in a copy of the sources, and see its test fail.

usage: test/switch_off_checks.py BUILD_DIRECTORY [CHECK...]

It rebuilds hipsan for each check, so it is not part of the suite.
"""
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Switch(NamedTuple):
    file: str
    on: str
    off: str
    test: str
    evidence: str  # in the output of the failed test


def returning(file: str, start: str, value: str, test: str, evidence: str) -> Switch:
    return Switch(file, start, f"{start} if (1) return {value};", test, evidence)


ACCESS, VARIABLES = "lib/instrument/access.c", "lib/instrument/variables.c"
SWITCHES = {
    "loads": returning(ACCESS, "case LLVMLoad:", "OP_HARMLESS", "device/accesses.hip", "FAILED: LOAD with"),
    "stores": returning(ACCESS, "case LLVMStore:", "OP_HARMLESS", "device/accesses.hip", "FAILED: STORE with"),
    "atomics": returning(ACCESS, "case LLVMAtomicRMW:", "OP_HARMLESS", "device/accesses.hip", "FAILED: ATOMIC with"),
    "device-copies": returning(ACCESS, 'starts_with(name, "llvm.memmove")) {', "OP_HARMLESS",
                               "device/accesses.hip", "FAILED: MOVE with"),
    "device-fills": returning(ACCESS, 'starts_with(name, "llvm.memset")) {', "OP_HARMLESS",
                              "device/accesses.hip", "FAILED: FILL with"),
    "alignment": Switch("device-rtl/check.h", "!(device_of(request)->flags & HIPSAN_ALLOW_MISALIGNED)", "false",
                        "device/accesses.hip", "FAILED: MISALIGNED with"),
    "widened-atomics": Switch(ACCESS, "access->widened =", "access->widened = 0 &&",
                              "device/accesses.hip", "FAILED: SHORT_ATOMIC with"),
    "shared-variables": Switch(VARIABLES, "HIPSAN_VARIABLE_SHARED;",
                               "HIPSAN_VARIABLE_SHARED; if (!is_dynamic) return 0;",
                               "device/variables.hip", "FAILED: STATIC_SHARED with"),
    "dynamic-shared": Switch(VARIABLES, "HIPSAN_VARIABLE_SHARED;", "HIPSAN_VARIABLE_SHARED; if (is_dynamic) return 0;",
                             "device/variables.hip", "FAILED: DYNAMIC_SHARED with"),
    "private-variables": Switch(VARIABLES, "if (LLVMIsAGlobalVariable(root))",
                                "if (LLVMIsAAllocaInst(root)) return 0; if (LLVMIsAGlobalVariable(root))",
                                "device/variables.hip", "FAILED: PRIVATE with"),
    "early-guards": returning("lib/instrument/guards.c", "bool add_guards(Value function) {", "0",
                              "device/variables.hip", "FAILED: DELETED with"),
    "loaded-pointers": Switch("device-rtl/lookup.h", "// Not bounds that are firm only",
                              "if (1) return as_pair(anywhere_near(pointer)); //",
                              "device/pointers.hip", "FAILED: CHASED with"),
    "device-frees": Switch("device-rtl/heap_calls.h", "record_error(request);", "",
                           "device/pointers.hip", "FAILED: HEAP_TWICE with"),
    "uninitialized-lanes": returning("lib/instrument/uninitialized.c", "lanes(LLVMModuleRef module) {", "",
                                     "instrument/warnings.hip", "expected string not found"),
    "use-after-free": Switch("lib/runtime/bounds.c", "extent |= HIPSAN_FREED;", "extent |= object->bytes;",
                             "runtime/frees.hip", "FAILED: AFTER_FREE with"),
    "host-frees": returning("lib/runtime/frees.c", "bool is_double = is_base && !object_is_live(object);", "",
                            "runtime/frees.hip", "FAILED: INTERIOR with"),
    "leaks": returning("lib/runtime/leaks.c", "void leaks_report(void) {", "",
                       "runtime/frees.hip", "FAILED: LEAK with"),
    "host-copies": returning("lib/runtime/ranges.c", "uint64_t pointer, Range range) {", "",
                             "runtime/copies.hip", "with its bug"),
    "symbol-copies": returning("lib/runtime/ranges.c", "uint64_t offset, uint64_t bytes) {", "",
                               "runtime/copies.hip", "with its bug"),
    "argument-buffers": returning("lib/runtime/launch.c", "char detail[128];", "",
                                  "runtime/modules.hip", "FAILED: SHORT_BUFFER with"),
    "pools": returning("lib/runtime/pools.c", "__hipsan_pool_create(const void *base, size_t bytes) {", "",
                       "runtime/pools.hip", "with its bug"),
}


def copy_and_configure(build: Path, copy: Path) -> None:
    root = Path(__file__).resolve().parent.parent
    shutil.copytree(root, copy, symlinks=True, ignore=lambda path, names: [
        name for name in names if Path(path) == root and name.startswith(("build", ".git"))])
    settings = re.findall(r"^(?:LLVM_DIR|CMAKE_C(?:XX)?_COMPILER|HIPSAN_SDK|HIPSAN_ROCM):.*",
                          (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    subprocess.run(["cmake", "-GNinja", "-S", copy, "-B", copy / "build", "-DCMAKE_BUILD_TYPE=Debug",
                    *(f"-D{setting}" for setting in settings)], check=True, stdout=subprocess.DEVNULL)


def build_and_test(copy: Path, test: str) -> subprocess.CompletedProcess[str]:
    subprocess.run(["ninja", "--quiet", "-C", copy / "build", "tools"], check=True)
    return subprocess.run(["lit-22", "-v", copy / "build/test" / test], capture_output=True, text=True)


def verdict(copy: Path, switch: Switch) -> str:
    file = copy / switch.file
    source = file.read_text()
    if source.count(switch.on) != 1:
        return f"STALE: {switch.file} should have '{switch.on}' once"
    file.write_text(source.replace(switch.on, switch.off))
    result = build_and_test(copy, switch.test)
    file.write_text(source)
    return "caught" if result.returncode and switch.evidence in result.stdout else "NOT CAUGHT"


def main() -> int:
    if len(sys.argv) < 2 or not SWITCHES.keys() >= set(sys.argv[2:]):
        sys.exit(f"{__doc__}\nchecks: {' '.join(SWITCHES)}")
    chosen = {name: SWITCHES[name] for name in sys.argv[2:] or SWITCHES}
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "hipsan")
        copy_and_configure(Path(sys.argv[1]), copy)
        for test in sorted({switch.test for switch in chosen.values()}):
            if build_and_test(copy, test).returncode:
                sys.exit(f"{test} fails even with every check on")
        missed = 0
        for name, switch in chosen.items():
            outcome = verdict(copy, switch)
            missed += outcome != "caught"
            print(f"{name:20} {switch.test:24} {outcome}", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
