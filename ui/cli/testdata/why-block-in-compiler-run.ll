; RUN: llc-22 -mtriple=mips-linux-gnu -mcpu=mips32r2 -relocation-model=pic -filetype=obj -o /dev/null %s
declare void @step()
define void @far(i1 %go) {
  br i1 %go, label %body, label %end
body:
  call void asm sideeffect ".rept 32768\0Anop\0A.endr", ""()
  call void @step()
  br label %end
end:
  ret void
}
