; Host code calls the interceptors by their bound names, and never as a tail call.
; RUN: opt -load=%llvm_plugin -load-pass-plugin=%llvm_plugin -hipsan-checks -passes='default<O2>' -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

declare i32 @hipFree(ptr)
declare i32 @puts(ptr)

; CHECK: call i32 @puts(
; CHECK: notail call i32 @__hipsan_hipFree(
define i32 @release(ptr %pointer) {
  call i32 @puts(ptr %pointer)
  %status = call i32 @hipFree(ptr %pointer)
  ret i32 %status
}
