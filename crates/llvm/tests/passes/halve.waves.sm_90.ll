define void @halve(ptr %values, i32 %i, i32 %n) !dbg !2 {
entry:
  %lanecount.r0 = alloca i32, addrspace(0)
  store i32 0, ptr addrspace(0) %lanecount.r0
  %lanecount.r1 = alloca i32, addrspace(0)
  store i32 0, ptr addrspace(0) %lanecount.r1
  %lanecount.r2 = alloca i32, addrspace(0)
  store i32 0, ptr addrspace(0) %lanecount.r2
  %lanecount.r3 = alloca i32, addrspace(0)
  store i32 0, ptr addrspace(0) %lanecount.r3
  %lanecount.r4 = alloca i32, addrspace(0)
  store i32 0, ptr addrspace(0) %lanecount.r4
  %lanecount.r5 = alloca i32, addrspace(0)
  store i32 0, ptr addrspace(0) %lanecount.r5
  %lanecount.r6 = alloca i32, addrspace(0)
  store i32 0, ptr addrspace(0) %lanecount.r6
  %lanecount.zero = add i64 0, 0
  %lanecount.deferred0 = alloca i64, addrspace(0)
  store i64 %lanecount.zero, ptr addrspace(0) %lanecount.deferred0
  %lanecount.v3 = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  %lanecount.v4 = call i32 asm sideeffect "{\20\0A\09.reg\20.b32\20%active,\20%before;\0A\09.reg\20.pred\20%yes;\0A\09mov.b32\20%active,\200;\0A\09\20activemask.b32\20%active;\0A\09and.b32\20%before,\20%active,\20${1};\0A\09setp.eq.b32\20%yes,\20%before,\200;\0A\09selp.b32\20${0},\200x100400,\200x400,\20%yes;\0A\09setp.eq.b32\20%yes,\20%active,\20-1;\0A\09selp.b32\20${0},\201,\20${0},\20%yes;\0A\09}", "=r,r"(i32 %lanecount.v3) convergent nounwind willreturn inaccessiblememonly
  store i32 %lanecount.v4, ptr addrspace(0) %lanecount.r4
  %lanecount.v7 = load i32, ptr addrspace(0) %lanecount.r4
  %lanecount.v8 = mul i32 %lanecount.v7, 1
  %lanecount.v9 = load i32, ptr addrspace(0) %lanecount.r0
  %lanecount.v10 = add i32 %lanecount.v9, %lanecount.v8
  store i32 %lanecount.v10, ptr addrspace(0) %lanecount.r0
  %is_inside = icmp slt i32 %i, %n
  br i1 %is_inside, label %inside, label %done, !dbg !3
inside:
  %lanecount.v5 = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  %lanecount.v6 = call i32 asm sideeffect "{\20\0A\09.reg\20.b32\20%active,\20%before;\0A\09.reg\20.pred\20%yes;\0A\09mov.b32\20%active,\200;\0A\09\20activemask.b32\20%active;\0A\09and.b32\20%before,\20%active,\20${1};\0A\09setp.eq.b32\20%yes,\20%before,\200;\0A\09selp.b32\20${0},\200x100400,\200x400,\20%yes;\0A\09setp.eq.b32\20%yes,\20%active,\20-1;\0A\09selp.b32\20${0},\201,\20${0},\20%yes;\0A\09}", "=r,r"(i32 %lanecount.v5) convergent nounwind willreturn inaccessiblememonly
  store i32 %lanecount.v6, ptr addrspace(0) %lanecount.r5
  %lanecount.v11 = load i32, ptr addrspace(0) %lanecount.r5
  %lanecount.v12 = mul i32 %lanecount.v11, 1
  %lanecount.v13 = load i32, ptr addrspace(0) %lanecount.r1
  %lanecount.v14 = add i32 %lanecount.v13, %lanecount.v12
  store i32 %lanecount.v14, ptr addrspace(0) %lanecount.r1
  %own = getelementptr i32, ptr %values, i32 %i
  %first = load i32, ptr %own, !dbg !4
  br label %test
test:
  %lanecount.last.0 = phi i32 [ 0, %inside ], [ %lanecount.iteration.0, %next ]
  %x = phi i32 [ %first, %inside ], [ %half, %next ]
  %lanecount.v1 = load i32, ptr addrspace(0) %lanecount.r3
  %lanecount.v2 = call i32 asm sideeffect "{\20\0A\09.reg\20.b32\20%share,\20%count;\0A\09.reg\20.b64\20%amount;\0A\09.reg\20.pred\20%yes;\0A\09mov.u32\20%share,\200;\0A\09or.b32\20%share,\20%share,\20${0};\0A\0A\09and.b32\20%share,\20%share,\20537395712;\0A\09setp.eq.u32\20%yes,\20%share,\200;\0A\09@%yes\20bra\20lanecount_has_room;\0A\09\0A\09.reg\20.b32\20%copy,\20%word;\0A\09.reg\20.b64\20%bank,\20%slot;\0A\09.reg\20.pred\20%skipped;\0A\09mov.u32\20%word,\20%ctaid.x;\0A\09and.b32\20%word,\20%word,\200;\0A\09setp.ne.b32\20%skipped,\20%word,\200;\0A\09@%skipped\20bra.uni\20lanecount_flushed;\0A\09mov.u32\20%copy,\20%clock;\0A\09and.b32\20%copy,\20%copy,\201022;\0A\09mul.lo.u32\20%copy,\20%copy,\2016;\0A\09mov.u64\20%bank,\20${1};\0A\0A\09mad.wide.u32\20%slot,\20%copy,\208,\20%bank;\0Alanecount_next:\0A\09.pragma\20\22nounroll\22;\0A\09bfe.u32\20%count,\20${0},\200,\2010;\0A\09setp.ne.u32\20%yes,\20%count,\200;\0A\09cvt.u64.u32\20%amount,\20%count;\0A\09@%yes\20red.global.add.u64\20[%slot+24],\20%amount;\0A\09bfe.u32\20%count,\20${0},\2010,\2010;\0A\09setp.ne.u32\20%yes,\20%count,\200;\0A\09cvt.u64.u32\20%amount,\20%count;\0A\09@%yes\20red.global.add.u64\20[%slot+56],\20%amount;\0A\09bfe.u32\20%count,\20${0},\2020,\2010;\0A\09setp.ne.u32\20%yes,\20%count,\200;\0A\09cvt.u64.u32\20%amount,\20%count;\0A\09@%yes\20red.global.add.u64\20[%slot+88],\20%amount;\0A\0A\09add.u64\20%slot,\20%slot,\208;\0A\09mov.u32\20%share,\200;\0A\09mov.b32\20${0},\200;\0A\0A\09setp.ne.u32\20%yes,\20%share,\200;\0A\09@%yes\20bra\20lanecount_next;\0Alanecount_flushed:\0A\09mov.b32\20${0},\200;\0Alanecount_has_room:\0A\09}", "=r,l,0"(ptr addrspace(1) getelementptr (i64, ptr addrspace(1) @lanecount.counters, i64 0), i32 %lanecount.v1) nounwind willreturn inaccessiblememonly
  store i32 %lanecount.v2, ptr addrspace(0) %lanecount.r3
  %lanecount.iteration.0 = add i32 %lanecount.last.0, 1
  %lanecount.base.0 = mul i32 %lanecount.iteration.0, 625341585
  %goes_on = icmp sgt i32 %x, 1, !dbg !5
  br i1 %goes_on, label %body, label %done, !dbg !5
body:
  %is_odd = trunc i32 %x to i1, !dbg !6
  %lanecount.ahead1 = select i1 true, i1 %is_odd, i1 false
  %lanecount.ahead2 = or i1 false, %lanecount.ahead1
  %lanecount.v19 = freeze i1 %lanecount.ahead2
  %lanecount.v20 = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  %lanecount.v21 = call i32 asm sideeffect "{\20\0A\09.reg\20.b32\20%active,\20%before;\0A\09.reg\20.pred\20%yes;\0A\09mov.b32\20%active,\200;\0A\09@${1}\20activemask.b32\20%active;\0A\09and.b32\20%before,\20%active,\20${2};\0A\09setp.eq.b32\20%yes,\20%before,\200;\0A\09selp.b32\20${0},\200x100400,\200x400,\20%yes;\0A\09setp.eq.b32\20%yes,\20%active,\20-1;\0A\09selp.b32\20${0},\201,\20${0},\20%yes;\0A\09}", "=r,b,r"(i1 %lanecount.v19, i32 %lanecount.v20) convergent nounwind willreturn inaccessiblememonly
  store i32 %lanecount.v21, ptr addrspace(0) %lanecount.r6
  %lanecount.v22 = freeze i1 %lanecount.ahead2
  %lanecount.v23 = load i32, ptr addrspace(0) %lanecount.r6
  %lanecount.v24 = mul i32 %lanecount.v23, 1
  %lanecount.v25 = load i32, ptr addrspace(0) %lanecount.r3
  %lanecount.v26 = call i32 @lanecount.add_when(i32 %lanecount.v25, i32 %lanecount.v24, i1 %lanecount.v22)
  store i32 %lanecount.v26, ptr addrspace(0) %lanecount.r3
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
  %lanecount.v15 = freeze i64 %lanecount.deferred0.taken
  %lanecount.v16 = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  %lanecount.v17 = load i32, ptr addrspace(0) %lanecount.r2
  %lanecount.v18 = call i32 asm sideeffect "{\20\0A\09.reg\20.b64\20%trips;\0A\09.reg\20.b32\20%few;\0A\09.reg\20.pred\20%are_few;\0A\09mov.b64\20%trips,\20${3};\0A\09setp.lt.u64\20%are_few,\20%trips,\2064;\0A\09activemask.b32\20%few;\0A\09vote.sync.all.pred\20%are_few,\20%are_few,\20%few;\0A\0A\09@%are_few\20bra.uni\20lanecount_few;\0A\09{\0A\09.reg\20.b32\20%active,\20%rank,\20%lanes,\20%first,\20%index,\20%share,\20%count;\0A\09.reg\20.b64\20%amount;\0A\09.reg\20.pred\20%yes,\20%full;\0A\09activemask.b32\20%active;\0A\09\0A\09\0A\09.reg\20.b32\20%copy,\20%word;\0A\09.reg\20.b64\20%bank,\20%slot;\0A\09.reg\20.pred\20%skipped;\0A\09mov.u32\20%word,\20%ctaid.x;\0A\09and.b32\20%word,\20%word,\200;\0A\09setp.ne.b32\20%skipped,\20%word,\200;\0A\09@%skipped\20bra.uni\20lanecount_flushed;\0A\09mov.u32\20%copy,\20%clock;\0A\09and.b32\20%copy,\20%copy,\201022;\0A\09mul.lo.u32\20%copy,\20%copy,\2016;\0A\09mov.u64\20%bank,\20${1};\0A\0A\09\0A\09\0A\09mov.u32\20%rank,\20%lanemask_eq;\0A\09or.b32\20%active,\20%active,\20%rank;\0A\0A\09mov.u32\20%rank,\20%lanemask_lt;\0A\09and.b32\20%rank,\20%active,\20%rank;\0A\09popc.b32\20%rank,\20%rank;\0A\09popc.b32\20%lanes,\20%active;\0A\09{\20\0A\09.reg\20.b32\20%own,\20%sum<8>,\20%most<8>,\20%least<8>,\20%max,\20%min,\20%column,\20%plane;\0Alanecount_part:\0A\09.pragma\20\22nounroll\22;\0A\09min.u64\20%amount,\20%trips,\200x3ffffff;\0A\09sub.u64\20%trips,\20%trips,\20%amount;\0A\09cvt.u32.u64\20%own,\20%amount;\0A\09redux.sync.add.u32\20%sum0,\20%own,\20%active;\0A\09redux.sync.max.u32\20%most0,\20%own,\20%active;\0A\09redux.sync.min.u32\20%least0,\20%own,\20%active;\0A\0A\09mov.u32\20%first,\200;\0Alanecount_next:\0A\09.pragma\20\22nounroll\22;\0A\09\0A\09add.u32\20%index,\20%first,\20%rank;\0A\09and.b32\20%column,\20%index,\200;\0A\09shr.u32\20%plane,\20%index,\200;\0A\0A\09mov.u32\20%count,\20%sum0;\0A\09mov.u32\20%max,\20%most0;\0A\09mov.u32\20%min,\20%least0;\0A\0A\09setp.eq.b32\20%full,\20%active,\20-1;\0A\09selp.b32\20%min,\20%min,\200,\20%full;\0A\09shl.b32\20%share,\20%min,\205;\0A\09sub.u32\20%count,\20%count,\20%share;\0A\09setp.eq.u32\20%yes,\20%plane,\200;\0A\09selp.b32\20%count,\20%share,\20%count,\20%yes;\0A\09setp.eq.u32\20%yes,\20%plane,\202;\0A\09@%yes\20sub.u32\20%count,\20%max,\20%min;\0A\09setp.lt.u32\20%yes,\20%plane,\203;\0A\09setp.lt.and.u32\20%yes,\20%column,\201,\20%yes;\0A\09setp.ne.and.u32\20%yes,\20%count,\200,\20%yes;\0A\09mad.lo.u32\20%index,\20%plane,\204,\20%column;\0A\09add.u32\20%word,\20%copy,\20%index;\0A\09mad.wide.u32\20%slot,\20%word,\208,\20%bank;\0A\09cvt.u64.u32\20%amount,\20%count;\0A\09@%yes\20red.global.add.u64\20[%slot+16],\20%amount;\0A\09add.u32\20%first,\20%first,\20%lanes;\0A\09setp.lt.u32\20%yes,\20%first,\203;\0A\09@%yes\20bra.uni\20lanecount_next;\0A\0A\0A\09mov.u32\20%share,\200;\0A\09max.u32\20%share,\20%share,\20%most0;\0A\0A\09setp.eq.u32\20%yes,\20%share,\200x3ffffff;\0A\09@%yes\20bra.uni\20lanecount_part;\0A\0A\09}\0A\0Alanecount_flushed:\0A\09mov.b64\20%trips,\200;\0A\09}\0A\0Alanecount_few:\0A\09cvt.u32.u64\20%few,\20%trips;\0A\09{\20\0A\09.reg\20.b32\20%active,\20%before,\20%own,\20%sum,\20%most,\20%least;\0A\09.reg\20.pred\20%yes;\0A\09activemask.b32\20%active;\0A\09mov.u32\20%own,\20%few;\0A\09redux.sync.max.u32\20%most,\20%own,\20%active;\0A\09redux.sync.min.u32\20%least,\20%own,\20%active;\0A\0A\09setp.eq.b32\20%yes,\20%active,\20-1;\0A\09selp.b32\20%least,\20%least,\200,\20%yes;\0A\09and.b32\20%before,\20%active,\20${2};\0A\09setp.eq.b32\20%yes,\20%before,\200;\0A\09sub.u32\20%most,\20%most,\20%least;\0A\09selp.b32\20%most,\20%most,\200,\20%yes;\0A\09mad.lo.u32\20%own,\20%most,\201024,\20%own;\0A\09mad.lo.u32\20${0},\20%own,\201024,\20${0};\0A\09mad.lo.s32\20${0},\20%least,\20-1023,\20${0};\0A\09}\0A\0A\09}", "=r,l,r,l,0"(ptr addrspace(1) getelementptr (i64, ptr addrspace(1) @lanecount.counters, i64 0), i32 %lanecount.v16, i64 %lanecount.v15, i32 %lanecount.v17) convergent nounwind willreturn inaccessiblememonly
  store i32 %lanecount.v18, ptr addrspace(0) %lanecount.r2
  %lanecount.v27 = load i32, ptr addrspace(0) %lanecount.r0
  %lanecount.v28 = load i32, ptr addrspace(0) %lanecount.r1
  %lanecount.v29 = load i32, ptr addrspace(0) %lanecount.r2
  %lanecount.v30 = load i32, ptr addrspace(0) %lanecount.r3
  %lanecount.v31 = call { i32, i32, i32, i32 } asm sideeffect "{\0A\09.reg\20.b32\20%active,\20%rank,\20%lanes,\20%first,\20%index,\20%share,\20%count;\0A\09.reg\20.b64\20%amount;\0A\09.reg\20.pred\20%yes,\20%full;\0A\09activemask.b32\20%active;\0A\09\0A\09\0A\09.reg\20.b32\20%copy,\20%word;\0A\09.reg\20.b64\20%bank,\20%slot;\0A\09.reg\20.pred\20%skipped;\0A\09mov.u32\20%word,\20%ctaid.x;\0A\09and.b32\20%word,\20%word,\200;\0A\09setp.ne.b32\20%skipped,\20%word,\200;\0A\09@%skipped\20bra.uni\20lanecount_flushed;\0A\09mov.u32\20%copy,\20%clock;\0A\09and.b32\20%copy,\20%copy,\201022;\0A\09mul.lo.u32\20%copy,\20%copy,\2016;\0A\09mov.u64\20%bank,\20${4};\0A\0A\09{\20\0A\09.reg\20.b32\20%unfit,\20%lane,\20%high;\0A\09.reg\20.b32\20%low<1>;\0A\09.reg\20.b64\20%pair;\0A\09mov.u32\20%unfit,\200;\0A\09lop3.b32\20%unfit,\20${0},\200xfffffc00,\20%unfit,\200xea;\0A\09lop3.b32\20%unfit,\20${1},\200xfffffc00,\20%unfit,\200xea;\0A\09lop3.b32\20%unfit,\20${2},\200xfffffc00,\20%unfit,\200xea;\0A\09lop3.b32\20%unfit,\20${3},\200xfffffc00,\20%unfit,\200xea;\0A\0A\09mov.u32\20%first,\20-1;\0A\09mov.b64\20%pair,\20{${0},\20${1}};\0A\09match.all.sync.b64\20%share,\20%pair,\20%active;\0A\09and.b32\20%first,\20%first,\20%share;\0A\09mov.b64\20%pair,\20{${2},\20${3}};\0A\09match.all.sync.b64\20%share,\20%pair,\20%active;\0A\09and.b32\20%first,\20%first,\20%share;\0A\0A\09setp.ne.u32\20%yes,\20%first,\20-1;\0A\09setp.ne.or.u32\20%yes,\20%unfit,\200,\20%yes;\0A\09@%yes\20bra.uni\20lanecount_unlike;\0A\09mov.u32\20%lane,\20%laneid;\0A\09mov.u32\20%count,\200;\0A\09mov.u32\20%index,\20%lane;\0A\09setp.eq.u32\20%yes,\20%lane,\200;\0A\09bfe.u32\20%share,\20${0},\200,\2032;\0A\09selp.b32\20%count,\20%share,\20%count,\20%yes;\0A\09setp.eq.u32\20%yes,\20%lane,\201;\0A\09bfe.u32\20%share,\20${1},\200,\2032;\0A\09selp.b32\20%count,\20%share,\20%count,\20%yes;\0A\09setp.eq.u32\20%yes,\20%lane,\202;\0A\09bfe.u32\20%share,\20${2},\200,\2032;\0A\09selp.b32\20%count,\20%share,\20%count,\20%yes;\0A\09setp.eq.u32\20%yes,\20%lane,\203;\0A\09bfe.u32\20%share,\20${3},\200,\2032;\0A\09selp.b32\20%count,\20%share,\20%count,\20%yes;\0A\0A\09setp.ne.u32\20%yes,\20%count,\200;\0A\09add.u32\20%word,\20%copy,\20%index;\0A\09mad.wide.s32\20%slot,\20%word,\208,\20%bank;\0A\09mul.wide.u32\20%amount,\20%count,\2032;\0A\09@%yes\20red.global.add.u64\20[%slot+0],\20%amount;\0A\0A\09bra.uni\20lanecount_flushed;\0Alanecount_unlike:\0A\09}\0A\0A\09\0A\09\0A\09mov.u32\20%rank,\20%lanemask_eq;\0A\09or.b32\20%active,\20%active,\20%rank;\0A\0A\09mov.u32\20%rank,\20%lanemask_lt;\0A\09and.b32\20%rank,\20%active,\20%rank;\0A\09popc.b32\20%rank,\20%rank;\0A\09popc.b32\20%lanes,\20%active;\0A\09{\20\0A\09.reg\20.b32\20%sum<8>,\20%column,\20%plane,\20%scale;\0A\09mov.u32\20%scale,\200;\0Alanecount_pass:\0A\09.pragma\20\22nounroll\22;\0A\09shr.u32\20%share,\20${0},\200;\0A\09and.b32\20%share,\20%share,\2032537631;\0A\09redux.sync.add.u32\20%sum0,\20%share,\20%active;\0A\09shr.u32\20%share,\20${1},\200;\0A\09and.b32\20%share,\20%share,\2032537631;\0A\09redux.sync.add.u32\20%sum1,\20%share,\20%active;\0A\09shr.u32\20%share,\20${2},\200;\0A\09and.b32\20%share,\20%share,\2032537631;\0A\09redux.sync.add.u32\20%sum2,\20%share,\20%active;\0A\09shr.u32\20%share,\20${3},\200;\0A\09and.b32\20%share,\20%share,\2032537631;\0A\09redux.sync.add.u32\20%sum3,\20%share,\20%active;\0A\0A\09mov.u32\20%first,\200;\0Alanecount_next:\0A\09.pragma\20\22nounroll\22;\0A\09\0A\09add.u32\20%index,\20%first,\20%rank;\0A\09and.b32\20%column,\20%index,\203;\0A\09shr.u32\20%plane,\20%index,\202;\0A\0A\09mov.u32\20%count,\20%sum0;\0A\09setp.ge.u32\20%yes,\20%column,\201;\0A\09selp.b32\20%count,\20%sum1,\20%count,\20%yes;\0A\09setp.ge.u32\20%yes,\20%column,\202;\0A\09selp.b32\20%count,\20%sum2,\20%count,\20%yes;\0A\09setp.ge.u32\20%yes,\20%column,\203;\0A\09selp.b32\20%count,\20%sum3,\20%count,\20%yes;\0A\0A\09mul.lo.u32\20%share,\20%plane,\2010;\0A\09shr.u32\20%count,\20%count,\20%share;\0A\09and.b32\20%count,\20%count,\201023;\0A\09shl.b32\20%count,\20%count,\20%scale;\0A\09setp.lt.u32\20%yes,\20%plane,\203;\0A\09setp.lt.and.u32\20%yes,\20%column,\204,\20%yes;\0A\09setp.ne.and.u32\20%yes,\20%count,\200,\20%yes;\0A\09mad.lo.u32\20%index,\20%plane,\204,\20%column;\0A\09add.u32\20%word,\20%copy,\20%index;\0A\09mad.wide.u32\20%slot,\20%word,\208,\20%bank;\0A\09cvt.u64.u32\20%amount,\20%count;\0A\09@%yes\20red.global.add.u64\20[%slot+0],\20%amount;\0A\09add.u32\20%first,\20%first,\20%lanes;\0A\09setp.lt.u32\20%yes,\20%first,\2012;\0A\09@%yes\20bra.uni\20lanecount_next;\0A\0A\0A\09mov.u32\20%share,\200;\0A\09or.b32\20%share,\20%share,\20${0};\0A\09or.b32\20%share,\20%share,\20${1};\0A\09or.b32\20%share,\20%share,\20${2};\0A\09or.b32\20%share,\20%share,\20${3};\0A\0A\09and.b32\20%share,\20%share,\200x3e0f83e0;\0A\09setp.ne.u32\20%yes,\20%share,\200;\0A\09vote.sync.any.pred\20%yes,\20%yes,\20%active;\0A\09@!%yes\20bra.uni\20lanecount_added;\0A\09shr.u32\20${0},\20${0},\205;\0A\09and.b32\20${0},\20${0},\200x01f07c1f;\0A\09shr.u32\20${1},\20${1},\205;\0A\09and.b32\20${1},\20${1},\200x01f07c1f;\0A\09shr.u32\20${2},\20${2},\205;\0A\09and.b32\20${2},\20${2},\200x01f07c1f;\0A\09shr.u32\20${3},\20${3},\205;\0A\09and.b32\20${3},\20${3},\200x01f07c1f;\0A\0A\09mov.u32\20%scale,\205;\0A\09bra.uni\20lanecount_pass;\0Alanecount_added:\0A\09}\0A\0Alanecount_flushed:\0A\09mov.b32\20${0},\200;mov.b32\20${1},\200;mov.b32\20${2},\200;mov.b32\20${3},\200;\0A\09}", "=r,=r,=r,=r,l,0,1,2,3"(ptr addrspace(1) getelementptr (i64, ptr addrspace(1) @lanecount.counters, i64 0), i32 %lanecount.v27, i32 %lanecount.v28, i32 %lanecount.v29, i32 %lanecount.v30) convergent nounwind willreturn inaccessiblememonly
  %lanecount.v32 = extractvalue { i32, i32, i32, i32 } %lanecount.v31, 0
  store i32 %lanecount.v32, ptr addrspace(0) %lanecount.r0
  %lanecount.v33 = extractvalue { i32, i32, i32, i32 } %lanecount.v31, 1
  store i32 %lanecount.v33, ptr addrspace(0) %lanecount.r1
  %lanecount.v34 = extractvalue { i32, i32, i32, i32 } %lanecount.v31, 2
  store i32 %lanecount.v34, ptr addrspace(0) %lanecount.r2
  %lanecount.v35 = extractvalue { i32, i32, i32, i32 } %lanecount.v31, 3
  store i32 %lanecount.v35, ptr addrspace(0) %lanecount.r3
  ret void
}
