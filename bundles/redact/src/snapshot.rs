//! The command lines of a snapshot's processes and containers.

use std::sync::Arc;

use inquest_model::{Place, Process, Snapshot};

use super::Redactor;
use super::command::{self, Reader};
use super::found::Found;
use super::marker::Kind;

/// Each command that was read, with what is left of it if that is less.
type Known = foldhash::HashMap<String, Option<String>>;

impl Redactor {
    /// Leaves of each command what diagnosis needs. The scanner has yet to see them.
    pub fn commands_of(&self, snapshot: &mut Snapshot) {
        // One process owns many sockets.
        let mut known = Known::default();
        for process in &mut snapshot.processes.items {
            if let Some(clean) = self.command_of(&process.value, &mut process.at, &mut known) {
                process.command = Some(clean);
            }
        }
        for socket in &mut snapshot.sockets.items {
            if let Some(owner) = &mut socket.value.owner
                && let Some(clean) = self.command_of(owner, &mut socket.at, &mut known)
            {
                Arc::make_mut(owner).command = Some(clean);
            }
        }
        for container in &mut snapshot.containers.items {
            let mut reader = Reader::default();
            for word in &mut container.value.command {
                let mut found = Found::default();
                reader.word(word.as_bytes(), &mut |place| {
                    found.add(place, Kind::Argument)
                });
                *word = self.replace(word, &found.settle(word));
            }
        }
    }

    /// The process's redacted command, if that differs. The quoted line in `at` is redacted too.
    fn command_of(&self, process: &Process, at: &mut Place, known: &mut Known) -> Option<String> {
        let command = process.command.as_ref()?;
        let clean = known.entry(command.clone()).or_insert_with(|| {
            let mut found = Found::default();
            let hide = &mut |place| found.add(place, Kind::Argument);
            command::read_shell(command.as_bytes(), &mut Reader::default(), hide);
            let secrets = found.settle(command);
            (!secrets.is_empty()).then(|| self.replace(command, &secrets))
        });
        let command = clean.as_ref()?;
        // A row of `ps` is quoted as it stands, and nothing in it says where its command starts.
        let program = command.split(' ').next().unwrap_or_default();
        if !at.text.starts_with('{')
            && let Some(start) = at.text.find(program)
        {
            at.text.replace_range(start.., command);
        }
        Some(command.clone())
    }
}
