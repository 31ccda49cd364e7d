; A recursive function gets a twin that takes and returns bounds.
; RUN: opt -load=%llvm_plugin -load-pass-plugin=%llvm_plugin -hipsan-checks -passes='default<O0>' -S %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define ptr @last(ptr %place)
; CHECK-NOT: __hipsan
; CHECK: call ptr @last(
define ptr @last(ptr %place) #0 {
  %more = load i8, ptr %place
  %done = icmp eq i8 %more, 0
  br i1 %done, label %end, label %again
again:
  %next = getelementptr i8, ptr %place, i64 1
  %found = call ptr @last(ptr %next)
  ret ptr %found
end:
  ret ptr %place
}

; CHECK-LABEL: define ptx_kernel void @mark__asan(
; CHECK-SAME: ptr byval([6 x i64]) align 8 %__asan_launch)
; CHECK: [[RESULT:%.*]] = call { ptr, i64, i64 } @last__asan_twin(ptr
; CHECK: extractvalue { ptr, i64, i64 } [[RESULT]], 1
define ptx_kernel void @mark(ptr %text) #0 {
  %end = call ptr @last(ptr %text)
  store i8 1, ptr %end
  ret void
}

; CHECK-LABEL: define internal { ptr, i64, i64 } @last__asan_twin(ptr %0, i64 %1, i64 %2, i64 %3, i64 %4, i64 %5, i64 %6)
; CHECK: call { ptr, i64, i64 } @last__asan_twin(ptr {{%.*}}, i64 %1, i64 %2, i64 %3, i64 %4, i64 %5, i64 %6)

attributes #0 = { "target-cpu"="sm_90" }
