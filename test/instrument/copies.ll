; A kernel stays as it is, and gains copies whose last argument is __asan_launch.
; RUN: opt -load=%llvm_plugin -load-pass-plugin=%llvm_plugin -hipsan-checks -passes='default<O1>' -S %s -o %t.ll
; RUN: opt -passes=verify -S %t.ll | FileCheck %s
; RUN: opt -load=%llvm_plugin -load-pass-plugin=%llvm_plugin -passes='default<O1>' -S %s | FileCheck %s --check-prefix=PLAIN
; RUN: opt -load=%llvm_plugin -load-pass-plugin=%llvm_plugin -hipsan-checks -hipsan-remove-checks=0 -passes='default<O1>' -S %s | FileCheck %s --check-prefix=KEPT

; PLAIN: module asm ".pushsection .hipsan.bitcode
; PLAIN-NOT: define {{.*}}__asan

; CHECK-DAG: @__hipsan_table = protected addrspace(1) externally_initialized global {{.*}} c"HSAN
; CHECK-DAG: @__hipsan_globals = {{.*}} @counter

target triple = "amdgcn-amd-amdhsa"

@counter = addrspace(1) externally_initialized global i32 0

; CHECK-LABEL: define amdgpu_kernel void @gather(
; CHECK-NOT: {{br|call}}
; CHECK: ret void
define amdgpu_kernel void @gather(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %first) #0 {
  %low = getelementptr i32, ptr addrspace(1) %out, i32 %first
  %high = getelementptr i32, ptr addrspace(1) %low, i32 1
  %a = load i32, ptr addrspace(1) %low
  %b = load i32, ptr addrspace(1) %high
  %index = add i32 %a, %b
  %place = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %value = load i32, ptr addrspace(1) %place
  store i32 %value, ptr addrspace(1) @counter
  ret void
}

; The lean copy checks only the access that depends on loaded data.
; CHECK-LABEL: define amdgpu_kernel void @gather__asan_lean(
; CHECK-SAME: ptr addrspace(4) byref([{{[0-9]+}} x i64]) align 8 %__asan_launch)
; CHECK: call i32 @__hipsan_check(ptr addrspace(5) {{.*}}, i32 1)
; CHECK-NOT: call i32 @__hipsan_check

; Two neighbors share a branch and a call, and the store to a variable has none.
; CHECK-LABEL: define amdgpu_kernel void @gather__asan(
; CHECK-DAG: call i32 @__hipsan_check(ptr addrspace(5) {{.*}}, i32 3)
; CHECK-DAG: call i32 @__hipsan_check(ptr addrspace(5) {{.*}}, i32 1)
; CHECK-NOT: call i32 @__hipsan_check

; KEPT-LABEL: define amdgpu_kernel void @gather__asan(
; KEPT-COUNT-3: call i32 @__hipsan_check(ptr addrspace(5) {{.*}}, i32 1)
; KEPT-LABEL: define amdgpu_kernel void @gather__asan_lean()

attributes #0 = { "target-cpu"="gfx942" }
