//! A file or a program that a component names is absent, empty or closed to it, or a key does not
//! belong to its certificate.

use inquest_model::{Cited, NamedPath, Need, PathKind};

use super::{Failed, Node};
use crate::diagnose::settings;
use crate::report::CheckKind;

pub(super) fn failed(node: &Node<'_>) -> Vec<Failed> {
    let paths = node.snapshot.paths.iter();
    paths.filter_map(|path| of_path(node, path)).collect()
}

fn of_path(node: &Node<'_>, named: &Cited<NamedPath>) -> Option<Failed> {
    // Skip a component that is installed but not in use: its configuration does not matter.
    let status = node.status(&named.component)?;
    let (kind, trouble, words) = trouble(named)?;
    let path = &named.path;
    let naming = match (&named.setting, &named.named_in) {
        (Some(setting), Some(file)) => format!("`{setting}` names in {file}"),
        _ => format!("{} needs", status.component.name()),
    };
    let summary = format!("{path}, which {naming}, {words}");
    let mut failed = node.fail(kind, &named.component, path, summary, &named.at);
    failed.facts = (failed.facts.with("path", path).with("trouble", trouble))
        .with("name", path.rsplit('/').next().unwrap_or_default())
        .with_some("earlier", named.earlier.as_ref())
        .with_some("user", named.user)
        .with_some("certificate", named.mismatch.as_ref())
        .with_some("configuration", named.named_in.as_ref());
    failed.setting = named.named_in.as_ref().and_then(|file| {
        let mut settings = settings::at_path(node.snapshot, file).into_iter();
        Some((
            file.clone(),
            settings.find(|it| super::mentions(&it.text, path))?,
        ))
    });

    // If the component started after the file changed and is well, it evidently does without it.
    let naming_file = node
        .snapshot
        .paths
        .iter()
        .find(|it| Some(&it.path) == named.named_in.as_ref());
    let partner = node
        .snapshot
        .paths
        .iter()
        .find(|it| Some(&it.path) == named.mismatch.as_ref());
    let changed = [Some(named), naming_file, partner]
        .into_iter()
        .flatten()
        .map(|it| it.changed)
        .max();
    let has_started_since = node
        .started(status)
        .is_some_and(|started| Some(started) > changed.flatten());
    failed.is_quiet = named.unmounted || !status.is_unwell() && has_started_since;
    Some(failed)
}

/// The kind of check, a word for the steps to choose by, and the end of a sentence.
fn trouble(named: &NamedPath) -> Option<(CheckKind, &'static str, String)> {
    let mode = named
        .mode
        .as_ref()
        .and_then(|it| u32::from_str_radix(it, 8).ok());
    let is_file = matches!(named.need, Need::File | Need::Content | Need::Program);
    // The user's groups are unknown, so a group-readable file counts as readable.
    let is_closed = named.user.is_some_and(|user| named.owner != Some(user))
        && mode.is_some_and(|mode| mode & 0o044 == 0);
    let (trouble, words) = match (named.kind, named.need) {
        _ if named.mismatch.is_some() => {
            let words = match named.mismatch.as_ref().filter(|it| **it != named.path) {
                Some(certificate) => format!("is not the key of {certificate}"),
                None => "has a key that is not that of its certificate".to_owned(),
            };
            return Some((CheckKind::Key, "mismatch", words));
        }
        (PathKind::Absent, Need::Optional | Need::Nothing) => return None,
        (PathKind::Absent, Need::Program) if !named.path.starts_with('/') => {
            ("absent", "is not installed".to_owned())
        }
        (PathKind::Absent, _) => ("absent", "does not exist".to_owned()),
        _ if named.unmounted && is_file => (
            "unmounted",
            "is on the host, but the pod does not mount it".to_owned(),
        ),
        (PathKind::Folder, _) if is_file => ("folder", "is a folder, not a file".to_owned()),
        (PathKind::File, Need::Content | Need::Program) if named.size == Some(0) => {
            ("empty", "is empty".to_owned())
        }
        (PathKind::File, Need::Program) if mode.is_some_and(|mode| mode & 0o111 == 0) => (
            "not-executable",
            format!("is not executable (mode {})", named.mode.as_ref()?),
        ),
        _ if is_closed => {
            let (user, owner, mode) = (named.user?, named.owner?, named.mode.as_ref()?);
            (
                "closed",
                format!("is closed to user {user} (owner {owner}, mode {mode})"),
            )
        }
        _ => return None,
    };
    let kind = if named.need == Need::Program {
        CheckKind::Program
    } else {
        CheckKind::File
    };
    Some((kind, trouble, words))
}
