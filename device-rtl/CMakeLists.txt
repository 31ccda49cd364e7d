# The plugin's own LLVM must read this bitcode, so that version's clang makes it.
find_program(HIPSAN_DEVICE_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

set(flags_amdgcn --target=amdgcn-amd-amdhsa -Xclang -mcode-object-version=none)
set(flags_nvptx64 --target=nvptx64-nvidia-cuda -march=sm_60 --cuda-feature=+ptx63 -Wno-unknown-cuda-version)
file(GLOB headers CONFIGURE_DEPENDS *.h ${PROJECT_SOURCE_DIR}/include/hipsan/*.h)
set(outputs)
foreach(target amdgcn nvptx64)
  add_custom_command(
    OUTPUT ${target}.bc
    COMMAND ${HIPSAN_DEVICE_CLANG} ${flags_${target}} -nogpulib -ffreestanding
            -fconvergent-functions -O2 -Wall -Wextra -Werror -emit-llvm
            -I${PROJECT_SOURCE_DIR}/include
            -c ${CMAKE_CURRENT_SOURCE_DIR}/hipsan_device.c -o ${target}.bc
    DEPENDS hipsan_device.c ${headers})
  list(APPEND outputs ${target}.bc)
endforeach()
add_custom_target(hipsan_device_rtl DEPENDS ${outputs})
