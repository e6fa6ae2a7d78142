//! How code reaches HIP: the calls that the compiler emits to register it, and modules.

use std::fs;

use bstr::ByteSlice;

use super::{Out, Status, call, text};
use crate::image::Source;
use crate::memory::Pointer;
use crate::runtime::{self, Error, Handle, Result, Runtime};

#[repr(C)]
struct FatBinaryWrapper {
    magic: u32,
    version: u32,
    bundle: Pointer,
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterFatBinary(wrapper: &FatBinaryWrapper) -> Handle {
    runtime::lock().register_binary(wrapper.bundle)
}

#[unsafe(no_mangle)]
extern "C" fn __hipUnregisterFatBinary(binary: Handle) {
    // Units that share a binary may each unregister it.
    let _ = runtime::lock().unregister_binary(binary);
}

// These three leave out the later parameters, which C's calling convention allows.

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterFunction(binary: Handle, host: u64, _: Pointer, name: Pointer) -> i32 {
    runtime::lock().register_symbol(binary, host, text(&name).unwrap_or_default());
    0
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterVar(binary: Handle, host: u64, _: Pointer, name: Pointer) {
    runtime::lock().register_symbol(binary, host, text(&name).unwrap_or_default());
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterManagedVar(
    binary: Handle,
    pointer: Out<u64>,
    initial: Pointer,
    name: Pointer,
    size: usize,
) {
    let name = text(&name).unwrap_or_default();
    pointer.offer(runtime::lock().register_managed(binary, name, initial.bytes(size)));
}

fn load_from_memory(runtime: &mut Runtime, image: Pointer) -> Result<Handle> {
    if image.is_null() {
        return Err(Error::InvalidValue);
    }
    runtime.load_module(Source::Memory(image))
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleLoad(module: Out<Handle>, path: Pointer) -> Status {
    call("hipModuleLoad", |runtime| {
        let path = path.c_string().ok_or(Error::InvalidValue)?.to_bytes().to_path_lossy();
        let bytes = fs::read(path).or(Err(Error::FileNotFound))?;
        module.set(runtime.load_module(Source::Bytes(&bytes))?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleLoadData(module: Out<Handle>, image: Pointer) -> Status {
    call("hipModuleLoadData", |runtime| module.set(load_from_memory(runtime, image)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleLoadDataEx(
    module: Out<Handle>,
    image: Pointer,
    _option_count: u32,
    _options: Pointer,
    _values: Pointer,
) -> Status {
    call("hipModuleLoadDataEx", |runtime| module.set(load_from_memory(runtime, image)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleUnload(module: Handle) -> Status {
    call("hipModuleUnload", |runtime| runtime.unregister_binary(module))
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleGetFunction(function: Out<Handle>, module: Handle, name: Pointer) -> Status {
    call("hipModuleGetFunction", |runtime| {
        function.set(runtime.find_module_function(module, text(&name)?)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleGetGlobal(
    address: Out<u64>,
    size: Out<usize>,
    module: Handle,
    name: Pointer,
) -> Status {
    call("hipModuleGetGlobal", |runtime| {
        let variable = runtime.module_variable(module, text(&name)?)?;
        address.offer(variable.address);
        size.offer(variable.size);
        Ok(())
    })
}
