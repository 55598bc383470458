//! `systemctl status`, `list-units` and `--failed`, and `journalctl --list-boots`.

use inquest_model::{Boot, Pid, Process, Unit};

use super::invocation::unit_name;
use super::{Family, Line, Output};
use crate::calendar::{Side, Stamp};

pub(super) const FAMILY: Family = Family { starts, read };

const KINDS: [&str; 10] = [
    "service", "socket", "mount", "scope", "timer", "target", "slice", "path", "swap", "device",
];

const FIELDS: [&str; 18] = [
    "Loaded:",
    "Drop-In:",
    "Active:",
    "Docs:",
    "Process:",
    "Main PID:",
    "Tasks:",
    "Memory:",
    "CPU:",
    "CGroup:",
    "Status:",
    "TriggeredBy:",
    "Condition:",
    "Invocation:",
    "Mem peak:",
    "IO:",
    "Duration:",
    "Cntrl PID:",
];

fn starts(words: &[&str]) -> bool {
    matches!(words, ["●" | "×" | "○", name, ..] if is_unit(name))
        || matches!(
            words,
            ["Loaded:", "loaded", ..]
                | [
                    "Active:",
                    "active" | "activating" | "failed" | "inactive",
                    ..
                ]
        )
}

fn read(output: &mut Output<'_>) -> Option<usize> {
    if let [count, "loaded", "units", "listed.", ..] = output.words {
        return count.parse::<u32>().ok().map(|_| 1);
    }
    if let Some(table) = output.table(|words| words.starts_with(&["UNIT", "LOAD"]), unit_row) {
        // Each form of the list leaves some units out.
        return Some(table.whole_only_if(false).add_to(output));
    }
    if let Some(table) = output.table(|words| words.starts_with(&["IDX", "BOOT"]), boot_row) {
        for line in &output.lines[..table.lines] {
            for stamp in stamps(&line.text) {
                output.hints.local(&stamp, Side::Around);
            }
        }
        return Some(table.add_to(output));
    }
    status(output)
}

fn is_unit(word: &str) -> bool {
    word.rsplit_once('.')
        .is_some_and(|(_, kind)| KINDS.contains(&kind))
}

/// The words after the dot that shows a unit's state, however a terminal or an encoding left it.
fn after_dot<'w, 't>(words: &'w [&'t str]) -> &'w [&'t str] {
    match words {
        [dot, rest @ ..] if dot.chars().count() <= 3 => rest,
        _ => words,
    }
}

fn unit_row(words: &[&str]) -> Option<Unit> {
    let [name, "loaded" | "not-found" | "masked", active, sub, ..] = after_dot(words) else {
        return None;
    };
    is_unit(name).then(|| Unit {
        name: (*name).to_owned(),
        active: (*active).to_owned(),
        sub: (*sub).to_owned(),
        ..Unit::default()
    })
}

fn boot_row(words: &[&str]) -> Option<Boot> {
    let [index, id, rest @ ..] = words else {
        return None;
    };
    if index.parse::<i32>().is_err() || id.len() != 32 {
        return None;
    }
    let times = stamps(&rest.join(" "));
    Some(Boot {
        id: (*id).to_owned(),
        first: times.first()?.instant(),
        last: times.get(1).and_then(Stamp::instant),
    })
}

/// The times in a line. Older versions put a dash between two.
fn stamps(text: &str) -> Vec<Stamp> {
    let text = format!(" {}", text.replace('—', " "));
    let starts = text.match_indices(' ').map(|(space, _)| &text[space + 1..]);
    starts
        .filter_map(|text| Some(Stamp::systemd(text)?.0))
        .collect()
}

fn status(output: &mut Output<'_>) -> Option<usize> {
    let is_field = |line: &Line| FIELDS.iter().any(|field| line.text.starts_with(field));
    let first = output.lines.first()?;
    let name = match after_dot(output.words) {
        [name] | [name, "-", ..] if is_unit(name) => (*name).to_owned(),
        _ if is_field(first) && output.ran("systemctl") => {
            unit_name(output.command?.operands().nth(1)?)
        }
        _ => return None,
    };
    let is_part = |line: &&Line| {
        is_field(line)
            || line.indent > first.indent && !line.after_blank
            || ["└", "├", "│", "`-", "|-", "http", "man:"]
                .iter()
                .any(|start| line.text.starts_with(start))
    };
    let lines = &output.lines[..1 + output.lines[1..].iter().take_while(is_part).count()];
    let field = |name: &str| {
        let mut fields = lines
            .iter()
            .rev()
            .filter_map(|line| Some((line, line.text.split_once(name)?.1.trim())));
        fields.next()
    };
    let (line, state) = field("Active:")?;
    let between = |text: &str, open: &str, close: &[char]| {
        Some(text.split_once(open)?.1.split(close).next()?.to_owned())
    };
    let active = state.split(' ').next()?;
    let since = state
        .split_once("since ")
        .and_then(|(_, since)| Stamp::dated(since));
    let main = field("Main PID:").map(|(_, main)| main);
    let ended = main
        .into_iter()
        .chain(field("Process:").map(|(_, process)| process));
    let unit = Unit {
        active: active.to_owned(),
        sub: between(state, "(", &[')'])
            .filter(|sub| !sub.starts_with("Result"))
            .unwrap_or_else(|| active.to_owned()),
        result: between(state, "(Result: ", &[')']),
        enabled: field("Loaded:")
            .and_then(|(_, loaded)| between(loaded, "; ", &[';', ')']))
            .map(|state| state != "disabled"),
        since: since.and_then(|(stamp, _)| stamp.instant()),
        main_pid: main
            .filter(|main| !main.contains("code="))
            .and_then(|main| main.split(' ').next()?.parse().ok())
            .map(Pid),
        exit_status: ended
            .into_iter()
            .find_map(|text| between(text, "status=", &['/', ')'])?.parse().ok()),
        name: name.clone(),
        ..Unit::default()
    };
    if let Some((stamp, _)) = since {
        output.hints.local(&stamp, Side::Around);
    }
    // A failed `ExecStartPre` says more than the unit's state does.
    let has_failed = |line: &&Line| {
        line.text.contains(" ExecStartPre=")
            && line.text.contains("status=")
            && !line.text.contains("status=0")
    };
    let failed = lines.iter().find(has_failed).filter(|_| active != "active");
    let at = output.place(failed.unwrap_or(line));
    output.add(unit, at);
    // The tree of a slice shows the processes of other units.
    for line in lines.iter().filter(|_| name.ends_with(".service")) {
        if let Some(process) = process_in_tree(&line.text, &name) {
            let at = output.place(line);
            output.add(process, at);
        }
    }
    Some(lines.len())
}

/// `└─277 /usr/bin/kubelet --config=…`
fn process_in_tree(text: &str, unit: &str) -> Option<Process> {
    let (pid, command) = text
        .trim_start_matches(['└', '├', '│', '─', '`', '|', '-', ' '])
        .split_once(' ')?;
    Some(Process {
        pid: Pid(pid.parse().ok()?),
        name: command
            .split(' ')
            .next()?
            .rsplit('/')
            .next()?
            .trim_matches(['"', ':'])
            .to_owned(),
        command: Some(command.to_owned()),
        unit: Some(unit.to_owned()),
        ..Process::default()
    })
}
