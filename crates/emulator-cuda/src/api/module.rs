//! Code: what the compiler registers, and the modules and libraries that the program loads.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use lanecount_emulator_core::ffi::{Out, text};
use lanecount_emulator_core::memory::Pointer;
use lanecount_emulator_core::{Error, Handle, Result};

use super::{call, calls};
use crate::runtime::{self, Image, Symbol};

const LAZY_LOADING: i32 = 2;

fn in_memory(start: Pointer) -> Result<Image> {
    if start.is_null() { Err(Error::InvalidValue) } else { Ok(Image::at(start)) }
}

fn in_file(path: Pointer) -> Result<Image> {
    let path = OsStr::from_bytes(path.c_string().ok_or(Error::InvalidValue)?.to_bytes());
    std::fs::read(path).map(|bytes| Image::of(&bytes)).or(Err(Error::FileNotFound))
}

fn symbol(binary: Handle, name: Pointer) -> Result<Symbol> {
    Ok(Symbol { binary, name: text(&name)?.into() })
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinary(wrapper: Pointer) -> Handle {
    runtime::lock().register_binary(wrapper)
}

/// The host calls it before it first uses a managed variable.
#[unsafe(no_mangle)]
extern "C" fn __cudaInitModule(binary: Handle) -> bool {
    call("__cudaInitModule", |it| it.initialise(binary)) == 0
}

calls! {
    always __cudaRegisterFatBinaryEnd() |_| Ok(());
    always __cudaUnregisterFatBinary(binary: Handle) |it| it.unload(binary);
    always __cudaRegisterFunction | __cudaRegisterVar(binary: Handle, host: u64, _: usize, name: Pointer) |it| {
        text(&name).map(|name| it.register_symbol(binary, host, name))
    };
    always __cudaRegisterManagedVar(binary: Handle, pointer: Pointer, _: usize, name: Pointer) |it| it.register_managed(binary, pointer, text(&name)?);
    // One key stands for a kernel in all its forms.
    always __cudaGetKernel | cudaGetKernel | cuKernelGetFunction(handle: Out<u64>, key: u64) |it| it.symbol(key).and_then(|_| handle.set(key));
    call cudaGetFuncBySymbol(handle: Out<u64>, key: u64) |it| it.symbol(key).and_then(|_| handle.set(key));
    query cuFuncGetModule | cuKernelGetLibrary(binary: Out<Handle>, key: u64) |it| binary.set(it.symbol(key)?.binary);

    call cuModuleLoad(module: Out<Handle>, path: Pointer) |it| module.set(it.load_module(in_file(path)?)?);
    call cuModuleLoadData | cuModuleLoadDataEx | cuModuleLoadFatBinary(module: Out<Handle>, image: Pointer) |it| {
        module.set(it.load_module(in_memory(image)?)?)
    };
    query cuLibraryLoadFromFile | cudaLibraryLoadFromFile(library: Out<Handle>, path: Pointer) |it| library.set(it.load_library(in_file(path)?));
    query cuLibraryLoadData | cudaLibraryLoadData(library: Out<Handle>, image: Pointer) |it| library.set(it.load_library(in_memory(image)?));
    query cuModuleUnload | cuLibraryUnload | cudaLibraryUnload(binary: Handle) |it| it.unload(binary);
    call cuLibraryGetModule(module: Out<Handle>, library: Handle) |_| module.set(library);
    query cuModuleGetLoadingMode(mode: Out<i32>) |_| mode.set(LAZY_LOADING);

    query cuModuleGetFunction | cuLibraryGetKernel | cudaLibraryGetKernel(handle: Out<u64>, binary: Handle, name: Pointer) |it| {
        handle.set(it.function_handle(symbol(binary, name)?)?)
    };
    call cuModuleGetGlobal_v2 | cuLibraryGetGlobal | cudaLibraryGetGlobal | cuLibraryGetManaged | cudaLibraryGetManaged
        (address: Out<u64>, size: Out<usize>, binary: Handle, name: Pointer) |it| {
        let variable = it.variable(&symbol(binary, name)?)?;
        address.offer(variable.address);
        size.offer(variable.size);
        Ok(())
    };
}
