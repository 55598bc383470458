//! What container runtimes know, from their API or from their files.

pub(crate) mod carve;
pub(crate) mod containerd;
pub(crate) mod cri;
pub(crate) mod crio;
mod inventory;
pub(crate) mod known;
pub(crate) mod log_links;
pub(crate) mod storage;

pub(crate) use inventory::{
    Inventory, Labels, Spec, from_go_time, from_nanoseconds, state_by_times,
};
