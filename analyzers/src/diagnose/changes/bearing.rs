//! Which changes lie between a component's last good moment and its failure, and which of those
//! the evidence points to. Nearness in time never makes a cause.

use inquest_model::components::Role;
use inquest_model::{Need, Snapshot};

use super::window::{self, NEAR};
use super::{Content, Found};
use crate::diagnose::checks::{Failed, mentions};
use crate::diagnose::components::Status;
use crate::diagnose::episodes::Mark;
use crate::diagnose::incident::Incident;
use crate::diagnose::settings::{self, Setting};
use crate::report::{Bearing, ChangeKind, CheckKind, Citation, ComponentState};

/// Seconds by which a change may seem to follow its failure, since both times are inexact.
const SLACK: f64 = 5.0;

/// What the verdict says of a failure.
pub(crate) struct Failure<'a> {
    pub node: &'a str,
    pub since: &'a Mark,
    /// The component that is not well, where one is known.
    pub root: Option<&'a Status>,
    /// The lines that decide it and could name a cause.
    pub lines: Vec<String>,
    /// What the verdict cites.
    pub evidence: &'a [Citation],
    /// The failed checks that explain it.
    pub checks: Vec<&'a Failed>,
}

/// Sets how each change relates to the failure, and returns the related ones, strongest first.
pub(crate) fn judge(
    incident: &Incident<'_>,
    failure: &Failure<'_>,
    all: &mut [Found],
) -> Vec<Found> {
    let Some(node) = incident.snapshot(failure.node) else {
        return Vec::new();
    };
    let lead = |it: &Found| it.at.as_ref()?.seconds_until(failure.since);
    let mut own = Vec::from_iter(all.iter_mut().filter(|it| *it.node == *failure.node));
    let reach = window::reach(incident, failure.node, failure.since, failure.root, &own);
    own.retain(|it| it.at.is_none() || lead(it).is_some_and(|lead| lead < reach));
    for change in &mut own {
        let is_before = lead(change).is_none_or(|it| it > -SLACK);
        let is_read =
            failure.root.is_some_and(|root| reads(node, root, change)) || failure.looks_up(change);
        change.bearing = match () {
            _ if failure.names(change, is_read) => Some(Bearing::Cause),
            _ if is_read && is_before => Some(Bearing::Read),
            _ => lead(change)
                .filter(|it| (-SLACK..NEAR).contains(it))
                .map(|_| Bearing::Near),
        };
    }
    // With no old copy to compare, a changed file is the cause if it holds the faulty setting. Not
    // so if there is another cause, or the program changed too and may reject an old setting.
    let is_rival = |it: &&mut Found| match it.bearing {
        Some(Bearing::Cause) => true,
        Some(Bearing::Read) => {
            it.kind != ChangeKind::File
                && it.kind != ChangeKind::Arguments
                && it.kind != ChangeKind::Command
                || is_program(node, &it.subject)
        }
        _ => false,
    };
    let is_rivalled = own.iter().any(is_rival);
    for change in own
        .iter_mut()
        .filter(|it| it.kind == ChangeKind::File && it.content == Content::Unknown)
    {
        let is_read = failure.root.is_some_and(|root| reads(node, root, change));
        if let Some(setting) = failure.setting_at_fault(node, &change.subject, is_read) {
            (change.setting, change.after) =
                (Some(setting.name().into()), Some(setting.value().into()));
            change.evidence.insert(0, setting.sighting);
            change.bearing = if is_rivalled {
                change.bearing
            } else {
                Some(Bearing::Cause)
            };
        }
    }
    let mut bearing = Vec::from_iter(
        own.into_iter()
            .filter(|it| it.bearing.is_some())
            .map(|it| it.clone()),
    );
    // On a tie, an install or edit ranks above the restart that followed it, and a changed value
    // above a file that only has a new mtime.
    let rank = |it: &Found| {
        (
            it.bearing,
            it.kind == ChangeKind::Command,
            it.kind == ChangeKind::Version,
            it.kind == ChangeKind::File && it.setting.is_none(),
            lead(it).map_or(u64::MAX, |it| it.abs() as u64),
        )
    };
    bearing.sort_by_key(rank);
    bearing
}

