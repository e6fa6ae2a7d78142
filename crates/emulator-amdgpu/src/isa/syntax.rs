//! One line of `llvm-objdump -d`, taken apart.

/// For example `v_add_f32_e64 v0, -v1, s2 clamp // 000000001000: D1018000 20000501`.
pub struct Line<'a> {
    pub address: u64,
    pub text: &'a str,
    pub first_word: u32,
}

impl<'a> Line<'a> {
    /// `None` for labels and headings.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (text, comment) = line.strip_prefix('\t')?.split_once("//")?;
        let (address, encoding) = comment.split_once(':')?;
        Some(Self {
            address: u64::from_str_radix(address.trim(), 16).ok()?,
            text: text.trim(),
            first_word: u32::from_str_radix(encoding.split_whitespace().next()?, 16).ok()?,
        })
    }

    /// The mnemonic, the operands and the modifiers.
    pub fn tokens(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut depth = 0;
        let separates = move |character| {
            match character {
                '(' | '[' => depth += 1,
                ')' | ']' => depth -= 1,
                _ => {}
            }
            depth == 0 && matches!(character, ' ' | ',')
        };
        self.text.split(separates).filter(|token| !token.is_empty())
    }
}

/// The modifiers of an instruction that decoding has not yet understood.
#[derive(Default)]
pub struct Modifiers<'a>(pub Vec<&'a str>);

impl<'a> Modifiers<'a> {
    /// Removes `name` or `name:value`, and returns the value. One that `parse` refuses stays.
    pub fn take<T>(&mut self, name: &str, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, value) = self.0.iter().enumerate().find_map(|(index, token)| {
            let (key, value) = token.split_once(':').unwrap_or((token, ""));
            (key == name).then_some((index, value))
        })?;
        let value = parse(value)?;
        self.0.remove(index);
        Some(value)
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.take(name, |value| value.is_empty().then_some(())).is_some()
    }

    pub fn number(&mut self, name: &str) -> Option<i64> {
        self.take(name, integer)
    }

    /// Such as `quad_perm:[1,0,3,2]`.
    pub fn list(&mut self, name: &str) -> Option<Vec<usize>> {
        self.take(name, |value| {
            enclosed(value, "[", "]")?.split(',').map(|item| item.parse().ok()).collect()
        })
    }

    /// Such as `op_sel:[0,1]`, with the first item in bit 0.
    pub fn bits(&mut self, name: &str) -> Option<u8> {
        Some(self.list(name)?.iter().rev().fold(0, |bits, &item| bits << 1 | item as u8))
    }
}

pub fn integer(text: &str) -> Option<i64> {
    if let Some(digits) = text.strip_prefix("-0x") {
        return i64::from_str_radix(digits, 16).ok().map(|value| -value);
    }
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|value| value as i64),
        None => text.parse().ok(),
    }
}

pub fn enclosed<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    text.strip_prefix(open)?.strip_suffix(close)
}
