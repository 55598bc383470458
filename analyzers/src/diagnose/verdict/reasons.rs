//! Gives a failure that has been found a more exact class, by its deciding line or a failed check.
//!
//! A reason can only rename a verdict. It never raises one, so a wording as common as "no such
//! file or directory" costs nothing on a node that works.

use inquest_model::components::Role;

use super::naming;
use super::weigh::Candidate;
use crate::diagnose::checks::{Failed, mentions};
use crate::diagnose::components::{Fault, Line, Status};
use crate::diagnose::facts::Facts;
use crate::diagnose::incident::{Incident, may_be_same};
use crate::diagnose::rules::{Class, Reason};
use crate::diagnose::settings;
use crate::diagnose::signals::Level;
use crate::report::{CheckKind, Citation, ComponentState, Confidence};
use crate::wording::quote;

/// What is known of one failure.
pub(super) struct Grounds<'a> {
    pub root: Option<&'a Status>,
    /// The lines that decide it, redacted and without their headers.
    pub lines: Vec<String>,
    /// The failed checks of its node.
    all: Vec<&'a Failed>,
    /// Those of them that explain it.
    pub explaining: Vec<&'a Failed>,
}

impl<'a> Grounds<'a> {
    pub fn of(
        cause: &Candidate<'_>,
        fault: Option<&Fault<'a>>,
        checks: &'a [Failed],
    ) -> Grounds<'a> {
        let root = fault.map(|it| it.root);
        let own = root.into_iter().flat_map(|it| it.lines.iter().enumerate());
        // "failed 5 attempts to update lease" shows the failure, and the error after it says why.
        let is_error = |it: &Line| it.said.level > Level::Info;
        let first_error = root.and_then(|it| it.lines.iter().position(is_error));
        let own = own.filter(|(at, it)| {
            !it.is_noise && (*at == 0 || Some(*at) == first_error || it.said.level == Level::Fatal)
        });
        let cited = cause.found.evidence.iter().take(2);
        let cited = cited.filter(|it| !cause.class.is_general() && !it.text.starts_with("{\""));
        let texts = own
            .map(|(_, it)| &it.said.first.text)
            .chain(cited.map(|it| &it.text));
        let lines = Vec::from_iter(texts.map(|it| quote::gist(&quote::redact(it)).to_owned()));

        let all = Vec::from_iter(
            checks
                .iter()
                .filter(|it| may_be_same(&it.node, &cause.found.node)),
        );
        // A component that is down and logs no reason of its own is explained by its failed check.
        let has_no_reason = |root: &Status| {
            root.is_down()
                && root.state != ComponentState::Stopped
                && !root.is_self_evident
                && !root.lines.iter().any(Line::is_telling)
        };
        let explains = |check: &&Failed| {
            let name = check
                .facts
                .get("name")
                .filter(|_| check.kind == CheckKind::Program);
            let is_its_key = |line: &String| {
                check.kind == CheckKind::Key && line.contains("key") && line.contains("match")
            };
            let is_named = |line: &String| {
                mentions(line, &check.subject)
                    || name.is_some_and(|it| line.contains(&format!("\"{it}")))
                    || name.is_some_and(|it| line.contains(&format!("({it})")))
            };
            let is_own = root.filter(|it| it.component.id == check.component);
            let is_fatal = matches!(
                check.kind,
                CheckKind::File | CheckKind::Program | CheckKind::Key
            );
            let is_unrun = |root: &Status| {
                check.kind == CheckKind::Program && root.how.ends_with("run its program")
            };
            let is_new_version = check.facts.get("earlier_version").is_some();
            lines.iter().any(is_named)
                || is_own.is_some_and(|root| {
                    lines.iter().any(is_its_key)
                        || is_unrun(root)
                        || is_new_version && root.state == ComponentState::Crashing
                        || is_fatal && !check.is_quiet && has_no_reason(root)
                })
                || is_own.is_some_and(|root| {
                    check.kind == CheckKind::Endpoint && !root.lines.iter().any(Line::is_telling)
                })
        };
        let mut explaining = Vec::from_iter(all.iter().copied().filter(explains));
        explaining.sort_by_key(|it| root.is_none_or(|root| root.component.id != it.component));
        Grounds {
            root,
            lines,
            all,
            explaining,
        }
    }

    /// The failed checks that are evidence of it: those that explain it, and those of its component.
    pub fn checks(&self) -> Vec<&'a Failed> {
        let is_own = |it: &&Failed| {
            !it.is_quiet
                && self
                    .root
                    .is_some_and(|root| root.component.id == it.component)
        };
        let mut checks = self.explaining.clone();
        for own in self.all.iter().copied().filter(is_own) {
            if !checks.iter().any(|it| std::ptr::eq(*it, own)) {
                checks.push(own);
            }
        }
        checks
    }

    /// The facts of a reason that fits, and the check that it stands on.
    fn fit(&self, reason: &Reason) -> Option<(Facts, Option<&'a Failed>)> {
        let rule = &reason.rule;
        let is_for = |root: &Status| {
            let mut roles = [&root.component.role]
                .into_iter()
                .chain(&root.component.embeds);
            (rule.roles.is_empty() || roles.any(|it| rule.roles.contains(it)))
                && (rule.states.is_empty() || rule.states.contains(&root.state))
        };
        if !self
            .root
            .map_or(rule.roles.is_empty() && rule.states.is_empty(), is_for)
        {
            return None;
        }
        let is_about_it = |check: &&Failed| {
            self.root.is_none_or(|root| {
                [&*root.component.id, &root.label(), ""].contains(&&*check.component)
            })
        };
        let pool = if rule.pattern.is_some() {
            Vec::from_iter(self.all.iter().copied().filter(is_about_it))
        } else {
            self.explaining.clone()
        };
        let check = match rule.check {
            Some(kind) => Some(pool.into_iter().find(|it| it.kind == kind)?),
            None => None,
        };
        let mut facts = match rule.pattern {
            Some(_) => self.lines.iter().find_map(|line| reason.captures(line))?,
            None => Facts::default(),
        };
        check.iter().for_each(|it| facts.fill_from(&it.facts));
        Some((facts, check))
    }
}

