; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -o - %s
define amdgpu_kernel void @blend(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %go) #0 {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <8 x float>, ptr addrspace(1) %in, i32 %t
  %a0 = load volatile <4 x float>, ptr addrspace(1) %p
  %a1 = load volatile <4 x float>, ptr addrspace(1) %p
  %a2 = load volatile <4 x float>, ptr addrspace(1) %p
  %a3 = load volatile <4 x float>, ptr addrspace(1) %p
  %a4 = load volatile <4 x float>, ptr addrspace(1) %p
  %a5 = load volatile <4 x float>, ptr addrspace(1) %p
  %a6 = load volatile <4 x float>, ptr addrspace(1) %p
  %a7 = load volatile <4 x float>, ptr addrspace(1) %p
  %a8 = load volatile <4 x float>, ptr addrspace(1) %p
  %a9 = load volatile <4 x float>, ptr addrspace(1) %p
  %a10 = load volatile <4 x float>, ptr addrspace(1) %p
  %a11 = load volatile <4 x float>, ptr addrspace(1) %p
  store volatile <4 x float> %a11, ptr addrspace(1) %p
  store volatile <4 x float> %a10, ptr addrspace(1) %p
  store volatile <4 x float> %a9, ptr addrspace(1) %p
  store volatile <4 x float> %a8, ptr addrspace(1) %p
  store volatile <4 x float> %a7, ptr addrspace(1) %p
  store volatile <4 x float> %a6, ptr addrspace(1) %p
  store volatile <4 x float> %a5, ptr addrspace(1) %p
  store volatile <4 x float> %a4, ptr addrspace(1) %p
  store volatile <4 x float> %a3, ptr addrspace(1) %p
  store volatile <4 x float> %a2, ptr addrspace(1) %p
  store volatile <4 x float> %a1, ptr addrspace(1) %p
  store volatile <4 x float> %a0, ptr addrspace(1) %p
  ret void
}
attributes #0 = { "amdgpu-num-vgpr"="32" }
