; gcn-dpp-combine folds each move into its user. DPP needs GFX8.
define i32 @scan(i32 %x, i32 %y) {
  %a = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 273, i32 15, i32 15, i1 false)
  %sum = add i32 %a, %y
  %b = call i32 @llvm.amdgcn.update.dpp.i32(i32 -1, i32 %sum, i32 27, i32 5, i32 14, i1 false)
  %r = and i32 %b, %x
  ret i32 %r
}
