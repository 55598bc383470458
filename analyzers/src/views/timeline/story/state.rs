//! The milestones that a snapshot dates.

use inquest_model::{Container, Engine, Place, PodRef, Snapshot, Time};
use jiff::Timestamp;

use super::milestones::{Milestones, boot_event};
use super::row::{Event, Row, Weight};
use super::wordings::exit;
use crate::views::tables::Survey;
use crate::views::tables::grid::span;

struct Rows<'s> {
    snapshot: &'s Snapshot,
    rows: Vec<Row>,
}

/// The rows of one node, less those that its records give.
pub(super) fn rows(snapshot: &Snapshot, survey: &Survey, milestones: &Milestones) -> Vec<Row> {
    let mut rows = Rows {
        snapshot,
        rows: Vec::new(),
    };
    rows.frame(milestones);
    rows.files(snapshot.taken.or(survey.end_of(&snapshot.node)));
    rows.containers(survey, milestones);
    rows.rows
}

impl Rows<'_> {
    fn add(&mut self, at: Option<Timestamp>, place: &Place, event: Event) {
        self.rows
            .extend(at.map(|at| event.row(&self.snapshot.node, Some(Time::exact(at)), place)));
    }

    fn frame(&mut self, milestones: &Milestones) {
        let snapshot = self.snapshot;
        for boot in snapshot
            .boots
            .iter()
            .filter(|boot| !milestones.has_boot(&boot.id))
        {
            self.add(boot.first, &boot.at, boot_event(&boot.id));
        }
        for step in &snapshot.clock_steps {
            let way = if step.seconds < 0.0 {
                "back"
            } else {
                "forward"
            };
            let text = format!(
                "stepped {way} by {}",
                span(step.seconds.abs().round() as u64)
            );
            self.add(
                Some(step.value.at),
                &step.at,
                Event::new(Weight::Frame, "clock steps", "clock", text),
            );
        }
        let collected = Event::new(Weight::Frame, "collections", "snapshot", "collected");
        self.add(snapshot.taken, &snapshot.host.at, collected);
    }

    fn files(&mut self, end: Option<Timestamp>) {
        let snapshot = self.snapshot;
        for manifest in &snapshot.manifests {
            let name = file_name(&manifest.path);
            let event = Event::new(
                Weight::Milestone,
                "manifests written",
                "manifest",
                format!("{name} written"),
            );
            self.add(manifest.modified, &manifest.at, event.of_member(name));
        }
        for certificate in &snapshot.certificates {
            let name = match file_name(&certificate.path) {
                "" => certificate.subject.as_str(),
                name => name,
            };
            let event = Event::new(
                Weight::Trouble,
                "certificates expired",
                "certificate",
                format!("{name} expired"),
            );
            let ended = certificate.not_after.filter(|at| Some(*at) <= end);
            self.add(ended, &certificate.at, event.of_member(name));
        }
        let failures = snapshot
            .service_records
            .iter()
            .filter(|it| it.result.as_deref() == Some("failure"));
        for record in failures {
            let text = format!(
                "stage {} failed",
                record.stage.as_ref().unwrap_or(&record.phase)
            );
            self.add(
                record.time,
                &record.at,
                Event::new(Weight::Trouble, "stages failed", &record.service, text),
            );
        }
    }

    fn containers(&mut self, survey: &Survey, milestones: &Milestones) {
        let snapshot = self.snapshot;
        let has_events = |it: &Container| {
            it.engine == Engine::Podman && milestones.has_container(&snapshot.node, &it.name)
        };
        for container in snapshot.containers.iter().filter(|it| !has_events(it)) {
            let (name, whose) = (
                &container.name,
                detail(container.pod.as_ref(), container.attempt),
            );
            let (at, family, verb) = match container.started {
                Some(started) => (Some(started), "containers started", "started"),
                None => (container.created, "containers created", "created"),
            };
            let event = Event::new(
                Weight::Routine,
                family,
                name,
                format!("container {verb}{whose}"),
            );
            self.add(at, &container.at, event);
            let killed = if container.reason.as_deref() == Some("OOMKilled") {
                ", out of memory"
            } else {
                ""
            };
            self.add(
                container.finished,
                &container.at,
                exit(name, container.exit_code, &format!("{killed}{whose}")),
            );
        }
        for log in survey
            .logs_of(&snapshot.node)
            .filter(|log| !log.in_journal && log.first.is_some())
        {
            let is_dated = |it: &Container| it.started.or(it.created).is_some() && log.is_of(it);
            if !snapshot.containers.iter().any(|it| is_dated(it)) {
                let container = &log.container;
                let text = format!(
                    "container's log begins{}",
                    detail(container.pod.as_ref(), container.attempt)
                );
                let event = Event::new(
                    Weight::Routine,
                    "container logs begin",
                    &container.name,
                    text,
                );
                self.rows
                    .push(event.row(&snapshot.node, log.first, &log.place));
            }
        }
    }
}

fn detail(pod: Option<&PodRef>, attempt: Option<u32>) -> String {
    let pod = pod.map(|pod| format!(", in pod {}", pod.name));
    let attempt = attempt
        .filter(|attempt| *attempt > 0)
        .map(|attempt| format!(", attempt {attempt}"));
    pod.into_iter().chain(attempt).collect()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
