//! What systemd says of a unit, and which pod a line of the kubelet's or the runtime's is about.

use std::sync::LazyLock;

use inquest_model::Record;
use memchr::memmem::Finder;

use super::How;
use crate::wording::templates::message;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum UnitEvent {
    Starting,
    Started,
    /// systemd's own reason: it could not run the program, load a file, or wait any longer.
    Complains,
    Ends(How),
    /// With systemd's count of restarts, or 0.
    Restarts(u64),
}

/// The service, without `.service`, and what became of it.
pub(super) fn unit_event<'r>(record: &Record<'r>) -> Option<(&'r str, UnitEvent)> {
    // Installers quote what systemctl told them.
    if record
        .about_unit
        .is_none_or(|unit| !unit.ends_with(".service"))
        && !record.text.contains(".service")
    {
        return None;
    }
    let job = record
        .program
        .is_none()
        .then(|| record.text.find("Job for "))
        .flatten();
    let text = &record.text[job.unwrap_or(0)..];
    if let Some(unit) = text.strip_suffix(".service holdoff time over, scheduling restart.") {
        return Some((unit, UnitEvent::Restarts(0)));
    }
    // systemctl's own refusal: `Failed to start a.service: Unit a.service is masked.`
    let refused = text
        .strip_prefix("Failed to start ")
        .or(text.strip_prefix("Failed to restart "));
    if let Some((unit, _)) = refused.and_then(|it| it.split_once(".service: Unit ")) {
        return Some((unit, UnitEvent::Complains));
    }
    if let Some((unit, what)) = text
        .split_once(".service: ")
        .filter(|(unit, _)| !unit.contains(' '))
    {
        return Some((unit, of_message(what)?));
    }
    let jobs = [
        ("Starting ", UnitEvent::Starting),
        ("Started ", UnitEvent::Started),
        ("Stopping ", UnitEvent::Ends(How::Stopped)),
        ("Stopped ", UnitEvent::Ends(How::Stopped)),
        ("Finished ", UnitEvent::Ends(How::Finished)),
        ("Failed to start ", UnitEvent::Ends(How::Failed)),
        ("Dependency failed for ", UnitEvent::Ends(How::Dependency)),
        ("Job for ", UnitEvent::Ends(How::Failed)),
        ("Unit ", UnitEvent::Ends(How::Failed)),
    ];
    let (rest, event) = jobs
        .iter()
        .find_map(|(start, it)| Some((text.strip_prefix(start)?, *it)))?;
    if text.starts_with("Unit ") && !rest.ends_with("entered failed state.") {
        return None;
    }
    let named = rest
        .split(' ')
        .next()
        .map(|it| it.trim_end_matches(['.', ':']));
    let mut units = record.about_unit.into_iter().chain(named);
    Some((units.find_map(|it| it.strip_suffix(".service"))?, event))
}

fn of_message(what: &str) -> Option<UnitEvent> {
    let starts = |starts: &[&str]| starts.iter().any(|start| what.starts_with(start));
    if let Some(count) = what.strip_prefix("Scheduled restart job, restart counter is at ") {
        return count
            .trim_end_matches('.')
            .parse()
            .ok()
            .map(UnitEvent::Restarts);
    }
    if what.ends_with("scheduling restart.") {
        return Some(UnitEvent::Restarts(0));
    }
    let status = what
        .split_once("status=")
        .map(|(_, it)| it.split(|c: char| !c.is_ascii_digit()).next());
    let how = match status.flatten().and_then(|it| it.parse::<u32>().ok()) {
        Some(0) => return None,
        Some(9 | 15) if what.contains("code=killed") => How::Killed,
        // systemd's own exit codes, from `man systemd.exec`.
        Some(200..=245) => How::NotRun,
        Some(_) if starts(&["Control process", "control process"]) => How::NotRun,
        Some(_) => How::Failed,
        None if what.ends_with("result 'dependency'.") => How::Dependency,
        None if starts(&["Failed with result 'resources'"]) => How::NotRun,
        None if starts(&["Failed with result", "Unit entered failed"]) => How::Failed,
        None if what.contains(", ignoring") => return None,
        None if starts(&["Deactivated successfully", "Succeeded"]) => How::Finished,
        None if starts(&[
            "Failed to kill",
            "Failed to remove",
            "Failed to reset",
            "Failed to add",
        ]) =>
        {
            return None;
        }
        None if starts(&[
            "Failed ",
            "Service has ",
            "Watchdog timeout",
            "Processes still around",
            "A process of this unit",
        ]) =>
        {
            return Some(UnitEvent::Complains);
        }
        None => return what.contains(" timed out").then_some(UnitEvent::Complains),
    };
    Some(UnitEvent::Ends(how))
}