/// The candidate of the best class that has a reason for this failure. Its check joins those that explain it.
pub(super) fn refine<'a>(
    incident: &'a Incident<'_>,
    cause: &Candidate<'a>,
    grounds: &mut Grounds<'_>,
) -> Option<Candidate<'a>> {
    let classes = incident
        .rules
        .classes
        .values()
        .filter(|it| it.refines(cause.class));
    let fitting = Vec::from_iter(classes.filter_map(|class: &'a Class| {
        let fit = |reason| Some((reason, grounds.fit(reason)?));
        Some((class, class.reasons.iter().find_map(fit)?))
    }));
    let stands = |class: &Class| fitting.iter().all(|(other, _)| !other.refines(class));
    let best = fitting.iter().filter(|(class, _)| stands(class));
    let (class, (reason, (facts, check))) =
        best.min_by_key(|(_, (reason, (_, check)))| (reason.rule.indirect, check.is_none()))?;

    let mut found = cause.found.clone();
    found.facts = facts.clone();
    found.facts.fill_from(&cause.found.facts);
    if let Some(root) = grounds.root {
        found.facts.fill_from(&naming::facts(root));
        found.facts.fill_from(&member(incident, root));
        let mut evidence = naming::evidence(root);
        let is_new = |it: &Citation| {
            evidence
                .iter()
                .all(|own| (&own.file, own.line) != (&it.file, it.line))
        };
        found.evidence.retain(is_new);
        evidence.append(&mut found.evidence);
        found.evidence = evidence;
    }
    found.summary = reason.rule.summary.get_ref().clone();
    grounds
        .explaining
        .retain(|it| check.is_none_or(|check| !std::ptr::eq(*it, check)));
    grounds.explaining.splice(..0, *check);
    let ceiling = if reason.rule.indirect {
        Confidence::Medium
    } else {
        Confidence::High
    };
    Some(Candidate {
        class,
        found,
        confidence: cause.confidence.min(ceiling),
        refined: Some(cause.class),
        ..cause.clone()
    })
}

/// What the steps for an etcd member need to know of its manifest.
fn member(incident: &Incident<'_>, root: &Status) -> Facts {
    let manifest = root
        .facts
        .get("configuration")
        .filter(|_| root.component.role == Role::Etcd);
    let manifest = incident.snapshot(&root.node).zip(manifest);
    let settings = manifest.map_or(Vec::new(), |(node, path)| settings::at_path(node, path));
    settings
        .iter()
        .fold(Facts::default(), |facts, it| match it.name() {
            "--name" => facts.with("member_name", it.value()),
            "--initial-advertise-peer-urls" => facts.with("peer_url", it.value()),
            "--data-dir" => facts.with("data_dir", it.value()),
            _ => facts,
        })
}
