//! Graphs that are built node by node, and launching any graph.

use std::sync::Arc;

use lanecount_emulator_core::ffi::{
    ANY_KIND, Arguments, Buffer, Copy3D, Dim3, Out, Shape, copy, handles, rows,
};
use lanecount_emulator_core::memory::Pointer;
use lanecount_emulator_core::{Error, Handle, Result};

use super::calls;
use super::copy::in_symbol;
use crate::runtime::{Batch, Runtime, Work};

/// `cudaKernelNodeParams`, with which the driver's starts too.
#[repr(C)]
struct KernelNode {
    function: u64,
    grid: Dim3,
    block: Dim3,
    shared: u32,
    arguments: Pointer,
    extra: Pointer,
}

/// `cudaMemsetParams`.
#[repr(C)]
struct FillNode {
    to: Pointer,
    pitch: usize,
    value: u32,
    element_size: u32,
    width: usize,
    height: usize,
}

/// `cudaHostNodeParams`.
#[repr(C)]
struct HostNode {
    function: Option<extern "C" fn(usize)>,
    data: usize,
}

fn kernel(runtime: &mut Runtime, node: Option<&KernelNode>) -> Result<Work> {
    let &KernelNode { function, grid, block, shared, arguments, extra } =
        node.ok_or(Error::InvalidValue)?;
    let shape = Shape::new(grid, block, shared as usize);
    runtime.prepare_launch(function, shape, Arguments::new(arguments, extra)?, Handle::default())
}

fn fill(node: Option<&FillNode>) -> Result<Work> {
    let Some(&FillNode { to, pitch, value, element_size: size @ (1 | 2 | 4), width, height }) =
        node
    else {
        return Err(Error::InvalidValue);
    };
    let (pattern, width) =
        (value.to_le_bytes()[..size as usize].into(), width.saturating_mul(size as usize));
    Ok(Work::Fill { to: rows(to, pitch), pattern, width, height })
}

fn host(node: Option<&HostNode>) -> Result<Work> {
    let Some(&HostNode { function: Some(function), data }) = node else {
        return Err(Error::InvalidValue);
    };
    Ok(Work::Host(Arc::new(move || function(data))))
}

fn alone(runtime: &Runtime, work: Work) -> Batch {
    vec![(runtime.current_device(), work)]
}

/// For each kind: the calls that add such a node, that change it, and that change it in an executable graph.
macro_rules! nodes {
    ($($($add:ident)|+, $($set:ident)|+, $($update:ident)|+ ($($parameter:tt: $type:ty),*) |$it:pat_param| $work:expr;)*) => {
        calls! {$(
            call $($add)|+ (node: Out<Handle>, graph: Handle, after: Pointer, count: usize, $($parameter: $type),*) |runtime| {
                let $it = &mut *runtime;
                let work = $work;
                let work = alone(runtime, work);
                node.set(runtime.add_node(graph, handles(after, count)?, work)?)
            };
            call $($set)|+ (node: Handle, $($parameter: $type),*) |runtime| {
                let $it = &mut *runtime;
                let work = $work;
                let (graph, work) = (runtime.graph_of(node)?, alone(runtime, work));
                runtime.set_node(graph, node, work)
            };
            call $($update)|+ (graph: Handle, node: Handle, $($parameter: $type),*) |runtime| {
                let $it = &mut *runtime;
                let work = $work;
                let work = alone(runtime, work);
                runtime.set_node(graph, node, work)
            };
        )*}
    };
}

