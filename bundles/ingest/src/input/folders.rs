//! Finds the folders of loose files that each hold one machine's evidence, whatever they are called.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use inquest_model::{Record, Stream};
use inquest_parsers::calendar::Calendar;
use inquest_parsers::journal::Format;
use jiff::Timestamp;

use super::item::Item;
use super::names::{is_localhost, label, lower};
use super::survey::Kind;
use crate::layouts::Role;

/// Folders of a file system, which are no machine's name.
const SYSTEM_FOLDERS: &[&str] = &["etc", "log", "logs", "proc", "run", "sys", "usr", "var"];
/// Deeper folders are not told apart.
const DEPTH: usize = 24;

/// The files of one machine.
pub(super) struct Machine {
    /// Its name, if its files show none.
    pub folder: String,
    /// Indices of items.
    pub files: Vec<usize>,
    /// Whether all lines in its files are its own, even under a host name that the survey missed.
    pub owns_all: bool,
}

/// Sorts files into machines. Those of no machine are left out.
pub(super) fn machines(items: &[Item], files: Vec<usize>) -> Vec<Machine> {
    let renames = files
        .iter()
        .filter_map(|&file| Some((file, rename(&items[file])?)));
    let mut finder = Finder {
        items,
        renames: renames.collect(),
        machines: Vec::new(),
    };
    finder.folder("", files, 0);
    finder.machines
}

struct Finder<'a> {
    items: &'a [Item],
    renames: BTreeMap<usize, Rename>,
    machines: Vec<Machine>,
}

/// In this file each host name follows the one before it in time, and none comes back.
struct Rename {
    /// Whether a boot lies between each two, or one process logs under both.
    is_explained: bool,
}

impl<'a> Finder<'a> {
    /// Says whether the folder is one machine.
    fn folder(&mut self, name: &str, files: Vec<usize>, depth: usize) -> bool {
        if !self.shows_host(&files) || depth > DEPTH {
            return false;
        }
        let mut direct = Vec::new();
        let mut folders: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for &file in &files {
            let mut parts = self.items[file].file.path.split('/').skip(depth);
            match (parts.next(), parts.next()) {
                (Some(folder), Some(_)) => folders.entry(folder).or_default().push(file),
                _ => direct.push(file),
            }
        }
        let (with_host, without): (Vec<_>, Vec<_>) = folders
            .into_iter()
            .partition(|(_, files)| self.shows_host(files));
        let layout = self.layout_of_machines(&with_host, depth);
        let is_nameless_machine = |(name, files): &(&str, Vec<usize>)| {
            let is_like_them = |&file: &usize| layout.contains(self.below(file, depth));
            !self.is_part(name, files) && files.iter().any(is_like_them)
        };
        let without: Vec<_> = without.into_iter().filter(is_nameless_machine).collect();

        // Folders that all say `localhost` may still be different machines.
        let are_named = with_host
            .iter()
            .all(|(_, files)| !self.hosts(files).is_empty());
        let is_wrapper =
            direct.is_empty() && with_host.len() == 1 && with_host[0].1.len() == files.len();
        let hangs_together = self.shows_host(&direct)
            || !is_wrapper && without.is_empty() && (with_host.len() == 1 || are_named);
        if hangs_together && self.is_one_machine(&files) {
            self.add(name, files);
            return true;
        }
        let mut has_machine = false;
        for (name, files) in with_host {
            has_machine |= self.folder(name, files, depth + 1);
        }
        if has_machine {
            without
                .into_iter()
                .for_each(|(name, files)| self.add(name, files));
        }
        is_wrapper && has_machine
    }

