//! Reads a live node, or the disk of a dead one, into a bundle.
//!
//! A [`Collection`] first surveys the node. It then runs its sources side by side in two stages:
//! the volatile state, and after that the logs and whatever waits for the network. Each source
//! has a thread that is left behind if it does not return, so one timeout holds for all. What a
//! source cannot get is a gap in the bundle, never an error.
//!
//! Nothing here changes the node: files are opened for reading, all through one root, and the
//! only thing written is the [`Output`].
//!
//! This crate is internal to `inquest`. Its items may change in any release.

#![cfg(target_os = "linux")]
#![doc(hidden)]

mod cgroup;
mod collection;
mod dbus;
mod deadline;
mod environment;
mod failure;
mod join;
mod kubeconfig;
mod kubelet;
mod net;
mod node;
mod options;
mod output;
mod process_table;
mod program;
pub mod remote;
mod root;
mod runtime;
mod source;
mod sources;
mod stage;
mod window;

pub use collection::{Collection, Outcome, Plan};
pub use options::Options;
pub use output::Output;
pub use stage::Event;