/// The pod that a line is about. None if it only reports a failed API call, as for a pod's status.
pub(crate) fn pod_named_in(text: &str) -> Option<&str> {
    const OF_THE_API: [&str; 5] = [
        "status for pod",
        "mirror pod",
        " event",
        "pod status",
        "container status",
    ];
    const OPENINGS: [&str; 7] = [
        " probe for \"",
        " pod=\"",
        " pod \"",
        " pod \\\"",
        "PodSandboxMetadata{Name:",
        " pod=",
        // A pager cuts the pod off a long line, and a static pod is named like its container.
        r#"StartContainer\" for \""#,
    ];
    static SEARCH: LazyLock<[Finder<'static>; 7]> = LazyLock::new(|| OPENINGS.map(Finder::new));
    let text = message(text);
    let rest = SEARCH
        .iter()
        .find_map(|opening| Some(&text[opening.find(text.as_bytes())? + opening.needle().len()..]));
    // `Error syncing pod UID ("NAME_NAMESPACE(UID)")`, before 1.21.
    let rest = rest.or_else(|| {
        Some(
            text.strip_prefix("Error syncing pod ")?
                .split_once("(\"")?
                .1,
        )
    })?;
    let head = &text[..text.floor_char_boundary(48)];
    if OF_THE_API.iter().any(|it| head.contains(it)) {
        return None;
    }
    let name = rest.split(['"', '\\', ',', '_', ' ']).next()?;
    name.rsplit('/').next().filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn systemd_tells_how_a_unit_ended() {
        for (text, how) in [
            (
                "a.service: Main process exited, code=exited, status=1/FAILURE",
                How::Failed,
            ),
            (
                "a.service: Main process exited, code=exited, status=203/EXEC",
                How::NotRun,
            ),
            (
                "a.service: Main process exited, code=killed, status=9/KILL",
                How::Killed,
            ),
            (
                "a.service: Control process exited, code=exited status=1",
                How::NotRun,
            ),
            ("Dependency failed for a.service - A.", How::Dependency),
            ("Unit a.service entered failed state.", How::Failed),
            ("Stopping a.service - A...", How::Stopped),
        ] {
            let record = Record {
                text,
                ..Record::default()
            };
            assert_eq!(
                unit_event(&record),
                Some(("a", UnitEvent::Ends(how))),
                "{text}"
            );
        }
    }

    #[test]
    fn a_complaint_names_its_pod() {
        for text in [
            r#""Error syncing pod, skipping" err="no" pod="kube-system/etcd-a" podUID="1""#,
            r#"Error syncing pod 1 ("etcd-a_kube-system(1)"), skipping: no"#,
            r#"MountVolume.SetUp failed for volume "v" pod "etcd-a" (UID: "1") : no"#,
            r#"RunPodSandbox for &PodSandboxMetadata{Name:etcd-a,Uid:1,} failed"#,
        ] {
            assert_eq!(pod_named_in(text), Some("etcd-a"), "{text}");
        }
        assert_eq!(
            pod_named_in(r#""Failed to get status for pod" pod="kube-system/etcd-a""#),
            None
        );
    }
}
