//! A kernel with all that it calls, and the layout of their shared memory.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use crate::decode::{self, Code};
use crate::program::{FunctionId, Program, Symbol};
use crate::read::{Declaration, Reader, Result, Space};

/// As on the GPU, whose driver keeps what is below. So a null address is a fault.
pub(crate) const FIRST_SHARED: u64 = 1024;

pub struct Kernel {
    pub name: String,
    /// Where each argument goes.
    pub parameters: Vec<Range<usize>>,
    /// Its launch bound.
    pub most_threads: Option<u64>,
    /// The number of its PTX's architecture.
    pub target: u32,
    pub static_shared: u64,
    pub(crate) program: Arc<Program>,
    pub(crate) entry: FunctionId,
    /// The address of each shared variable, by the module that uses it and its name.
    pub(crate) shared: HashMap<(usize, String), u64>,
    pub(crate) first_dynamic: u64,
    functions: Vec<OnceLock<Result<Box<Code>>>>,
}

impl Kernel {
    /// `None` if the program has none of that name.
    pub fn find(program: &Arc<Program>, name: &str) -> Result<Option<Self>> {
        let Some(Symbol::Function(entry)) = program.find_anywhere(name) else { return Ok(None) };
        let (module, function) = program.function(entry);
        let mut end = 0_u64;
        let place = |parameter: &Declaration| {
            let start = end.next_multiple_of(parameter.alignment);
            end = start + parameter.size;
            start as usize..end as usize
        };
        let mut kernel = Self {
            name: name.into(),
            parameters: function.parameters.iter().map(place).collect(),
            most_threads: function.most_threads,
            target: program.modules[module].target,
            static_shared: 0,
            program: program.clone(),
            entry,
            shared: HashMap::default(),
            first_dynamic: 0,
            functions: (0..program.function_count()).map(|_| OnceLock::new()).collect(),
        };
        kernel.lay_out_shared()?;
        Ok(function.is_kernel.then_some(kernel))
    }

    fn lay_out_shared(&mut self) -> Result<()> {
        let (mut end, mut alignment) = (FIRST_SHARED, 16);
        let mut addresses = HashMap::<(usize, String), u64>::default();
        let (dynamic, fixed): (Vec<_>, _) =
            self.shared_variables()?.into_iter().partition(|(_, _, it)| it.size == 0);
        for (user, owner, variable) in fixed {
            let address = addresses.entry((owner, variable.name.clone())).or_insert_with(|| {
                let start = end.next_multiple_of(variable.alignment);
                end = start + variable.size;
                start
            });
            self.shared.insert((user, variable.name), *address);
        }
        dynamic.iter().for_each(|(_, _, variable)| alignment = variable.alignment.max(alignment));
        self.static_shared = end - FIRST_SHARED;
        self.first_dynamic = end.next_multiple_of(alignment);
        self.shared
            .extend(dynamic.into_iter().map(|(user, _, it)| ((user, it.name), self.first_dynamic)));
        Ok(())
    }

    /// Those that the kernel can reach, each with the module that uses it and the one that has it.
    fn shared_variables(&self) -> Result<Vec<(usize, usize, Declaration)>> {
        let program = &self.program;
        let (mut found, mut named) = (Vec::new(), HashSet::default());
        let (mut pending, mut seen) = (vec![self.entry], HashSet::default());
        let mut calls_any = false;
        while let Some(id) = pending.pop() {
            let (module, function) = program.function(id);
            if !seen.insert(id) || (function.is_kernel && id != self.entry) {
                continue;
            }
            let mut reader = Reader::new(&program.modules[module].text, function.body.clone());
            loop {
                match reader.peek() {
                    "" => break,
                    word if word.starts_with(".shared") => {
                        found.extend(
                            reader.declarations()?.into_iter().map(|it| (module, module, it)),
                        );
                        continue;
                    }
                    ".callprototype" if !std::mem::replace(&mut calls_any, true) => {
                        pending.extend((0..program.function_count()).map(FunctionId));
                    }
                    word => match program.find(module, word) {
                        Some(Symbol::Function(callee)) => pending.push(callee),
                        Some(Symbol::Shared(owner, index)) if named.insert((module, word)) => {
                            found.push((
                                module,
                                owner,
                                program.modules[owner].variables[index].clone(),
                            ));
                        }
                        _ => {}
                    },
                }
                reader.token()?;
            }
        }
        found.retain(|(_, _, variable)| variable.space == Space::Shared);
        Ok(found)
    }

    pub(crate) fn code(&self, id: FunctionId) -> Result<&Code> {
        let code = self.functions[id.0].get_or_init(|| decode::function(self, id).map(Box::new));
        code.as_deref().map_err(Clone::clone)
    }

    /// The bytes of each thread's stack that the kernel's own variables take.
    pub fn local_size(&self) -> Result<u64> {
        Ok(self.code(self.entry)?.local_size)
    }
}
