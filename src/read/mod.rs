//! Reads TOML into tables whose every string knows its place. Nothing is expanded yet.

mod axes;
mod document;
pub mod format;
mod shapes;
mod shared;

pub use self::axes::{Axis, AxisValue, Field, Row, Vocabulary};
pub use self::document::Reader;
pub use self::shapes::{Many, Or, Placed, Scalar};
pub use self::shared::Shared;
