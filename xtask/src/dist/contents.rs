//! The files that every package installs, by their paths below a prefix such as `/usr`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::target::Target;
use super::{gzip, notices, output_of, source};
use crate::product;

pub const DOCS: &str = "share/doc/inquest";
pub const ZSH_COMPLETIONS: &str = "share/zsh/site-functions/_inquest";

const PLUGINS: [&str; 2] = ["kubectl-inquest", "oc-inquest"];
const UNITS: &str = "lib/systemd/system";
const WATCH: &str = "libexec/inquest-watch";

#[derive(Clone)]
pub enum Entry {
    Data(Vec<u8>),
    Program(Vec<u8>),
    /// Another name for a file in the same folder.
    Link(String),
}

#[derive(Clone, Default)]
pub struct Contents(pub BTreeMap<String, Entry>);

impl Contents {
    /// `native` is an inquest that runs on this machine.
    pub fn gather(target: &Target, binary: &[u8], native: &Path) -> Result<Contents> {
        let mut contents = Contents::default();
        let program = target.program("inquest");
        contents.add(format!("bin/{program}"), Entry::Program(binary.to_vec()));
        for plugin in PLUGINS {
            let path = format!("bin/{}", target.program(plugin));
            contents.add(path, Entry::Link(program.clone()));
        }
        contents.add_man_pages(native)?;
        contents.add_completions(native)?;
        for (name, bytes) in files_in(&product::workspace().join("schemas"))? {
            contents.add(format!("share/inquest/schemas/{name}"), Entry::Data(bytes));
        }
        for name in [
            "README.md",
            "CHANGELOG.md",
            "CONTRIBUTING.md",
            "SECURITY.md",
            "LICENSE",
        ] {
            contents.add(format!("{DOCS}/{name}"), Entry::Data(source(name)?));
        }
        for folder in ["docs", "docs/images"] {
            for (name, bytes) in files_in(&product::workspace().join(folder))? {
                contents.add(format!("{DOCS}/{folder}/{name}"), Entry::Data(bytes));
            }
        }
        let notices = Entry::Data(notices::text(target)?.into());
        contents.add(format!("{DOCS}/THIRD-PARTY-NOTICES"), notices);
        Ok(contents)
    }

    /// Adds what depends on the prefix. On Linux, that is the watch, which nothing here enables.
    pub fn under(&self, prefix: &str, target: &Target) -> Result<Contents> {
        let mut contents = self.clone();
        if target.linux.is_none() {
            return Ok(contents);
        }
        let part = |name: &str| source(&format!("packaging/systemd/{name}"));
        let service = String::from_utf8(part("inquest-watch.service")?)?;
        let by_hand = "/usr/local/bin/inquest-watch";
        ensure!(service.contains(by_hand), "the unit does not run {by_hand}");
        let service = service.replace(by_hand, &format!("{prefix}/{WATCH}"));
        let timer = part("inquest-watch.timer")?;
        contents.add(WATCH, Entry::Program(part("inquest-watch")?));
        contents.add(
            format!("{UNITS}/inquest-watch.service"),
            Entry::Data(service.into()),
        );
        contents.add(format!("{UNITS}/inquest-watch.timer"), Entry::Data(timer));
        Ok(contents)
    }

    pub fn add(&mut self, path: impl Into<String>, entry: Entry) {
        self.0.insert(path.into(), entry);
    }

    /// The same files at other paths.
    pub fn moved(self, to: impl Fn(&str) -> String) -> Contents {
        let entries = self.0.into_iter();
        Contents(entries.map(|(path, entry)| (to(&path), entry)).collect())
    }

    /// Every folder that has a file in or below it, parents first.
    pub fn folders(&self) -> BTreeSet<&str> {
        let paths = self.0.keys();
        paths
            .flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]))
            .collect()
    }

    fn add_man_pages(&mut self, inquest: &Path) -> Result<()> {
        let folder = tempfile::tempdir()?;
        output_of(Command::new(inquest).arg("man").arg(folder.path()))?;
        for (name, page) in files_in(folder.path())? {
            self.add(
                format!("share/man/man1/{name}.gz"),
                Entry::Data(gzip(&page)?),
            );
        }
        for plugin in PLUGINS {
            let link = Entry::Link("inquest.1.gz".into());
            self.add(format!("share/man/man1/{plugin}.1.gz"), link);
        }
        Ok(())
    }

    fn add_completions(&mut self, inquest: &Path) -> Result<()> {
        for (shell, path) in [
            ("bash", "share/bash-completion/completions/inquest"),
            ("fish", "share/fish/vendor_completions.d/inquest.fish"),
            ("zsh", ZSH_COMPLETIONS),
        ] {
            let script = output_of(Command::new(inquest).args(["completions", shell]))?;
            self.add(path, Entry::Data(script.into()));
        }
        Ok(())
    }
}

/// The name and bytes of each file directly in a folder.
fn files_in(folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            let name = entry.file_name().to_string_lossy().into();
            files.push((name, fs::read(entry.path())?));
        }
    }
    Ok(files)
}
