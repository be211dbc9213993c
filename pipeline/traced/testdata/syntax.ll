; A function for any target whose dumps have most kinds of operand, frame object and block label.

@table = external global [16 x i32]

declare i32 @callee(ptr, double)
declare void @llvm.dbg.value(metadata, metadata, metadata)

define i32 @syntax(i32 %n, ptr %p, double %x) !dbg !4 {
entry:
  %"a::b (c, d)[" = alloca [4 x i32], align 4, addrspace(0)
  call void @llvm.dbg.value(metadata i32 %n, metadata !7, metadata !DIExpression()), !dbg !9
  switch i32 %n, label %"exit: <a, b>; (done" [
    i32 0, label %loop
    i32 1, label %one
    i32 2, label %two
    i32 3, label %three
    i32 4, label %loop
    i32 5, label %one
  ], !dbg !9

loop:
  %i = phi i32 [ 0, %entry ], [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 1, %entry ], [ 1, %entry ], [ %add, %loop ]
  %slot = getelementptr [16 x i32], ptr @table, i32 0, i32 %i
  %loaded = load volatile i32, ptr %slot, align 4, !dbg !10
  %add = add nsw i32 %sum, %loaded, !dbg !10
  call void @llvm.dbg.value(metadata i32 %add, metadata !8, metadata !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value)), !dbg !10
  %next = add nuw i32 %i, 1
  %done = icmp eq i32 %next, 16
  br i1 %done, label %"exit: <a, b>; (done", label %loop

one:
  %scaled = fmul nnan double %x, 1.234500e+00, !dbg !10
  store i32 %n, ptr addrspace(0) %"a::b (c, d)[", align 4
  %generic = getelementptr i8, ptr addrspace(0) %"a::b (c, d)[", i32 4
  %called = call i32 @callee(ptr addrspace(0) %generic, double %scaled), !dbg !9
  br label %"exit: <a, b>; (done"

two:
  %assembled = call i32 asm sideeffect "; {$0, $1} [x] &y", "=r,0,~{memory}"(i32 %n), !dbg !10
  br label %"exit: <a, b>; (done"

three:
  %old = atomicrmw add ptr %p, i32 %n seq_cst, align 4
  %less = icmp slt i32 %old, 7
  %chosen = select i1 %less, i32 %old, i32 123456789
  br label %"exit: <a, b>; (done"

"exit: <a, b>; (done":
  %result = phi i32 [ -1, %entry ], [ %add, %loop ], [ %called, %one ], [ %assembled, %two ], [ %chosen, %three ]
  ret i32 %result, !dbg !9
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "syntax.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "syntax", scope: !1, file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{})
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocalVariable(name: "n", scope: !4, file: !1, line: 1, type: !6)
!8 = !DILocalVariable(name: "n", scope: !4, file: !1, line: 3, type: !6)
!9 = !DILocation(line: 2, column: 3, scope: !4)
!10 = !DILocation(line: 4, column: 5, scope: !4)
