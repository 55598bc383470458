//! The short names under which a report prints the files of its input.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use inquest_model::Evidence;
use regex::Regex;

use super::quote::redact;

/// What stands before `nodes/NODE/` is the name of a bundle, often twice.
static TOP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^.*?/(nodes/[^/]+/)"));

/// A folder that is named for an image's digest, a container's id in a file's name, or a pod's uid.
static HASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[^/]*sha256[^/]{33,}/|[-_][0-9a-f]{32,}\b|_[0-9a-f]{8}(?:-[0-9a-f-]{27})?(/)")
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the tests use this pattern")
}

/// The ways to name a file, each shorter than the one before it or the same.
fn forms(file: &str) -> [String; 3] {
    let mut parts = Vec::from_iter(file.split('/'));
    // `logs.tar.gz/logs/`
    parts.dedup_by(|folder, archive| {
        let rest = archive.strip_prefix(*folder);
        rest.is_some_and(|it| it.starts_with(".tar") || matches!(it, ".zip" | ".tgz"))
    });
    let once = TOP.replace(&parts.join("/"), "$1").into_owned();
    let plain = HASH.replace_all(&once, "$1").into_owned();
    [file.to_owned(), once, plain]
}

/// The short names of an input's logs, and of the files that its snapshots were read from.
pub(crate) fn of_input<'f>(
    logs: impl Iterator<Item = &'f str>,
    evidence: &'f Evidence,
) -> BTreeMap<String, String> {
    let mut files = BTreeSet::from_iter(logs);
    for node in &evidence.nodes {
        files.extend(node.items().iter().map(|it| it.at.file.as_str()));
        files.extend(node.files.iter().map(|it| it.at.file.as_str()));
    }
    let files = Vec::from_iter(files.into_iter().map(redact));
    short_names(files.iter().map(|it| &**it))
}

/// Each file's shortest unique name. Files that cannot be shortened are left out.
fn short_names<'f>(files: impl IntoIterator<Item = &'f str>) -> BTreeMap<String, String> {
    let all = Vec::from_iter(BTreeSet::from_iter(files).into_iter().map(forms));
    let mut owners = BTreeMap::<&str, usize>::new();
    for form in all.iter().flat_map(BTreeSet::from_iter) {
        *owners.entry(form).or_default() += 1;
    }
    let shortened = all.iter().filter_map(|forms| {
        let short = forms.iter().rfind(|it| owners[it.as_str()] == 1)?;
        (*short != forms[0]).then(|| (forms[0].clone(), short.clone()))
    });
    shortened.collect()
}

/// How well a name that the user gives fits a file: the lower, the better. It may be the end of the
/// path, or come from a report on more inputs than this one.
pub(crate) fn fit(file: &str, name: &str) -> Option<usize> {
    let ends_in = |long: &str, short: &str| {
        let start = long.strip_suffix(short.trim_start_matches('/'));
        start.is_some_and(|it| it.ends_with('/'))
    };
    let forms = forms(file);
    let by_end = || {
        let fits = forms
            .iter()
            .any(|it| ends_in(it, name) || ends_in(name, it));
        fits.then_some(forms.len())
    };
    forms.iter().position(|it| it == name).or_else(by_end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_what_tells_it_from_no_other() {
        let id = "ab".repeat(32);
        let cases = [
            (
                "a.tar.zst/bundle-a/nodes/a/logs/ns_p_0123abcd/c/0.log".into(),
                "nodes/a/logs/ns_p/c/0.log",
            ),
            (
                "b/nodes/b/logs/ns_p_0123abcd/c/0.log".into(),
                "nodes/b/logs/ns_p_0123abcd/c/0.log",
            ),
            (
                "b/nodes/b/logs/ns_p_4567abcd/c/0.log".into(),
                "nodes/b/logs/ns_p_4567abcd/c/0.log",
            ),
            (
                format!("mg/quay-io-sha256-{id}/namespaces/n.yaml"),
                "mg/namespaces/n.yaml",
            ),
            (
                format!("x.tar.gz/x/containers/etcd-{id}.log"),
                "x.tar.gz/containers/etcd.log",
            ),
        ];
        let names = short_names(cases.iter().map(|it| it.0.as_str()));
        for (file, short) in &cases {
            assert_eq!(names[file], *short);
            let best = cases
                .iter()
                .filter_map(|it| Some((fit(&it.0, short)?, &it.0)))
                .min();
            assert_eq!(best.map(|it| it.1), Some(file));
        }
    }

    #[test]
    fn a_name_may_be_the_end_of_a_path_but_not_of_a_word() {
        assert!(fit("nodes/a/files/etc/hosts", "/etc/hosts").is_some());
        assert!(fit("nodes/a/host.json", "a.tar.zst/bundle/nodes/a/host.json").is_some());
        assert!(fit("nodes/a/files/etc/hosts", "sts").is_none());
    }
}
