//! Declarations of variables, registers and parameters.

use lanecount_ptx::is_name;

use super::{Literal, Reader, Result, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Generic,
    Register,
    /// Constants too, which lie in the same memory here.
    Global,
    Shared,
    Local,
    Parameter,
}

impl Space {
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name.split("::").next()? {
            "reg" => Self::Register,
            "global" | "const" => Self::Global,
            "shared" => Self::Shared,
            "local" => Self::Local,
            "param" => Self::Parameter,
            _ => return None,
        })
    }
}

#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    pub space: Space,
    pub element: Type,
    /// 0 for an array of unknown length.
    pub size: u64,
    pub alignment: u64,
    /// `%r<8>` declares eight registers.
    pub numbered: Option<u32>,
    pub is_visible: bool,
    pub is_external: bool,
    pub is_managed: bool,
    pub initial: Vec<Initial>,
}

#[derive(Clone)]
pub enum Initial {
    Literal(Literal),
    /// The bits of a symbol's address that `mask` picks, moved to the low end.
    Address {
        symbol: String,
        offset: u64,
        mask: u64,
    },
}

impl Reader<'_> {
    /// One statement, which may declare several names.
    pub fn declarations(&mut self) -> Result<Vec<Declaration>> {
        let head = self.head()?;
        self.list(";", |reader| reader.declarator(head.clone()))
    }

    pub fn parameter(&mut self) -> Result<Declaration> {
        let head = self.head()?;
        self.declarator(head)
    }

    fn head(&mut self) -> Result<Declaration> {
        let (mut space, mut element, mut alignment, mut width) = (None, None, None, 1);
        let mut words = Vec::new();
        while self.peek().starts_with('.') {
            for word in self.token()?.split('.').skip(1) {
                match word {
                    // After `.ptr`, that of what is pointed to.
                    "align" if words.contains(&"ptr") => drop(self.integer()?),
                    "align" => alignment = Some(self.integer()?),
                    "attribute" => {
                        self.expect("(")?;
                        words.push(self.token()?.trim_start_matches('.'));
                        self.skip_past(")")?;
                    }
                    "v2" => width = 2,
                    "v4" => width = 4,
                    "texref" | "surfref" | "samplerref" => element = Some(Type::B64),
                    _ => {
                        space = space.or(Space::from_name(word));
                        element = element.or(Type::from_name(word));
                        words.push(word);
                    }
                }
            }
        }
        let (space, element) = space.zip(element).ok_or_else(|| self.error("a declaration"))?;
        let size = element.bytes() * width;
        Ok(Declaration {
            name: String::new(),
            space,
            element,
            size,
            alignment: alignment.unwrap_or(size).max(1),
            numbered: None,
            is_visible: ["visible", "weak", "common"].iter().any(|word| words.contains(word)),
            is_external: words.contains(&"extern"),
            is_managed: words.contains(&"managed"),
            initial: Vec::new(),
        })
    }

    fn declarator(&mut self, head: Declaration) -> Result<Declaration> {
        let mut declaration = Declaration { name: self.token()?.into(), ..head };
        if self.eat("<") {
            declaration.numbered = Some(self.integer()? as u32);
            self.expect(">")?;
        }
        while self.eat("[") {
            let length = if self.peek() == "]" { 0 } else { self.integer()? };
            declaration.size = declaration.size.saturating_mul(length);
            self.expect("]")?;
        }
        if self.eat("=") {
            self.initialiser(&mut declaration.initial)?;
            let given = declaration.initial.len() as u64 * declaration.element.bytes();
            declaration.size = declaration.size.max(given);
        }
        Ok(declaration)
    }

    fn initialiser(&mut self, values: &mut Vec<Initial>) -> Result<()> {
        if self.eat("{") {
            return self.list("}", |reader| reader.initialiser(values)).map(drop);
        }
        let value = if is_name(self.peek()) {
            self.address(u64::MAX)?
        } else {
            match self.literal()? {
                Literal::Integer(mask) if self.eat("(") => {
                    let address = self.address(mask)?;
                    self.expect(")").map(|()| address)?
                }
                literal => Initial::Literal(literal),
            }
        };
        values.push(value);
        Ok(())
    }

    fn address(&mut self, mask: u64) -> Result<Initial> {
        let mut symbol = self.token()?;
        if symbol == "generic" && self.eat("(") {
            symbol = self.token()?;
            self.expect(")")?;
        }
        Ok(Initial::Address { symbol: symbol.into(), offset: self.offsets()?, mask })
    }
}
