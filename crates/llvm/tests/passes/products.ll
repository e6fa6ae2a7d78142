; The back end fuses the first of a sum's two products.

define float @dot(float %a, float %b, float %c, float %d) !dbg !2 {
entry:
  %ab = fmul float %a, %b, !dbg !3
  %cd = fmul float %c, %d, !dbg !4
  %sum = fadd float %ab, %cd, !dbg !5
  %quotient = fdiv float %sum, %d
  %rest = fsub fast float %quotient, %a
  ret float %rest
}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "dot.cu", directory: "/project")
!2 = distinct !DISubprogram(name: "dot", scope: !1, file: !1, line: 1, spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocation(line: 2, column: 12, scope: !2)
!4 = !DILocation(line: 2, column: 20, scope: !2)
!5 = !DILocation(line: 2, column: 16, scope: !2)
