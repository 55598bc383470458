//! `date`, `timedatectl`, `hostname`, `hostnamectl`, `uname`, `uptime`, `free`, `/proc/meminfo`
//! and SELinux.

use inquest_model::Host;

use super::amounts::size;
use super::{Family, Output};
use crate::calendar::{Side, Stamp};

pub(super) const FAMILY: Family = Family { starts, read };

fn starts(words: &[&str]) -> bool {
    is_free_header(words)
        || matches!(words, ["Mem:" | "Swap:", total, _, _, ..] if size(total, 1).is_some())
}

fn read(output: &mut Output<'_>) -> Option<usize> {
    date(output)
        .or_else(|| memory(output))
        .or_else(|| uptime(output))
        .or_else(|| fact(output))
        .map(|()| 1)
}

/// The host's facts, cited at the first line that gave one.
fn host<'o>(output: &'o mut Output<'_>) -> &'o mut Host {
    let at = output
        .lines
        .first()
        .map(|line| output.place(line))
        .unwrap_or_default();
    let host = &mut output.snapshot().host;
    if host.at.line == 0 {
        host.at = at;
    }
    host
}

fn is_only_line(output: &Output<'_>) -> bool {
    output.is_whole_file && output.lines.len() == 1
}

fn date(output: &mut Output<'_>) -> Option<()> {
    let text = &output.lines.first()?.text;
    let labelled = text
        .strip_prefix("Local time: ")
        .or(text.strip_prefix("Universal time: "));
    let is_asked = output
        .command
        .is_some_and(|c| c.program() == "date" && !c.has("-d") && !c.has("-s"));
    let (stamp, "") = Stamp::dated(labelled.unwrap_or(text))? else {
        return None;
    };
    if labelled.is_none() && !is_asked && !is_only_line(output) {
        return None;
    }
    // `date -u` and timedatectl's "Universal time" say nothing of the node's zone.
    let is_forced = text.starts_with("Universal")
        || output
            .command
            .is_some_and(|date| date.has("-u") || date.has("--utc"))
        || output
            .file
            .rsplit('/')
            .next()
            .is_some_and(|name| name.contains("utc"));
    let local = Stamp {
        offset: stamp.offset.filter(|_| !is_forced),
        ..stamp
    };
    output.hints.local(&local, Side::Around);
    let snapshot = output.snapshot();
    snapshot.taken = snapshot.taken.max(stamp.instant());
    Some(())
}

/// Keeps the line of `uptime` as a record, so that a signal can match its load average.
fn uptime(output: &mut Output<'_>) -> Option<()> {
    let line = output.lines.first()?;
    let is_uptime =
        output.words.contains(&"up") && matches!(output.words, [.., "load", "average:", _, _, _]);
    is_uptime.then(|| output.records.push(line.clone()))
}

fn is_free_header(words: &[&str]) -> bool {
    words.starts_with(&["total", "used", "free"])
}

fn memory(output: &mut Output<'_>) -> Option<()> {
    let words = output.words;
    if is_free_header(words) {
        return Some(());
    }
    let asks = |option| output.command.is_some_and(|free| free.has(option));
    let units = [("-b", 1), ("-m", 1 << 20), ("-g", 1 << 30)];
    let unit = units
        .into_iter()
        .find(|(option, _)| asks(option))
        .map(|(_, unit)| unit);
    // Without the command, go by size: no node has less than 256 MiB, or more than 256 GiB in MiB.
    let is_small = size(words.get(1)?, 1)? < 1 << 18 && words.len() > 3;
    let unit = unit.unwrap_or(if is_small && !output.ran("free") {
        1 << 20
    } else {
        1024
    });
    let amount = |index: usize| size(words.get(index)?, unit);
    let mut memory = output
        .snapshots
        .get(output.node)
        .and_then(|s| s.host.memory.clone())
        .unwrap_or_default();
    match *words.first()? {
        "Mem:" => (memory.total, memory.available) = (amount(1)?, amount(6).or(amount(3))?),
        "Swap:" => (memory.swap_total, memory.swap_free) = (amount(1)?, amount(3)?),
        "MemTotal:" => memory.total = amount(1)?,
        "MemAvailable:" => memory.available = amount(1)?,
        "SwapTotal:" => memory.swap_total = amount(1)?,
        "SwapFree:" => memory.swap_free = amount(1)?,
        _ => return None,
    }
    // A total alone would read as a node with no memory left.
    if memory.available == 0 && words[0] == "MemTotal:" {
        memory.available = memory.total;
    }
    host(output).memory = Some(memory);
    Some(())
}

fn fact(output: &mut Output<'_>) -> Option<()> {
    let owned = |word: &str| Some(word.to_owned());
    let file = output.file;
    let is_file = |name: &str| {
        is_only_line(output)
            && file
                .rsplit('/')
                .next()
                .is_some_and(|own| own.contains(name))
    };
    let asks_name = output
        .command
        .is_some_and(|c| c.program() == "hostname" && !c.has("-i") && !c.has("-I"));
    let is_static = output.command.is_some_and(|cat| cat.has("/etc/hostname"))
        || is_file("hostname") && file.ends_with("etc/hostname");
    match *output.words {
        [name] if is_static => host(output).static_hostname = owned(name),
        [name] if asks_name || is_file("hostname") => host(output).hostname = owned(name),
        ["Static", "hostname:", name] if name != "n/a" && name != "(unset)" => {
            let host = host(output);
            host.static_hostname = owned(name);
            host.hostname = owned(name);
        }
        ["Transient", "hostname:", name] => host(output).hostname = owned(name),
        // The `uname -a` in a bug report's form is often of another machine than the logs.
        ["Linux", name, kernel, build, ..]
            if build.starts_with('#') && (output.ran("uname") || is_only_line(output)) =>
        {
            let host = host(output);
            host.hostname.get_or_insert_with(|| name.to_owned());
            host.kernel = owned(kernel);
        }
        [mode @ ("Enforcing" | "Permissive" | "Disabled")]
            if output.ran("getenforce") || is_file("getenforce") =>
        {
            host(output).selinux = Some(mode.to_lowercase());
        }
        ["Current", "mode:", mode @ ("enforcing" | "permissive")]
        | ["SELinux", "status:", mode @ "disabled"] => {
            host(output).selinux = owned(mode);
        }
        ["Time", "zone:", zone, ..] => host(output).time_zone = owned(zone),
        ["System", "clock", "synchronized:", answer] | ["NTP", "synchronized:", answer] => {
            host(output).clock_synchronized = Some(answer == "yes");
        }
        _ => return None,
    }
    Some(())
}