    /// The paths inside some folders that show hosts, if each folder may be another machine's. A
    /// folder that shows no host is a machine only if it has such a path: `args` beside them is none.
    fn layout_of_machines(
        &self,
        folders: &[(&str, Vec<usize>)],
        depth: usize,
    ) -> BTreeSet<&'a str> {
        let hosts = Vec::from_iter(folders.iter().flat_map(|(_, files)| self.hosts(files)));
        let are_apart = BTreeSet::from_iter(&hosts).len() == hosts.len();
        let files = folders
            .iter()
            .filter(|_| are_apart)
            .flat_map(|(_, files)| files);
        files.map(|&file| self.below(file, depth)).collect()
    }

    /// The path of a file inside its folder of this depth.
    fn below(&self, file: usize, depth: usize) -> &'a str {
        let mut parts = self.items[file].file.path.splitn(depth + 2, '/');
        parts.nth(depth + 1).unwrap_or_default()
    }

    fn add(&mut self, name: &str, files: Vec<usize>) {
        self.machines.push(Machine {
            folder: name.to_owned(),
            owns_all: self.is_capture(&files),
            files,
        });
    }

    fn shows_host(&self, files: &[usize]) -> bool {
        files
            .iter()
            .any(|&file| self.items[file].hosts().next().is_some())
    }

    /// The short forms of the real host names that the files show.
    fn hosts(&self, files: &[usize]) -> BTreeSet<Cow<'_, str>> {
        let hosts = files.iter().flat_map(|&file| self.items[file].hosts());
        hosts
            .filter(|host| !is_localhost(host))
            .map(|host| lower(label(host)))
            .collect()
    }

    fn full_names(&self, files: &[usize]) -> usize {
        let hosts = files.iter().flat_map(|&file| self.items[file].hosts());
        let full = hosts.filter(|host| !is_localhost(host) && label(host) != *host);
        full.map(lower).collect::<BTreeSet<_>>().len()
    }

    /// Whether the files were captured on a machine, and are not hand-picked excerpts.
    fn is_capture(&self, files: &[usize]) -> bool {
        files
            .iter()
            .map(|&file| &self.items[file].survey)
            .any(|survey| survey.hostname.is_some() || survey.kind == Kind::Journal(Format::Binary))
    }

    fn is_one_machine(&self, files: &[usize]) -> bool {
        let hosts = self.hosts(files);
        let is_capture = self.is_capture(files);
        // One short name in two domains is two machines, unless one capture's log has both.
        let in_one_log = files
            .iter()
            .filter(|_| is_capture)
            .map(|file| self.full_names(&[*file]));
        let has_one_domain = self.full_names(files) <= in_one_log.fold(1, usize::max);
        hosts.len() <= 1 && has_one_domain
            || files.iter().any(|file| {
                self.renames.get(file).is_some_and(|rename| {
                    (rename.is_explained || is_capture) && self.hosts(&[*file]) == hosts
                })
            })
    }

    /// Whether a folder with no host name is only a part of some machine's files.
    fn is_part(&self, name: &str, files: &[usize]) -> bool {
        SYSTEM_FOLDERS.contains(&name)
            || files.iter().map(|&file| &self.items[file]).all(|item| {
                matches!(item.role, Role::Container(_))
                    || item.survey.kind == Kind::Done
                    || item.survey.is_certificate
            })
    }
}

/// Reads all of a log that has several host names, to see how they follow each other.
fn rename(item: &Item) -> Option<Rename> {
    let real = item.survey.hosts.keys().filter(|host| !is_localhost(host));
    if BTreeSet::from_iter(real.map(|host| lower(label(host)))).len() < 2 {
        return None;
    }
    let mut names = Succession::default();
    item.skim(
        &mut item.file.body.open()?.ok()?,
        "",
        &Calendar::default(),
        &mut |stream: &Stream, record: &Record<'_>| names.see(stream, record),
    );
    (!names.is_out_of_turn).then_some(Rename {
        is_explained: names.hosts.iter().all(|host| host.is_explained),
    })
}

/// The host names of a log, in the order that they come.
#[derive(Default)]
struct Succession {
    hosts: Vec<Named>,
    last: (u32, Option<Timestamp>, Option<String>),
    is_out_of_turn: bool,
}

struct Named {
    label: String,
    /// A hash of the program and pid of each process that logged under it.
    processes: HashSet<u64>,
    is_explained: bool,
}

impl Succession {
    fn see(&mut self, stream: &Stream, record: &Record<'_>) {
        let host = (record.host).filter(|host| !self.is_out_of_turn && !is_localhost(host));
        let Some(host) = host.map(label) else { return };
        let time = record.time.map(|time| time.at);
        let is_it = |known: &Named| known.label.eq_ignore_ascii_case(host);
        let is_new_boot = record.boot != self.last.2.as_deref();
        if !self.hosts.last().is_some_and(is_it) {
            let is_new = self.hosts.len() < MOST_NAMES && !self.hosts.iter().any(is_it);
            let follows = stream.id == self.last.0 && time >= self.last.1;
            self.is_out_of_turn = !(self.hosts.is_empty() || is_new && follows);
            self.hosts.push(Named {
                label: host.to_owned(),
                processes: HashSet::new(),
                is_explained: self.hosts.is_empty() || is_new_boot,
            });
        }
        (self.last.0, self.last.1) = (stream.id, time);
        if is_new_boot {
            self.last.2 = record.boot.map(str::to_owned);
        }
        // Every machine has a systemd with pid 1.
        if let Some(pid) = record.pid.filter(|pid| pid.0 > 1)
            && let Some((current, earlier)) = self.hosts.split_last_mut()
        {
            let process = FixedState::default().hash_one((record.program, pid.0));
            let before = earlier.last();
            current.is_explained |= before.is_some_and(|it| it.processes.contains(&process));
            if current.processes.len() < MOST_PROCESSES {
                current.processes.insert(process);
            }
        }
    }
}

const MOST_PROCESSES: usize = 100_000;
const MOST_NAMES: usize = 8;
