//! One row of an export: its message, its time, and what its labels say of the writer.

use inquest_model::{ContainerLog, PodRef};
use serde::{Deserialize, Serialize};

use crate::calendar::Stamp;
use crate::text::lines::{MAX_LINE, head};
use crate::text::prefix::{self, Entry, Form};
use crate::text::shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Column {
    Message,
    Time,
    Host,
    Unit,
    Program,
    Pid,
    Container,
    Pod,
    Namespace,
}

/// The names that log stores and their agents give each column, the surest first.
const NAMES: [(Column, &[&str]); 9] = [
    (
        Column::Message,
        &["raw", "line", "log", "message", "textpayload"],
    ),
    (
        Column::Time,
        &[
            "realtime_timestamp",
            "tsns",
            "timestamp",
            "time",
            "ts",
            "date",
        ],
    ),
    (
        Column::Host,
        &["node_name", "nodename", "hostname", "host", "node"],
    ),
    (Column::Unit, &["systemd_unit", "unit"]),
    (Column::Program, &["syslog_identifier", "ident"]),
    (Column::Pid, &["pid"]),
    (Column::Container, &["container_name", "container"]),
    (Column::Pod, &["pod_name", "pod"]),
    (Column::Namespace, &["namespace_name", "namespace"]),
];

/// No name of a host, a unit or a pod is longer.
const LONGEST_LABEL: usize = 256;

/// A column, and how sure its name is: the lower, the surer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field(pub Column, pub u8);

impl Field {
    /// Of `_time`, `@message` or `kubernetes.pod_name`, in any letter case.
    pub fn named(name: &str) -> Option<Field> {
        let name = name.trim().trim_end_matches(".name");
        let name = name.rsplit('.').next()?.trim_start_matches(['_', '@']);
        NAMES.iter().find_map(|(column, names)| {
            let rank = names.iter().position(|it| it.eq_ignore_ascii_case(name))?;
            Some(Field(*column, rank as u8))
        })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Row {
    /// Where its message stands in the file.
    pub line: u64,
    values: [Option<(u8, String)>; NAMES.len()],
}

impl Row {
    pub fn get(&self, column: Column) -> Option<&str> {
        let (_, value) = self.values[column as usize].as_ref()?;
        Some(value)
    }

    pub fn set(&mut self, Field(column, rank): Field, value: &str, line: u64) {
        let slot = &mut self.values[column as usize];
        let is_weaker = slot.as_ref().is_some_and(|(known, _)| *known < rank);
        if is_weaker || value.is_empty() || column == Column::Time && stamp(value).is_none() {
            return;
        }
        let longest = match column {
            Column::Message => {
                self.line = line;
                MAX_LINE
            }
            _ => LONGEST_LABEL,
        };
        *slot = Some((rank, head(value, longest).to_owned()));
    }

    /// What the rows inside this one take from it.
    pub fn labels(&self) -> Row {
        let mut labels = Row::default();
        let first = Column::Host as usize;
        labels.values[first..].clone_from_slice(&self.values[first..]);
        labels
    }

    /// Takes over all that a row inside its message says.
    pub fn merge(&mut self, inner: Row) {
        for (own, inner) in self.values.iter_mut().zip(inner.values) {
            *own = inner.or(own.take());
        }
    }

    pub fn message(&self) -> &str {
        self.get(Column::Message).unwrap_or_default()
    }

    pub fn stamp(&self) -> Option<Stamp> {
        stamp(self.get(Column::Time)?)
    }

    /// Whether it carries another program's line. A program's own JSON has a message too, but its
    /// other fields are a part of what it says.
    pub fn wraps_a_line(&self) -> bool {
        let is_of_a_container = [Column::Container, Column::Pod, Column::Namespace]
            .iter()
            .all(|column| self.get(*column).is_some());
        let has_writer = is_of_a_container || self.unit().is_some();
        shape::is_log(self.message()) || has_writer && !self.message().is_empty()
    }

    fn unit(&self) -> Option<&str> {
        self.get(Column::Unit).filter(|name| prefix::is_unit(name))
    }

    pub fn container(&self) -> Option<ContainerLog> {
        let label = |column| self.get(column).unwrap_or_default().to_owned();
        let pod = self.get(Column::Pod).map(|name| PodRef {
            namespace: label(Column::Namespace),
            name: name.to_owned(),
            ..PodRef::default()
        });
        // The journal's rows may carry the labels of the agent that sent them.
        let is_its = self.unit().is_none() && self.get(Column::Container).is_some();
        is_its.then(|| ContainerLog {
            name: label(Column::Container),
            pod,
            ..ContainerLog::default()
        })
    }

    /// The entry of one line of its message. What the line says of itself goes before the labels.
    pub fn entry<'a>(&'a self, line: &'a str) -> Entry<'a> {
        let entry = Entry {
            form: Form::Runtime,
            stamp: self.stamp(),
            ..Entry::bare(line)
        };
        let entry = entry.unwrapped();
        let host = self.get(Column::Host).filter(|host| prefix::is_host(host));
        let program = (self.get(Column::Program)).or(self.unit().map(prefix::program_of_unit));
        let pid = || self.get(Column::Pid)?.parse().ok().map(inquest_model::Pid);
        Entry {
            host: entry.host.or(host),
            unit: entry.unit.or(self.unit()),
            program: entry.program.or(program),
            pid: entry.pid.or_else(pid),
            ..entry
        }
    }
}

fn stamp(text: &str) -> Option<Stamp> {
    let (stamp, _) = Stamp::iso(text).or_else(|| Stamp::epoch(text))?;
    Some(stamp)
}
