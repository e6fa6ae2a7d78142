//! A frame is a `.local` variable. nvcc puts all of a function's into one.

use crate::syntax::Statement;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// Only at constant, aligned offsets.
    Fixed,
    Indexed,
    Escaped,
}

pub struct Frame<'a> {
    pub name: &'a str,
    /// The index of its declaration.
    pub index: usize,
    pub bytes: i64,
    pub alignment: i64,
    pub usage: Usage,
}

/// From `.local .align 8 .b8 name[16];` or `.local .b32 name;`.
pub fn frame<'a>(index: usize, declaration: &'a Statement) -> Option<Frame<'a>> {
    let tokens: Vec<&str> = declaration.operands().collect();
    let (alignment, rest) = match &tokens[..] {
        [".align", alignment, rest @ ..] => (alignment.parse().ok()?, rest),
        rest => (1, rest),
    };
    let (element, name, count) = match *rest {
        [element, name, ";"] => (element, name, 1),
        [element, name, "[", count, "]", ";"] => (element, name, count.parse::<i32>().ok()?),
        _ => return None,
    };
    let bytes = i64::from(element.get(2..)?.parse::<u8>().ok()? / 8) * i64::from(count);
    Some(Frame { name, index, bytes, alignment, usage: Usage::Fixed })
}
