//! One unit's functions with their marks, for one side.

use foldhash::HashMap;
use lanecount_profile::device::{Position, SourceFile};
use lanecount_profile::name_hash;
use serde::{Deserialize, Serialize};

use crate::functions::{Definition, Finder, Specifiers};
use crate::outline::{Edit, Mark, Need, Outcome, Outline, Site};
use crate::read::{CodeLines, read_preprocessed, read_written};
use crate::tokens::Tokens;
use crate::walk::Walker;
use crate::{Conditionals, Macros, Options, Project, ProjectFile, Side, spelling};

/// For the walk at its deepest, in a build without optimisation.
const STACK_BYTES: usize = 128 << 20;
/// Of functions inside each other. The search of each passes over all that it holds.
const DEEPEST_FUNCTION: u32 = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    /// Why it has no marks, though it is to be measured.
    pub refusal: Option<String>,
    /// An index into [`Marked::files`].
    pub file: u32,
    pub(crate) first_line: u32,
    /// Of its body.
    pub(crate) start: Position,
    pub(crate) end: Position,
    pub(crate) parent: Option<usize>,
    /// Whether this side's compiler may make code of it, and whether it is meant for this side.
    pub(crate) is_marked: bool,
    pub(crate) is_expected: bool,
    /// If it has no code, that is because the compiler worked out its calls.
    pub(crate) is_compile_time: bool,
    pub is_constexpr: bool,
    /// A macro wrote its body.
    pub is_made: bool,
    /// A constructor or destructor that does nothing.
    pub(crate) is_trivial: bool,
    /// A `constexpr` operator that only returns a name or a literal.
    pub(crate) is_constant_operator: bool,
    pub first_site: u32,
    pub(crate) outline: Outline,
    /// Which of the texts that were read holds it.
    text: usize,
    #[serde(skip)]
    edits: Vec<Edit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Marked {
    pub options: Options,
    /// All of the project's files that the unit has read.
    pub files: Vec<SourceFile>,
    /// Each after the one that holds it.
    pub functions: Vec<Function>,
    pub(crate) code_lines: Vec<CodeLines>,
    sites: u32,
    texts: usize,
}

impl Function {
    pub fn sites(&self) -> u32 {
        self.outline.needs.len() as u32
    }

    pub fn has_marks(&self) -> bool {
        self.is_marked && self.refusal.is_none()
    }

    /// Here and below, `mark` is as the compiler knows it.
    pub fn is_valued(&self, mark: Mark) -> bool {
        self.outline.valued.binary_search(&self.own(mark)).is_ok()
    }

    pub(crate) fn own(&self, mark: Mark) -> Mark {
        Mark(mark.0 - self.first_site)
    }

    /// A site's number within the function, and what to measure there.
    pub fn site(&self, mark: Mark, outcome: Outcome) -> (u32, Need) {
        let site = Site(self.own(mark), outcome).number();
        (site, self.outline.needs.get(site as usize).copied().unwrap_or_default())
    }
}

impl Marked {
    pub fn new(options: Options) -> Self {
        let (files, functions, code_lines) = Default::default();
        Self { options, files, functions, code_lines, sites: 0, texts: 0 }
    }

    /// Reads a preprocessor's output, which is then text 0.
    pub fn of_preprocessed(text: &[u8], options: Options, project: Project) -> Self {
        let mut marked = Self::new(options);
        let (tokens, files, code) = read_preprocessed(text, project);
        marked.add(&tokens, files, code);
        marked
    }

    /// Reads one more file as it was written. All its functions are taken for the device's.
    pub fn add_written(
        &mut self,
        file: (&str, &[u8]),
        conditionals: &mut Conditionals,
        macros: &Macros,
        project: Project,
    ) {
        let (tokens, files, code) = read_written(file, conditionals, macros, project);
        self.add(&tokens, files, code);
    }

    pub fn sites(&self) -> u32 {
        self.sites
    }

    /// The index of the function that has this mark.
    pub fn owner(&self, mark: Mark) -> Option<usize> {
        let index = self.functions.partition_point(|it| it.first_site + it.sites() <= mark.0);
        self.functions.get(index).filter(|it| it.has_marks()).map(|_| index)
    }

    pub fn has_marks(&self) -> bool {
        self.functions.iter().any(Function::has_marks)
    }

    /// The name of each function that is to be measured and has no marks, and the reason.
    pub fn refused(&self) -> impl Iterator<Item = (&str, &str)> {
        let expected = self.functions.iter().filter(|it| it.is_expected);
        expected.filter_map(|it| Some((it.name.as_str(), it.refusal.as_deref()?)))
    }

    /// What must stand before the first marked text. It needs no preprocessing.
    pub fn prelude(&self) -> String {
        spelling::prelude(self.options.side, self.options.language)
    }

    /// `text` is the one that was read as number `index`.
    pub fn apply(&self, index: usize, text: &[u8]) -> Vec<u8> {
        let marked = self.functions.iter().filter(|it| it.has_marks() && it.text == index);
        let mut edits: Vec<&Edit> = marked.flat_map(|function| &function.edits).collect();
        edits.sort_by_key(|edit| edit.at);
        let (mut result, mut copied) = (Vec::with_capacity(text.len()), 0);
        for edit in edits {
            result.extend([&text[copied..edit.at], &edit.text].into_iter().flatten());
            copied = edit.at;
        }
        result.extend(&text[copied..]);
        result
    }

