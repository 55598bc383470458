//! What the made-up entries say.

use fastrand::Rng;
use jiff::Timestamp;

use super::{HOST, STEP_MICROS, UPTIME_MICROS, Writer, id};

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

/// Who wrote it, and the fields that are its own.
type Entry = (Writer, String);

/// One entry's time, and its share of randomness.
pub struct Moment {
    /// How many entries come after it.
    pub age: u64,
    pub time: Timestamp,
    pub rng: Rng,
}

struct Pod {
    app: &'static str,
    name: String,
    uid: String,
    container: String,
}

impl Moment {
    pub fn busy(&mut self) -> Entry {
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

    fn busy_kubelet(&mut self, pod: &Pod) -> Entry {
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

    pub fn crash_loop(&mut self) -> Entry {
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

    fn klog(&self, level: char, text: &str) -> Entry {
        let time = self.time.strftime("%m%d %T%.6f");
        let message = format!("MESSAGE={level}{time}    2417 {text}");
        (Writer::Kubelet, message)
    }

    fn systemd(&self, unit: &str, text: &str) -> Entry {
        let sent = self.time.as_microsecond() - 1;
        let fields = format!("UNIT={unit}\n_SOURCE_REALTIME_TIMESTAMP={sent}\nMESSAGE={text}");
        (Writer::Systemd, fields)
    }
}

fn uuid(rng: &mut Rng) -> String {
    let mut uuid = id(rng);
    for at in [20, 16, 12, 8] {
        uuid.insert(at, '-');
    }
    uuid
}
