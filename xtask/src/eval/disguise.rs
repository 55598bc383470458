//! Gives a case other file names, host names and addresses, which must not move its verdict.

use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::{Captures, Regex};
use sha2::{Digest, Sha256};

use super::case::{Case, File, report_on};
use super::label::Label;

pub struct Disguise {
    hosts: Regex,
    addresses: Regex,
}

impl Case {
    /// The same case, with other file names, host names and addresses.
    pub fn disguised(&self, binary: &Path) -> Result<(Vec<File>, Label)> {
        let files = self.files()?;
        let report = report_on(&files, binary, &[])?;
        let nodes = report.iter().flat_map(|report| report["nodes"].as_array());
        let names = nodes.flatten().filter_map(|node| node["name"].as_str());
        Ok(Disguise::new(names)?.apply(files, self.label.clone()))
    }
}

impl Disguise {
    pub fn new<'a>(nodes: impl Iterator<Item = &'a str>) -> Result<Disguise> {
        // A name with no digit, such as `bootstrap`, is also a word in the programs' messages.
        let names = nodes.filter_map(|name| name.split('.').next());
        let names = names.filter(|name| name.contains(|c: char| c.is_ascii_digit()));
        let names: Vec<String> = names.map(regex::escape).chain(["example".into()]).collect();
        Ok(Disguise {
            hosts: Regex::new(&format!(
                r"(?<before>\b|_)(?<name>{})(?<after>\b|_)",
                names.join("|")
            ))?,
            addresses: Regex::new(
                r"\b(?:10|172|192|198|203)\.\d{1,3}(?<host>\.\d{1,3}\.\d{1,3})\b",
            )?,
        })
    }

    /// Moves each file, and renames what is in it and in the label's deciding strings.
    pub fn apply(&self, files: Vec<File>, mut label: Label) -> (Vec<File>, Label) {
        // Names cannot be changed inside an archive, so they must stay in the files beside it too.
        if files.iter().any(is_archive) {
            let moved = files.into_iter().map(|file| File {
                path: moved(&file.path, str::to_owned),
                ..file
            });
            return (moved.collect(), label);
        }
        // Any other file that is not text, such as a binary journal, is left out.
        let renamed = files.iter().filter_map(|file| {
            Some(File {
                path: moved(&file.path, |part| self.rename(part)),
                bytes: self.rename(str::from_utf8(&file.bytes).ok()?).into_bytes(),
            })
        });
        for string in &mut label.deciding {
            *string = self.rename(string);
        }
        (renamed.collect(), label)
    }

    fn rename(&self, text: &str) -> String {
        let host = |it: &Captures<'_>| {
            format!("{}{}{}", &it["before"], stand_in(&it["name"]), &it["after"])
        };
        let address = |it: &Captures<'_>| {
            let network = it[0].strip_suffix(&it["host"]).unwrap_or_default();
            format!(
                "100.{}{}",
                64 + Sha256::digest(network)[0] % 64,
                &it["host"]
            )
        };
        self.addresses
            .replace_all(&self.hosts.replace_all(text, host), address)
            .into_owned()
    }
}

fn is_archive(file: &File) -> bool {
    let extension = file.path.extension().unwrap_or_default();
    ["gz", "tar", "tgz", "xz", "zip", "zst"]
        .iter()
        .any(|known| extension == *known)
}

/// A path that tells nothing, but for which files share a folder. The names under `pods/` and
/// `certs/` are the node's own paths, and so are evidence: those only go through `rename`.
fn moved(path: &Path, rename: impl Fn(&str) -> String) -> PathBuf {
    let mut is_evidence = false;
    let parts = path.iter().map(|part| {
        let part = part.to_string_lossy();
        is_evidence |= part == "pods" || part == "certs";
        if is_evidence {
            rename(&part)
        } else {
            // Not the stand-in of the bare name, or a node's folder would still be named after it.
            stand_in(&format!("/{part}"))
        }
    });
    parts.collect()
}

fn stand_in(name: &str) -> String {
    format!("x{}", hex::encode(&Sha256::digest(name)[..3]))
}
