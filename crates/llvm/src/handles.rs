//! The handles through which a collector on Windows finds a HIP unit's counters.
//!
//! HIP there copies only from variables that the host has registered. So the host's half of a unit
//! registers, with HIP and then with the collector: its table of bounds, the device's version word,
//! and each kernel's record, counters, uniform counters and names. Clang 23 leaves out the version
//! word, and earlier releases all of them.

use std::collections::BTreeSet;

use lanecount_counting::fill;

use crate::syntax::{Callee, Edits, Function, Kind, Module, Statement, escape, unescape, value_of};
use crate::{Result, sections};

const REGISTER_GLOBALS: &str = "@__hip_register_globals";
const RECEIVER: &str = "@__llvm_profile_offload_register_";
const NO_COLLECTOR: &str = "__lanecount_no_collector";
const ENTRY_TYPE: &str = "%struct.__tgt_offload_entry";
const ENTRY_FIELDS: &str = "type { i64, i16, i16, i32, ptr, ptr, i64, i64, ptr }";

struct Handle {
    name: String,
    definition: &'static str,
    /// On the device.
    symbol: String,
    receiver: String,
}

impl Handle {
    fn new(name: String, definition: &'static str, symbol: String, kind: &str) -> Self {
        Self { name, definition, symbol, receiver: format!("{RECEIVER}{kind}shadow_variable") }
    }
}

/// Adds the handles that a host module lacks. The optimiser must not have seen it yet.
pub fn register_handles(text: &str, relocatable: bool, is_lto: bool) -> Result<String> {
    let mut module = Module::parse(text)?;
    // Without that function, relocatable code is registered from entries when it is linked.
    let by_entries = !module.functions().any(|function| is_named(function, REGISTER_GLOBALS));
    let unit = sections::unit_id(&module).filter(|_| relocatable || !by_entries);
    let Some(unit) = unit.map(String::from) else { return Ok(text.into()) };
    let mut handles = handles(&module, &unit);
    handles.retain(|handle| module.definition(&format!("@{}", handle.name)).is_none());

    let function =
        if by_entries { prepare_entries(&mut module, &unit)? } else { REGISTER_GLOBALS.into() };
    let is_narrow = module
        .declarations()
        .any(|(name, declaration)| name == "@__hipRegisterVar" && !declaration.has("i64"));
    let size_type = if is_narrow { "i32" } else { "i64" };
    let (mut variables, mut calls) = (String::new(), Vec::new());
    for Handle { name, definition, symbol, receiver } in &handles {
        let linkage = if by_entries { "internal" } else { "private" };
        let (length, symbol) = (symbol.len() + 1, escape(symbol.as_bytes()));
        variables += &format!("@{name} = global {definition}\n");
        variables += &format!(
            "@{name}.name = {linkage} unnamed_addr constant [{length} x i8] c\"{symbol}\\00\"\n"
        );
        if by_entries {
            variables += &fill(include_str!("../templates/handle_entry.ll"), &[("handle", name)]);
        } else {
            let call = include_str!("../templates/handle_call.ll").trim_end();
            calls.push(fill(call, &[("handle", name), ("size_type", &size_type)]));
        }
        calls.push(format!("call void {receiver}(ptr @{name})"));
    }
    module.link(&variables);
    let kept = handles.iter().map(|handle| format!("ptr @{}", handle.name));
    append(&mut module, "@llvm.compiler.used", "ptr", kept);
    if let Some(function) = module.functions_mut().find(|found| is_named(found, &function)) {
        insert_after_table(function, calls);
    }
    let receivers = handles.iter().map(|handle| &*handle.receiver).collect();
    define_receivers(&mut module, &receivers, is_lto);
    Ok(module.to_string())
}

