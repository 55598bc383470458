//! Causes that no edit of a file brings. Each ends with the printed step, and the node's recovery.

use anyhow::Result;
use serde_json::json;

use super::{Scenario, fault};
use crate::lab::inquest::Trial;

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "shim-not-executable",
        about: "containerd's shim loses its execute bit, so no new pod starts.",
        fault: fault(&["runtime"], &["containerd-shim-runc-v2"]),
        run: shim,
    },
    Scenario {
        name: "binding-deleted",
        about: "The scheduler's cluster role binding is deleted, so the API refuses it.",
        fault: fault(&["kube-scheduler"], &["is forbidden"]),
        run: binding,
    },
    Scenario {
        name: "webhook-gone",
        about: "A webhook that fails closed has lost its service, so no lease is renewed.",
        fault: fault(&["kube-apiserver", "kubelet"], &["check.lab.test"]),
        run: webhook,
    },
    Scenario {
        name: "addresses-leaked",
        about: "Sandboxes that are long gone hold all the node's pod addresses.",
        fault: fault(&["pod-network"], &["no IP addresses available"]),
        run: leaked,
    },
];

fn shim(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    cp.run("chmod -x /usr/bin/containerd-shim-runc-v2")?;
    cp.ask_for_pod()?;
    cp.wait_for_journal("kubelet", "runc-v2: permission denied")?;
    trial.diagnose_and_mend("program-missing", &cp)?;
    trial.await_recovery(&cp)
}

fn binding(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    cp.run("kubectl delete clusterrolebinding system:kube-scheduler")?;
    cp.kill_container("kube-scheduler")?;
    cp.wait("grep -q 'is forbidden' /var/log/pods/*/kube-scheduler/1.log")?;
    trial.diagnose_and_mend("credentials-refused", &cp)?;
    trial.await_recovery(&cp)
}

fn webhook(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    let webhook = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "checks"},
        "webhooks": [{
            "name": "check.lab.test",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"service": {"namespace": "default", "name": "check"}},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]}],
        }],
    });
    cp.put("/run/webhook.json", webhook.to_string())?;
    cp.run("kubectl create -f /run/webhook.json")?;
    cp.wait_for_journal("kubelet", "failed calling webhook")?;
    trial.diagnose_and_mend("webhook-blocking", &cp)?;
    trial.await_recovery(&cp)
}

fn leaked(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    cp.ask_for_pod()?;
    cp.wait("kubectl get pod hello | grep Running")?;
    cp.run(
        r"kubectl delete pod hello --now; cd /var/lib/cni/networks/lab
        for last in $(seq 2 126); do printf '%064d\r\neth0' $last > 203.0.113.$last; done",
    )?;
    cp.ask_for_pod()?;
    cp.wait_for_journal("kubelet", "no IP addresses available")?;
    trial.diagnose_and_mend("pod-addresses-exhausted", &cp)?;
    trial.await_recovery(&cp)
}
