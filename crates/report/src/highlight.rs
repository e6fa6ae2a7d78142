//! Enough of a tokeniser to colour C++ and Python, and to find names in them. It never fails, and keeps every character.

const CPP_KEYWORDS: &str = "alignas asm auto bool break case catch char class const consteval \
    constexpr continue decltype default delete do double else enum explicit extern false float for \
    friend goto if inline int long mutable namespace new noexcept nullptr operator override \
    private protected public reinterpret_cast return short signed sizeof static static_assert \
    static_cast struct switch template this throw true try typedef typename union unsigned using \
    virtual void volatile while __constant__ __device__ __forceinline__ __global__ __host__ \
    __launch_bounds__ __noinline__ __restrict__ __shared__";

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def \
    del elif else except finally for from global if import in is lambda nonlocal not or pass raise \
    return try while with yield";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Plain,
    Keyword,
    Number,
    Text,
    Comment,
    Directive,
}

impl Class {
    pub fn css(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Keyword => "k",
            Self::Number => "n",
            Self::Text => "s",
            Self::Comment => "c",
            Self::Directive => "p",
        }
    }
}

/// Takes a file's lines in order.
pub struct Highlighter {
    is_python: bool,
    keywords: foldhash::HashSet<&'static str>,
    /// What ends the comment or string that the last line left open.
    open: Option<(Class, &'static str)>,
}

impl Highlighter {
    pub fn for_file(name: &str) -> Self {
        let is_python = name.ends_with(".py");
        let keywords = if is_python { PYTHON_KEYWORDS } else { CPP_KEYWORDS };
        Self { is_python, keywords: keywords.split(' ').collect(), open: None }
    }

    /// Each token's class, and the offset at which it ends.
    pub fn line(&mut self, line: &str) -> Vec<(Class, usize)> {
        let mut tokens: Vec<(Class, usize)> = Vec::with_capacity(line.len().min(8));
        let mut offset = 0;
        while offset < line.len() {
            let (class, length) = self.token(&line[offset..]);
            offset += length;
            tokens.pop_if(|(last, _)| *last == class);
            tokens.push((class, offset));
        }
        tokens
    }

    fn token(&mut self, rest: &str) -> (Class, usize) {
        if let Some((class, closer)) = self.open {
            let end = rest.find(closer).inspect(|_| self.open = None);
            return (class, end.map_or(rest.len(), |end| end + closer.len()));
        }
        // Most of a line is space and punctuation.
        let starts_more = |byte: u8| {
            byte.is_ascii_alphanumeric()
                || !byte.is_ascii()
                || matches!(byte, b'_' | b'/' | b'#' | b'@' | b'"' | b'\'')
        };
        if let plain @ 1.. = rest.bytes().position(starts_more).unwrap_or(rest.len()) {
            return (Class::Plain, plain);
        }
        let (line_comment, blocks): (_, &[_]) = if self.is_python {
            ("#", &[("\"\"\"", Class::Text, "\"\"\""), ("'''", Class::Text, "'''")])
        } else {
            ("//", &[("/*", Class::Comment, "*/"), ("R\"(", Class::Text, ")\"")])
        };
        if rest.starts_with(line_comment) {
            return (Class::Comment, rest.len());
        }
        if let Some(&(opener, class, closer)) = blocks.iter().find(|it| rest.starts_with(it.0)) {
            self.open = Some((class, closer));
            return (class, opener.len());
        }
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        let length_of = |text: &str, fits: &dyn Fn(char) -> bool| {
            text.find(|it| !fits(it)).unwrap_or(text.len())
        };
        match rest.chars().next().unwrap_or_default() {
            quote @ ('"' | '\'') => (Class::Text, quoted_length(rest, quote)),
            '#' | '@' => (Class::Directive, 1 + length_of(&rest[1..], &is_word)),
            '0'..='9' => {
                (Class::Number, length_of(rest, &|it| is_word(it) || it == '.' || it == '\''))
            }
            first if is_word(first) => {
                let word = &rest[..length_of(rest, &is_word)];
                (
                    if self.keywords.contains(word) { Class::Keyword } else { Class::Plain },
                    word.len(),
                )
            }
            other => (Class::Plain, other.len_utf8()),
        }
    }
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((offset, character)) = characters.next() {
        if character == quote {
            return offset + 1;
        } else if character == '\\' {
            characters.next();
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::Class::*;
    use super::*;

    #[test]
    fn a_comment_runs_across_lines_but_not_out_of_a_string() {
        let mut highlighter = Highlighter::for_file("k.cu");
        assert_eq!(
            highlighter.line(r#"f("\"/*") /* é"#),
            [(Plain, 2), (Text, 8), (Plain, 10), (Comment, 15)]
        );
        assert_eq!(
            highlighter.line("if */if 1'0"),
            [(Comment, 5), (Keyword, 7), (Plain, 8), (Number, 11)]
        );
    }

    #[test]
    fn python_has_its_own_comments() {
        let mut highlighter = Highlighter::for_file("k.py");
        assert_eq!(highlighter.line("a // b # c"), [(Plain, 7), (Comment, 10)]);
    }
}
