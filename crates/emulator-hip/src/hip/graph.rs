//! Graphs that are built node by node, and launching any graph.

use std::sync::Arc;

use lanecount_emulator_core::ffi::{ANY_KIND, Arguments, Copy3D, Dim3, Shape, copy, handles, rows};

use super::{Buffer, Out, Status, call, submit};
use crate::memory::Pointer;
use crate::runtime::{Error, Handle, Result, Runtime, Work};

/// The parameters of one kind of node.
trait Parameters {
    fn work(&self, runtime: &mut Runtime) -> Result<Work>;
}

/// `hipKernelNodeParams`.
#[repr(C)]
struct KernelNode {
    block: Dim3,
    extra: Pointer,
    function: u64,
    grid: Dim3,
    arguments: Pointer,
    shared: u32,
}

/// `hipMemsetParams`.
#[repr(C)]
struct FillNode {
    to: Pointer,
    element_size: u32,
    height: usize,
    pitch: usize,
    value: u32,
    width: usize,
}

/// `hipHostNodeParams`.
#[repr(C)]
struct HostNode {
    function: Option<extern "C" fn(usize)>,
    data: usize,
}

impl Parameters for KernelNode {
    fn work(&self, runtime: &mut Runtime) -> Result<Work> {
        let function = runtime.registered_function(self.function)?;
        let shape = Shape::new(self.grid, self.block, self.shared as usize);
        let arguments = Arguments::new(self.arguments, self.extra)?;
        runtime.prepare_launch(function, shape, arguments, Handle::default())
    }
}

impl Parameters for FillNode {
    fn work(&self, _: &mut Runtime) -> Result<Work> {
        let size @ (1 | 2 | 4) = self.element_size as usize else {
            return Err(Error::InvalidValue);
        };
        let (pattern, width) =
            (self.value.to_le_bytes()[..size].into(), self.width.saturating_mul(size));
        Ok(Work::Fill { to: rows(self.to, self.pitch), pattern, width, height: self.height })
    }
}

impl Parameters for HostNode {
    fn work(&self, _: &mut Runtime) -> Result<Work> {
        let (function, data) = (self.function.ok_or(Error::InvalidValue)?, self.data);
        Ok(Work::Host(Arc::new(move || function(data))))
    }
}

impl Parameters for Copy3D {
    fn work(&self, _: &mut Runtime) -> Result<Work> {
        self.slices()
    }
}

fn work_of(runtime: &mut Runtime, node: Option<&impl Parameters>) -> Result<Vec<(usize, Work)>> {
    Ok(vec![(runtime.current_device(), node.ok_or(Error::InvalidValue)?.work(runtime)?)])
}

/// The functions that add a node all begin with the same four parameters.
macro_rules! add_node {
    ($($name:ident($($parameter:ident: $type:ty),*) = |$runtime:pat_param| $work:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            node: Out<Handle>,
            graph: Handle,
            after: Pointer,
            count: usize,
            $($parameter: $type),*
        ) -> Status {
            call(stringify!($name), |runtime| {
                let $runtime = &mut *runtime;
                let work = $work;
                node.set(runtime.add_node(graph, handles(after, count)?, work)?)
            })
        }
    )*};
}

add_node! {
    hipGraphAddEmptyNode() = |_| Vec::new();
    hipGraphAddChildGraphNode(child: Handle) = |runtime| runtime.graph_work(child)?;
    hipGraphAddKernelNode(kernel: Option<&KernelNode>) = |runtime| work_of(runtime, kernel)?;
    hipGraphAddMemsetNode(fill: Option<&FillNode>) = |runtime| work_of(runtime, fill)?;
    hipGraphAddHostNode(host: Option<&HostNode>) = |runtime| work_of(runtime, host)?;
    hipGraphAddMemcpyNode(volume: Option<&Copy3D>) = |runtime| work_of(runtime, volume)?;
    hipGraphAddMemcpyNode1D(to: Pointer, from: Pointer, size: usize) = |runtime| {
        vec![(runtime.current_device(), copy(to, from, size, ANY_KIND)?)]
    };
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphCreate(graph: Out<Handle>, _flags: u32) -> Status {
    call("hipGraphCreate", |runtime| graph.set(runtime.create_graph(Vec::new())))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphAddDependencies(
    graph: Handle,
    earlier: Pointer,
    later: Pointer,
    count: usize,
) -> Status {
    call("hipGraphAddDependencies", |runtime| {
        let mut pairs = handles(earlier, count)?.into_iter().zip(handles(later, count)?);
        pairs.try_for_each(|(earlier, later)| runtime.add_dependency(graph, earlier, later))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphGetNodes(
    graph: Handle,
    array: Buffer<Handle>,
    room: Option<&mut usize>,
) -> Status {
    call("hipGraphGetNodes", |runtime| array.list(room, &runtime.graph_nodes(graph)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphKernelNodeSetParams(node: Handle, kernel: Option<&KernelNode>) -> Status {
    call("hipGraphKernelNodeSetParams", |runtime| {
        let work = work_of(runtime, kernel)?;
        let graph = runtime.graph_of(node)?;
        runtime.set_node(graph, node, work)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphExecKernelNodeSetParams(
    executable: Handle,
    node: Handle,
    kernel: Option<&KernelNode>,
) -> Status {
    call("hipGraphExecKernelNodeSetParams", |runtime| {
        let work = work_of(runtime, kernel)?;
        runtime.set_node(executable, node, work)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphInstantiate(
    executable: Out<Handle>,
    graph: Handle,
    _failed_node: usize,
    _log: usize,
    _log_size: usize,
) -> Status {
    call("hipGraphInstantiate", |runtime| executable.set(runtime.instantiate_graph(graph)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphInstantiateWithFlags(
    executable: Out<Handle>,
    graph: Handle,
    _flags: u64,
) -> Status {
    call("hipGraphInstantiateWithFlags", |runtime| {
        executable.set(runtime.instantiate_graph(graph)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphLaunch(executable: Handle, stream: Handle) -> Status {
    submit("hipGraphLaunch", |runtime| runtime.submit_graph(executable, stream))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphDestroy(graph: Handle) -> Status {
    call("hipGraphDestroy", |runtime| runtime.destroy_graph(graph))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphExecDestroy(executable: Handle) -> Status {
    call("hipGraphExecDestroy", |runtime| runtime.destroy_graph(executable))
}