fn is_program(node: &Snapshot, path: &str) -> bool {
    node.paths
        .iter()
        .any(|it| it.path == path && it.need == Need::Program)
}

/// Whether a component reads or runs what changed.
fn reads(node: &Snapshot, root: &Status, change: &Found) -> bool {
    let (component, subject) = (&root.component, &*change.subject);
    let is_its_name =
        |name: &str| component.id == name || component.units.iter().any(|it| it == name);
    let is_network = component.role == Role::PodNetwork;
    let mut paths = node.paths.iter().filter(|it| it.component == component.id);
    match change.kind {
        ChangeKind::File => {
            let mut parts = subject
                .split('/')
                .map(|it| it.split('.').next().unwrap_or_default());
            paths.any(|it| it.path == subject)
                || ["configuration", "twin"]
                    .iter()
                    .any(|it| root.facts.get(it) == Some(subject))
                || root.facts.get("pod").is_none() && parts.any(is_its_name)
                || is_network && subject.contains("/cni/")
        }
        ChangeKind::Package | ChangeKind::Version | ChangeKind::Arguments => {
            let name = subject.split('.').next().unwrap_or_default();
            is_its_name(name)
                || paths
                    .any(|it| it.need == Need::Program && it.path.rsplit('/').next() == Some(name))
                || is_network && (name.contains("cni") || name.starts_with("containernetworking"))
        }
        ChangeKind::Command => subject
            .split(' ')
            .any(|it| is_its_name(it.trim_end_matches(".service"))),
        _ => false,
    }
}

