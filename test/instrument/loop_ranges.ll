; A loop whose range passes one test runs without checks; a clone of it has them.
; RUN: opt -load=%llvm_plugin -load-pass-plugin=%llvm_plugin -hipsan-checks -passes='default<O1>' -S %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define ptx_kernel void @add_rows__asan(
; CHECK: [[FREE:[0-9a-z.]+]]: {{.*}}; preds = {{.*}}%[[FREE]]{{(,|$)}}
; CHECK-NEXT: phi
; CHECK-NOT: br
; CHECK: load float
; CHECK-NOT: br
; CHECK: store float
; CHECK-NOT: br
; CHECK: br i1 {{.*}}label %[[FREE]]{{(,|$)}}
; CHECK: call i32 @__hipsan_check
define ptx_kernel void @add_rows(ptr %out, ptr %in, i64 %count) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds float, ptr %in, i64 %i
  %to = getelementptr inbounds float, ptr %out, i64 %i
  %value = load float, ptr %from
  %double = fadd float %value, %value
  store float %double, ptr %to
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %end, label %loop
end:
  ret void
}

attributes #0 = { "target-cpu"="sm_90" }