nodes! {
    cudaGraphAddKernelNode | cuGraphAddKernelNode_v2, cudaGraphKernelNodeSetParams | cuGraphKernelNodeSetParams_v2,
        cudaGraphExecKernelNodeSetParams | cuGraphExecKernelNodeSetParams_v2 (given: Option<&KernelNode>) |it| kernel(it, given)?;
    cudaGraphAddMemsetNode | cuGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams
        (given: Option<&FillNode>) |_| fill(given)?;
    cudaGraphAddHostNode | cuGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams
        (given: Option<&HostNode>) |_| host(given)?;
    cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams
        (given: Option<&Copy3D>) |_| given.ok_or(Error::InvalidValue)?.slices()?;
    cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D
        (to: Pointer, from: Pointer, size: usize) |_| copy(to, from, size, ANY_KIND)?;
    cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol, cudaGraphExecMemcpyNodeSetParamsToSymbol
        (symbol: u64, from: Pointer, size: usize, offset: usize) |it| copy(in_symbol(it, symbol, offset, size)?, from, size, ANY_KIND)?;
    cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol, cudaGraphExecMemcpyNodeSetParamsFromSymbol
        (to: Pointer, symbol: u64, size: usize, offset: usize) |it| copy(to, in_symbol(it, symbol, offset, size)?, size, ANY_KIND)?;
}

/// No array lies in the first pages of memory.
const FIRST_ADDRESS: usize = 1 << 16;

calls! {
    call cudaGraphCreate | cuGraphCreate(graph: Out<Handle>) |it| graph.set(it.create_graph(Vec::new()));
    call cudaGraphAddEmptyNode | cuGraphAddEmptyNode(node: Out<Handle>, graph: Handle, after: Pointer, count: usize) |it| {
        node.set(it.add_node(graph, handles(after, count)?, Vec::new())?)
    };
    call cudaGraphAddChildGraphNode | cuGraphAddChildGraphNode(node: Out<Handle>, graph: Handle, after: Pointer, count: usize, child: Handle) |it| {
        let work = it.graph_work(child)?;
        node.set(it.add_node(graph, handles(after, count)?, work)?)
    };
    // CUDA 12 gives the count fourth. CUDA 13 gives the edges' data there, or null.
    call cudaGraphAddDependencies | cudaGraphAddDependencies_v2 | cuGraphAddDependencies | cuGraphAddDependencies_v2
        (graph: Handle, earlier: Pointer, later: Pointer, fourth: usize, fifth: usize) |it| {
        let count = if earlier.is_null() || (1..FIRST_ADDRESS).contains(&fourth) { fourth } else { fifth };
        let mut pairs = handles(earlier, count)?.into_iter().zip(handles(later, count)?);
        pairs.try_for_each(|(earlier, later)| it.add_dependency(graph, earlier, later))
    };
    call cudaGraphGetNodes | cuGraphGetNodes(graph: Handle, array: Buffer<Handle>, room: Option<&mut usize>) |it| array.list(room, &it.graph_nodes(graph)?);
    call cudaGraphInstantiate | cudaGraphInstantiateWithFlags | cuGraphInstantiateWithFlags | cudaGraphClone | cuGraphClone
        (copy: Out<Handle>, graph: Handle) |it| copy.set(it.instantiate_graph(graph)?);
    call cudaGraphExecUpdate | cuGraphExecUpdate_v2(executable: Handle, graph: Handle, result: Out<u32>) |it| {
        const TOPOLOGY_CHANGED: u32 = 2;
        let outcome = it.update_graph(executable, graph);
        result.offer(if outcome.is_ok() { 0 } else { TOPOLOGY_CHANGED });
        outcome
    };
    call cudaGraphUpload | cudaGraphUpload_ptsz | cuGraphUpload(executable: Handle) |it| it.graph_nodes(executable).map(drop);
    submit cudaGraphLaunch | cudaGraphLaunch_ptsz | cuGraphLaunch | cuGraphLaunch_ptsz(executable: Handle, stream: Handle) |it| {
        Ok((stream, it.submit_graph(executable, stream)?))
    };
    query cudaGraphDestroy | cudaGraphExecDestroy | cuGraphDestroy | cuGraphExecDestroy(graph: Handle) |it| it.destroy_graph(graph);
}
