//! Marks text that no compiler would take. What the marks count is tested with real compilers.

mod promises;

use promises::check;

const SAMPLE: &str = include_str!("../../../lanecount/tests/programs/syntax.cu");

#[test]
fn damaged_text_is_only_added_to() {
    assert!(check(SAMPLE.as_bytes(), SAMPLE.as_bytes()) > 50);
    let words: Vec<&str> = SAMPLE.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let mut damaged = words.clone();
        for _ in 0..random.usize(1..30) {
            let at = random.usize(..damaged.len());
            damaged[at] = if random.bool() { "" } else { random.choice(&words).unwrap() };
        }
        let damaged = damaged.concat();
        let written = if random.bool() { SAMPLE } else { &damaged };
        check(written.as_bytes(), damaged.as_bytes());
    }
}

#[test]
fn nesting_of_any_depth_fits_the_stack() {
    let pairs = [("{", "}"), ("(", ")"), ("if (a) ", ""), ("[] {", "};"), ("a ? b : ", "")];
    for (open, close) in pairs {
        let body = format!("{}a;{}", open.repeat(10_000), close.repeat(10_000));
        let text = format!("void deep() {{ {body} }}\nvoid flat() {{ a; }}\n");
        assert!(check(text.as_bytes(), text.as_bytes()) > 0, "{open}");
    }
}