/// Lets the program link without a collector. Only GNU ld needs weak definitions for that, and lld
/// takes one in bitcode for a duplicate of the collector's.
fn define_receivers(module: &mut Module, receivers: &BTreeSet<&str>, is_lto: bool) {
    let is_msvc =
        |it: &Statement| it.text.starts_with("target triple") && it.text.contains("-msvc");
    if !is_lto && !module.statements().any(is_msvc) {
        for receiver in receivers {
            module.remove_statements(|statement| statement.declared() == Some(receiver));
            module.link(&fill(
                include_str!("../templates/handle_receiver.ll"),
                &[("name", receiver)],
            ));
        }
    } else if !receivers.is_empty() {
        receivers.iter().for_each(|receiver| module.link(&format!("declare void {receiver}(ptr)")));
        let option = |name: &&str| format!(r#"!"/alternatename:{}={NO_COLLECTOR}""#, &name[1..]);
        let options = Vec::from_iter(receivers.iter().map(option)).join(", ");
        module.link(&fill(
            include_str!("../templates/handle_no_collector.ll"),
            &[("options", &options)],
        ));
        append(module, "@llvm.compiler.used", "ptr", [format!("ptr @{NO_COLLECTOR}")]);
    }
}

fn is_named(function: &Function, name: &str) -> bool {
    function.header.first(Kind::Global) == Some(name)
}

/// In the order of registration, which alone tells the collector what a kernel's handles are for.
fn handles(module: &Module, unit: &str) -> Vec<Handle> {
    let table = format!("__llvm_profile_sections_{unit}");
    let version = format!("__llvm_profile_shadow_version_{unit}");
    let of_unit = [
        Handle::new(table.clone(), "ptr null", table, ""),
        Handle::new(version, "i64 0", "__llvm_profile_raw_version".into(), "version_"),
    ];
    let symbols = kernels(module).flat_map(|kernel| {
        [
            ("data", format!("__profd_{kernel}")),
            ("cnts", format!("__profc_{kernel}")),
            ("ucnts", format!("__llvm_prf_unifcnt_{kernel}")),
            ("names", format!("__llvm_prf_nm_{unit}")),
        ]
    });
    let of_kernels = symbols.enumerate().map(|(number, (kind, symbol))| {
        let name = format!("__llvm_profile_shadow_{kind}_{unit}_{number}");
        Handle::new(name, "ptr null", symbol, "section_")
    });
    of_unit.into_iter().chain(of_kernels).collect()
}

/// Their names on the device, from the calls or the entries that register them.
fn kernels(module: &Module) -> impl Iterator<Item = String> {
    let calls = module.functions().flat_map(Function::instructions).filter_map(Statement::call);
    let by_call = calls
        .filter(|call| call.callee == Callee::Named("@__hipRegisterFunction"))
        .filter_map(|call| Some(value_of(call.arguments.get(2)?)));
    let by_entry = module.statements().filter_map(|entry| {
        entry.defined()?.trim_start_matches(['@', '"']).strip_prefix(".offloading.entry.")?;
        let open = entry.tokens().find(|token| token.text == "{")?;
        // Variables have a size.
        match entry.list_at(open.start)[..] {
            [_, _, _, _, _, name, "i64 0", ..] => Some(value_of(name)),
            _ => None,
        }
    });
    by_call.chain(by_entry).filter_map(|string| {
        let name = unescape(module.definition(string)?.first(Kind::String)?);
        Some(String::from_utf8_lossy(name.strip_suffix(&[0])?).into())
    })
}

/// Makes sure of the entries' type, and of a constructor for the calls, whose name it returns.
fn prepare_entries(module: &mut Module, unit: &str) -> Result<String> {
    match module.definition(ENTRY_TYPE) {
        None => module.link(&format!("{ENTRY_TYPE} = {ENTRY_FIELDS}")),
        Some(known) if known.text.ends_with(ENTRY_FIELDS) => {}
        Some(other) => return Err(other.error("offloading entries have an unknown layout")),
    }
    let name = format!("@__llvm_profile_register_shadow.{unit}");
    if !module.functions().any(|function| is_named(function, &name)) {
        module.link(&fill(include_str!("../templates/handle_function.ll"), &[("name", &name)]));
        let kind = "{ i32, ptr, ptr }";
        let constructor = format!("{kind} {{ i32 65535, ptr {name}, ptr null }}");
        append(module, "@llvm.global_ctors", kind, [constructor]);
    }
    Ok(name)
}

fn append(module: &mut Module, list: &str, kind: &str, new: impl IntoIterator<Item = String>) {
    let old = module.definition(list).map_or_else(Vec::new, Statement::array_items);
    let items: Vec<String> = old.into_iter().map(String::from).chain(new).collect();
    let section = if kind == "ptr" { r#", section "llvm.metadata""# } else { "" };
    let (length, items) = (items.len(), items.join(", "));
    module.remove_statements(|statement| statement.defined() == Some(list));
    module.link(&format!("{list} = appending global [{length} x {kind}] [{items}]{section}"));
}

/// At the function's end if it registers no table yet.
fn insert_after_table(function: &mut Function, calls: Vec<String>) {
    let of_table = format!("{RECEIVER}shadow_variable");
    let after_table = function.places().skip_while(|(_, call)| !call.has(&of_table)).nth(1);
    let end = function.terminator_place(function.blocks.len() - 1);
    let place = after_table.map_or(end, |(place, _)| place);
    let mut edits = Edits::default();
    calls.into_iter().for_each(|call| edits.insert(place, call));
    edits.apply(function);
}
