//! What is at each path that a component's manifest, unit, flags or configuration names.
//!
//! `pods`, `services` and `settings` find the paths. No byte of the files that are named is kept.

mod copies;
mod keys;
mod pods;
mod services;
mod settings;

use std::collections::HashSet;

use inquest_model::{NamedPath, PathKind};
use rustix::fs::FileType;

use self::copies::Copies;
use crate::failure::{Failure, Result};
use crate::root::{self, Root};
use crate::source::{Context, Source, Stage, listed};

pub(super) const SOURCE: Source = Source {
    name: "paths",
    stage: Stage::Rest,
    is_core: false,
    plan: |_, _| {
        listed(&[
            "the size, owner, mode and times of each path that a component's configuration names",
            "whether each private key among them belongs to its certificate",
            "the newest backup of each manifest and configuration file",
        ])
    },
    read,
};

const MAX_PATHS: usize = 1000;

fn read(context: &Context) -> Result<()> {
    let mut named = services::paths(context);
    let within = Vec::from_iter(named.iter().flat_map(|it| settings::within(context, it)));
    named.extend(within.into_iter().chain(pods::paths(context)));
    // Where one component names a path twice, keep the stricter need.
    named.sort_by_key(|it| it.need as u8);
    let mut seen = HashSet::new();
    named.retain(|it| seen.insert((it.component.clone(), it.path.clone())));
    named.sort_by(|a, b| (&a.component, &a.path).cmp(&(&b.component, &b.path)));
    if named.len() > MAX_PATHS {
        context.gap(Failure::cut(format!("only {MAX_PATHS} are listed")));
        named.truncate(MAX_PATHS);
    }

    let mut copies = Copies::default();
    for unseen in &named {
        context.deadline.check()?;
        let (mut entry, certificate) = (unseen.clone(), keys::certificate_of(unseen, &named));
        let seen = context.promptly(&unseen.path, move |root, _| {
            look(root, &mut entry)?;
            keys::examine(root, &mut entry, certificate);
            Ok(entry)
        });
        if let Some(mut entry) = context.optional(seen) {
            entry.earlier = copies.keep_newest(context, &entry);
            context.update(|snapshot| snapshot.paths.push(entry, Default::default()));
        }
    }
    Ok(())
}

fn look(root: &Root, entry: &mut NamedPath) -> Result<()> {
    let stat = match root.stat(&entry.path) {
        Err(failure) if failure.is_absent() => {
            entry.kind = PathKind::Absent;
            entry.changed = match entry.path.rsplit_once('/') {
                Some((folder, _)) => root.modified(folder),
                None => crate::program::FOLDERS
                    .iter()
                    .filter_map(|it| root.modified(it))
                    .max(),
            };
            return Ok(());
        }
        other => other?,
    };
    entry.kind = match root::kind(&stat) {
        FileType::RegularFile => PathKind::File,
        FileType::Directory => PathKind::Folder,
        FileType::Socket => PathKind::Socket,
        _ => PathKind::Other,
    };
    entry.size = u64::try_from(stat.st_size)
        .ok()
        .filter(|_| entry.kind == PathKind::File);
    entry.owner = Some(stat.st_uid);
    entry.mode = Some(format!("{:03o}", stat.st_mode & 0o7777));
    (entry.modified, entry.changed) = (root::modified(&stat), root::changed(&stat));
    Ok(())
}

/// The text of a file that a node need not have.
fn text(context: &Context, path: &str) -> Option<String> {
    context.optional(context.promptly(path, |root, path| root.text(path)))
}
