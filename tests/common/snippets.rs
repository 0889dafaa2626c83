//! The code that the docs show.

/// The fenced blocks of one language on a page, such as `docs/c.md`. There must be one.
pub fn snippets(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
    let blocks = text.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let found: Vec<_> = blocks.filter(|(tag, _)| *tag == language).map(|(_, code)| format!("{code}\n")).collect();
    assert!(!found.is_empty(), "{page} shows no {language}");
    found
}
