; Each function makes llc change how an operation is encoded, or how memory is accessed, in a pass on SSA form.

@tile = internal addrspace(3) global [512 x i32] poison

; si-load-store-opt: READ2, WRITE2 and their ST64 forms, with a new base for the far pair.
define amdgpu_kernel void @lds_pairs(ptr addrspace(1) %out, i32 %a, i32 %b) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %t
  %p64 = getelementptr inbounds i32, ptr addrspace(3) %p, i32 64
  %p300 = getelementptr inbounds i32, ptr addrspace(3) %p, i32 300
  %p303 = getelementptr inbounds i32, ptr addrspace(3) %p, i32 303
  store i32 %a, ptr addrspace(3) %p
  store i32 %b, ptr addrspace(3) %p64
  call void @llvm.amdgcn.s.barrier()
  %x = load i32, ptr addrspace(3) %p300
  %y = load i32, ptr addrspace(3) %p303
  %d = sub i32 %x, %y
  store i32 %d, ptr addrspace(1) %out
  ret void
}

; si-load-store-opt: wider scalar and vector buffer accesses.
define amdgpu_ps float @buffers(<4 x i32> inreg %d, i32 %offset, float %u, float %v) {
  %next = add nuw i32 %offset, 4
  %a = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %d, i32 16, i32 0)
  %b = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %d, i32 20, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.f32(float %u, <4 x i32> %d, i32 %next, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.f32(float %v, <4 x i32> %d, i32 %offset, i32 0, i32 0)
  %r = fsub float %a, %b
  ret float %r
}

; si-peephole-sdwa up to GFX10, and op_sel in si-fold-operands from GFX9 on.
define <2 x i16> @halves(<2 x i16> %a, <2 x i16> %b, i32 %c) {
  %sum = add <2 x i16> %a, <i16 0, i16 3>
  %product = mul <2 x i16> %sum, %b
  %byte = ashr i32 %c, 24
  %word = lshr i32 %c, 16
  %mixed = xor i32 %byte, %word
  %vector = bitcast i32 %mixed to <2 x i16>
  %r = sub <2 x i16> %product, %vector
  ret <2 x i16> %r
}

define <2 x half> @packed_half(<2 x half> %a, <2 x half> %b) {
  %scaled = fmul <2 x half> %a, <half 0.0, half 2.0>
  %r = fsub <2 x half> %scaled, %b
  ret <2 x half> %r
}

define <2 x float> @packed_float(<2 x float> %a, <2 x float> %b) {
  %scaled = fmul <2 x float> %a, <float 4.0, float 4.0>
  %r = fsub <2 x float> %scaled, %b
  ret <2 x float> %r
}

; si-fold-operands: omod and clamp.
define amdgpu_ps float @output_modifiers(float %a, float %b) #0 {
  %sum = fadd nsz float %a, %b
  %half = fmul nsz float %sum, 0.5
  %low = call float @llvm.maxnum.f32(float %half, float 0.0)
  %r = call float @llvm.minnum.f32(float %low, float 1.0)
  ret float %r
}

; stack-coloring: the arrays share a slot.
define i32 @stack_slots(i32 %i, i32 %x, i32 %y) {
  %a = alloca [4 x i32], addrspace(5)
  %b = alloca [4 x i32], addrspace(5)
  %index = and i32 %i, 3
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %a)
  %pa = getelementptr i32, ptr addrspace(5) %a, i32 %index
  store volatile i32 %x, ptr addrspace(5) %pa
  %u = load volatile i32, ptr addrspace(5) %pa
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %a)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %b)
  %pb = getelementptr i32, ptr addrspace(5) %b, i32 %index
  store volatile i32 %y, ptr addrspace(5) %pb
  %v = load volatile i32, ptr addrspace(5) %pb
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %b)
  %r = sub i32 %u, %v
  ret i32 %r
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }

; finalize-isel replaces the placeholders of the scratch descriptor and the stack pointer, and SI_CALL_ISEL.
define amdgpu_kernel void @call(ptr addrspace(1) %out, i32 %x) {
  %slot = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %slot
  %r = call i32 @callee(ptr addrspace(5) %slot, i32 poison)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

declare hidden i32 @callee(ptr addrspace(5), i32)