impl Failure<'_> {
    fn says(&self, subject: &str) -> bool {
        self.lines.iter().any(|line| mentions(line, subject))
    }

    /// Whether the change is to `hosts`, `resolv.conf` or `nsswitch.conf`, and a lookup fails.
    fn looks_up(&self, change: &Found) -> bool {
        let mut files = ["/hosts", "/resolv.conf", "/nsswitch.conf"].iter();
        files.any(|it| change.subject.ends_with(it)) && self.says("lookup")
    }

    /// Whether the evidence names the very thing that changed.
    fn names(&self, change: &Found, is_read: bool) -> bool {
        let subject = &*change.subject;
        let is_checked = |it: &&Failed| match change.kind {
            ChangeKind::Package | ChangeKind::Version if it.kind == CheckKind::Version => {
                it.component == subject
            }
            ChangeKind::Package => {
                it.kind == CheckKind::Program && it.facts.get("name") == Some(subject)
            }
            _ => it.subject == subject || it.facts.get("certificate") == Some(subject),
        };
        let is_at_fault = |it: &&Failed| {
            let setting = it.setting.as_ref().filter(|(file, _)| {
                file == subject || change.kind == ChangeKind::Arguments && is_read
            });
            setting.is_some_and(|(_, it)| {
                Some(it.name()) == change.setting.as_deref()
                    && change
                        .after
                        .as_ref()
                        .is_some_and(|now| now.contains(it.value()))
            })
        };
        match (change.kind, &change.setting) {
            (ChangeKind::Command, _) => {
                let stops = ["stop", "kill", "mask", "--now"]
                    .iter()
                    .any(|it| mentions(subject, it));
                let lead = change
                    .at
                    .as_ref()
                    .and_then(|it| it.seconds_until(self.since));
                let is_stopped = self
                    .root
                    .is_some_and(|it| it.state == ComponentState::Stopped);
                is_read
                    && stops
                    && is_stopped
                    && lead.is_some_and(|it| (-SLACK..100.0).contains(&it))
            }
            (ChangeKind::File | ChangeKind::Arguments, Some(name)) => {
                let is_said = |value: &String| self.says_value(value, change.before.as_deref());
                self.checks.iter().any(is_at_fault)
                    || is_read && (self.says_name(name) || change.after.iter().any(is_said))
                    || self.looks_up(change)
                        && change
                            .before
                            .iter()
                            .flat_map(|it| it.split(' '))
                            .any(|it| self.says(it))
            }
            (ChangeKind::File, None) => {
                let is_lost_manifest = is_read
                    && change.content == Content::Absent
                    && self
                        .root
                        .is_some_and(|it| it.state == ComponentState::Stopped);
                // Editing a file leaves its mode alone, so it cannot explain "permission denied".
                let is_beside_the_point = change.is_saved && self.says("permission denied");
                let is_named = self.checks.iter().any(is_checked) || self.says(subject);
                is_named && !is_beside_the_point || is_lost_manifest
            }
            (ChangeKind::Package | ChangeKind::Version, _) => self.checks.iter().any(is_checked),
            (ChangeKind::Address | ChangeKind::HostName, _) => {
                self.says("assign requested address")
                    && change.before.iter().any(|it| self.says(it))
                    || change.kind == ChangeKind::HostName
                        && change
                            .before
                            .iter()
                            .chain(&change.after)
                            .all(|it| self.says(it) || self.says(&format!("system:node:{it}")))
            }
            (ChangeKind::Clock, _) => change.evidence.iter().any(|step| {
                let mut cited = self.evidence.iter();
                cited.any(|it| *it.file == *step.mark.file && it.line == step.mark.line)
            }),
            _ => false,
        }
    }

    /// A word such as `name` or `port` stands in many errors, so only a flag or a compound counts.
    fn says_name(&self, name: &str) -> bool {
        let bare = name.trim_start_matches('-');
        let is_compound = bare.contains(['-', '_']) || bare.chars().skip(1).any(char::is_uppercase);
        name.starts_with("--") && self.says(name)
            || is_compound && (self.says(bare) || self.says(&format!("-{bare}")))
            // systemd logs "Watchdog timeout" for `WatchdogSec`.
            || name.strip_suffix("Sec").is_some_and(|it| self.says(it))
            || fields_of(name).any(|field| self.says(&field))
    }

    /// Whether a line has a part of the value that the value before it lacked.
    fn says_value(&self, value: &str, before: Option<&str>) -> bool {
        let parts = value
            .split([',', '=', ' '])
            .map(|it| it.rsplit("://").next().unwrap_or(it));
        let is_distinct = |it: &&str| it.len() > 3 && !["true", "false", "null"].contains(it);
        let is_new = |it: &&str| before.is_none_or(|before| !mentions(before, it));
        parts.filter(is_distinct).filter(is_new).any(|it| {
            self.says(it)
                || it.starts_with('/')
                    && self
                        .lines
                        .iter()
                        .any(|line| line.contains(&format!("{it}/")))
        })
    }

    /// The setting of a file that a failed check is about, or that the deciding line names.
    fn setting_at_fault(&self, node: &Snapshot, path: &str, is_read: bool) -> Option<Setting> {
        let mut checked = self.checks.iter().filter_map(|it| it.setting.as_ref());
        if let Some((_, setting)) = checked.find(|(file, _)| file == path) {
            return Some(setting.clone());
        }
        let is_quoted = |value: &str| {
            let quoted = [format!("\"{value}\""), format!("\"{value}\\\"")];
            value.len() > 3
                && quoted
                    .iter()
                    .any(|it| self.lines.iter().any(|line| line.contains(it)))
        };
        let is_named = |it: &Setting| match it.name() {
            flag if flag.starts_with("--") => self.says_name(flag) || is_quoted(it.value()),
            key => self.says_name(key) && !it.value().is_empty() && it.text.contains(['=', ':']),
        };
        settings::at_path(node, path)
            .into_iter()
            .filter(|_| is_read)
            .find(is_named)
    }
}

/// What a program may call a flag in its errors: `--leader-elect-lease-duration` gives
/// `leaderElectLeaseDuration`, `electLeaseDuration` and `leaseDuration`.
fn fields_of(flag: &str) -> impl Iterator<Item = String> {
    let words = Vec::from_iter(flag.strip_prefix("--").unwrap_or_default().split('-'));
    let capitalised = |word: &&str| {
        let (first, rest) = word.split_at_checked(1).unwrap_or_default();
        first.to_uppercase() + rest
    };
    (1..words.len()).map(move |second| {
        words[second - 1].to_owned() + &String::from_iter(words[second..].iter().map(capitalised))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_flag_is_known_by_its_last_words_but_never_by_one() {
        let fields = |flag| Vec::from_iter(super::fields_of(flag));
        assert_eq!(fields("--max-open-files"), ["maxOpenFiles", "openFiles"]);
        assert!(fields("--port").is_empty() && fields("open-files").is_empty());
    }
}
