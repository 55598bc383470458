//! Gives a case other file names, host names and addresses, which must not move its verdict.

use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::{Captures, Regex};
use sha2::{Digest, Sha256};

pub struct Disguise {
    hosts: Regex,
    addresses: Regex,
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

    /// The file under its new name. One that is not text cannot be renamed inside, and is left out.
    pub fn apply(&self, path: &Path, bytes: &[u8]) -> Option<(PathBuf, Vec<u8>)> {
        let text = self.rename(std::str::from_utf8(bytes).ok()?);
        // The names under pods/ and certs/ are the node's own paths, and so are evidence.
        let mut is_evidence = false;
        let parts = path.iter().map(|part| {
            let part = part.to_string_lossy();
            is_evidence |= part == "pods" || part == "certs";
            if is_evidence {
                self.rename(&part)
            } else {
                stand_in(&part)
            }
        });
        Some((parts.collect(), text.into_bytes()))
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

fn stand_in(name: &str) -> String {
    format!("x{}", hex::encode(&Sha256::digest(name)[..3]))
}
