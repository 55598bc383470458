//! Made-up entries of a node's journal, in systemd's export format.
//!
//! The wording imitates the kubelet, CRI-O, systemd and the kernel, and each entry has the twenty or
//! so fields that journald adds. An entry depends only on how many come after it, so a short
//! journal is exactly the end of a long one.

use std::io::Write;

use anyhow::Result;
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

pub const HOST: &str = "master-0.ocp.example.test";
/// Every journal ends just before this moment.
pub const END: Timestamp = Timestamp::constant(1_732_104_000, 0);
/// How many entries the last hour has.
pub const AN_HOUR: u64 = 3_600_000_000 / STEP_MICROS;

const STEP_MICROS: u64 = 80_000;
/// The uptime at the end, which leaves room for a billion entries.
const UPTIME_MICROS: u64 = 1_000_000_000 * STEP_MICROS;

const APPS: [&str; 8] = [
    "etcd",
    "kube-apiserver",
    "dns",
    "ovn-kubernetes",
    "monitoring",
    "ingress",
    "multus",
    "console",
];
const PODS: u64 = 250;
const ENTRIES_PER_NEW_POD: u64 = 200;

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
enum Writer {
    Kubelet,
    Crio,
    Systemd,
    Kernel,
}

/// One entry's time, and its share of randomness.
struct Moment {
    /// How many entries come after it.
    age: u64,
    time: Timestamp,
    rng: Rng,
}

struct Pod {
    app: &'static str,
    name: String,
    uid: String,
    container: String,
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

impl Moment {
    fn busy(&mut self) -> (Writer, String) {
        let pod = self.pod();
        let Pod {
            app,
            name,
            container,
            ..
        } = &pod;
        match self.rng.u8(..100) {
            0..70 => self.busy_kubelet(&pod),
            70..90 => {
                let time = self.time.strftime("%F %T%.9fZ");
                let request = uuid(&mut self.rng);
                let message = format!(
                    r#"MESSAGE=time="{time}" level=info msg="Created container {container}: {name}/{app}" id={request} name=/runtime.v1.RuntimeService/CreateContainer"#
                );
                (Writer::Crio, message)
            }
            90..98 => self.systemd(
                &format!("crio-{container}.scope"),
                &format!("Started libcontainer container {container}."),
            ),
            _ => {
                let uptime = UPTIME_MICROS - (self.age + 1) * STEP_MICROS;
                let fields = format!(
                    "_SOURCE_MONOTONIC_TIMESTAMP={uptime}\n\
                     MESSAGE=device {container:.15} entered promiscuous mode"
                );
                (Writer::Kernel, fields)
            }
        }
    }

