//! The text of marks. `templates/marks.h` defines what it calls.

use std::ops::Range;

use crate::outline::{Form, Mark};
use crate::tokens::Tokens;
use crate::{Language, Side};

/// In tokens. A longer condition is taken to vary.
const LONGEST_CONSTANT: usize = 40;
const VARYING: &[&str] = &["{", "++", "--", "->", "this", "co_await", "threadIdx", "blockIdx", ""];

/// How a mark learns the [`Form`] of its condition.
#[derive(Clone, Debug)]
pub enum Constancy {
    Known(Form),
    /// The compiler is asked about these tokens, in each instance.
    Asked(Range<usize>),
    /// These tokens are known to be a constant expression.
    Evaluated(Range<usize>),
}

#[derive(Clone, Debug)]
pub enum Code {
    Text(&'static str),
    /// An expression that counts. A constant form counts at that outcome of a mark with a value.
    Count(Form),
    /// An expression that goes before a condition. It tells the form, and on the device counts.
    Note(Constancy),
    /// Opens a call that counts a condition by its value. [`Code::CloseCall`] ends it.
    Test(Constancy),
    /// The same for an operand of `&&` or `||`, which keeps its type if those are overloaded.
    Operand(Constancy),
    CloseCall,
}

/// What must stand before the first mark.
pub fn prelude(side: Side, language: Language) -> String {
    let (template, qualifiers) = match language {
        Language::C => return include_str!("../templates/marks_c.h").into(),
        Language::Cpp => (include_str!("../templates/marks.h"), ""),
        Language::Cuda => {
            (include_str!("../templates/marks.h"), " __attribute__((host)) __attribute__((device))")
        }
    };
    let primitives = match side {
        Side::Device => include_str!("../templates/device.h"),
        Side::Host => "",
    };
    let inline = format!("static{qualifiers} inline __attribute__((always_inline))");
    [template, primitives].concat().replace("INLINE", &inline).replace(" ANYWHERE", qualifiers)
}

impl Code {
    pub fn spell(&self, Mark(mark): Mark, tokens: &Tokens, language: Language) -> Vec<u8> {
        let call = |before: &str, name: &str, constancy: &Constancy, after: &str| {
            let opening = format!(" {before}::__lanecount::{name}<{mark}, ");
            [opening.as_bytes(), &form(constancy, tokens), after.as_bytes()].concat()
        };
        match (self, language) {
            (Self::Text(text), _) => text.as_bytes().into(),
            (Self::CloseCall, _) => b"))".into(),
            (Self::Count(form), Language::C) => {
                format!(" __lanecount_count({})", mark + *form as u32).into()
            }
            (Self::Note(_), Language::C) => b" (void)0".into(),
            (Self::Test(_) | Self::Operand(_), Language::C) => {
                format!(" __lanecount_test({mark}, !!(").into()
            }
            (Self::Count(form), _) => call("(void)", "count", &Constancy::Known(*form), ">()"),
            (Self::Note(constancy), _) => call("(void)", "note", constancy, ">()"),
            (Self::Test(constancy), _) => call("", "test", constancy, ">(static_cast<bool>("),
            (Self::Operand(constancy), _) => call("", "operand", constancy, ">(("),
        }
    }
}

/// The builtin never fails, whatever it is given. It says yes if the arm that is chosen is constant.
fn form(constancy: &Constancy, tokens: &Tokens) -> Vec<u8> {
    let range = match constancy {
        Constancy::Known(form) => return (*form as u32).to_string().into(),
        Constancy::Asked(range) | Constancy::Evaluated(range) => range,
    };
    // gcc takes a pack among a call's arguments, as in `f(a...)`, for one that is not expanded.
    let expands_arguments = |at: usize| {
        tokens.at(at) == "..."
            && matches!(tokens.at(at + 1), ")" | ",")
            && (tokens.is_word(at - 1) || matches!(tokens.before(at), ")" | "]"))
    };
    let varies = |at: usize| {
        VARYING.contains(&tokens.at(at))
            || tokens.at(at).contains(['\n', '\r'])
            || expands_arguments(at)
    };
    if range.len() > LONGEST_CONSTANT || range.clone().any(varies) {
        return b"0".into();
    }
    let mut condition = String::new();
    for at in range.clone() {
        condition.extend([if tokens.has_space_before(at) { " " } else { "" }, tokens.at(at)]);
    }
    if let Constancy::Evaluated(_) = constancy {
        return format!("(({condition}) ? 2 : 1)").into();
    }
    let is =
        |arms: &str| format!("__builtin_constant_p(::__lanecount::truth(({condition})) ? {arms})");
    let unknown = "::__lanecount::unknown()";
    format!("({} + 2 * {})", is(&format!("{unknown} : 1")), is(&format!("1 : {unknown}"))).into()
}
