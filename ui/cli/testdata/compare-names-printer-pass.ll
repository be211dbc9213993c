; RUN: llc-19 -mtriple=amdgcn -mcpu=gfx1200 -global-isel -o - %s
define amdgpu_ps float @byte_at(<4 x i32> inreg %r, i32 %o) {
  %b = call i8 @llvm.amdgcn.s.buffer.load.u8(<4 x i32> %r, i32 %o, i32 0)
  %z = zext i8 %b to i32
  %f = bitcast i32 %z to float
  ret float %f
}
