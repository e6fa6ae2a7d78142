//! The program's fat binaries and modules, and their copies on each device.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{Error, Handle, Result, Runtime};
use crate::arch::Arch;
use crate::image::{Image, Source, Variable};
use crate::memory::{Memory, Owner, Pointer};
use crate::{system, trace};

/// A kernel or a variable.
#[derive(Clone)]
pub struct Symbol {
    pub(super) binary: Handle,
    pub(super) name: Arc<str>,
}

#[derive(Default)]
pub(super) struct Binaries {
    all: BTreeMap<Handle, Binary>,
    /// By the address of what stands for it on the host. Several binaries can each have a copy of
    /// one template, and the first is used.
    symbols: HashMap<u64, Vec<Symbol>>,
    module_functions: BTreeMap<Handle, Symbol>,
    first_arch: Option<Arch>,
    count: usize,
}

#[derive(Default)]
struct Binary {
    /// Counted from 0, in the order in which they became known.
    number: usize,
    /// A fat binary is not read before it is needed.
    unread: Option<Pointer>,
    images: Vec<Arc<Image>>,
    /// A module belongs to one device.
    only_on: Option<usize>,
    /// The name of each managed variable's pointer, and its value.
    managed: Vec<(String, u64)>,
    instances: BTreeMap<usize, Instance>,
}

/// An image in the memory of a device.
#[derive(Clone)]
pub(super) struct Instance {
    pub image: Arc<Image>,
    pub base: u64,
}

impl Binary {
    fn images(&mut self) -> &[Arc<Image>] {
        if let Some(pointer) = self.unread.take() {
            self.images = read(Source::Memory(pointer)).unwrap_or_default();
        }
        &self.images
    }
}

fn read(source: Source) -> Result<Vec<Arc<Image>>> {
    match Image::all_in(source) {
        Ok(images) => Ok(images.into_iter().map(Arc::new).collect()),
        Err(error) => {
            system::warn(format_args!("cannot load an image: {error}"));
            Err(Error::InvalidImage)
        }
    }
}

impl Binaries {
    pub fn first_arch(&mut self) -> Option<Arch> {
        self.first_arch = self.first_arch.or_else(|| {
            self.all.values_mut().find_map(|binary| Some(binary.images().first()?.arch))
        });
        self.first_arch
    }

    pub fn forget_device(&mut self, device: usize) {
        self.all.values_mut().for_each(|binary| drop(binary.instances.remove(&device)));
    }
}

impl Runtime {
    fn add_binary(&mut self, binary: Binary) -> Handle {
        let handle = self.new_handle();
        self.binaries.all.insert(handle, Binary { number: self.binaries.count, ..binary });
        self.binaries.count += 1;
        handle
    }

    pub fn register_binary(&mut self, bundle: Pointer) -> Handle {
        self.add_binary(Binary { unread: Some(bundle), ..Binary::default() })
    }

    pub fn register_symbol(&mut self, binary: Handle, host: u64, name: &str) {
        let copies = self.binaries.symbols.entry(host).or_default();
        copies.push(Symbol { binary, name: name.into() });
    }

    /// Returns the variable's address, which is the same on the host and on every device.
    pub fn register_managed(&mut self, binary: Handle, name: &str, initial: &[u8]) -> u64 {
        let address = self.core.memory.allocate_own(initial.len().max(1), Owner::Managed);
        self.core.memory.own(address, initial.len()).copy_from_slice(initial);
        if let Some(binary) = self.binaries.all.get_mut(&binary) {
            binary.managed.push((name.into(), address));
        }
        address
    }

    /// Frees its copies on the devices, and forgets its symbols.
    pub fn unregister_binary(&mut self, handle: Handle) -> Result {
        let binary = self.binaries.all.remove(&handle).ok_or(Error::InvalidHandle)?;
        for instance in binary.instances.values() {
            self.core.memory.free(instance.base, |_| true);
        }
        self.binaries.module_functions.retain(|_, function| function.binary != handle);
        self.binaries.symbols.retain(|_, copies| {
            copies.retain(|symbol| symbol.binary != handle);
            !copies.is_empty()
        });
        Ok(())
    }

