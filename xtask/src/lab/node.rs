//! One node of either kind, and the ways to act in it.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::kind::Kind;
use super::process::Process;
use super::{host, place};

pub struct Node {
    /// The host name at its first boot.
    pub name: String,
    pub address: String,
    dir: PathBuf,
}

impl Node {
    pub fn at(dir: PathBuf) -> Result<Self> {
        Ok(Self {
            name: host::name_of(&dir),
            address: fs::read_to_string(dir.join("address"))?,
            dir,
        })
    }

    pub fn find(cluster: &str, name: &str) -> Result<Self> {
        Self::at(place::cluster_dir(cluster)?.join(name))
            .with_context(|| format!("there is no node {name} in a cluster {cluster}"))
    }

    /// Its folder on the host.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// What the node lives and ends with: its systemd, or its QEMU.
    pub fn process(&self) -> Option<Process> {
        Process::recall(&self.dir.join("pid"))
    }

    /// A command that runs its further arguments in the node, as root.
    pub fn enter(&self) -> Result<Command> {
        ensure!(self.process().is_some(), "{} is off", self.name);
        Ok(Kind::of(&self.dir).plumbing("enter", &self.dir))
    }

    /// A command that runs a bash script in the node, up to its first failure.
    pub fn shell(&self, script: &str) -> Result<Command> {
        let mut command = self.enter()?;
        command.args(["bash", "-ec", script]).stdin(Stdio::null());
        Ok(command)
    }

    /// Runs a script that must succeed, and returns what it printed.
    pub fn run(&self, script: &str) -> Result<String> {
        host::text_of(&mut self.shell(script)?)
            .with_context(|| format!("on {}: {script}", self.name))
    }

    /// Whether a script succeeds.
    pub fn holds(&self, script: &str) -> Result<bool> {
        Ok(self.shell(script)?.output()?.status.success())
    }

    /// Waits until a script succeeds.
    pub fn wait(&self, script: &str) -> Result<()> {
        let what = format!("this on {}: {script}", self.name);
        host::wait_for(&what, || self.holds(script))
    }

    /// Waits until a unit has logged a line that matches an extended regular expression.
    pub fn wait_for_journal(&self, unit: &str, pattern: &str) -> Result<()> {
        let pattern = quote(pattern);
        self.wait(&format!(
            "journalctl --boot --output cat --unit {unit} | grep -qE -e {pattern}"
        ))
    }

    /// Writes a file in one step, so that the kubelet never sees half a manifest.
    pub fn put(&self, path: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let mut file = tempfile::tempfile()?;
        file.write_all(content.as_ref())?;
        file.rewind()?;
        self.receive(file, path, 0o644)
    }

    /// Copies a file of the host into the node, with its mode.
    pub fn upload(&self, from: &Path, to: &str) -> Result<()> {
        let file = File::open(from).with_context(|| format!("cannot read {}", from.display()))?;
        let mode = file.metadata()?.permissions().mode() & 0o777;
        self.receive(file, to, mode)
    }

    fn receive(&self, file: File, path: &str, mode: u32) -> Result<()> {
        let script = format!(
            r#"path={}; dir=$(dirname "$path"); mkdir -p "$dir"
            cat > "$dir/.new"; chmod {mode:o} "$dir/.new"; mv "$dir/.new" "$path""#,
            quote(path)
        );
        host::output_of(self.shell(&script)?.stdin(file))
            .map(drop)
            .with_context(|| format!("cannot write {path} on {}", self.name))
    }

    /// Copies a file of the node to the host.
    pub fn download(&self, from: &str, to: &Path) -> Result<()> {
        host::write(to, host::output_of(self.enter()?.args(["cat", from]))?)
    }
}

/// Makes text one word of a shell command.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
