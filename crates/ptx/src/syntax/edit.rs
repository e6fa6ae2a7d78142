//! Changes to a function's body, given by the indices from before any of them.

use super::{Function, Kind, Statement};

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

    pub fn is_empty(&self) -> bool {
        self.inserted.is_empty() && self.removed.is_empty()
    }

    /// In place, since a body may take hundreds of megabytes.
    pub fn apply(mut self, function: &mut Function<'a>) {
        self.inserted.sort_by_key(|&(index, _)| index);
        let body = &mut function.body;
        let mut is_kept = vec![true; body.len() + self.inserted.len()];
        let mut is_removed = vec![false; body.len()];
        self.removed.iter().for_each(|&index| is_removed[index] = true);

        // From the end, each statement moves up past what is inserted before it.
        let mut unmoved = body.len();
        body.resize(is_kept.len(), Statement::of_text(Kind::Directive, "".into()));
        let mut free = body.len();
        for (at, new) in self.inserted.into_iter().rev() {
            let at = at.min(unmoved);
            for index in (at..unmoved).rev() {
                free -= 1;
                body.swap(index, free);
                is_kept[free] = !is_removed[index];
            }
            (unmoved, free) = (at, free - 1);
            body[free] = new;
        }
        (0..unmoved).for_each(|index| is_kept[index] = !is_removed[index]);
        let mut is_kept = is_kept.into_iter();
        body.retain(|_| is_kept.next() == Some(true));
    }
}
