//! What the project's macros can do to the code around them, for text that keeps them unexpanded.

use foldhash::HashMap;

use crate::lex::{Kind, Lexeme, Lexer, words_of};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Macro {
    /// It holds a statement that decides or jumps.
    pub controls: bool,
    /// It ends as a statement does, so what follows it is the next.
    pub is_whole: bool,
    /// It has an operator of low precedence outside parentheses.
    pub is_loose: bool,
    /// It is a part of a statement that cannot be followed without expanding it.
    pub is_fragment: bool,
    /// It is made of literals alone.
    pub is_literal: bool,
}

#[derive(Default)]
pub struct Macros(HashMap<String, Macro>);

impl Macros {
    /// Reads the definitions in `text`. Each may use those that were read before.
    pub fn add(&mut self, text: &[u8]) {
        for directive in Lexer::new(text).filter(|lexeme| lexeme.kind == Kind::Directive) {
            let words = words_of(&text[directive.bytes]);
            let [define, name, rest @ ..] = &words[..] else { continue };
            if define.text == "define" {
                let has_parameters =
                    rest.first().is_some_and(|it| it.text == "(" && it.start == name.end);
                let close = rest.iter().position(|it| it.text == ")").filter(|_| has_parameters);
                let earlier =
                    self.get(name.text).unwrap_or(Macro { is_literal: true, ..Macro::default() });
                let found = self.classify(&rest[close.map_or(0, |at| at + 1)..], earlier);
                self.0.insert(name.text.into(), found);
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<Macro> {
        self.0.get(name).copied()
    }

    fn classify(&self, body: &[Lexeme], mut found: Macro) -> Macro {
        let (mut depth, mut has_loop) = (0_i32, false);
        for word in body {
            let inner = self.get(word.text).unwrap_or_default();
            found.is_literal &= word.kind != Kind::Word || matches!(word.text, "true" | "false");
            found.controls |= inner.controls;
            found.is_fragment |= inner.is_fragment;
            found.is_loose |= inner.is_loose && depth == 0;
            match word.text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                "&&" | "||" | "?" | "," | "=" | ";" => found.is_loose |= depth == 0,
                "for" | "while" | "do" | "switch" => (found.controls, has_loop) = (true, true),
                "if" | "else" | "return" | "continue" | "goto" => found.controls = true,
                "break" | "case" | "default" => found.is_fragment |= !has_loop,
                _ => {}
            }
            found.is_fragment |= depth < 0;
        }
        found.is_fragment |= depth != 0;
        found.is_whole = body.last().is_some_and(|last| matches!(last.text, ";" | "}"));
        found
    }
}
