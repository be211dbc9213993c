; RUN: llc-19 -mcpu=gfx1030 -verify-machineinstrs -o - %s
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @u(ptr addrspace(1) %out, float %s, i32 %n, i64 %m) {
  %f = fmul float %s, 3.0
  %k = fptosi float %f to i32
  %z = zext i32 %k to i64
  %a = mul i64 %z, %m
  %b = xor i64 %a, -1
  %c = trunc i64 %b to i32
  %d = add i32 %c, %n
  %cmp = icmp sgt i32 %d, 5
  %e = select i1 %cmp, i64 %b, i64 %m
  store i64 %e, ptr addrspace(1) %out
  ret void
}
