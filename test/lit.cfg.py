# The suite's parameters, features and substitutions, which docs/contributing.md describes.
import importlib
import os
import shlex
import site
from pathlib import Path

sources = Path(__file__).parent
build = Path(config.build_root)
rocm = (build / "lib/hipsan/rocm").resolve()

site.addsitedir(str(sources / "support"))
formats = importlib.import_module("formats")

parameters = lit_config.params
device = parameters.get("device", "cpu")
if device not in ("cpu", "amd", "nvidia"):
    lit_config.fatal(f"device={device} is none of cpu, amd and nvidia")
arch = parameters.get("arch", "sm_90" if device == "nvidia" else "gfx942")
launcher = parameters.get("launcher", "")

config.name = "hipsan"
config.suffixes = [".hip", ".cu", ".ll", ".test"]
config.excludes = ["Inputs", "bench", "support"]
config.test_source_root = str(sources)
config.test_exec_root = parameters.get("output", str(build / "test" / f"{device}-{arch}"))
if config.in_kit:
    config.test_format = formats.Unpacking(str(build / "packed"))
elif "pack" in parameters:
    config.test_format = formats.Packing(parameters["pack"])
else:
    config.test_format = formats.Whole()


def prepend(name, *directories):
    rest = config.environment.get(name, "")
    config.environment[name] = os.pathsep.join([*map(str, directories), *filter(None, [rest])])


# FileCheck may come from another LLVM than the compiler's, since ROCm ships none.
prepend("PATH", build / "bin", build / "test/bin", config.llvm_bin, "/usr/lib/llvm-22/bin")
for name in ("HOME", "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
config.environment["XDG_CACHE_HOME"] = str(build / "test/cache")
config.environment.pop("ASAN_OPTIONS", None)

real_hip = next((root / "lib" for root in (rocm, Path(config.sdk, "hip-runtime"))
                 if list(root.glob("lib/libamdhip64.so.*"))), None)
if device == "amd" and parameters.get("hip_runtime", real_hip):
    prepend("LD_LIBRARY_PATH", parameters.get("hip_runtime", real_hip))
if config.in_kit:
    prepend("LD_LIBRARY_PATH", build / "lib")

features = config.available_features
features.update({f"{device}-device", arch, f"llvm-{config.llvm_major}"})
features.add("nvptx" if device == "nvidia" else "amdgcn")
features.add("wave64" if arch.startswith("gfx9") else "wave32")
if device != "cpu":
    features.add("launcher" if launcher else "gpu")
if real_hip:
    features.add("real-hip")
if (build / "lib/hipsan/cuda").exists():
    features.add("cuda")
if (sources.parent / ".git").exists():
    features.add("git-checkout")
if not config.in_kit and "pack" not in parameters:
    features.add("compiler")


def quoted(*parts):
    return shlex.quote(str(Path(*parts)))


compiler = f"hipsan-cc -g -std=c++17 --offload-arch={arch} -I {quoted(sources, 'support')}"
limit = f"timeout {parameters.get('timeout', 300)}"
if device == "cpu":
    preloaded = f"{limit} hipsan run --cpu"
    bare = f"{limit} env LD_LIBRARY_PATH={quoted(build, 'lib/hipsan/cpu')}:$LD_LIBRARY_PATH"
else:
    bare = f"{limit} {launcher}"
    preloaded = f"{bare} hipsan run"
config.substitutions += [
    ("%cc_plain", compiler),
    ("%cc_host", f"{compiler} -fsanitize=address"),
    ("%cc", f"{compiler} -Xarch_device -fsanitize=address"),
    ("%run_preloaded", preloaded),
    ("%run_bare", bare),
    ("%run", preloaded if device == "cpu" else bare),
    ("%arch", arch),
    ("%build", quoted(build)),
    ("%root", quoted(sources.parent)),
    ("%rocm", quoted(rocm)),
    ("%cuda", quoted(build, "lib/hipsan/cuda")),
    ("%real_hip", quoted(real_hip or "missing")),
    ("%llvm_plugin", quoted(build, f"lib/hipsan/hipsan-llvm{config.llvm_major}.so")),
]
