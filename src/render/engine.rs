//! Sets up minijinja, and renders one template within the limits.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};

use super::explain::explain;
use super::{filters, literal};
use crate::error::Diagnostic;
use crate::files::{self, Files, TEMPLATES};
use crate::limits;
use crate::source::SourceFile;

/// The built-in templates, with the user's over them.
pub struct Engine {
    library: Arc<Library>,
    environment: Environment<'static>,
}

/// Where templates are found by their names.
struct Library {
    files: BTreeMap<Arc<str>, Arc<SourceFile>>,
    /// The folder of a template that is rendered by itself. What it includes may lie there.
    beside: Option<PathBuf>,
}

impl Library {
    fn find(&self, name: &str) -> Result<Option<Arc<SourceFile>>, Diagnostic> {
        let neighbour = self.beside.as_ref().map(|folder| folder.join(name));
        let is_below = Path::new(name).is_relative() && !name.split(['/', '\\']).any(|part| part == "..");
        match (self.files.get(name), neighbour.filter(|path| is_below && path.is_file())) {
            (None, Some(path)) => files::read(name, &path).map(Some),
            (known, _) => Ok(known.cloned()),
        }
    }
}

impl Engine {
    pub fn new(own: Files, beside: Option<PathBuf>) -> Self {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build();
        environment.set_syntax(syntax.expect("the delimiters are the default ones"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        filters::add_to(&mut environment);
        environment.add_function("literals", literal::literals);
        // Debugging and counting steps slow a template down, and the built-in ones need neither.
        environment.set_debug(!own.is_empty());
        environment.set_fuel((!own.is_empty()).then_some(limits::TEMPLATE_STEPS));

        let files = TEMPLATES.built_in().into_iter().chain(own).map(|file| (file.name.clone(), file)).collect();
        let library = Arc::new(Library { files, beside });
        let for_loader = library.clone();
        environment.set_loader(move |name| match for_loader.find(name) {
            Ok(file) => Ok(file.map(|file| file.text.to_string())),
            Err(unreadable) => Err(Error::new(ErrorKind::BadInclude, unreadable.message)),
        });
        Self { library, environment }
    }

    /// The names of the templates, sorted.
    pub fn templates(&self) -> impl Iterator<Item = &str> {
        self.library.files.keys().map(|name| &**name)
    }

    pub fn render(&self, template: &str, variables: &Value) -> Result<String, Diagnostic> {
        let mut text = Capped(Vec::new());
        let compiled = self.environment.get_template(template);
        match compiled.and_then(|compiled| compiled.render_captured_to(variables.clone(), &mut text).map(drop)) {
            Ok(()) => Ok(String::from_utf8(text.0).expect("templates write text")),
            Err(error) => {
                let file = |name: Option<&str>| self.library.find(name.unwrap_or(template)).ok().flatten();
                Err(explain(&error, file, variables, self.templates()))
            }
        }
    }
}

/// A buffer that refuses to grow past the limit.
struct Capped(Vec<u8>);

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > limits::OUTPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
