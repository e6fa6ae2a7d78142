//! Fills the files of a `templates/` folder.

use std::fmt::{Display, Write};

/// Replaces each `${name}`.
pub fn fill(template: &str, values: &[(&str, &dyn Display)]) -> String {
    let mut text = String::with_capacity(2 * template.len());
    let mut rest = template;
    // A search for one character is several times as fast as one for two.
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        let Some(placeholder) = after.strip_prefix('{') else {
            text.push('$');
            rest = after;
            continue;
        };
        let name;
        (name, rest) = placeholder.split_once('}').expect("a placeholder is closed");
        let (_, value) = values.iter().find(|(key, _)| *key == name).expect("it has a value");
        let _ = write!(text, "{value}");
    }
    text + rest
}
