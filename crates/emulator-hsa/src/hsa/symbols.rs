//! The kernels and the variables of executables.

use lanecount_emulator_core::ffi::text;

use super::{Answer, MemberCallback, Out, Pointer, call, iterate};
use crate::agent::Agent;
use crate::executable::{Member, Symbol};
use crate::runtime::Runtime;
use crate::status::{Result, Status};

/// Those on `agent`, or on any, that are `wanted`.
fn symbols(
    runtime: &mut Runtime,
    executable: u64,
    agent: Option<Agent>,
    wanted: impl Fn(&Symbol) -> bool,
) -> Result<Vec<Member>> {
    let is_there =
        |symbol: &Symbol| agent.is_none_or(|it| it == Agent::of(Some(symbol.loaded.device)));
    let all = runtime.executable(executable)?.symbols.iter().enumerate();
    let found = all.filter(|(_, symbol)| is_there(symbol) && wanted(symbol));
    Ok(found.map(|(index, _)| Member::new(executable, index)).collect())
}

fn find(executable: u64, name: Pointer, agent: Option<Agent>, symbol: Out<Member>) -> Status {
    call(|runtime| {
        // With no agent, only a symbol of the whole program is meant, and there is none.
        let (name, agent) = (text(&name)?, Some(agent.unwrap_or(Agent::CPU)));
        let found = symbols(runtime, executable, agent, |symbol| symbol.name == name)?;
        Ok(symbol.set(*found.first().ok_or(Status::INVALID_SYMBOL_NAME)?)?)
    })
}

fn describe(symbol: &Symbol, attribute: u32, answer: Answer) -> Result {
    match (attribute, symbol.kernel()) {
        (0, kernel) => answer.put(u32::from(kernel.is_some())), // TYPE
        (1, _) => answer.put(symbol.name.len() as u32),         // NAME_LENGTH
        (2, _) => answer.bytes(symbol.name.as_bytes()),         // NAME
        (5, _) => answer.put(1u32),                             // LINKAGE: program
        (17, _) => answer.put(true),                            // IS_DEFINITION
        (20, _) => answer.put(Agent::of(Some(symbol.loaded.device))), // AGENT
        (21 | 22, _) => answer.put(symbol.address()),           // VARIABLE_ADDRESS, KERNEL_OBJECT
        (9, _) => answer.put(symbol.variable.size as u32),      // VARIABLE_SIZE
        (6 | 7, None) => answer.put(0u32),                      // on the agent, in global memory
        (10, None) => answer.put(symbol.variable.is_constant),  // VARIABLE_IS_CONST
        (11, Some(kernel)) => answer.put(kernel.arguments_size as u32),
        (12, Some(kernel)) => answer.put(kernel.arguments_alignment.max(16)),
        (13, Some(kernel)) => answer.put(kernel.descriptor.shared_size),
        (14, Some(kernel)) => answer.put(kernel.descriptor.private_size),
        (15, Some(kernel)) => answer.put(kernel.descriptor.has_dynamic_stack()),
        _ => Err(Status::INVALID_ARGUMENT),
    }
}

export! {
    hsa_executable_get_symbol_by_name(
        executable: u64,
        name: Pointer,
        agent: Option<&Agent>,
        symbol: Out<Member>
    ) -> Status {
        find(executable, name, agent.copied(), symbol)
    }

    hsa_executable_get_symbol(
        executable: u64,
        _module: Pointer,
        name: Pointer,
        agent: Agent,
        _convention: i32,
        symbol: Out<Member>
    ) -> Status {
        find(executable, name, Some(agent), symbol)
    }

    hsa_executable_iterate_symbols(
        executable: u64,
        visit: MemberCallback<Member>,
        data: Pointer,
    ) -> Status {
        let visit = visit.map(|visit| move |symbol| visit(executable, symbol, data));
        iterate(|runtime| symbols(runtime, executable, None, |_| true), visit)
    }

    hsa_executable_iterate_agent_symbols(
        executable: u64,
        agent: Agent,
        visit: Option<extern "C" fn(u64, Agent, Member, Pointer) -> Status>,
        data: Pointer
    ) -> Status {
        let visit = visit.map(|visit| move |symbol| visit(executable, agent, symbol, data));
        iterate(|runtime| symbols(runtime, executable, Some(agent), |_| true), visit)
    }

    hsa_executable_symbol_get_info(symbol: Member, attribute: u32, answer: Answer) -> Status {
        call(|runtime| {
            let executable = runtime.executable(symbol.executable()).ok();
            let found = executable.and_then(|executable| executable.symbols.get(symbol.index()));
            describe(found.ok_or(Status::INVALID_SYMBOL)?, attribute, answer)
        })
    }
}
