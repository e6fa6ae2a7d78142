//! The program's fat binaries, modules and libraries, and their copies in each context.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use lanecount_emulator_core::memory::{Memory, Pointer};
use lanecount_emulator_core::{Error, Handle, Result, system, trace};
use lanecount_emulator_ptx::{Kernel, Module, Program, Variable};

use super::{Image, Runtime, USUAL_SHARED, Wait};

/// No function of the host's has such an address.
const FIRST_FUNCTION_HANDLE: u64 = 1 << 60;
const NEWEST_TARGET: u32 = 90;
/// `lanecount cc --emulate` leaves what `ptxas` used in a variable whose name starts so.
const REGISTERS_OF: &str = "__lanecount_registers_";
const USUAL_REGISTERS: u64 = 32;
const NO_PTX: &str = "a kernel's image holds no PTX, or only compressed PTX, and the emulator cannot \
    run machine code; build it with `lanecount cc --emulate`";

/// A kernel or a variable.
#[derive(Clone, PartialEq)]
pub struct Symbol {
    pub binary: Handle,
    pub name: Arc<str>,
}

#[derive(Default)]
pub(super) struct Binaries {
    all: BTreeMap<Handle, Binary>,
    /// By the address of what stands for it on the host, or by its handle. Several binaries can each
    /// have a copy of one template, and the first is used.
    symbols: HashMap<u64, Vec<Symbol>>,
    newest_target: Option<u32>,
    count: u64,
}

#[derive(Default)]
struct Binary {
    number: u64,
    /// A fat binary is not read before it is needed.
    unread: Option<Pointer>,
    image: Image,
    /// A module belongs to one context.
    only_in: Option<Handle>,
    managed: Vec<(String, Variable)>,
    /// The name of each managed variable, and the host's pointer to it.
    pointers: Vec<(Arc<str>, Pointer)>,
    handles: HashMap<Arc<str>, u64>,
    instances: BTreeMap<Handle, Instance>,
}

struct Instance {
    program: Arc<Program>,
    functions: HashMap<Arc<str>, Function>,
}

/// A kernel in one context.
pub struct Function {
    pub kernel: Arc<Kernel>,
    pub registers: u64,
    pub most_dynamic_shared: u64,
}

impl Binary {
    fn image(&mut self) -> &Image {
        if let Some(pointer) = self.unread.take() {
            self.image = Image::at(pointer);
        }
        &self.image
    }
}

impl Binaries {
    pub fn newest_target(&mut self) -> u32 {
        let newest = || self.all.values_mut().filter_map(|it| it.image().targets().max()).max();
        let newest = self.newest_target.or_else(newest).unwrap_or(NEWEST_TARGET);
        *self.newest_target.insert(newest)
    }

    pub fn forget_context(&mut self, context: Handle, memory: &mut Memory) {
        let instances =
            self.all.values_mut().filter_map(|binary| binary.instances.remove(&context));
        instances.for_each(|instance| instance.program.unload(memory));
        self.all.retain(|_, binary| binary.only_in != Some(context));
    }
}

fn unreadable(error: lanecount_emulator_ptx::Error) -> Error {
    system::warn(format_args!("cannot load an image: {error}"));
    Error::InvalidPtx
}

impl Runtime {
    fn add_binary(&mut self, binary: Binary) -> Handle {
        let handle = self.new_handle();
        self.binaries.all.insert(handle, Binary { number: self.binaries.count, ..binary });
        self.binaries.count += 1;
        handle
    }

    fn binary(&mut self, handle: Handle) -> Result<&mut Binary> {
        self.binaries.all.get_mut(&handle).ok_or(Error::InvalidHandle)
    }

    pub fn register_binary(&mut self, wrapper: Pointer) -> Handle {
        self.add_binary(Binary { unread: Some(wrapper), ..Binary::default() })
    }

    pub fn register_symbol(&mut self, binary: Handle, host: u64, name: &str) {
        self.binaries.symbols.entry(host).or_default().push(Symbol { binary, name: name.into() });
    }

    pub fn register_managed(&mut self, binary: Handle, pointer: Pointer, name: &str) -> Result {
        self.binary(binary).map(|binary| binary.pointers.push((name.into(), pointer)))
    }

    pub fn unload(&mut self, handle: Handle) -> Result {
        self.wait(Wait::All);
        let binary = self.binaries.all.remove(&handle).ok_or(Error::InvalidHandle)?;
        binary
            .instances
            .values()
            .for_each(|instance| instance.program.unload(&mut self.core.memory));
        self.binaries.symbols.retain(|_, copies| {
            copies.retain(|symbol| symbol.binary != handle);
            !copies.is_empty()
        });
        Ok(())
    }

    /// A library is loaded in each context when it is first used there.
    pub fn load_library(&mut self, image: Image) -> Handle {
        self.add_binary(Binary { image, ..Binary::default() })
    }

    pub fn load_module(&mut self, image: Image) -> Result<Handle> {
        let context = self.owner_on(self.current_device());
        let module = self.add_binary(Binary { image, only_in: Some(context), ..Binary::default() });
        match self.instance(module, context) {
            Ok(_) => Ok(module),
            Err(error) => self.unload(module).and(Err(error)),
        }
    }

