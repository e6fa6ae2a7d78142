//! Compiles a marked source so that the user sees only what the compiler says of their own text.

use std::path::Path;
use std::process::Output;

use lanecount_profile::real_path;
use lanecount_ptx::PRELUDE_FILE;
use lanecount_source::{Marked, Options};

use crate::error::Failure;
use crate::scope::Scope;
use crate::transcript::Transcript;

/// Libraries with more compute types by calling them, and inline each thousands of times.
const MOST_CONSTEXPR_FUNCTIONS: usize = 1000;
const TOO_MANY: &str = "the unit has over 1,000 constexpr functions, whose marks would make its \
    build many times as slow, so only those in the source's own folder have any";

/// Finds the marks for a preprocessed source.
pub fn mark(source: &[u8], options: Options, scope: &Scope) -> Marked {
    let mut marked = Marked::of_preprocessed(source, options, &mut |name, is_system| {
        scope.file(name, is_system)
    });
    let Marked { functions, files, .. } = &mut marked;
    if functions.iter().filter(|it| it.is_constexpr).count() > MOST_CONSTEXPR_FUNCTIONS {
        let is_near =
            |file: u32| Path::new(&files[file as usize].path).parent() == scope.source.parent();
        let far = functions.iter_mut().filter(|it| it.is_constexpr && !is_near(it.file));
        far.for_each(|function| function.refusal = Some(TOO_MANY.into()));
    }
    marked
}

fn path_of(name: &str) -> String {
    real_path(name).to_string_lossy().into_owned()
}

/// Whether the plain text would have got the same messages.
pub fn is_faithful(marked: &Marked, output: &Output) -> bool {
    let messages = String::from_utf8_lossy(&output.stderr);
    marked.leaves_alone(&messages, path_of) && !marked.spoils_constructors(&messages)
}

/// A compiler's step, which can be run with marks and without.
pub trait Compile {
    type Result;

    /// With `is_quiet`, no warning is printed or is an error.
    fn marked(&self, marked: &Marked, is_quiet: bool) -> Result<(Self::Result, Output), Failure>;
    fn plain(&self) -> Result<Output, Failure>;
    /// Whether marks may hide a warning that the user has asked for.
    fn is_particular(&self) -> bool;
}

/// The plain text is compiled too only if the compiler has something to say of marked code. A function that does
/// not compile with marks loses them.
pub fn compile<C: Compile>(
    step: &C,
    marked: &mut Marked,
    said: &mut Transcript,
) -> Result<C::Result, Failure> {
    let attempt = |marked: &Marked, is_quiet: bool| {
        let (result, output) = step.marked(marked, is_quiet).map_err(Failure::into_messages)?;
        let messages = String::from_utf8_lossy(&output.stderr);
        if marked.spoils_constructors(&messages) {
            return Err(messages.into_owned());
        }
        Ok((result, output))
    };
    let mut first = (!step.is_particular()).then(|| attempt(marked, false));
    let stands = |first: &mut Result<(_, Output), _>| {
        first.as_ref().is_ok_and(|it| is_faithful(marked, &it.1))
    };
    if let Some(Ok((result, output))) = first.take_if(stands) {
        said.keep(output);
        return Ok(result);
    }
    said.keep(step.plain()?);
    let outcome = match first {
        Some(Err(messages)) if marked.spoils_constructors(&messages) => Err(messages),
        Some(Ok(done)) => Ok(done),
        _ => attempt(marked, true),
    };
    let settled =
        outcome.or_else(|messages| marked.settle(messages, path_of, |it| attempt(it, true)));
    settled.map(|(result, _)| result).map_err(|cause| {
        Failure::Ours(format!("it does not compile with lanecount's marks: {cause}"))
    })
}

/// Preprocessed `text` with its marks, and what they call.
pub fn text_of(marked: &Marked, text: &[u8]) -> Vec<u8> {
    // The first marker names the unit, and gcc's second its folder.
    let is_opening = |line: &&[u8]| line.starts_with(b"# ");
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let first = lines.clone().next().filter(is_opening).unwrap_or_default();
    let folder = lines.clone().nth(1).filter(|line| line.ends_with(b"//\"\n")).unwrap_or_default();
    let prelude = format!("# 1 \"{PRELUDE_FILE}\" 3\n{}\n", marked.prelude());
    [first, folder, prelude.as_bytes(), &marked.apply(0, text)].concat()
}

/// One warning for the functions of a unit that lost their marks.
pub fn warning(marked: &Marked) -> Option<String> {
    let mut refused = marked.refused();
    let (function, reason) = refused.next()?;
    let others = if refused.next().is_some() { " and other functions are" } else { " is" };
    Some(format!("{function}{others} not measured: {reason}"))
}