    fn add(&mut self, tokens: &Tokens, files: Vec<ProjectFile>, code: Vec<CodeLines>) {
        let first_file = self.files.len() as u32;
        self.files.extend(files.into_iter().map(|ProjectFile { path, text }| SourceFile {
            path,
            digest: text.as_deref().map(name_hash),
            system: false,
        }));
        self.code_lines.extend(code);
        // Only assembly can end a thread without ending its kernel.
        if tokens.list.iter().any(|it| it.text.starts_with('"') && it.text.contains("exit;")) {
            (self.options.calls_may_not_return, self.options.subtracts) = (true, false);
        }
        std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
            let walk = builder.spawn_scoped(scope, || self.add_functions(tokens, first_file));
            walk.expect("a thread can be started")
                .join()
                .unwrap_or_else(|it| std::panic::resume_unwind(it));
        });
        self.texts += 1;
    }

    fn add_functions(&mut self, tokens: &Tokens, first_file: u32) {
        let mut uses = HashMap::<&str, u32>::default();
        for at in (0..tokens.list.len()).filter(|&at| tokens.is_word(at)) {
            *uses.entry(tokens.at(at)).or_default() += 1;
        }
        let mut finder = Finder::new(tokens);
        finder.declarations(0..tokens.list.len());
        let first = self.functions.len();
        let mut depths = Vec::new();
        while let Some(definition) = finder.found.get(depths.len()).cloned() {
            let depth = definition.parent.map_or(0, |parent| depths[parent] + 1);
            (finder.parent, finder.scopes) = (Some(depths.len()), vec![definition.name.clone()]);
            depths.push(depth);

            let mut function = self.function(tokens, &definition, first, &uses);
            function.file += first_file;
            if depth == DEEPEST_FUNCTION {
                function.refusal = Some("it lies inside more than 30 other functions".into());
            } else {
                self.walk(&mut finder, &definition, &mut function);
            }
            function.outline.shift_functions(first);
            self.sites += function.sites();
            self.functions.push(function);
        }
    }

    fn walk(&self, finder: &mut Finder, definition: &Definition, function: &mut Function) {
        let known = finder.found.len();
        let mut walker = Walker::new(finder, self.options);
        match walker.function(definition) {
            Ok(()) if function.is_marked => {
                (function.outline, function.edits) = walker.finish(self.sites)
            }
            Ok(()) => {}
            Err(reason) => {
                function.refusal = Some(reason.into());
                finder.found.truncate(known);
                finder.lambdas(definition.open..definition.last);
            }
        }
    }

    /// `first` is the index of the first function of this text.
    fn function(
        &self,
        tokens: &Tokens,
        definition: &Definition,
        first: usize,
        uses: &HashMap<&str, u32>,
    ) -> Function {
        let &Definition { ref name, specifiers, is_lambda, head, open, last, .. } = definition;
        let parent = definition.parent.map(|parent| first + parent);
        let (mut is_marked, mut is_expected) = self.sides(specifiers, is_lambda, parent);
        (is_marked, is_expected) =
            if tokens.macros.is_some() { (true, true) } else { (is_marked, is_expected) };
        // What another's macro defines is another's code, unless it holds the user's statements.
        let is_own = tokens.is_own(open)
            || (open..last).any(|at| tokens.at(at) == ";" && tokens.is_written(at));
        let is_wanted = is_own && !specifiers.untouchable && !specifiers.consteval;

        let mut names = name.rsplit("::");
        let (bare, class) = (names.next().unwrap_or_default(), names.next());
        let is_used = uses.get(bare.trim_start_matches('~')).is_none_or(|&uses| uses > 1);
        let start = tokens.list[open].start;
        Function {
            name: name.clone(),
            is_kernel: specifiers.kernel,
            refusal: None,
            file: tokens.list[open].file,
            first_line: tokens.list[head].start.line.min(start.line),
            start,
            end: tokens.list[last].end.max(start),
            parent,
            is_marked: is_marked && is_wanted,
            is_expected: is_expected && is_wanted,
            is_compile_time: specifiers.consteval || (specifiers.constexpr && is_used),
            is_constexpr: specifiers.constexpr,
            is_made: !tokens.is_written(open),
            is_trivial: last == open + 1 && class == Some(bare.trim_start_matches('~')),
            is_constant_operator: specifiers.constexpr
                && name.contains("operator")
                && last == open + 4
                && tokens.at(open + 1) == "return",
            first_site: self.sites,
            outline: Outline::default(),
            text: self.texts,
            edits: Vec::new(),
        }
    }

    /// Whether this side's compiler may make code of a function, and whether it is meant to.
    fn sides(
        &self,
        specifiers: Specifiers,
        is_lambda: bool,
        parent: Option<usize>,
    ) -> (bool, bool) {
        let Specifiers { host, device, kernel, constexpr, .. } = specifiers;
        let inherited =
            parent.filter(|_| !(host || device || kernel)).map(|it| &self.functions[it]);
        match (self.options.side, inherited) {
            (_, Some(parent)) => (parent.is_marked, parent.is_expected),
            (Side::Device, None) => {
                (device || kernel || constexpr || (is_lambda && !host), device || kernel)
            }
            (Side::Host, None) => {
                let is_hosts = host || !(device || kernel);
                (is_hosts, is_hosts)
            }
        }
    }
}
