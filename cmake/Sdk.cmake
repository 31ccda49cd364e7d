# The vendors' SDKs. ./dev unpacks them under build/sdk; the programs find them
# through links in lib/hipsan.
set(HIPSAN_SDK ${PROJECT_BINARY_DIR}/sdk CACHE PATH "What ./dev downloaded")
if(EXISTS ${HIPSAN_SDK}/rocm)
  set(default_rocm ${HIPSAN_SDK}/rocm)
elseif(DEFINED ENV{ROCM_PATH})
  set(default_rocm $ENV{ROCM_PATH})
else()
  set(default_rocm /opt/rocm)
endif()
set(HIPSAN_ROCM ${default_rocm} CACHE PATH "HIP headers and ROCm device libraries")
if(NOT EXISTS ${HIPSAN_ROCM}/include/hip/hip_runtime.h)
  message(FATAL_ERROR "HIP's headers are not in ${HIPSAN_ROCM}. Run ./dev build, "
                      "or set HIPSAN_ROCM to the root of a ROCm installation.")
endif()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hipsan ${PROJECT_BINARY_DIR}/include)
function(link_into_build_tree target name)
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/${name} SYMBOLIC)
endfunction()
link_into_build_tree(${HIPSAN_ROCM} lib/hipsan/rocm)
link_into_build_tree(${HIPSAN_SDK}/hip-nvidia lib/hipsan/hip-nvidia)
link_into_build_tree(${HIPSAN_SDK}/cuda/targets/x86_64-linux lib/hipsan/cuda)
link_into_build_tree(${PROJECT_SOURCE_DIR}/include/sanitizer include/sanitizer)
