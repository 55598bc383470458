//! The attempts of one unit or container: where each begins, and how it ends.

use std::cell::OnceCell;
use std::sync::Arc;

use inquest_model::components::Component;
use inquest_model::{ContainerLog, Coverage, Origin, Pid, Stream};

use super::supervisors::UnitEvent;
use super::{Attempt, How, Words};
use crate::diagnose::episodes::{Mark, Sighting};
use crate::diagnose::rules::Rules;
use crate::diagnose::signals::Level;

/// The attempts of one life that are kept.
const MOST_ATTEMPTS: usize = 5;
/// How many lines of nameless text are searched for a phrase that identifies the program.
const SIGNED_WITHIN: u64 = 2000;
/// An attempt that lasted this many seconds had worked, so its end starts an outage.
pub(crate) const LONG_LIVED: f64 = 120.0;

/// Whose attempts they are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Subject {
    /// A component as a program of the host, by its id.
    Program(String),
    /// Any other service, without `.service`.
    Unit(String),
    Container {
        pod: String,
        name: String,
    },
    /// What the kubelet and the runtime say of a pod.
    Pod(String),
    /// A block of text that names no writer, by its stream.
    Nameless(u32),
}

pub(crate) struct Life {
    pub node: Arc<str>,
    pub subject: Subject,
    pub component: Option<Arc<Component>>,
    /// For text that names no writer: the first component whose sign is in it.
    pub signer: Option<Arc<Component>>,
    /// The unit that systemd called it, without `.service`.
    pub unit: Option<String>,
    pub coverage: Coverage,
    /// Oldest first.
    pub attempts: Vec<Attempt>,
    /// The failures since it last worked, and the first of them.
    pub failures: u64,
    pub outage: Option<Mark>,
    /// systemd has scheduled a restart, so the next exit belongs to a new attempt.
    pub(super) is_due: bool,
}

impl Life {
    /// Takes a record of its own.
    pub fn hear(
        &mut self,
        rules: &Rules,
        stream: &Stream,
        mark: &Mark,
        pid: Option<Pid>,
        words: Words<'_>,
        level: Level,
    ) {
        if matches!(self.subject, Subject::Nameless(_))
            && self.signer.is_none()
            && mark.position < SIGNED_WITHIN
        {
            self.signer = rules.signer_of(words.text).cloned();
        }
        let container = match &stream.origin {
            Origin::Container(log) => Some(log),
            _ => None,
        };
        (self.current(mark, container, pid, words.text)).hear(mark, words, level);
    }

    /// Takes what the kubelet or the runtime says of its pod.
    pub fn hear_complaint(&mut self, mark: &Mark, words: Words<'_>, level: Level) {
        if self.attempts.is_empty() {
            self.attempts.push(Attempt::starting(mark, None));
        }
        self.attempts[0].hear(mark, words, level);
    }

    pub fn last(&self) -> &Attempt {
        &self.attempts[self.attempts.len() - 1]
    }

    /// The attempt that a record belongs to. A container's log is one; a program's ends with its
    /// exit, or with its last words where systemd's lines are missing.
    fn current(
        &mut self,
        mark: &Mark,
        container: Option<&ContainerLog>,
        pid: Option<Pid>,
        text: &str,
    ) -> &mut Attempt {
        let goes_on = self.attempts.last().is_some_and(|last| {
            if last.last.stream != mark.stream {
                let is_later = !last.last.is_after(mark) && last.end.is_none();
                let is_numbered =
                    container.is_none_or(|it| it.id.is_some() || it.attempt.is_some());
                return last.container.as_ref() == container && is_later && is_numbered;
            }
            // journald may give a program's last lines after systemd's word of its exit.
            let is_same_process = pid.is_some() && pid == last.pid;
            let is_late = || last.last.seconds_until(mark).is_some_and(|it| it < 1.0);
            match &last.end {
                // A program that is told to stop goes on for a while.
                Some(end) if end.how == How::Stopped => {
                    is_same_process || self.coverage != Coverage::Excerpt
                }
                Some(_) => is_same_process && is_late(),
                None if pid.is_some() => is_same_process || !last.has_died(),
                // After a fatal line, a later line with a log header comes from a new process.
                None => !last.has_died() || is_late() || !Level::is_stated(text),
            }
        });
        if !goes_on {
            if let Some(last) = self
                .attempts
                .last()
                .filter(|it| it.end.is_none() && it.has_died())
            {
                let at = last.last.clone();
                self.fail(&at);
            }
            self.begin(mark, container);
        }
        let index = self.attempts.len() - 1;
        self.attempts[index].pid = pid.or(self.attempts[index].pid);
        &mut self.attempts[index]
    }

