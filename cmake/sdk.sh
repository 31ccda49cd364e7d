# shellcheck shell=bash disable=SC2154
# Part of ./dev: unpacks the vendors' headers and libraries under build/sdk.
# Debian 12's own HIP is too old for clang 19 and 22.

# Has state of its own, so the system's sources and packages stay as they are.
newer_apt() {
  "$1" -o "Dir::Etc::SourceList=$sdk/apt/sources.list" -o Dir::Etc::SourceParts=- \
    -o "Dir::State::Lists=$sdk/apt/lists" -o "Dir::State::Status=$sdk/apt/status" \
    -o "Dir::Cache=$sdk/apt/cache" -o APT::Default-Release= -o Acquire::Languages=none \
    -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)" "${@:2}"
}

debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

# read_debian_index RELEASE
read_debian_index() {
  local mirror
  [[ -n $(debian_mirror) ]] || as_root apt-get update -qq >&2 || true
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt names no Debian mirror to take HIP from; install ROCm instead"
  mkdir -p "$sdk"/apt/{lists,cache/archives}/partial
  : >"$sdk/apt/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
    >"$sdk/apt/sources.list"
  quietly newer_apt apt-get update --error-on=any
}

# unpack_debian PACKAGE...: leaves their files in $sdk/unpacked/usr.
unpack_debian() {
  local package
  rm -rf "$sdk/unpacked"
  mkdir "$sdk/unpacked"
  (cd "$sdk/unpacked" && quietly newer_apt apt-get download "$@") || exit
  for package in "$sdk"/unpacked/*.deb; do
    quietly dpkg-deb -x "$package" "$sdk/unpacked"
  done
}

# The newer Debian's libamdhip64 cannot load here. Programs link against a stub
# with its symbols, and no file has the soname, so none can run with the stub.
replace_runtime_by_stub() {
  local real
  real=$(readlink -f "$1"/lib/*/libamdhip64.so)
  nm -D --defined-only --without-symbol-versions "$real" |
    awk '$2 == "T" && !seen[$3]++ { print "void " $3 "(void) {}" }' |
    "clang-$llvm" -x c - -shared -fPIC -nostdlib -o "$1/lib/libamdhip64.so" \
      "-Wl,-soname,$(objdump -p "$real" | awk '$1 == "SONAME" { print $2 }')"
  rm "$1"/lib/*/lib*.so*
  ln -s ../libamdhip64.so "$real"
  ln -s libamdhip64.so "$1/lib/libhiprtc.so" # whose functions it exports too
}

# HIP's CMake package asks for things that only the real runtime needs, and CMake
# 3.25 looks for hip-lang in lib/cmake alone.
complete_cmake_packages() {
  local package multiarch file
  mkdir "$1/bin"
  for package in amd_comgr hsa-runtime64; do
    mkdir -p "$1/lib/cmake/$package"
    : >"$1/lib/cmake/$package/$package-config.cmake"
  done
  multiarch=$(cd "$1/lib" && echo ./*/cmake/hip-lang)
  mkdir "$1/lib/cmake/hip-lang"
  for file in hip-lang-config{,-version}.cmake; do
    echo "include(\"\${CMAKE_CURRENT_LIST_DIR}/../../$multiarch/$file\")" >"$1/lib/cmake/hip-lang/$file"
  done
}

fetch_rocm() {
  [[ ! -e $sdk/rocm ]] || return 0
  say "Downloading HIP's headers and ROCm's device libraries from Debian forky"
  read_debian_index forky
  local runtime device_libraries usr=$sdk/unpacked/usr
  runtime=$(newer_apt apt-cache show libamdhip64-dev | grep -o 'libamdhip64-[0-9]\+' | sed -n 1p)
  # The newest bitcode that this LLVM can read.
  device_libraries=$(newer_apt apt-cache pkgnames rocm-device-libs- |
    awk -F- -v newest="$llvm" '$4 <= newest' | sort -V | tail -n 1)
  [[ -n $device_libraries ]] || die "Debian has no device libraries for LLVM $llvm; install ROCm instead"
  unpack_debian libamdhip64-dev "$runtime" "$device_libraries" \
    librocprim-dev librocthrust-dev libhipcub-dev
  mv "$usr"/lib/llvm-*/lib/clang/*/amdgcn "$usr"
  rm -r "$usr"/lib/llvm-*
  ln -s "/usr/lib/llvm-$llvm" "$usr/llvm" # where Makefiles look for LLVM's tools
  replace_runtime_by_stub "$usr"
  complete_cmake_packages "$usr"
  mv "$usr" "$sdk/rocm"
  rm -r "$sdk/unpacked"
}

# from_conda NAME WHAT PACKAGE...: fails, with a notice, without micromamba.
from_conda() {
  [[ ! -e $sdk/$1/.complete ]] || return 0
  if ! command -v micromamba >/dev/null; then
    say "Going on without $2, which takes micromamba to download"
    return 1
  fi
  say "Downloading $2 from conda-forge"
  rm -rf "${sdk:?}/$1"
  quietly micromamba create -y -p "$sdk/$1" --override-channels -c conda-forge "${@:3}"
  touch "$sdk/$1/.complete"
}

# HIP 5.7 is the newest in Debian with headers for NVIDIA, and they do not
# compile with CUDA 13.
fetch_cuda() {
  if [[ ! -e $sdk/hip-nvidia ]]; then
    say "Downloading HIP's headers for NVIDIA from Debian trixie"
    read_debian_index trixie
    unpack_debian libamdhip64-dev
    rm -r "$sdk/unpacked/usr/lib"
    mv "$sdk/unpacked/usr" "$sdk/hip-nvidia"
    rm -r "$sdk/unpacked"
  fi
  from_conda cuda "CUDA 12.4" cuda-version=12.4 cuda-nvcc-tools cuda-nvvm-tools cuda-nvvm-impl \
    cuda-cudart-dev cuda-cccl cuda-crt-dev_linux-64 libcurand-dev cuda-profiler-api || return
  # Clang wants the headers and the tools under one root.
  local root=$sdk/cuda/targets/x86_64-linux
  [[ -e $root/nvvm ]] || ln -s ../../bin ../../nvvm "$root"
  # In a device link it reads the toolkit's version from the header beside ptxas.
  ln -sf ../targets/x86_64-linux/include/cuda.h "$sdk/cuda/include"
}

fetch_hip_runtime() {
  [[ $rocm != "$sdk/rocm" ]] || from_conda hip-runtime "the real HIP runtime" hip-runtime-amd=6.3.3
}

# LLVM 19 cannot read the device libraries that a later LLVM wrote.
fetch_rocm_for_llvm19() {
  fetch_rocm
  from_conda rocm-device-libs-llvm19 "device libraries for LLVM 19" --no-deps rocm-device-libs=6.4.3 || return
  mkdir -p "$sdk/rocm-llvm19"
  ln -sf ../rocm/{include,lib,share} "$sdk/rocm-llvm19"
  ln -sf "$(dirname "$(find "$sdk/rocm-device-libs-llvm19" -type d -name bitcode -print -quit)")" \
    "$sdk/rocm-llvm19"
}
