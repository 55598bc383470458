//! The files that `inquest` writes: how to recognise one, and how to write one atomically.
//!
//! A [`Product`] is recognised by a file's content, never by its name. It decides what a command
//! may replace, and keeps a report that lies among logs from being read as one of them. A
//! [`Partial`] is a file under a temporary name. [`paths`] tells whether a name leads to an input.

mod bundle;
mod partial;
pub mod paths;
mod product;

pub use partial::{Partial, numbered};
pub use product::Product;
