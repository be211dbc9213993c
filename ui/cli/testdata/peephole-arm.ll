define i32 @select_sum(i32 %a, i32 %b, i32 %c) {
  %isLess = icmp slt i32 %a, %b
  %sum = add i32 %b, %c
  %result = select i1 %isLess, i32 %sum, i32 %a
  ret i32 %result
}
