//! Where in the source an instruction comes from.

use std::collections::HashMap;
use std::path::Path;

use lanecount_profile::device::Position;

use crate::syntax::{Module, Statement, unescape};

/// Deeper than any real chain of inlined calls; it only ends a cycle in damaged metadata.
const MOST_INLINED: usize = 4096;

/// Metadata nodes are known by their names, such as `!7`.
#[derive(Default)]
pub struct DebugInfo {
    locations: HashMap<String, LocationNode>,
    file_of_scope: HashMap<String, String>,
    paths: HashMap<String, String>,
}

struct LocationNode {
    position: Position,
    scope: String,
    inlined_at: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location<'a> {
    pub path: &'a str,
    pub position: Position,
    /// Tells apart the inlined copies of a function.
    pub inlined_at: Option<&'a str>,
}

impl DebugInfo {
    pub fn read(module: &Module) -> Self {
        let mut info = Self::default();
        for node in module.statements().filter(|statement| statement.text.starts_with('!')) {
            let Some(name) = node.defined().map(String::from) else { continue };
            let kind = node.after("distinct").or(node.after("=")).unwrap_or_default();
            let field = |label| node.after(label).unwrap_or_default();
            let number = |label| field(label).parse().unwrap_or(0);
            let text = |label| String::from_utf8_lossy(&unescape(field(label))).into_owned();
            match kind {
                "!DILocation" => {
                    let position = Position { line: number("line:"), column: number("column:") };
                    let inlined_at = node.after("inlinedAt:").map(Into::into);
                    let scope = field("scope:").into();
                    info.locations.insert(name, LocationNode { position, scope, inlined_at });
                }
                "!DISubprogram" | "!DILexicalBlock" | "!DILexicalBlockFile" => {
                    info.file_of_scope.insert(name.clone(), field("file:").into());
                    // A function's own node stands for the line that declares it.
                    if kind == "!DISubprogram" {
                        let position = Position { line: number("line:"), column: 0 };
                        let node = LocationNode { position, scope: name.clone(), inlined_at: None };
                        info.locations.insert(name, node);
                    }
                }
                "!DIFile" => {
                    let path = Path::new(&text("directory:")).join(text("filename:"));
                    info.paths.insert(name, path.to_string_lossy().into_owned());
                }
                _ => {}
            }
        }
        info
    }

    /// `None` for code that the compiler made up, merged or moved.
    pub fn own_location(&self, instruction: &Statement) -> Option<Location<'_>> {
        let own = self.locations.get(instruction.after("!dbg")?)?;
        self.locations(instruction).next().filter(|_| own.position.line > 0)
    }

    /// The location of an instruction or a function's header, then those of the calls that it was
    /// inlined through.
    pub fn locations(&self, instruction: &Statement) -> impl Iterator<Item = Location<'_>> {
        let own = instruction.after("!dbg").and_then(|name| self.locations.get(name));
        let chain =
            std::iter::successors(own, |node| self.locations.get(node.inlined_at.as_ref()?));
        // Line 0 marks code that the compiler made up or merged.
        chain.take(MOST_INLINED).filter(|node| node.position.line > 0).filter_map(|node| {
            let path = self.paths.get(self.file_of_scope.get(&node.scope)?)?;
            Some(Location { path, position: node.position, inlined_at: node.inlined_at.as_deref() })
        })
    }
}

/// Keeps the locations, which passes may use, but has the back end emit no debug information.
pub fn silence(module: &mut Module) {
    for unit in module.statements_mut().filter(|node| node.has("!DICompileUnit")) {
        unit.rewrite(|previous, _| (previous == "emissionKind:").then_some("NoDebug"));
    }
}
