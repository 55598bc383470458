//! A pod that should run, and has no container.

use super::{Pod, STARTS_WITHIN};
use crate::diagnose::components::Status;
use crate::diagnose::episodes::{Mark, Sighting};
use crate::diagnose::lives::Subject;
use crate::diagnose::signals::Level;
use crate::report::ComponentState as State;

impl Pod<'_> {
    /// It should run, and has no container, or only those of a pod that is gone.
    pub(super) fn absent(&self) -> Option<Status> {
        // While the runtime is down its list is partial, so a failed probe must show the absence.
        if !(self.snapshot.containers.is_whole() || self.is_refusing()) || !self.node.is_live() {
            return None;
        }
        let Some(manifest) = self.manifest else {
            let proof = self
                .snapshot
                .certificates
                .iter()
                .find(|it| self.component.expected_with.contains(&it.path))?;
            let how = "does not run: its manifest is missing from the kubelet's staticPodPath";
            let mut status = self.new_status(State::Stopped, how, &proof.at);
            status.shown.1 = format!(
                "the node has {}, so it should run {}",
                proof.path,
                self.component.name()
            );
            status.since = self
                .node
                .moment(self.attempts.first().and_then(|it| it.finished));
            return Some(status);
        };
        let mut status = self.new_status(State::NotStarted, "never starts", &manifest.at);
        status.shown.1 = format!("{} has no running container", manifest.path);
        let kubelet = self
            .snapshot
            .units
            .iter()
            .find(|it| it.name == "kubelet.service")
            .and_then(|it| it.since);
        let boot = self.node.incident.nodes[self.node.name].boot.clone();
        status.since = [self.node.moment(manifest.modified), boot]
            .into_iter()
            .flatten()
            .max_by(Mark::order);
        let is_init = |subject: &Subject| matches!(subject, Subject::Container { pod, name } if self.component.has_pod(pod) && manifest.init_containers.contains(name));
        let inits = self.node.lives.iter().filter(|life| is_init(&life.subject));
        let init = inits
            .map(|life| life.last())
            .max_by(|a, b| a.first.order(&b.first));
        // What an init container waits for is nearer to the cause than what the kubelet says of it.
        let mut lines = self.complaints(status.since.as_ref(), if init.is_some() { -5 } else { 0 });
        if let Some(error) = &manifest.error {
            lines.add_text(
                Sighting {
                    text: format!("{}: {error}", manifest.path),
                    ..self.node.sighting(&manifest.at)
                },
                Level::Fatal,
                0,
            );
        }
        if let Some(init) = init {
            lines.add_attempts([init], None);
            status.how = "never starts: its init container does not finish".into();
        }
        lines.add_mentions(self.node, &manifest.path);
        status.lines = lines.best();
        let due = self.node.age_of(manifest.modified.max(kubelet));
        if status.lines.iter().all(|it| it.is_noise || it.is_vague)
            && due.is_some_and(|age| age < STARTS_WITHIN)
        {
            (status.state, status.how) = (State::Starting, "is starting".into());
        }
        Some(status)
    }
}
