//! What `inquest` writes: its own bundle ([`archive`]), and how any of its outputs is written
//! whole and known again ([`written`]). It knows no other tool's form, and no rule.
//!
//! This crate is internal to `inquest`. Its items may change in any release.

#![doc(hidden)]

pub mod archive;
pub mod buffer;
pub mod written;
