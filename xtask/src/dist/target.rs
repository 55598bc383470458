//! The targets that a release is made for.

use anyhow::{Context, Result};

pub struct Target {
    pub triple: &'static str,
    pub linux: Option<Linux>,
}

/// What an architecture is called in each place.
pub struct Linux {
    pub debian: &'static str,
    pub rpm: &'static str,
    /// `e_machine`, as the two bytes of an ELF header.
    pub machine: [u8; 2],
}

static TARGETS: [Target; 7] = [
    linux("x86_64-unknown-linux-gnu", "amd64", "x86_64", [62, 0]),
    linux("aarch64-unknown-linux-gnu", "arm64", "aarch64", [183, 0]),
    linux("s390x-unknown-linux-gnu", "s390x", "s390x", [0, 22]),
    linux(
        "powerpc64le-unknown-linux-gnu",
        "ppc64el",
        "ppc64le",
        [21, 0],
    ),
    other("aarch64-apple-darwin"),
    other("x86_64-apple-darwin"),
    other("x86_64-pc-windows-msvc"),
];

const fn linux(
    triple: &'static str,
    debian: &'static str,
    rpm: &'static str,
    machine: [u8; 2],
) -> Target {
    Target {
        triple,
        linux: Some(Linux {
            debian,
            rpm,
            machine,
        }),
    }
}

const fn other(triple: &'static str) -> Target {
    Target {
        triple,
        linux: None,
    }
}

impl Target {
    pub fn named(triple: &str) -> Result<&'static Target> {
        let found = TARGETS.iter().find(|target| target.triple == triple);
        found.with_context(|| {
            let known = Vec::from_iter(TARGETS.iter().map(|target| target.triple));
            format!(
                "no release is made for {triple}, only for {}",
                known.join(", ")
            )
        })
    }

    pub fn is_windows(&self) -> bool {
        self.triple.contains("-windows-")
    }

    /// The name of a program's file.
    pub fn program(&self, name: &str) -> String {
        format!("{name}{}", if self.is_windows() { ".exe" } else { "" })
    }
}
