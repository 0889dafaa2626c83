//! Makes a module of one function of cases and a kernel that calls it, so that the driver compiles only what runs.

use itertools::Itertools as _;

/// The kernel in which all threads call the function once. Like any frame, it calls `CASES` and is `launch_CASES`.
pub const PLAIN: &str = include_str!("kernels/frame.ptx");

/// The PTX of a family's cases.
pub struct Cases {
    /// Directives, declarations and helper functions.
    common: String,
    /// The text of each function of cases.
    functions: Vec<(String, String)>,
}

impl Cases {
    pub fn new(ptx: &str) -> Self {
        let (mut common, mut functions, mut is_in_cases) = (String::new(), Vec::new(), false);
        for line in ptx.split_inclusive('\n') {
            if [".visible", ".func", ".weak", ".extern", ".global"].iter().any(|start| line.starts_with(start)) {
                let name = line.strip_prefix(".visible .func ").filter(|name| name.starts_with("cases_"));
                functions.extend(name.map(|name| (name.trim_end_matches(['(', '\n']).to_owned(), String::new())));
                is_in_cases = name.is_some();
            }
            functions.last_mut().filter(|_| is_in_cases).map_or(&mut common, |(_, text)| text).push_str(line);
        }
        Self { common, functions }
    }

    /// A module with the functions that are `wanted`, each in the `frame`.
    pub fn framed(&self, frame: &str, wanted: impl Fn(&str) -> bool) -> String {
        let functions = self.functions.iter().filter(|(name, _)| wanted(name));
        self.common.clone() + &functions.map(|(name, text)| text.clone() + &frame.replace("CASES", name)).join("")
    }
}
