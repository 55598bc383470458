//! The programs that can be sent, and which of them a node can run.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Binary {
    pub bytes: Arc<Vec<u8>>,
    /// As `uname -m` has it.
    pub architecture: &'static str,
}

impl Binary {
    /// Those that the user named, and then this program if it is for Linux.
    pub fn load_all(named: &[PathBuf]) -> io::Result<Vec<Binary>> {
        let own = cfg!(target_os = "linux").then_some(Path::new("/proc/self/exe"));
        if named.is_empty() && own.is_none() {
            let why = "the nodes cannot run this build of inquest; \
                       name a Linux build for their architecture with --node-binary FILE";
            return Err(io::Error::new(ErrorKind::InvalidInput, why));
        }
        let paths = named.iter().map(PathBuf::as_path).chain(own);
        let load = |path: &Path| {
            Binary::load(path).map_err(|error| {
                io::Error::new(error.kind(), format!("{}: {error}", path.display()))
            })
        };
        paths.map(load).collect()
    }

    pub fn runs_on(&self, machine: &str) -> bool {
        match self.architecture {
            "arm" => machine.starts_with("arm"),
            architecture => architecture == machine,
        }
    }

    fn load(path: &Path) -> io::Result<Binary> {
        let bytes = fs::read(path)?;
        let why = "not a Linux program; --node-binary takes an unpacked build of inquest";
        Ok(Binary {
            architecture: architecture(&bytes)
                .ok_or_else(|| io::Error::new(ErrorKind::InvalidData, why))?,
            bytes: Arc::new(bytes),
        })
    }
}

/// Reads `e_machine` from an ELF header.
fn architecture(program: &[u8]) -> Option<&'static str> {
    let header: &[u8; 20] = program.first_chunk()?;
    let is_little_endian = header[5] == 1;
    let machine = match is_little_endian {
        true => u16::from_le_bytes([header[18], header[19]]),
        false => u16::from_be_bytes([header[18], header[19]]),
    };
    header.starts_with(b"\x7fELF").then_some(match machine {
        3 => "i686",
        21 if is_little_endian => "ppc64le",
        21 => "ppc64",
        22 => "s390x",
        40 => "arm",
        62 => "x86_64",
        183 => "aarch64",
        243 => "riscv64",
        258 => "loongarch64",
        _ => "another architecture",
    })
}