    fn begin(&mut self, mark: &Mark, container: Option<&ContainerLog>) {
        self.is_due = false;
        if self.attempts.len() == MOST_ATTEMPTS {
            // Files come in any order, and the oldest attempt is the one to lose.
            if self
                .attempts
                .iter()
                .any(|it| it.first.stream != mark.stream)
            {
                self.sort();
            }
            self.attempts.remove(0);
        }
        self.attempts
            .push(Attempt::starting(mark, container.cloned()));
    }

    pub(super) fn sort(&mut self) {
        let stream = self.attempts.first().map(|it| it.first.stream);
        if self
            .attempts
            .iter()
            .any(|it| Some(it.first.stream) != stream)
        {
            self.attempts.sort_by(|a, b| a.first.order(&b.first));
        }
    }

    fn fail(&mut self, at: &Mark) {
        if self
            .attempts
            .last()
            .is_none_or(|it| it.seconds() > LONG_LIVED)
        {
            (self.failures, self.outage) = (0, None);
        }
        self.failures += 1;
        self.outage.get_or_insert_with(|| at.clone());
    }

    pub(super) fn supervise(&mut self, event: UnitEvent, mark: &Mark, text: &str) {
        let is_open = self.attempts.last().is_some_and(|it| it.end.is_none());
        let how = match event {
            UnitEvent::Starting | UnitEvent::Started if !is_open => return self.begin(mark, None),
            UnitEvent::Starting if self.last().is_started => return self.begin(mark, None),
            UnitEvent::Starting => return,
            UnitEvent::Started => {
                return self
                    .attempts
                    .iter_mut()
                    .rev()
                    .take(1)
                    .for_each(|it| it.is_started = true);
            }
            UnitEvent::Restarts(count) => {
                // In an excerpt, the restart counter may be the only sign that the unit failed.
                if count > 1 && self.failures == 0 && (is_open || self.attempts.is_empty()) {
                    self.supervise(UnitEvent::Ends(How::Failed), mark, text);
                }
                self.is_due = !is_open || self.last().end.is_some();
                return self.failures = self.failures.max(count);
            }
            UnitEvent::Complains => {
                if self.attempts.is_empty() || self.is_due {
                    self.begin(mark, None);
                }
                let last = self.attempts.len() - 1;
                // systemd's complaints while it cleans up after an exit are not the cause of the
                // exit.
                let is_after_exit = self
                    .last()
                    .end
                    .as_ref()
                    .is_some_and(|it| it.how == How::Failed);
                let level = if is_after_exit {
                    Level::Warning
                } else {
                    Level::Fatal
                };
                let key = &OnceCell::new();
                return self.attempts[last].hear(mark, Words { text, key }, level);
            }
            UnitEvent::Ends(how) => how,
        };
        if !is_open {
            // systemd logs one exit in several lines: skip the repeats. A failed dependency or a
            // scheduled restart is a new attempt, though no start was logged.
            let is_new = how == How::Dependency || self.is_due && how != How::Stopped;
            if !self.attempts.is_empty() && !is_new {
                return;
            }
            self.begin(mark, None);
        }
        let last = self.attempts.len() - 1;
        self.attempts[last].last.move_to(mark);
        match how {
            How::Stopped | How::Finished => (self.failures, self.outage) = (0, None),
            _ => self.fail(mark),
        }
        self.attempts[last].end_with(how, Sighting::of_line(mark, text));
    }
}