    pub fn load_module(&mut self, source: Source) -> Result<Handle> {
        let device = self.current_device();
        let images = read(source)?;
        let module = self.add_binary(Binary { images, only_on: Some(device), ..Binary::default() });
        match self.instance(module, device) {
            Ok(_) => Ok(module),
            Err(error) => self.unregister_binary(module).and(Err(error)),
        }
    }

    /// Loads the binary on the device, unless that was done before.
    pub(super) fn instance(&mut self, handle: Handle, device: usize) -> Result<Instance> {
        let (arch, number) = (self.arch(device), self.device_number(device));
        self.touch(device);
        let binary = self.binaries.all.get_mut(&handle).ok_or(Error::InvalidHandle)?;
        if let Some(instance) = binary.instances.get(&device) {
            return Ok(instance.clone());
        }
        if binary.only_on.is_some_and(|only| only != device) {
            return Err(Error::InvalidDevice);
        }
        let Some(image) = binary.images().iter().find(|image| image.arch == arch).cloned() else {
            system::warn(format_args!(
                "an image has no code for device {device}: build it with --offload-arch={} \
                 (the emulator can be {})",
                arch.name(),
                Arch::all_names()
            ));
            return Err(Error::NoBinaryForGpu);
        };
        let base = self.core.memory.allocate(image.size(), Owner::Image(device));
        let base = base.ok_or(Error::OutOfMemory)?;
        image.load(base, self.core.memory.own(base, image.size()));
        for (name, address) in &binary.managed {
            if let Some(pointer) = image.variables.get(name) {
                self.core.memory.set_word(base + pointer.address, *address);
            }
        }
        let image_number = binary.number;
        trace::record(format_args!(
            "load device={number} arch={} image={image_number}",
            arch.name()
        ));
        Ok(binary.instances.entry(device).or_insert(Instance { image, base }).clone())
    }

    /// The kernel that a function on the host stands for.
    pub fn registered_function(&self, host: u64) -> Result<Symbol> {
        let copies = self.binaries.symbols.get(&host).ok_or(Error::InvalidDeviceFunction)?;
        Ok(copies[0].clone())
    }

    /// The current device's copy of the variable that one on the host stands for.
    pub fn registered_variable(&mut self, host: u64) -> Result<Variable> {
        let symbol = self.registered_function(host).or(Err(Error::InvalidSymbol))?;
        let instance = self.instance(symbol.binary, self.current_device())?;
        instance.variable(&symbol.name, &mut self.core.memory).ok_or(Error::InvalidSymbol)
    }

    fn module(&mut self, module: Handle) -> Result<Instance> {
        let device = self.binaries.all.get(&module).and_then(|binary| binary.only_on);
        self.instance(module, device.ok_or(Error::InvalidHandle)?)
    }

    pub fn module_variable(&mut self, module: Handle, name: &str) -> Result<Variable> {
        self.module(module)?.variable(name, &mut self.core.memory).ok_or(Error::NotFound)
    }

    pub fn find_module_function(&mut self, module: Handle, name: &str) -> Result<Handle> {
        self.module(module)?.image.kernels.get(name).ok_or(Error::NotFound)?;
        let mut known = self.binaries.module_functions.iter();
        if let Some((&handle, _)) =
            known.find(|(_, old)| old.binary == module && &*old.name == name)
        {
            return Ok(handle);
        }
        let handle = self.new_handle();
        self.binaries.module_functions.insert(handle, Symbol { binary: module, name: name.into() });
        Ok(handle)
    }

    pub fn module_function(&self, handle: Handle) -> Result<Symbol> {
        self.binaries.module_functions.get(&handle).cloned().ok_or(Error::InvalidHandle)
    }
}

impl Instance {
    fn variable(&self, name: &str, memory: &mut Memory) -> Option<Variable> {
        let variable = self.image.variables.get(name)?;
        memory.note_symbol(self.base + variable.address, variable.size);
        Some(Variable { address: self.base + variable.address, ..*variable })
    }
}
