//! Made-up entries of a node's journal, in systemd's export format.
//!
//! The wording imitates the kubelet, CRI-O, systemd and the kernel, and each entry has the twenty or
//! so fields that journald adds. An entry depends only on how many come after it, so a short
//! journal is exactly the end of a long one.

mod messages;

use std::io::Write;

use anyhow::Result;
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

use self::messages::Moment;

pub const HOST: &str = "master-0.ocp.example.test";
/// Every journal ends just before this moment.
pub const END: Timestamp = Timestamp::constant(1_732_104_000, 0);
/// How many entries the last hour has.
pub const AN_HOUR: u64 = 3_600_000_000 / STEP_MICROS;

const STEP_MICROS: u64 = 80_000;
/// The uptime at the end, which leaves room for a billion entries.
const UPTIME_MICROS: u64 = 1_000_000_000 * STEP_MICROS;

/// What goes on in a journal.
#[derive(Clone, Copy)]
pub enum Story {
    /// Pods come and go, and a twentieth of the lines sound like trouble.
    Busy,
    /// The kubelet meets an expired certificate, fails and restarts for ever.
    CrashLoop,
}

impl Story {
    pub fn name(self) -> &'static str {
        match self {
            Story::Busy => "journal",
            Story::CrashLoop => "crash-loop",
        }
    }
}

#[derive(Clone, Copy)]
pub enum Writer {
    Kubelet,
    Crio,
    Systemd,
    Kernel,
}

/// Writes the last `count` entries of a story.
pub fn write(story: Story, count: u64, out: &mut impl Write) -> Result<()> {
    let mut rng = Rng::with_seed(1);
    let (boot, machine) = (id(&mut rng), id(&mut rng));
    let host = format!("_BOOT_ID={boot}\n_MACHINE_ID={machine}\n_HOSTNAME={HOST}\n");
    let kubelet = service_fields("kubelet", 2417, &mut rng);
    let crio = service_fields("crio", 2301, &mut rng);
    for age in (0..count).rev() {
        let mut rng = Rng::with_seed(age);
        let before_end = age * STEP_MICROS + rng.u64(1..STEP_MICROS);
        let time = END - SignedDuration::from_micros(before_end.try_into()?);
        let mut moment = Moment { age, time, rng };
        let (writer, own_fields) = match story {
            Story::Busy => moment.busy(),
            Story::CrashLoop => moment.crash_loop(),
        };
        let fields = match writer {
            Writer::Kubelet => &kubelet,
            Writer::Crio => &crio,
            Writer::Systemd => SYSTEMD_FIELDS,
            Writer::Kernel => KERNEL_FIELDS,
        };
        let (realtime, monotonic) = (time.as_microsecond(), UPTIME_MICROS - before_end);
        writeln!(
            out,
            "__REALTIME_TIMESTAMP={realtime}\n__MONOTONIC_TIMESTAMP={monotonic}\n\
             {fields}{host}{own_fields}\n"
        )?;
    }
    Ok(())
}

const SYSTEMD_FIELDS: &str = "_TRANSPORT=journal\nPRIORITY=6\nSYSLOG_FACILITY=3\n\
    SYSLOG_IDENTIFIER=systemd\n_PID=1\n_UID=0\n_GID=0\n_COMM=systemd\n\
    _EXE=/usr/lib/systemd/systemd\n_SYSTEMD_CGROUP=/init.scope\n_SYSTEMD_UNIT=init.scope\n\
    CODE_FILE=src/core/job.c\n";
const KERNEL_FIELDS: &str =
    "_TRANSPORT=kernel\nPRIORITY=6\nSYSLOG_FACILITY=0\nSYSLOG_IDENTIFIER=kernel\n";

fn service_fields(name: &str, pid: u32, rng: &mut Rng) -> String {
    let (stream, invocation) = (id(rng), id(rng));
    format!(
        "_TRANSPORT=stdout\nPRIORITY=6\nSYSLOG_FACILITY=3\n_UID=0\n_GID=0\n\
         _CAP_EFFECTIVE=1ffffffffff\n_SELINUX_CONTEXT=system_u:system_r:{name}_t:s0\n\
         _SYSTEMD_SLICE=system.slice\n_STREAM_ID={stream}\nSYSLOG_IDENTIFIER={name}\n\
         _PID={pid}\n_COMM={name}\n_EXE=/usr/bin/{name}\n\
         _CMDLINE=/usr/bin/{name} --config=/etc/kubernetes/{name}.conf --v=2\n\
         _SYSTEMD_CGROUP=/system.slice/{name}.service\n_SYSTEMD_UNIT={name}.service\n\
         _SYSTEMD_INVOCATION_ID={invocation}\n"
    )
}

fn id(rng: &mut Rng) -> String {
    format!("{:032x}", rng.u128(..))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn export(story: Story, count: u64) -> String {
        let mut out = Vec::new();
        write(story, count, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_short_journal_is_the_end_of_a_long_one() {
        for story in [Story::Busy, Story::CrashLoop] {
            let (short, long) = (export(story, 30), export(story, 300));
            assert!(long.ends_with(&short));
            assert_eq!(long.matches("\nMESSAGE=").count(), 300);
            assert_eq!(long.matches("\n\n").count(), 300);
        }
    }
}
