//! Keeps an installed nvgen from passing its own tables off as those of a checkout.

use std::collections::BTreeMap;
use std::path::{self, Path};

use crate::files::{DEFINITIONS, FileKind, Files, TEMPLATES};
use crate::{Diagnostic, Generator, Result};

/// Fails if `out` lies in a checkout of nvgen that differs from the built-in files which `generator` would use.
pub fn check_built_in_files(generator: &Generator, out: &Path) -> Result<()> {
    let out = path::absolute(out).unwrap_or_default();
    let Some(checkout) = out.ancestors().find(|folder| is_checkout(folder)) else { return Ok(()) };
    for (kind, is_used) in [(&DEFINITIONS, !generator.no_default_defs), (&TEMPLATES, generator.templates.is_empty())] {
        let folder = checkout.join(kind.folder);
        if is_used && folder.is_dir() && differs(kind, &folder)? {
            let message = format!("this nvgen was built from other files than those in {}", folder.display());
            let help = "use `cargo run --` in its place, or add --no-default-defs --defs defs --templates templates";
            return Err(Diagnostic::new(message).help(help).into());
        }
    }
    Ok(())
}

/// A user's own definitions have few of the built-in ones' names.
fn is_checkout(folder: &Path) -> bool {
    let (folder, built_in) = (folder.join(DEFINITIONS.folder), DEFINITIONS.built_in());
    folder.is_dir() && built_in.iter().filter(|file| folder.join(&*file.name).exists()).count() * 2 > built_in.len()
}

fn differs(kind: &'static FileKind, folder: &Path) -> Result<bool> {
    let texts =
        |files: Files| BTreeMap::from_iter(files.iter().map(|file| (file.name.clone(), file.text.replace('\r', ""))));
    Ok(texts(kind.read_folder(folder)?) != texts(kind.built_in()))
}
