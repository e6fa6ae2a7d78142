//! Keeps inline assembly on the line of its statement.
//!
//! Since llvm-project#177718, the NVPTX back end gives each line of the assembly the next line of the
//! source. Where a kernel language wrote the assembly, those lines hold other code, or none.

pub fn without_own_lines(ptx: &str) -> String {
    let mut is_inside = false;
    let is_kept = |line: &&str| {
        match line.trim() {
            "// begin inline asm" => is_inside = true,
            "// end inline asm" => is_inside = false,
            _ => {}
        }
        !is_inside || line.split_whitespace().next() != Some(".loc")
    };
    ptx.split_inclusive('\n').filter(is_kept).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_lines_inside_are_dropped() {
        let around = |inside| {
            format!(
                ".loc 1 8 2\n\t// begin inline asm\n{inside}\t// end inline asm\n.loc 1 9 2\nret;"
            )
        };
        let ptx = around("\t.loc\t1 8 2\n.local .b32 x;\n\t.loc\t1 9 2\nmov.u32 %r2, 0;\n");
        assert_eq!(super::without_own_lines(&ptx), around(".local .b32 x;\nmov.u32 %r2, 0;\n"));
    }
}
