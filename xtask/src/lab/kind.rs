//! The kinds of node, and the runtimes. A scenario is written once, for all of them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::host;

/// Which nodes to make.
#[derive(Clone, Default, clap::Args)]
pub struct Choice {
    /// Make virtual machines, with a kernel of their own and cgroup v2
    #[arg(long)]
    vm: bool,
    /// Run CRI-O in place of containerd. The folder holds crio, pinns and crictl
    #[arg(long, value_name = "DIR", requires = "vm")]
    crio: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Namespaces,
    Machine,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Runtime {
    Containerd,
    Crio,
}

impl Choice {
    pub fn kind(&self) -> Kind {
        if self.vm {
            Kind::Machine
        } else {
            Kind::Namespaces
        }
    }

    pub fn runtime(&self) -> Runtime {
        match self.crio {
            Some(_) => Runtime::Crio,
            None => Runtime::Containerd,
        }
    }

    /// The programs that no registry has, which the user brings.
    pub fn programs(&self) -> Result<Vec<PathBuf>> {
        let find = |dir: &Path, name| {
            let program = dir.join(name);
            ensure!(program.is_file(), "--crio: {} lacks {name}", dir.display());
            Ok(program)
        };
        let dirs = self.crio.iter();
        dirs.flat_map(|dir| ["crio", "pinns", "crictl"].map(|name| find(dir, name)))
            .collect()
    }

    /// The folders of `xtask/lab` that are laid over Debian.
    pub fn layers(&self) -> &'static [&'static str] {
        match (self.kind(), self.runtime()) {
            (Kind::Namespaces, _) => &["root", "namespaces"],
            (Kind::Machine, Runtime::Containerd) => &["root", "machine"],
            (Kind::Machine, Runtime::Crio) => &["root", "machine", "crio"],
        }
    }
}

impl Kind {
    /// Of the node in a folder. Only a machine has a link to its Debian there.
    pub fn of(dir: &Path) -> Kind {
        match dir.join("base").is_symlink() {
            true => Kind::Machine,
            false => Kind::Namespaces,
        }
    }

    /// A verb of its shell script, for the node or the disk in a folder.
    pub fn plumbing(self, verb: &str, dir: &Path) -> Command {
        let script = match self {
            Kind::Namespaces => "namespaces.sh",
            Kind::Machine => "machine.sh",
        };
        let mut command = Command::new("bash");
        command.arg(host::asset(script)).arg(verb).arg(dir);
        command
    }
}

impl Runtime {
    pub fn unit(self) -> &'static str {
        match self {
            Self::Containerd => "containerd",
            Self::Crio => "crio",
        }
    }
}
