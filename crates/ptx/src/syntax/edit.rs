//! Changes to a function's body, given by the indices from before any of them.

use super::{Function, Statement};

#[derive(Default)]
pub struct Edits<'a> {
    inserted: Vec<(usize, Statement<'a>)>,
    removed: Vec<usize>,
}

impl<'a> Edits<'a> {
    /// Before the statement at `index`, and after what was inserted there already.
    pub fn insert(&mut self, index: usize, statement: Statement<'a>) {
        self.inserted.push((index, statement));
    }

    pub fn remove(&mut self, index: usize) {
        self.removed.push(index);
    }

    pub fn apply(mut self, function: &mut Function<'a>) {
        self.inserted.sort_by_key(|&(index, _)| index);
        let mut is_kept = vec![true; function.body.len()];
        self.removed.iter().for_each(|&index| is_kept[index] = false);

        let mut body = Vec::with_capacity(function.body.len() + self.inserted.len());
        let mut inserted = self.inserted.into_iter().peekable();
        for (index, statement) in function.body.drain(..).enumerate() {
            while let Some((_, new)) = inserted.next_if(|&(at, _)| at == index) {
                body.push(new);
            }
            body.extend(is_kept[index].then_some(statement));
        }
        body.extend(inserted.map(|(_, new)| new));
        function.body = body;
    }
}
