//! Has the back end fuse the same multiplications and additions as in the plain build, so that
//! results keep their bits.

use std::collections::{BTreeMap, HashMap};

use lanecount_profile::device::Position;

use crate::Result;
use crate::debug_info::DebugInfo;
use crate::increments::{self, Names};
use crate::syntax::{Edits, Function, Kind, Module, Place, Statement};

/// The source positions of an instruction and of the calls that it was inlined through.
type Origin = Vec<Position>;

/// An addition of two products. The back end fuses the first, all else being equal.
struct Choice {
    place: Place,
    origin: Origin,
    products: [(String, Origin); 2],
}

/// Keeps `-ffp-contract=fast`, CUDA's default, for a module that clang reads as IR.
///
/// That setting also covers the device's library. Clang takes it from the language's options, which
/// it does not read for IR. The same permission on each instruction gives the same code.
pub fn allow_fusion(text: &str) -> Result<String> {
    let mut module = Module::parse(text)?;
    let blocks = module.functions_mut().flat_map(|function| &mut function.blocks);
    for instruction in blocks.flat_map(|block| &mut block.instructions) {
        let allowed = match instruction.opcode() {
            "fadd" => "fadd contract",
            "fsub" => "fsub contract",
            "fmul" => "fmul contract",
            _ => continue,
        };
        if !instruction.has("contract") && !instruction.has("fast") {
            instruction.rewrite(|previous, _| (previous == "=").then_some(allowed));
        }
    }
    Ok(module.to_string())
}

/// Whether [`restore_order`] has anything to go by.
pub fn has_choices(optimised: &str) -> Result<bool> {
    let module = Module::parse(optimised)?;
    let debug_info = DebugInfo::read(&module);
    Ok(module.functions().any(|function| !choices(function, &debug_info).is_empty()))
}

/// The front end's module as the plain build has it.
pub fn without_counters(text: &str) -> Result<String> {
    let mut module = Module::parse(text)?;
    Names::take(&mut module);
    for function in module.functions_mut() {
        let mut edits = Edits::default();
        increments::find(function)?.iter().for_each(|increment| edits.remove(increment.place));
        edits.apply(function);
    }
    Ok(module.to_string())
}

/// LLVM's `reassociate` orders operands by the places of their phis and loads, which markers can
/// change. This gives each sum of two products the order that it has in the optimised `plain` module.
pub fn restore_order(optimised: &str, plain: &str) -> Result<String> {
    let plain = Module::parse(plain)?;
    let debug_info = DebugInfo::read(&plain);
    // With an entry for each copy that unrolling has made.
    let mut firsts = BTreeMap::<(&str, Origin), Vec<Origin>>::new();
    for function in plain.functions() {
        for Choice { origin, products: [(_, first), _], .. } in choices(function, &debug_info) {
            firsts.entry((function.name(), origin)).or_default().push(first);
        }
    }

    let mut module = Module::parse(optimised)?;
    let debug_info = DebugInfo::read(&module);
    for function in module.functions_mut() {
        let (name, mut seen) = (function.name().to_owned(), BTreeMap::<Origin, usize>::new());
        for Choice { place, origin, products: [left, right] } in choices(function, &debug_info) {
            let Some(copies) = firsts.get(&(&*name, origin.clone())) else { continue };
            let copy = seen.entry(origin).and_modify(|it| *it += 1).or_default();
            if left.1 != right.1 && copies[(*copy).min(copies.len() - 1)] == right.1 {
                let other = |token: &str| {
                    [(&left, &right), (&right, &left)].into_iter().find(|it| it.0.0 == token)
                };
                function.blocks[place.block].instructions[place.index]
                    .rewrite(|_, token| Some(&other(token)?.1.0));
            }
        }
    }
    Ok(module.to_string())
}

fn choices(function: &Function, debug_info: &DebugInfo) -> Vec<Choice> {
    let with_opcode = |opcode: &'static str| {
        function.places().filter(move |(_, it)| it.text.contains(opcode) && it.opcode() == opcode)
    };
    let origin = |it: &Statement| {
        Origin::from_iter(debug_info.locations(it).map(|location| location.position))
    };
    let products: HashMap<_, _> =
        with_opcode("fmul").filter_map(|(_, it)| Some((it.defined()?, it))).collect();
    let choice = |(place, sum): (Place, &Statement)| {
        let names = sum.tokens().skip(1).filter(|token| token.kind == Kind::Local);
        let found: Vec<_> = names
            .filter_map(|name| Some((name.text.into(), origin(products.get(name.text)?))))
            .collect();
        let origin = Some(origin(sum)).filter(|origin| !origin.is_empty())?;
        Some(Choice { place, origin, products: found.try_into().ok()? })
    };
    with_opcode("fadd").filter_map(choice).collect()
}
