; RUN: llc-22 -mtriple=x86_64 -mattr=+popcnt -o - %s
define i32 @take_bits(ptr %slot, i32 %dflt) {
  %old = load i32, ptr %slot
  store i32 0, ptr %slot
  %n = call i32 @llvm.ctpop.i32(i32 %old)
  %none = icmp eq i32 %old, 0
  %r = select i1 %none, i32 %dflt, i32 %n
  ret i32 %r
}
