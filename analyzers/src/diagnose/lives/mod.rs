//! The last attempts of each unit and container, and what each said before it ended.
//!
//! Nothing here knows an error's wording. That is what lets the verdict quote a failure that no
//! rule has met.

mod attempt;
mod life;
mod supervisors;

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use inquest_model::components::{Component, Role, Table};
use inquest_model::{Coverage, Origin, Record, Stream};

pub(crate) use self::attempt::{Attempt, How, Said, Words};
pub(crate) use self::life::{LONG_LIVED, Life, Subject};
pub(crate) use self::supervisors::pod_named_in;
use crate::diagnose::episodes::Mark;
use crate::diagnose::signals::{Writer, component_of};

/// The most lives that are followed, and the most of those that belong to no known component.
const MOST_LIVES: usize = 6000;
const MOST_OTHERS: usize = 1000;

#[derive(Default)]
pub(crate) struct Lives {
    all: Vec<Life>,
    known: HashMap<(Arc<str>, Subject), usize>,
    others: usize,
}

impl Lives {
    /// The life that a writer's records belong to, if it is one that is followed.
    pub fn of_writer(
        &mut self,
        table: &Table,
        stream: &Stream,
        record: &Record<'_>,
        writer: Writer,
    ) -> Option<usize> {
        let component = component_of(table, stream, record);
        // `kubectl logs` often names only the pod.
        if let (Origin::Container(log), Writer::Unknown) = (&stream.origin, writer)
            && let Some(pod) = &log.pod
            && let Some(own) = table.of_pod(&pod.name, "")
        {
            let (pod, name) = (pod.name.clone(), own.containers.first()?.clone());
            return self.find(
                record.node,
                Subject::Container { pod, name },
                Some(Arc::clone(own)),
                stream.coverage,
            );
        }
        let subject = match (&stream.origin, &component) {
            (Origin::Container(log), _) if writer != Writer::Unknown => {
                let pod = log.pod.as_ref().map_or("", |pod| &pod.name);
                let is_static = !record.node.is_empty() && pod.ends_with(record.node);
                if component.is_none() && !is_static && table.of_pod(pod, record.node).is_none() {
                    return None;
                }
                Subject::Container {
                    pod: pod.to_owned(),
                    name: log.name.clone(),
                }
            }
            _ if matches!(writer, Writer::Systemd | Writer::Kernel) => return None,
            // conmon's lines are the runtime's, and tell nothing of its process.
            (_, Some(_))
                if record.unit.is_some_and(|it| it.ends_with(".scope"))
                    && writer == Writer::Runtime =>
            {
                return None;
            }
            (_, Some(it)) if !it.is_command => Subject::Program(it.id.clone()),
            _ => match (record.unit, record.program) {
                (Some(unit), _) => {
                    let unit = unit.strip_suffix(".service")?;
                    return self.of_unit(table, record.node, unit, stream.coverage);
                }
                (None, Some(program)) if stream.coverage != Coverage::Excerpt => {
                    Subject::Unit(program.trim_end_matches(".sh").to_owned())
                }
                _ => Subject::Nameless(stream.id),
            },
        };
        let component = component.filter(|it| !it.is_command);
        self.find(record.node, subject, component, stream.coverage)
    }

    fn of_unit(
        &mut self,
        table: &Table,
        node: &str,
        unit: &str,
        coverage: Coverage,
    ) -> Option<usize> {
        let component = table.of_unit(unit).filter(|it| it.role != Role::Host);
        let subject = match component {
            Some(component) => Subject::Program(component.id.clone()),
            None => Subject::Unit(unit.to_owned()),
        };
        let index = self.find(node, subject, component.cloned(), coverage)?;
        self.all[index].unit = Some(unit.to_owned());
        Some(index)
    }

    fn find(
        &mut self,
        node: &str,
        subject: Subject,
        component: Option<Arc<Component>>,
        coverage: Coverage,
    ) -> Option<usize> {
        let key = (Arc::from(node), subject);
        if let Some(&index) = self.known.get(&key) {
            return Some(index);
        }
        let is_other = component.is_none();
        if self.all.len() == MOST_LIVES || is_other && self.others == MOST_OTHERS {
            return None;
        }
        self.others += usize::from(is_other);
        self.all.push(Life {
            node: Arc::clone(&key.0),
            subject: key.1.clone(),
            component,
            signer: None,
            unit: None,
            coverage,
            attempts: Vec::with_capacity(1),
            failures: 0,
            outage: None,
            is_due: false,
        });
        self.known.insert(key, self.all.len() - 1);
        Some(self.all.len() - 1)
    }

    /// Takes a record if it is systemd's word on a unit, and says whether it is.
    pub fn hear_of_unit(
        &mut self,
        table: &Table,
        stream: &Stream,
        mark: &Mark,
        record: &Record<'_>,
    ) -> bool {
        let Some((unit, event)) = supervisors::unit_event(record) else {
            return false;
        };
        if let Some(life) = self.of_unit(table, record.node, unit, stream.coverage) {
            self.all[life].supervise(event, mark, record.text);
        }
        true
    }

    /// The life of the pod that a line of the kubelet's or the runtime's is about, if it matters.
    pub fn of_pod(&mut self, table: &Table, stream: &Stream, record: &Record<'_>) -> Option<usize> {
        let pod = supervisors::pod_named_in(record.text)?;
        let component = table.of_pod(pod, record.node).cloned();
        if component.is_none() && (record.node.is_empty() || !pod.ends_with(record.node)) {
            return None;
        }
        let subject = Subject::Pod(pod.to_owned());
        self.find(record.node, subject, component, stream.coverage)
    }

    /// In an order that does not depend on that of the files.
    pub fn finish(mut self, correct: impl Fn(&mut Mark)) -> Vec<Life> {
        for life in &mut self.all {
            life.outage.iter_mut().for_each(&correct);
            life.attempts.iter_mut().for_each(|it| it.correct(&correct));
            life.sort();
        }
        self.all.retain(|life| !life.attempts.is_empty());
        self.all.sort_by(|a, b| {
            let first = |life: &Life| life.attempts[0].first.clone();
            let is_nameless = |life: &Life| matches!(life.subject, Subject::Nameless(_));
            a.node
                .cmp(&b.node)
                .then_with(|| match is_nameless(a) && is_nameless(b) {
                    true => first(a).order(&first(b)),
                    false => a.subject.cmp(&b.subject),
                })
        });
        self.all
    }
}

impl Index<usize> for Lives {
    type Output = Life;

    fn index(&self, life: usize) -> &Life {
        &self.all[life]
    }
}

impl IndexMut<usize> for Lives {
    fn index_mut(&mut self, life: usize) -> &mut Life {
        &mut self.all[life]
    }
}
