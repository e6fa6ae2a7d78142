//! Functions' names, as they are shown.

use cpp_demangle::{DemangleOptions, Symbol};

/// Past this, a name loses its templates' arguments, the innermost first.
const LONGEST_NAME: usize = 72;

pub fn demangle(symbol: &str, options: DemangleOptions) -> String {
    // Without this check, a C function named `f` would be read as the type `float`.
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    let name = parsed.and_then(|it| it.demangle_with_options(&options.no_return_type()).ok());
    name.unwrap_or_else(|| symbol.to_owned())
}

/// LLVM puts `FILE:` or `FILE;` before the name of a local function.
pub fn symbol_of(profile_name: &str) -> &str {
    match profile_name.rsplit_once([':', ';']) {
        Some((file, symbol)) if !file.ends_with(':') => symbol,
        _ => profile_name,
    }
}

pub fn without_template_arguments(name: &str) -> String {
    to_depth(name, 0, "")
}

pub fn shortened(name: &str) -> String {
    let shorter = [usize::MAX, 2, 1, 0].map(|depth| to_depth(name, depth, "<…>"));
    shorter.iter().find(|it| it.chars().count() <= LONGEST_NAME).unwrap_or(&shorter[3]).clone()
}

/// Lists of arguments that lie deeper become `instead`. The angles of `operator<<` open none.
fn to_depth(name: &str, deepest: usize, instead: &str) -> String {
    let (mut kept, mut depth, mut rest) = (String::new(), 0_usize, name);
    while let Some(first) = rest.chars().next() {
        let operators =
            ["operator<=>", "operator<<", "operator>>", "operator->", "operator<", "operator>"];
        let length = operators
            .iter()
            .find(|it| rest.starts_with(**it))
            .map_or(first.len_utf8(), |it| it.len());
        let piece;
        (piece, rest) = rest.split_at(length);
        if piece == "<" {
            kept.extend((depth == deepest).then_some(instead));
            depth += 1;
        }
        kept.extend((depth <= deepest).then_some(piece));
        depth = depth.saturating_sub(usize::from(piece == ">"));
    }
    kept
}

#[test]
fn long_names_lose_their_innermost_arguments_first() {
    let long = format!("Tile<{}>", "1, ".repeat(30));
    assert_eq!(shortened("sum<Tile<1, 2>>"), "sum<Tile<1, 2>>");
    assert_eq!(shortened(&format!("sum<{long}, float>")), "sum<Tile<…>, float>");
    assert_eq!(shortened(&format!("{long}::operator<")), "Tile<…>::operator<");
    assert_eq!(without_template_arguments("A<int>::operator const T*"), "A::operator const T*");
}
