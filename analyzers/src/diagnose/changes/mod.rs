//! What changed on each node, and which of that bears on a failure.

mod arguments;
mod bearing;
mod compared;
mod events;
mod files;
mod undo;
mod window;

use std::sync::Arc;

use inquest_model::{Place, Snapshot};

pub(crate) use self::bearing::{Failure, judge};
pub(crate) use self::undo::undoing;
use crate::diagnose::episodes::{Mark, Sighting, node_name};
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::Incident;
use crate::diagnose::settings::{Difference, Setting};
use crate::report::{Bearing, Change, ChangeKind};
use crate::wording::quote;

const LONGEST_VALUE: usize = 160;
/// The most settings that are listed of one file or one start.
const MOST_SETTINGS: usize = 20;

/// A change, with what is needed to weigh it.
#[derive(Clone)]
pub(crate) struct Found {
    kind: ChangeKind,
    pub node: Arc<str>,
    subject: String,
    /// What happened, less the setting: `/etc/hosts was saved`.
    event: String,
    /// None for a difference from another node.
    pub at: Option<Mark>,
    setting: Option<String>,
    before: Option<String>,
    after: Option<String>,
    /// What is known of the content. Where that is nothing, any setting in it may be new.
    content: Content,
    /// Whether it is a file that was written, and not just moved or given another mode.
    is_saved: bool,
    by: Option<String>,
    /// A copy of the file as it was, or the manager of the package.
    way_back: Option<String>,
    evidence: Vec<Sighting>,
    pub bearing: Option<Bearing>,
}

#[derive(Clone, PartialEq)]
enum Content {
    Unknown,
    /// Both versions are known: a None in `before` or `after` means that the setting was absent.
    Compared,
    /// Like `Compared`, but `before` is the value on the peers or baseline that the string names.
    ComparedWith(String),
    Absent,
}

/// The changes of one node, or of all. They are in order of time, and those with none come last.
pub(crate) fn find(
    incident: &Incident<'_>,
    vitals: &Vitals<'_>,
    baseline: Option<&Incident<'_>>,
    only: Option<&str>,
) -> Vec<Found> {
    let mut all = Vec::new();
    let is_wanted = |node: &str| only.is_none_or(|only| only == node);
    let logged = events::logged(incident, is_wanted);
    for snapshot in incident
        .evidence
        .nodes
        .iter()
        .filter(|it| is_wanted(&it.node))
    {
        let mut found = events::of_snapshot(incident, snapshot);
        let mut of_files = files::changed(incident, snapshot, &found);
        let commands = logged
            .iter()
            .filter(|it| it.kind == ChangeKind::Command && *it.node == *snapshot.node);
        let commands = Vec::from_iter(commands);
        of_files.iter_mut().for_each(|it| it.attribute(&commands));
        let is_known = |it: &Found| of_files.iter().any(|file| file.is_same_setting(it));
        found.extend(
            arguments::changed(incident, snapshot)
                .into_iter()
                .filter(|it| !is_known(it)),
        );
        all.extend(found.into_iter().chain(of_files));
    }
    all.extend(logged);
    let mut differences = compared::differences(incident, vitals, baseline, is_wanted);
    differences.retain(|it| !all.iter().any(|known| known.is_same_setting(it)));
    all.sort_by(|a, b| (a.time(), &a.node, &a.subject).cmp(&(b.time(), &b.node, &b.subject)));
    all.extend(differences);
    all
}

impl Found {
    fn new(
        kind: ChangeKind,
        subject: &str,
        event: String,
        at: Option<Mark>,
        shown: Sighting,
    ) -> Found {
        Found {
            kind,
            node: shown.mark.node.clone(),
            subject: subject.to_owned(),
            event,
            at,
            setting: None,
            before: None,
            after: None,
            content: Content::Unknown,
            is_saved: false,
            by: None,
            way_back: None,
            evidence: vec![shown],
            bearing: None,
        }
    }

    /// One that an item of a snapshot shows.
    fn of_state(
        kind: ChangeKind,
        subject: &str,
        event: String,
        at: Option<Mark>,
        (node, place): (&Snapshot, &Place),
    ) -> Found {
        Found::new(
            kind,
            subject,
            event,
            at,
            Sighting::of_state(&node.node, place, node.taken),
        )
    }

