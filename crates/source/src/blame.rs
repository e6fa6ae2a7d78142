//! Finds the functions whose marks keep a unit from compiling, so that they alone lose them.

use crate::{Function, Marked};

/// nvcc allows no constructor that does anything for a variable in device memory.
const ABOUT_CONSTRUCTORS: [&str; 3] =
    ["dynamic initialization", "non-empty", "initializer not allowed"];
/// Device code may call an operator of a constant of the host's only if the compiler works the call
/// out, which a mark in it prevents. The complaint is about the caller.
const ABOUT_HOST_CONSTANTS: &str = "is undefined in device code";
/// Compiles that halve the suspects. With more at fault than they can find, the unit gives up.
const MOST_TRIALS: u32 = 24;

/// One error, with the lines that follow it.
struct Complaint<'a> {
    message: &'a str,
    places: Vec<(&'a str, u32)>,
}

impl Marked {
    /// Calls `compile` until it works, and takes the marks from more functions each time that it
    /// does not. It fails with the compiler's messages, and the unit must compile with no marks.
    /// `path_of` turns a name in those messages into one of [`Marked::files`].
    pub fn settle<T>(
        &mut self,
        mut messages: String,
        path_of: impl Fn(&str) -> String,
        mut compile: impl FnMut(&Self) -> Result<T, String>,
    ) -> Result<T, String> {
        let mut trials = 0;
        loop {
            let complaints = complaints(&messages);
            let cause = complaints
                .first()
                .map_or_else(|| messages.lines().next().unwrap_or("no message"), |it| it.message);
            let (of_callers, others): (Vec<_>, Vec<_>) =
                complaints.iter().partition(|it| it.message.contains(ABOUT_HOST_CONSTANTS));
            let mut blamed: Vec<(usize, &str)> =
                others.iter().flat_map(|it| self.blamed(it, &path_of)).collect();
            let mut search = |is_suspect: fn(&Function) -> bool| {
                self.bisect(is_suspect, &mut compile, &mut trials).map(|index| (index, cause))
            };
            if blamed.is_empty() && !of_callers.is_empty() {
                blamed.extend(search(|it| it.is_constant_operator));
            }
            if blamed.is_empty() {
                blamed.extend(of_callers.iter().flat_map(|it| self.blamed(it, &path_of)));
            }
            if blamed.is_empty() {
                blamed.extend(search(|_| true));
            }
            trials += 1;
            if blamed.is_empty() || trials > MOST_TRIALS {
                return Err(cause.into());
            }
            for (index, cause) in blamed {
                let reason = format!("it does not compile with lanecount's marks: {cause}");
                self.functions[index].refusal.get_or_insert(reason);
            }
            match compile(self) {
                Ok(result) => return Ok(result),
                Err(more) => messages = more,
            }
        }
    }

    /// Whether these messages, though only warnings, say that marks have changed what the code does.
    pub fn spoils_constructors(&self, messages: &str) -> bool {
        ABOUT_CONSTRUCTORS.iter().any(|words| messages.contains(words))
            && self.functions.iter().any(|it| it.has_marks() && it.is_trivial)
    }

    /// Whether these are warnings about code that has no marks, and so are the same without any.
    pub fn leaves_alone(&self, messages: &str, path_of: impl Fn(&str) -> String) -> bool {
        let is_unmarked = |place: (&str, u32)| self.holder(place, &path_of).is_none();
        let mut warnings =
            messages.lines().filter_map(|line| line.split_once(": warning")).peekable();
        (messages.is_empty() || warnings.peek().is_some())
            && !messages.contains("lanecount::")
            && warnings.all(|(before, _)| place(before).is_some_and(is_unmarked))
    }

    /// The innermost marked function on a line.
    fn holder(
        &self,
        (name, line): (&str, u32),
        path_of: &impl Fn(&str) -> String,
    ) -> Option<usize> {
        let path = path_of(name);
        self.functions.iter().rposition(|it| {
            it.has_marks()
                && (it.first_line..=it.end.line).contains(&line)
                && self.files[it.file as usize].path == path
        })
    }

    fn blamed<'a>(
        &self,
        complaint: &Complaint<'a>,
        path_of: &impl Fn(&str) -> String,
    ) -> Vec<(usize, &'a str)> {
        let marked = || self.functions.iter().enumerate().filter(|(_, it)| it.has_marks());
        if self.spoils_constructors(complaint.message) {
            let trivial = marked().filter(|(_, it)| it.is_trivial);
            return trivial.map(|(index, _)| (index, complaint.message)).collect();
        }
        let holder = complaint.places.iter().find_map(|&place| self.holder(place, path_of));
        holder.map(|index| (index, complaint.message)).into_iter().collect()
    }

    /// The first suspect with whose marks, and those of all before it, the unit does not compile.
    fn bisect<T>(
        &self,
        is_suspect: fn(&Function) -> bool,
        compile: &mut impl FnMut(&Self) -> Result<T, String>,
        trials: &mut u32,
    ) -> Option<usize> {
        let is_suspect = |function: &Function| function.has_marks() && is_suspect(function);
        let suspects: Vec<usize> =
            (0..self.functions.len()).filter(|&it| is_suspect(&self.functions[it])).collect();
        let mut compiles_before = |&first_plain: &usize| {
            let mut trial = self.clone();
            let plain = trial.functions[first_plain..].iter_mut().filter(|it| is_suspect(it));
            plain.for_each(|it| it.is_marked = false);
            *trials += 1;
            compile(&trial).is_ok()
        };
        let (first, rest) = suspects.split_first()?;
        compiles_before(first).then(|| suspects[rest.partition_point(compiles_before)])
    }
}

fn complaints(messages: &str) -> Vec<Complaint<'_>> {
    let mut found: Vec<Complaint> = Vec::new();
    let mut is_in_error = false;
    for line in messages.lines() {
        let error = line.split_once(": error").or_else(|| line.split_once(": catastrophic error"));
        let harmful = line
            .split_once(": warning")
            .filter(|_| ABOUT_CONSTRUCTORS.iter().any(|it| line.contains(it)));
        if let Some((place, rest)) = error.or(harmful) {
            let message = rest.split_once(": ").map_or(rest, |(_, message)| message);
            found.push(Complaint { message, places: Vec::from_iter(self::place(place)) });
            is_in_error = true;
        } else if line.contains(": warning") {
            is_in_error = false;
        } else if let Some(last) = found.last_mut().filter(|_| is_in_error) {
            // As in: instantiation of "f" at line 12 of kernels.cu
            let at = line.rsplit_once(" at line ").and_then(|(_, rest)| rest.split_once(" of "));
            last.places.extend(at.and_then(|(line, file)| {
                Some((file.trim().trim_matches('"'), line.parse().ok()?))
            }));
        }
    }
    found
}

/// Reads `file(12)`, `file:12` and `file:12:3`.
fn place(text: &str) -> Option<(&str, u32)> {
    if let Some((file, line)) = text.strip_suffix(')').and_then(|it| it.rsplit_once('(')) {
        return Some((file, line.parse().ok()?));
    }
    let (rest, last) = text.rsplit_once(':')?;
    let with_column =
        rest.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    with_column.or_else(|| Some((rest, last.parse().ok()?)))
}
