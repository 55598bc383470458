//! The lines that start an output: a shell's prompt with a typed command, or a tool's heading.

use inquest_model::{ContainerId, ContainerLog, Origin};

use crate::commands::Invocation;
use crate::text::lines::head;
use crate::text::prefix::is_host;
use crate::text::shape::{self, Shape};

/// No prompt is longer than this.
const LONGEST: usize = 200;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Prompt<'a> {
    pub host: Option<&'a str>,
    /// Empty after a heading.
    pub command: &'a str,
    /// What a heading says of the log below it.
    pub origin: Option<Origin>,
}

impl<'a> Prompt<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        Prompt::shell(line)
            .or_else(|| Prompt::sign(line))
            .or_else(|| heading(line))
            .or_else(|| unprompted(line))
    }

    /// A prompt that cannot be mistaken, even in the middle of a line.
    pub fn shell(line: &'a str) -> Option<Self> {
        let start = head(line, LONGEST);
        let end = start.find(['#', '$', '%'])?;
        let (before, command) = (&line[..end], &line[end + 1..]);
        // An environment's name may come first: `(venv) `.
        let before = match before
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(") "))
        {
            Some((name, rest)) if !name.contains(' ') => rest,
            _ => before,
        };
        let host = match before.trim_end().strip_prefix('[') {
            Some(inside) => bracketed(inside.strip_suffix(']')?)?,
            None if command.is_empty() || command.starts_with(' ') => plain(before)?,
            None => return None,
        };
        Some(Prompt::typed(host, command))
    }

    /// `$ `, `# ` and their like. Each also has other uses, so a command must follow.
    pub fn sign(line: &'a str) -> Option<Self> {
        let command = match line.strip_prefix("PS ") {
            Some(rest) => rest.split_once("> ")?.1,
            None => line
                .strip_prefix(['$', '#', '%', '❯', '➜', 'λ'])?
                .trim_start()
                .trim_start_matches("~ "),
        };
        // zsh's themes show the folder and its branch: `shop git:(main) ✗ `.
        let command = head(command, LONGEST)
            .split_once(" git:(")
            .filter(|(folder, _)| !folder.contains(' '))
            .and_then(|_| command.split_once(") "))
            .map_or(command, |(_, typed)| typed.trim_start_matches("✗ "));
        let first = command.split(' ').next()?;
        let is_any_command = line.starts_with("$ ") && !first.starts_with(char::is_uppercase);
        (is_any_command
            || line == "$"
            || Invocation::is_program(first)
            || command.starts_with("for "))
        .then(|| Prompt::typed(None, command))
    }

    fn typed(host: Option<&'a str>, command: &'a str) -> Self {
        Prompt {
            host,
            command: command.trim(),
            origin: None,
        }
    }
}

/// The host in `user@host dir` or `host dir`.
fn bracketed(inside: &str) -> Option<Option<&str>> {
    let words = inside.split(' ');
    if words.clone().count() > 4 || inside.contains([']', '[']) {
        return None;
    }
    let host = words.clone().find_map(|word| Some(word.split_once('@')?.1));
    let host = host.or_else(|| {
        Some(
            inside
                .split_once(' ')
                .filter(|(_, dir)| !dir.contains(' '))?
                .0,
        )
    })?;
    Some(host.split(':').next().filter(|host| is_host(host)))
}

/// The host in `user@host:dir`, `user@host dir `, `host:~ `, `host ~ ` or `sh-4.4`.
fn plain(before: &str) -> Option<Option<&str>> {
    let is_shell = ["sh-", "bash-", "-bash-", "-sh-"].iter().any(|shell| {
        before
            .strip_prefix(shell)
            .is_some_and(|version| version.parse::<f32>().is_ok())
    });
    let is_directory =
        |word: &str| word.starts_with(['~', '/']) && !word.starts_with("//") && !word.contains(' ');
    if is_shell || is_directory(before.trim_end()) && before.ends_with(' ') {
        return Some(None);
    }
    let (login, directory) = before
        .trim_end()
        .split_once([':', ' '])
        .unwrap_or((before, ""));
    let host = match login.split_once('@') {
        Some((user, host)) if is_host(user) && !directory.contains(' ') => host,
        None if is_directory(directory) && (directory.starts_with('~') || before.contains(':')) => {
            login
        }
        _ => return None,
    };
    Some(Some(host).filter(|host| is_host(host)))
}

/// A command that is given without its prompt.
fn unprompted(line: &str) -> Option<Prompt<'_>> {
    let (program, arguments) = line.split_once(' ')?;
    let is_typed = Invocation::is_program(program)
        && !program.starts_with('/')
        && !arguments.contains(": ")
        && !arguments.starts_with(' ')
        && !shape::is_row(line)
        && (arguments.contains(" -")
            || arguments.starts_with('-')
            || arguments.split(' ').count() <= 3)
        && (program.starts_with("./")
            || shape::of(&line.replace(" get ", " ").replace(':', "")) < Shape::Sentence);
    is_typed.then(|| Prompt::typed(None, line))
}

/// The headings of `watch`, Ansible, `minikube logs` and `tail`.
fn heading(line: &str) -> Option<Prompt<'_>> {
    if let Some(rest) = line.strip_prefix("Every ") {
        let (_, rest) = rest
            .split_once("s: ")
            .filter(|(period, _)| period.parse::<f32>().is_ok())?;
        let (command, right) = rest.split_once("  ").unwrap_or((rest, ""));
        let host = right.trim().split_once(": ").map(|(host, _)| host);
        return Some(Prompt::typed(host.filter(|host| is_host(host)), command));
    }
    if line.ends_with("=>") {
        let host = line.split_once(": [")?.1.split([']', ' ']).next();
        return Some(Prompt::typed(host.filter(|host| is_host(host)), ""));
    }
    let title = line.strip_prefix("==> ")?.strip_suffix(" <==")?;
    let origin = title.split_once(" [").map(|(name, id)| {
        Origin::Container(ContainerLog {
            name: name.to_owned(),
            id: Some(ContainerId(id.trim_matches([']', '"']).to_owned())),
            ..ContainerLog::default()
        })
    });
    Some(Prompt {
        origin,
        ..Prompt::default()
    })
}
