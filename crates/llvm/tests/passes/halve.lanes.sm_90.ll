define void @halve(ptr %values, i32 %i, i32 %n) !dbg !2 {
entry:
  %lanecount.r0 = alloca i32, addrspace(0)
  store i32 0, ptr addrspace(0) %lanecount.r0
  %lanecount.r1 = alloca i64, addrspace(0)
  store i64 0, ptr addrspace(0) %lanecount.r1
  %lanecount.r2 = alloca i64, addrspace(0)
  store i64 0, ptr addrspace(0) %lanecount.r2
  %lanecount.zero = add i64 0, 0
  %lanecount.deferred0 = alloca i64, addrspace(0)
  store i64 %lanecount.zero, ptr addrspace(0) %lanecount.deferred0
  %lanecount.v1 = load i32, ptr addrspace(0) %lanecount.r0
  %lanecount.v2 = or i32 %lanecount.v1, 1
  store i32 %lanecount.v2, ptr addrspace(0) %lanecount.r0
  %is_inside = icmp slt i32 %i, %n
  br i1 %is_inside, label %inside, label %done, !dbg !3
inside:
  %lanecount.v3 = load i32, ptr addrspace(0) %lanecount.r0
  %lanecount.v4 = or i32 %lanecount.v3, 256
  store i32 %lanecount.v4, ptr addrspace(0) %lanecount.r0
  %own = getelementptr i32, ptr %values, i32 %i
  %first = load i32, ptr %own, !dbg !4
  br label %test
test:
  %x = phi i32 [ %first, %inside ], [ %half, %next ]
  %goes_on = icmp sgt i32 %x, 1, !dbg !5
  br i1 %goes_on, label %body, label %done, !dbg !5
body:
  %is_odd = trunc i32 %x to i1, !dbg !6
  %lanecount.ahead1 = select i1 true, i1 %is_odd, i1 false
  %lanecount.ahead2 = or i1 false, %lanecount.ahead1
  %lanecount.v9 = freeze i1 %lanecount.ahead2
  %lanecount.v10 = load i64, ptr addrspace(0) %lanecount.r2
  %lanecount.v11 = select i1 %lanecount.v9, i64 1, i64 0
  %lanecount.v12 = add i64 %lanecount.v10, %lanecount.v11
  store i64 %lanecount.v12, ptr addrspace(0) %lanecount.r2
  br i1 %is_odd, label %odd, label %next, !dbg !6
odd:
  store i32 %x, ptr %own, !dbg !7
  br label %next
next:
  %lanecount.deferred0.old = load i64, ptr addrspace(0) %lanecount.deferred0
  %lanecount.deferred0.new = add i64 %lanecount.deferred0.old, 1
  store i64 %lanecount.deferred0.new, ptr addrspace(0) %lanecount.deferred0
  %half = lshr i32 %x, 1, !dbg !8
  br label %test
done:
  %lanecount.deferred0.last = load i64, ptr addrspace(0) %lanecount.deferred0
  %lanecount.deferred0.taken = sub i64 %lanecount.deferred0.last, %lanecount.zero
  store i64 %lanecount.zero, ptr addrspace(0) %lanecount.deferred0
  %lanecount.v5 = freeze i64 %lanecount.deferred0.taken
  %lanecount.v6 = mul i64 %lanecount.v5, 1
  %lanecount.v7 = load i64, ptr addrspace(0) %lanecount.r1
  %lanecount.v8 = add i64 %lanecount.v7, %lanecount.v6
  store i64 %lanecount.v8, ptr addrspace(0) %lanecount.r1
  %lanecount.v13 = load i32, ptr addrspace(0) %lanecount.r0
  %lanecount.v14 = load i64, ptr addrspace(0) %lanecount.r1
  %lanecount.v15 = load i64, ptr addrspace(0) %lanecount.r2
  %lanecount.v16 = call { i32, i64, i64 } asm sideeffect "{\0A\09.reg\20.b32\20%active,\20%rank,\20%lanes,\20%first,\20%index,\20%share,\20%count;\0A\09.reg\20.b64\20%amount;\0A\09.reg\20.pred\20%yes,\20%full;\0A\09activemask.b32\20%active;\0A\09\0A\09\0A\09.reg\20.b32\20%copy,\20%word;\0A\09.reg\20.b64\20%bank,\20%slot;\0A\09.reg\20.pred\20%skipped;\0A\09mov.u32\20%word,\20%ctaid.x;\0A\09and.b32\20%word,\20%word,\200;\0A\09setp.ne.b32\20%skipped,\20%word,\200;\0A\09@%skipped\20bra.uni\20lanecount_flushed;\0A\09mov.u32\20%copy,\20%clock;\0A\09and.b32\20%copy,\20%copy,\201022;\0A\09mul.lo.u32\20%copy,\20%copy,\2016;\0A\09mov.u64\20%bank,\20${3};\0A\0A\09{\20\0A\09.reg\20.b32\20%unfit,\20%lane,\20%high;\0A\09.reg\20.b32\20%low<2>;\0A\09.reg\20.b64\20%pair;\0A\09mov.u32\20%unfit,\200;\0A\09mov.b64\20{%low0,\20%high},\20${1};\0A\09or.b32\20%unfit,\20%unfit,\20%high;\0A\09mov.b64\20{%low1,\20%high},\20${2};\0A\09or.b32\20%unfit,\20%unfit,\20%high;\0A\0A\09mov.u32\20%first,\20-1;\0A\09mov.b64\20%pair,\20{${0},\20%low0};\0A\09match.all.sync.b64\20%share,\20%pair,\20%active;\0A\09and.b32\20%first,\20%first,\20%share;\0A\09mov.b64\20%pair,\20{%low1,\20%unfit};\0A\09match.all.sync.b64\20%share,\20%pair,\20%active;\0A\09and.b32\20%first,\20%first,\20%share;\0A\0A\09setp.ne.u32\20%yes,\20%first,\20-1;\0A\09setp.ne.or.u32\20%yes,\20%unfit,\200,\20%yes;\0A\09@%yes\20bra.uni\20lanecount_unlike;\0A\09mov.u32\20%lane,\20%laneid;\0A\09mov.u32\20%count,\200;\0A\09mov.u32\20%index,\20%lane;\0A\09mul.lo.u32\20%share,\20%lane,\2033;\20\0A\09shr.u32\20%share,\20%share,\202;\0A\09shf.r.wrap.b32\20%count,\20${0},\200,\20%share;\0A\09and.b32\20%count,\20%count,\201;\0A\09setp.eq.u32\20%yes,\20%lane,\202;\0A\09bfe.u32\20%share,\20%low0,\200,\2032;\0A\09selp.b32\20%count,\20%share,\20%count,\20%yes;\0A\09setp.eq.u32\20%yes,\20%lane,\203;\0A\09bfe.u32\20%share,\20%low1,\200,\2032;\0A\09selp.b32\20%count,\20%share,\20%count,\20%yes;\0A\0A\09setp.ne.u32\20%yes,\20%count,\200;\0A\09add.u32\20%word,\20%copy,\20%index;\0A\09mad.wide.s32\20%slot,\20%word,\208,\20%bank;\0A\09mul.wide.u32\20%amount,\20%count,\2032;\0A\09@%yes\20red.global.add.u64\20[%slot+0],\20%amount;\0A\0A\09bra.uni\20lanecount_flushed;\0Alanecount_unlike:\0A\09}\0A\0A\09\0A\09\0A\09mov.u32\20%rank,\20%lanemask_eq;\0A\09or.b32\20%active,\20%active,\20%rank;\0A\0A\09mov.u32\20%rank,\20%lanemask_lt;\0A\09and.b32\20%rank,\20%active,\20%rank;\0A\09popc.b32\20%rank,\20%rank;\0A\09popc.b32\20%lanes,\20%active;\0A\09{\20\0A\09.reg\20.b32\20%sum<8>;\0A\09.reg\20.pred\20%partial;\0A\09\0A\09shr.u32\20%share,\20${0},\200;\0A\09and.b32\20%share,\20%share,\2016843009;\0A\09redux.sync.add.u32\20%sum0,\20%share,\20%active;\0A\0A\09mov.u32\20%first,\200;\0Alanecount_next:\0A\09.pragma\20\22nounroll\22;\0A\09add.u32\20%index,\20%first,\20%rank;\0A\09mov.u32\20%count,\20%sum0;\0A\0A\09lop3.b32\20%share,\20%index,\203,\200x4440,\200xea;\0A\09prmt.b32\20%count,\20%count,\200,\20%share;\0A\0A\09setp.lt.u32\20%yes,\20%index,\202;\0A\09setp.ne.and.u32\20%yes,\20%count,\200,\20%yes;\0A\09cvt.u64.u32\20%amount,\20%count;\0A\09add.u32\20%word,\20%copy,\20%index;\0A\09mad.wide.u32\20%slot,\20%word,\208,\20%bank;\0A\09@%yes\20red.global.add.u64\20[%slot+0],\20%amount;\0A\0A\09add.u32\20%first,\20%first,\20%lanes;\0A\09setp.lt.u32\20%yes,\20%first,\202;\0A\09@%yes\20bra.uni\20lanecount_next;\0A\0Alanecount_added:\0A\09}\0A{\20\0A\09.reg\20.b32\20%own,\20%sum<8>,\20%most<8>,\20%least<8>,\20%max,\20%min,\20%column,\20%plane;\0Alanecount_part:\0A\09.pragma\20\22nounroll\22;\0A\09min.u64\20%amount,\20${1},\200x3ffffff;\0A\09sub.u64\20${1},\20${1},\20%amount;\0A\09cvt.u32.u64\20%own,\20%amount;\0A\09redux.sync.add.u32\20%sum0,\20%own,\20%active;\0A\09redux.sync.max.u32\20%most0,\20%own,\20%active;\0A\09redux.sync.min.u32\20%least0,\20%own,\20%active;\0A\09min.u64\20%amount,\20${2},\200x3ffffff;\0A\09sub.u64\20${2},\20${2},\20%amount;\0A\09cvt.u32.u64\20%own,\20%amount;\0A\09redux.sync.add.u32\20%sum1,\20%own,\20%active;\0A\09redux.sync.max.u32\20%most1,\20%own,\20%active;\0A\09redux.sync.min.u32\20%least1,\20%own,\20%active;\0A\0A\09mov.u32\20%first,\200;\0Alanecount_next:\0A\09.pragma\20\22nounroll\22;\0A\09\0A\09add.u32\20%index,\20%first,\20%rank;\0A\09and.b32\20%column,\20%index,\201;\0A\09shr.u32\20%plane,\20%index,\201;\0A\0A\09mov.u32\20%count,\20%sum0;\0A\09mov.u32\20%max,\20%most0;\0A\09mov.u32\20%min,\20%least0;\0A\09setp.eq.u32\20%yes,\20%column,\201;\0A\09selp.b32\20%count,\20%sum1,\20%count,\20%yes;\0A\09selp.b32\20%max,\20%most1,\20%max,\20%yes;\0A\09selp.b32\20%min,\20%least1,\20%min,\20%yes;\0A\0A\09setp.eq.b32\20%full,\20%active,\20-1;\0A\09selp.b32\20%min,\20%min,\200,\20%full;\0A\09shl.b32\20%share,\20%min,\205;\0A\09sub.u32\20%count,\20%count,\20%share;\0A\09setp.eq.u32\20%yes,\20%plane,\200;\0A\09selp.b32\20%count,\20%share,\20%count,\20%yes;\0A\09setp.eq.u32\20%yes,\20%plane,\202;\0A\09@%yes\20sub.u32\20%count,\20%max,\20%min;\0A\09setp.lt.u32\20%yes,\20%plane,\203;\0A\09setp.lt.and.u32\20%yes,\20%column,\202,\20%yes;\0A\09setp.ne.and.u32\20%yes,\20%count,\200,\20%yes;\0A\09mad.lo.u32\20%index,\20%plane,\204,\20%column;\0A\09add.u32\20%word,\20%copy,\20%index;\0A\09mad.wide.u32\20%slot,\20%word,\208,\20%bank;\0A\09cvt.u64.u32\20%amount,\20%count;\0A\09@%yes\20red.global.add.u64\20[%slot+16],\20%amount;\0A\09add.u32\20%first,\20%first,\20%lanes;\0A\09setp.lt.u32\20%yes,\20%first,\206;\0A\09@%yes\20bra.uni\20lanecount_next;\0A\0A\0A\09mov.u32\20%share,\200;\0A\09max.u32\20%share,\20%share,\20%most0;\0A\09max.u32\20%share,\20%share,\20%most1;\0A\0A\09setp.eq.u32\20%yes,\20%share,\200x3ffffff;\0A\09@%yes\20bra.uni\20lanecount_part;\0A\0A\09}\0A\0Alanecount_flushed:\0A\09mov.b32\20${0},\200;mov.b64\20${1},\200;mov.b64\20${2},\200;\0A\09}", "=r,=l,=l,l,0,1,2"(ptr addrspace(1) getelementptr (i64, ptr addrspace(1) @lanecount.counters, i64 0), i32 %lanecount.v13, i64 %lanecount.v14, i64 %lanecount.v15) convergent nounwind willreturn inaccessiblememonly
  %lanecount.v17 = extractvalue { i32, i64, i64 } %lanecount.v16, 0
  store i32 %lanecount.v17, ptr addrspace(0) %lanecount.r0
  %lanecount.v18 = extractvalue { i32, i64, i64 } %lanecount.v16, 1
  store i64 %lanecount.v18, ptr addrspace(0) %lanecount.r1
  %lanecount.v19 = extractvalue { i32, i64, i64 } %lanecount.v16, 2
  store i64 %lanecount.v19, ptr addrspace(0) %lanecount.r2
  ret void
}
