//! Holds the source to what `docs/architecture.md` says of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// Each may depend only on those before it.
const CRATES: [&str; 8] = [
    "bundles/model",
    "bundles/redact",
    "bundles/parsers",
    "bundles/format",
    "collector",
    "bundles/ingest",
    "analyzers",
    ".",
];

type Module = Vec<String>;

fn root(folder: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)
}

/// Each module's code, less its comments and its tests.
fn modules(folder: &str) -> BTreeMap<Module, String> {
    let source = root(folder).join("src");
    let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
    let files = WalkDir::new(&source)
        .into_iter()
        .map(|it| it.unwrap().into_path());
    let modules = files
        .filter(|it| it.extension().is_some_and(|it| it == "rs"))
        .map(|file| {
            let path = file.strip_prefix(&source).unwrap().with_extension("");
            let mut module =
                Vec::from_iter(path.iter().map(|it| it.to_string_lossy().into_owned()));
            module.pop_if(|last| matches!(&**last, "mod" | "lib" | "main"));
            let text = fs::read_to_string(&file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            (module, comment.replace_all(code, "").into_owned())
        });
    modules
        .filter(|(module, _)| !module.contains(&"tests".into()))
        .collect()
}

/// For each module, the siblings that it or one of its children names.
fn uses(folder: &str) -> BTreeMap<Module, BTreeSet<Module>> {
    let path = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^}]*)\})?").unwrap();
    let modules = modules(folder);
    let mut uses = BTreeMap::<Module, BTreeSet<Module>>::new();
    for (module, code) in &modules {
        for found in path.captures_iter(code) {
            for end in found.get(2).map_or("", |it| it.as_str()).split(',') {
                let mut named = module.clone();
                for part in found[1].split("::").chain(end.trim().split("::")) {
                    match part {
                        "crate" => named.clear(),
                        "super" => drop(named.pop()),
                        part => named.push(part.to_owned()),
                    }
                }
                let fork = module.iter().zip(&named).position(|(a, b)| a != b);
                if let Some(fork) = fork.filter(|&it| modules.contains_key(&named[..=it])) {
                    let siblings = uses.entry(module[..=fork].to_vec()).or_default();
                    siblings.insert(named[..=fork].to_vec());
                }
            }
        }
    }
    uses
}

#[test]
fn no_module_is_in_a_cycle() {
    for folder in CRATES.into_iter().chain(["xtask"]) {
        let mut uses = uses(folder);
        assert!(!uses.is_empty(), "no `use` was understood in {folder}");
        // A module that uses none of those that are left is in no cycle.
        while let Some(leaf) = (uses.iter())
            .find(|(_, used)| used.iter().all(|it| !uses.contains_key(it)))
            .map(|(module, _)| module.clone())
        {
            uses.remove(&leaf);
        }
        assert!(uses.is_empty(), "{folder} has a cycle among {uses:?}");
    }
}

#[test]
fn a_crate_depends_only_on_those_before_it() {
    let name = |folder: &str| format!("inquest-{}", folder.rsplit('/').next().unwrap());
    let needs = |folder: &str, other: &str| {
        let manifest = fs::read_to_string(root(folder).join("Cargo.toml")).unwrap();
        let manifest: toml::Table = toml::from_str(&manifest).unwrap();
        manifest["dependencies"].get(name(other)).is_some()
    };
    for (index, folder) in CRATES.iter().enumerate() {
        for later in &CRATES[index + 1..] {
            assert!(!needs(folder, later), "{folder} depends on {later}");
        }
    }
    assert!(needs("analyzers", "bundles/model") && !needs("analyzers", "collector"));
}

#[test]
fn only_the_fleet_reads_files_the_network_or_the_clock() {
    let outside = r"\b(?:fs|env|process)::|File::(?:open|create)|TcpStream|UdpSocket|::now\(|TimeZone::system";
    let outside = Regex::new(outside).unwrap();
    let mut users = modules("analyzers");
    users.retain(|_, code| outside.is_match(code));
    let users = BTreeSet::from_iter(users.keys().map(|it| it[..it.len().min(2)].join("::")));
    assert_eq!(users, BTreeSet::from(["fleet::run".to_owned()]));
}
