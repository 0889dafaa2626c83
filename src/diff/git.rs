//! Reads definition files from a git revision, without a checkout.

use std::path::{self, Path, PathBuf};
use std::process::Command;

use crate::error::{Diagnostic, Error, Result};
use crate::files::{self, FileKind, Files};

/// The repository around the current folder.
pub struct Repository {
    pub root: PathBuf,
}

impl Repository {
    pub fn find() -> Result<Self, Diagnostic> {
        let root = git(Path::new("."), &["rev-parse", "--show-toplevel"])?;
        Ok(Self { root: String::from_utf8_lossy(&root).trim_end_matches('\n').into() })
    }

    /// The identifier of a revision's tree.
    pub fn tree(&self, revision: &str) -> Result<String, Diagnostic> {
        let tree = git(&self.root, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{tree}}")])?;
        Ok(String::from_utf8_lossy(&tree).trim().into())
    }

    /// The files of a kind below `folder`. A revision without that folder has none.
    pub fn read_folder(&self, revision: &str, tree: &str, folder: &Path, kind: &FileKind) -> Result<Files> {
        let prefix = self.prefix(folder)?;
        let listing = git(&self.root, &["ls-tree", "-r", "-l", "-z", tree, "--", &format!("./{prefix}")])?;
        let listing = String::from_utf8_lossy(&listing);
        let blobs = listing.split('\0').filter_map(|line| {
            let (details, path) = line.split_once('\t')?;
            let [_, "blob", id, size] = details.split_whitespace().collect::<Vec<_>>()[..] else { return None };
            Some((id, size.parse::<usize>().ok()?, path.strip_prefix(&prefix)?))
        });
        let blobs: Vec<_> = blobs.filter(|(_, _, name)| kind.includes(name)).collect();
        if blobs.is_empty() {
            return Ok(Vec::new());
        }

        // One process prints them all, one after the other, but an object that it has printed only once.
        let mut objects: Vec<_> = blobs.iter().map(|&(id, size, _)| (id, size)).collect();
        objects.sort_unstable();
        objects.dedup();
        let arguments: Vec<_> = ["show"].into_iter().chain(objects.iter().map(|(id, _)| *id)).collect();
        let contents = git(&self.root, &arguments)?;
        let mut errors = Error::default();
        let files = blobs.iter().filter_map(|&(id, size, name)| {
            let start: usize = objects.iter().take_while(|(earlier, _)| *earlier != id).map(|(_, size)| size).sum();
            let bytes = contents.get(start..start + size).unwrap_or_default();
            errors.keep(files::read_from(name, Path::new(&format!("{revision}:{prefix}{name}")), bytes))
        });
        let files = files.collect();
        errors.or(files)
    }

    /// The path of `folder` within the repository, with a `/` after each part.
    fn prefix(&self, folder: &Path) -> Result<String, Diagnostic> {
        let absolute = folder.canonicalize().or_else(|_| path::absolute(folder));
        let absolute = absolute.map_err(|error| Diagnostic::io("find", folder, &error))?;
        let outside = |_| Diagnostic::new(format!("{} is outside the git repository", folder.display()));
        let within = absolute.strip_prefix(&self.root).map_err(outside)?;
        Ok(within.iter().map(|part| format!("{}/", part.display())).collect())
    }
}

fn git(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, Diagnostic> {
    let output = Command::new("git").current_dir(folder).arg("--literal-pathspecs").args(arguments).output();
    let output = output.map_err(|error| Diagnostic::io("run", Path::new("git"), &error))?;
    if !output.status.success() {
        return Err(Diagnostic::new(format!("git says: {}", String::from_utf8_lossy(&output.stderr).trim())));
    }
    Ok(output.stdout)
}
