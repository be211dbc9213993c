; RUN: llc-14 -mcpu=gfx900 -o - %s
target triple = "amdgcn--amdpal"
define amdgpu_ps float @p(float inreg %x, i32 inreg %y) {
  %i = fptosi float %x to i32
  %a = mul i32 %i, %y
  %b = xor i32 %a, %y
  %c = lshr i32 %b, 3
  %d = sub i32 %c, %y
  %e = and i32 %d, 77
  %g = shl i32 %e, %y
  %f = bitcast i32 %g to float
  ret float %f
}