    /// Loads the binary in a context, unless that was done before.
    fn instance(&mut self, handle: Handle, context: Handle) -> Result<&mut Instance> {
        let context = self.binary(handle)?.only_in.unwrap_or(context);
        if !self.binary(handle)?.instances.contains_key(&context) {
            let device = self.context(context)?.device;
            let program = self.load(handle, device)?;
            self.binary(handle)?
                .instances
                .insert(context, Instance { program, functions: HashMap::new() });
        }
        self.binary(handle)?.instances.get_mut(&context).ok_or(Error::InvalidHandle)
    }

    fn load(&mut self, handle: Handle, device: usize) -> Result<Arc<Program>> {
        let (capability, is_set) =
            (self.model(device).capability, self.set_capability(device).is_some());
        let binary = self.binaries.all.get_mut(&handle).ok_or(Error::InvalidHandle)?;
        let texts = Vec::from_iter(binary.image().texts_for(capability));
        if is_set && texts.iter().any(|&&(target, _)| target > capability) {
            system::warn(format_args!(
                "an image has no PTX for sm_{capability}, which device {device} is"
            ));
            return Err(Error::NoBinaryForGpu);
        }
        let modules = texts.into_iter().map(|(_, text)| Module::read(text.clone()).map(Arc::new));
        let modules = modules.collect::<std::result::Result<_, _>>().map_err(unreadable)?;
        let program = Program::load(modules, &mut self.core.memory, device, &mut binary.managed)
            .map_err(unreadable)?;
        for (name, pointer) in &binary.pointers {
            let address = program.variable(name).map_or(0, |it| it.address);
            self.core.memory.store(*pointer, &address.to_le_bytes());
            self.binaries
                .symbols
                .entry(address)
                .or_default()
                .push(Symbol { binary: handle, name: name.clone() });
        }
        let (device, number) = (self.core.device_number(device), binary.number);
        trace::record(format_args!("load device={device} arch=sm_{capability} image={number}"));
        Ok(Arc::new(program))
    }

    /// Gives the host its pointers to managed variables.
    pub fn initialise(&mut self, binary: Handle) -> Result {
        let context = self.owner_on(self.current_device());
        self.instance(binary, context).map(drop)
    }

    /// What an address on the host, or a handle, stands for.
    pub fn symbol(&self, key: u64) -> Result<Symbol> {
        self.binaries
            .symbols
            .get(&key)
            .map(|copies| copies[0].clone())
            .ok_or(Error::InvalidDeviceFunction)
    }

    pub fn variable(&mut self, Symbol { binary, name }: &Symbol) -> Result<Variable> {
        let context = self.owner_on(self.current_device());
        let found = self.instance(*binary, context)?.program.variable(name);
        // lanecount's runtime asks for its own in every image.
        if found.is_none() && self.binary(*binary)?.image().is_empty() {
            return if name.starts_with("__lanecount") {
                Err(Error::NoBinaryForGpu)
            } else {
                system::refuse(NO_PTX)
            };
        }
        found.ok_or(Error::NotFound)
    }

    pub fn registered_variable(&mut self, host: u64) -> Result<Variable> {
        let found = self.symbol(host).and_then(|symbol| self.variable(&symbol));
        found.map_err(|error| {
            if matches!(error, Error::NotFound | Error::InvalidDeviceFunction) {
                Error::InvalidSymbol
            } else {
                error
            }
        })
    }

    pub fn function_on(
        &mut self,
        Symbol { binary, name }: &Symbol,
        device: usize,
    ) -> Result<&mut Function> {
        if self.binary(*binary)?.image().is_empty() {
            system::refuse(format_args!("{NO_PTX}\n  the kernel is {name}"));
        }
        let context = self.owner_on(device);
        let Instance { program, functions } = self.instance(*binary, context)?;
        if !functions.contains_key(name) {
            let kernel = Kernel::find(program, name).map_err(unreadable)?.ok_or(Error::NotFound)?;
            let registers =
                program.initial_value(&format!("{REGISTERS_OF}{name}")).unwrap_or(USUAL_REGISTERS);
            let most_dynamic_shared = USUAL_SHARED.saturating_sub(kernel.static_shared);
            functions.insert(
                name.clone(),
                Function { kernel: Arc::new(kernel), registers, most_dynamic_shared },
            );
        }
        functions.get_mut(name).ok_or(Error::NotFound)
    }

    pub fn function(&mut self, key: u64) -> Result<&mut Function> {
        self.function_on(&self.symbol(key)?, self.current_device())
    }

    /// The same for a function and for a library's kernel.
    pub fn function_handle(&mut self, symbol: Symbol) -> Result<u64> {
        self.function_on(&symbol, self.current_device())?;
        self.binaries.count += 1;
        let new = FIRST_FUNCTION_HANDLE + 16 * self.binaries.count;
        let handle = *self.binary(symbol.binary)?.handles.entry(symbol.name.clone()).or_insert(new);
        self.binaries.symbols.insert(handle, vec![symbol]);
        Ok(handle)
    }
}
