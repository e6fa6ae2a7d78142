//! Each pass on a small function in `passes/`, with what it makes of that in a file beside it.
//!
//! These files show a change of the emitted code; the tests on the emulator judge its counts.
//! `UPDATE_EXPECT=1` writes them again.

use expect_test::expect_file;
use lanecount_llvm::{FileRole, Lowered, Marked, Module, Options, fusion};
use lanecount_profile::device::{Build, Detail, Mode, SourceMap};

const HALVE: &str = include_str!("passes/halve.ll");
const PRODUCTS: &str = include_str!("passes/products.ll");
const TARGETS: [(&str, &str, u32); 2] =
    [("sm_90", "nvptx64-nvidia-cuda", 32), ("gfx942", "amdgcn-amd-amdhsa", 64)];

/// Runs `check` with the module and the options for each target.
fn for_targets(detail: Detail, check: impl Fn(&str, &Options)) {
    for (target, triple, wave_size) in TARGETS {
        let options = Options {
            unit_id: 1,
            target,
            wave_size,
            raw_version: 10,
            detail,
            wants_uniform: false,
            sample_bits: 0,
            survive_crash: false,
            relocatable: false,
            device_only: false,
            drop_debug_info: false,
            outline: &SourceMap::empty(target, wave_size, Mode::Profile),
            build: &Build::default,
            role_of: &|_| FileRole::Measured,
        };
        check(&format!("target triple = \"{triple}\"\n{HALVE}"), &options);
    }
}

/// The module's first function, without the helpers and the tables around it.
fn expect(name: &str, module: &str) {
    Module::parse(module).unwrap();
    let function = &module[module.find("\ndefine ").unwrap() + 1..];
    let function = &function[..function.find("\n}").unwrap()];
    expect_file![format!("passes/{name}.ll")].assert_eq(&format!("{function}\n}}\n"));
}

#[test]
fn marking() {
    for_targets(Detail::Waves, |text, options| {
        let (_, marked) = Marked::new(text, options).unwrap();
        expect(&format!("halve.marked.{}", options.target), &marked);
    });
}

#[test]
fn counting() {
    for (name, detail) in
        [("hits", Detail::Hits), ("lanes", Detail::Lanes), ("waves", Detail::Waves)]
    {
        for_targets(detail, |text, options| {
            let (unit, marked) = Marked::new(text, options).unwrap();
            expect(&format!("halve.{name}.{}", options.target), &unit.lower(&marked).unwrap().text);
        });
    }
}

#[test]
fn plain_lowering() {
    for_targets(Detail::Lanes, |text, options| {
        let lowered = Lowered::plain(text, options).unwrap();
        expect(&format!("halve.plain.{}", options.target), &lowered.text);
    });
}

#[test]
fn fusion_is_allowed_in_sums_and_products_alone() {
    let expected = PRODUCTS.replace("fmul", "fmul contract").replace("fadd", "fadd contract");
    assert_eq!(fusion::allow_fusion(PRODUCTS).unwrap(), expected);
}

#[test]
fn products_get_the_order_of_the_plain_build() {
    let swapped = PRODUCTS.replace("%ab, %cd", "%cd, %ab");
    assert!(fusion::has_choices(&swapped).unwrap());
    assert_eq!(fusion::restore_order(&swapped, PRODUCTS).unwrap(), PRODUCTS);
    assert_eq!(fusion::restore_order(&swapped, &swapped).unwrap(), swapped);
}