    /// One change for each setting that differs.
    fn by_setting(self, differences: Vec<Difference>, content: &Content) -> Vec<Found> {
        let of = |Difference { own, theirs }: Difference| {
            let values = |side: &[Setting]| {
                let values = Vec::from_iter(side.iter().take(3).map(Setting::value));
                (!values.is_empty()).then(|| values.join(", "))
            };
            let cited = own.iter().take(1).chain(theirs.first());
            Found {
                setting: own
                    .iter()
                    .chain(&theirs)
                    .next()
                    .map(|it| it.name().to_owned()),
                before: values(&theirs),
                after: values(&own),
                content: content.clone(),
                evidence: cited.map(|it| it.sighting.clone()).collect(),
                ..self.clone()
            }
        };
        differences
            .into_iter()
            .take(MOST_SETTINGS)
            .map(of)
            .collect()
    }

    fn time(&self) -> Option<jiff::Timestamp> {
        Some(self.at.as_ref()?.time?.at)
    }

    fn is_same_setting(&self, other: &Found) -> bool {
        self.setting.is_some()
            && (&self.node, &self.setting, &self.after)
                == (&other.node, &other.setting, &other.after)
    }

    /// Finds who changed a file. An editor is started some time before it saves.
    fn attribute(&mut self, commands: &[&Found]) {
        let name = self.subject.rsplit('/').next().unwrap_or_default();
        let is_its = |command: &&&Found| {
            let lead = command
                .at
                .as_ref()
                .zip(self.at.as_ref())
                .and_then(|(a, b)| a.seconds_until(b));
            let mut words = command.subject.split(' ').skip(1);
            lead.is_some_and(|it| (-1.0..900.0).contains(&it))
                && words.any(|it| it == self.subject || it.trim_start_matches("./") == name)
        };
        if let Some(command) = commands.iter().filter(is_its).max_by_key(|it| it.time()) {
            self.by = command.by.clone();
            self.evidence.extend(command.evidence.iter().cloned());
        }
    }

    fn sentence(&self) -> String {
        let shown = |it: &String| quote::cut(&quote::redact(it), LONGEST_VALUE);
        let mut sentence = self.event.clone();
        if let Some(user) = self
            .by
            .as_ref()
            .filter(|_| self.kind != ChangeKind::Command)
        {
            sentence += &format!(" by {user}");
        }
        let Some(name) = &self.setting else {
            return sentence;
        };
        let (before, after) = (
            self.before.as_ref().map(shown),
            self.after.as_ref().map(shown),
        );
        let whole = |value: String| match value.is_empty() {
            true => format!("`{name}`"),
            false => format!("`{name}` with `{value}`"),
        };
        let detail = match (before, after, &self.content) {
            (_, Some(after), Content::Unknown) if after.is_empty() => {
                format!("it now has `{name}`")
            }
            (_, Some(after), Content::Unknown) => format!("`{name}` is now `{after}`"),
            (Some(before), Some(after), Content::ComparedWith(others)) => {
                format!("`{name}` is `{after}`, and `{before}` {others}")
            }
            (None, Some(after), Content::ComparedWith(_)) => {
                format!("only it has {}", whole(after))
            }
            (Some(before), None, Content::ComparedWith(_)) => format!("it lacks {}", whole(before)),
            (Some(before), Some(after), _) => format!("`{name}` was `{before}`, and is `{after}`"),
            (None, Some(after), _) => format!("{} was added", whole(after)),
            (Some(before), None, _) => format!("{} was removed", whole(before)),
            (None, None, _) => return sentence,
        };
        format!("{sentence}: {detail}")
    }

    pub fn to_report(&self) -> Change {
        let clean = |text: &String| quote::cut(&quote::redact(text), 4 * LONGEST_VALUE);
        // Undo the clock correction, so that the time matches those of the cited lines.
        let logged = |mark: &Mark| {
            Sighting {
                mark: mark.clone(),
                ..Sighting::default()
            }
            .cite(None, 1)
            .time
        };
        Change {
            kind: self.kind,
            subject: clean(&self.subject),
            what: clean(&self.sentence()),
            node: node_name(&self.node),
            time: self.at.as_ref().and_then(logged),
            setting: self.setting.as_ref().map(clean),
            before: self.before.as_ref().map(clean),
            after: self.after.as_ref().map(clean),
            by: self.by.as_ref().map(clean),
            bearing: self.bearing,
            evidence: self.evidence.iter().map(|it| it.cite(None, 1)).collect(),
        }
    }
}
