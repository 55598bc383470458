//! The machine's own clock is stepped. The host's is never touched.

use anyhow::Result;

use crate::lab::inquest::Trial;

fn step(trial: &Trial, by: &str, complaint: &str) -> Result<()> {
    let cp = trial.control_plane()?;
    // Connections that are open outlast their certificates.
    cp.break_kubelet(&format!("date -s '{by}'"), complaint)?;
    trial.expect("clock-skew", &cp)
}

pub fn ahead(trial: &Trial) -> Result<()> {
    step(trial, "+400 days", "is expired|has expired")
}

pub fn behind(trial: &Trial) -> Result<()> {
    step(trial, "-2 days", "not yet valid")
}