    fn busy_kubelet(&mut self, pod: &Pod) -> (Writer, String) {
        let Pod {
            app,
            name,
            uid,
            container,
        } = pod;
        let rng = &mut self.rng;
        let text = match rng.u8(..100) {
            0..30 => format!(
                r#"kubelet.go:2453] "SyncLoop (PLEG): event for pod" pod="{name}" event={{"ID":"{uid}","Type":"ContainerStarted","Data":"{container}"}}"#
            ),
            30..55 => {
                let volume = format!("kube-api-access-{:05x}", rng.u32(..1 << 20));
                format!(
                    r#"reconciler_common.go:218] "operationExecutor.MountVolume started for volume \"{volume}\" (UniqueName: \"kubernetes.io/projected/{uid}-{volume}\")" pod="{name}""#
                )
            }
            55..75 => format!(
                r#"kubelet.go:2542] "SyncLoop (probe)" probe="readiness" status="ready" pod="{name}""#
            ),
            75..90 => format!(r#"scope.go:117] "RemoveContainer" containerID="{container}""#),
            90..94 => format!(
                r#"prober.go:107] "Probe failed" probeType="Readiness" pod="{name}" podUID="{uid}" output="dial tcp 192.0.2.{}:8443: connect: connection refused""#,
                rng.u8(..255)
            ),
            94..97 => {
                let text = format!(
                    r#"pod_workers.go:1298] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"{app}\" with CrashLoopBackOff: back-off 5m0s" pod="{name}" podUID="{uid}""#
                );
                return self.klog('E', &text);
            }
            // Long enough for journald to compress.
            _ => {
                let statuses = [0, 1, 2, 3, 4, 5].map(|n| {
                    let container = id(rng) + &id(rng);
                    format!(
                        r#"{{"containerID":"cri-o://{container}","name":"{app}-{n}","ready":false,"restartCount":{n}}}"#
                    )
                });
                format!(
                    r#"status_manager.go:875] "Failed to update status for pod" pod="{name}" patch=[{}]"#,
                    statuses.join(",")
                )
            }
        };
        self.klog('I', &text)
    }

    fn crash_loop(&mut self) -> (Writer, String) {
        const LIFE: u64 = 125;
        const API: &str = "https://api-int.ocp.example.test:6443";
        const EXPIRED: &str =
            "tls: failed to verify certificate: x509: certificate has expired or is not yet valid";
        let kubelet = |text| self.systemd("kubelet.service", text);
        match self.age % LIFE {
            0 => return kubelet("kubelet.service: Failed with result 'exit-code'."),
            1 => {
                return kubelet(
                    "kubelet.service: Main process exited, code=exited, status=1/FAILURE",
                );
            }
            step if step == LIFE - 1 => return kubelet("Started Kubernetes Kubelet."),
            _ => {}
        }
        let now = self.time.strftime("%FT%TZ");
        let expired = format!("{EXPIRED}: current time {now} is after 2021-06-01T00:00:00Z");
        let text = match self.rng.u8(..100) {
            0..30 => {
                let kind = ["Node", "Service", "Pod", "CSIDriver"][self.rng.usize(..4)];
                let path = kind.to_lowercase();
                format!(
                    r#"reflector.go:205] "Failed to watch" err="failed to list *v1.{kind}: Get \"{API}/api/v1/{path}s?limit=500&resourceVersion=0\": {expired}""#
                )
            }
            30..45 => format!(
                r#"kubelet_node_status.go:107] "Unable to register node with API server" err="Post \"{API}/api/v1/nodes\": {expired}" node="{HOST}""#
            ),
            45..70 => {
                format!(r#"kubelet.go:2448] "Error getting node" err="node \"{HOST}\" not found""#)
            }
            _ => {
                let (app, uid) =
                    [("etcd", "5d1f"), ("kube-apiserver", "c07a")][self.rng.usize(..2)];
                let (pod, namespace) = (format!("{app}-{HOST}"), format!("openshift-{app}"));
                let uid = uid.repeat(8);
                format!(
                    r#"pod_workers.go:1298] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"{app}\" with CrashLoopBackOff: \"back-off 5m0s restarting failed container={app} pod={pod}_{namespace}({uid})\"" pod="{namespace}/{pod}" podUID="{uid}""#
                )
            }
        };
        self.klog('E', &text)
    }

    /// One of the pods that live now. They are replaced in turn.
    fn pod(&mut self) -> Pod {
        let serial = self.age / ENTRIES_PER_NEW_POD + self.rng.u64(..PODS);
        let rng = &mut Rng::with_seed(!serial);
        let app = APPS[rng.usize(..APPS.len())];
        let (set, suffix) = (rng.u64(..1 << 40), rng.u32(..1 << 20));
        Pod {
            app,
            name: format!("openshift-{app}/{app}-{set:010x}-{suffix:05x}"),
            uid: uuid(rng),
            container: id(rng) + &id(rng),
        }
    }

    fn klog(&self, level: char, text: &str) -> (Writer, String) {
        let time = self.time.strftime("%m%d %T%.6f");
        let message = format!("MESSAGE={level}{time}    2417 {text}");
        (Writer::Kubelet, message)
    }

    fn systemd(&self, unit: &str, text: &str) -> (Writer, String) {
        let sent = self.time.as_microsecond() - 1;
        let fields = format!("UNIT={unit}\n_SOURCE_REALTIME_TIMESTAMP={sent}\nMESSAGE={text}");
        (Writer::Systemd, fields)
    }
}

fn id(rng: &mut Rng) -> String {
    format!("{:032x}", rng.u128(..))
}

fn uuid(rng: &mut Rng) -> String {
    let mut uuid = id(rng);
    for at in [20, 16, 12, 8] {
        uuid.insert(at, '-');
    }
    uuid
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
