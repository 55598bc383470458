//! etcd is over its quota, damaged, wiped, or without the peer that its quorum needs.

use anyhow::Result;

use super::{Scenario, fault};
use crate::lab::host;
use crate::lab::inquest::{Expected, Trial};
use crate::lab::kubernetes::MANIFESTS;
use crate::lab::node::Node;

/// On a busy host, a member would call an election whenever a heartbeat is a second late.
const PATIENT: &str = "--election-timeout=10000";

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "etcd-quota",
        about: "etcd's database outgrows its quota, so the API can write nothing.",
        fault: fault(&["etcd"], &["database space exceeded", "NOSPACE"]),
        run: quota,
    },
    Scenario {
        name: "etcd-corrupt-wal",
        about: "Bytes in the middle of etcd's write-ahead log are overwritten.",
        fault: fault(&["etcd"], &["crc mismatch"]),
        run: corrupt_wal,
    },
    Scenario {
        name: "etcd-quorum",
        about: "One of etcd's two members is powered off.",
        fault: fault(
            &["etcd"],
            &[
                "198.51.100.12:2380",
                "is starting a new election",
                "no leader",
            ],
        ),
        run: quorum,
    },
    Scenario {
        name: "etcd-cluster-id",
        about: "One of etcd's two members is wiped, and comes back as a new cluster.",
        fault: fault(&["etcd"], &["cluster ID mismatch"]),
        run: cluster_id,
    },
    Scenario {
        name: "etcd-member-wiped",
        about: "One of etcd's three members loses its data, and starts again under its old name.",
        fault: fault(&["etcd"], &["is out of range"]),
        run: member_wiped,
    },
];

/// Stores a megabyte.
pub const WRITE: &str = "head -c 750000 /dev/urandom | base64 | etcdctl put /ballast";

fn quota(trial: &Trial) -> Result<()> {
    let cp = trial.idle_control_plane()?;
    cp.run(&format!(
        r"sed -i 's/^    - etcd$/&\n    - --quota-backend-bytes=8388608/' {MANIFESTS}/etcd.yaml"
    ))?;
    trial.start(&cp)?;
    cp.wait(&format!(
        "{WRITE} || true; etcdctl alarm list | grep NOSPACE"
    ))?;
    cp.wait_for_journal("kubelet", "database space exceeded")?;
    trial.expect("etcd-database-full", &cp)
}

fn corrupt_wal(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    cp.run(
        "wal=$(echo /var/lib/etcd/member/wal/*.wal)
        key=$(grep -abo /registry/ $wal | sed -n '20s/:.*//p')
        printf garbage | dd of=$wal bs=1 seek=$key conv=notrunc",
    )?;
    cp.kill_container("etcd")?;
    cp.wait_for_log("etcd", "crc mismatch")?;
    trial.expect("etcd-data-corrupt", &cp)
}

fn quorum(trial: &Trial) -> Result<()> {
    let (cp, peer) = two_members(trial)?;
    peer.power_off()?;
    cp.wait("! api /readyz")?;
    trial.linger(20)?;
    trial.expect("etcd-quorum-lost", &cp)
}

fn cluster_id(trial: &Trial) -> Result<()> {
    let (cp, peer) = two_members(trial)?;
    peer.run("systemctl stop etcd; rm -r /var/lib/etcd")?;
    start_member(&peer, &[&cp, &peer], "new")?;
    cp.wait_for_log("etcd", "cluster ID mismatch")?;
    cp.wait("! api /readyz")?;
    trial.linger(20)?;
    trial.diagnose(&[&cp, &peer], Expected::Class("etcd-cluster-id-mismatch"))?;
    Ok(())
}

fn member_wiped(trial: &Trial) -> Result<()> {
    let (cp, second) = two_members(trial)?;
    let third = add_member(trial, &[&cp, &second], 3)?;
    // As on a control plane that kubeadm has joined to a cluster.
    let members = members(&[&cp, &second, &third]);
    let old = cp.container("etcd")?;
    cp.run(&format!(
        r"sed -i -e 's#^\(.*--initial-cluster\)=.*#\1={members}\n\1-state=existing#' \
            -e 's#^\( *- \)--name=.*#&\n\1{PATIENT}#' {MANIFESTS}/etcd.yaml"
    ))?;
    cp.wait(&format!(
        "! ctr -n k8s.io tasks ls | grep -q {old} && etcdctl endpoint health"
    ))?;
    // A leader that was elected meanwhile does not know what the member had, and just sends it all again.
    let has_died = "grep -q 'is out of range' /var/log/pods/*/etcd/*.log";
    host::wait_for("a wipe with no election", || {
        cp.run("rm -r /var/lib/etcd/member")?;
        cp.kill_container("etcd")?;
        cp.wait(&format!(
            "{has_died} || {{ [ -d /var/lib/etcd/member ] && etcdctl endpoint health; }}"
        ))?;
        cp.holds(has_died)
    })?;
    trial.linger(20)?;
    let report = trial.diagnose(&[&cp], Expected::Verdict("etcd-member-data-lost", "cp1"))?;
    trial.follow(&report, 0, &second)?;
    trial.follow(&report, 1, &second)?;
    trial.follow(&report, 2, &cp)?;
    trial.await_recovery(&cp)
}

/// A control plane, and a node that runs only the second member of its etcd.
fn two_members(trial: &Trial) -> Result<(Node, Node)> {
    let cp = trial.control_plane()?;
    let peer = add_member(trial, &[&cp], 2)?;
    Ok((cp, peer))
}

/// `known` are the members so far, the control plane first.
fn add_member(trial: &Trial, known: &[&Node], number: u8) -> Result<Node> {
    let (cp, peer) = (known[0], trial.boot(&format!("etcd{number}"), 10 + number)?);
    let (name, address) = (&peer.name, &peer.address);
    let identity = cp.run(&format!(
        "cd /etc/kubernetes/pki/etcd
        openssl req -x509 -newkey rsa:2048 -nodes -keyout - -CA ca.crt -CAkey ca.key -days 365 \
            -subj /CN={name} -addext subjectAltName=IP:{address} -addext basicConstraints=CA:FALSE"
    ))?;
    peer.put("/etc/etcd/peer.pem", identity)?;
    peer.put(
        "/etc/etcd/ca.crt",
        cp.run("cat /etc/kubernetes/pki/etcd/ca.crt")?,
    )?;
    // The lab's own etcdctl is set up for a control plane.
    peer.run(
        "layer=$(tar -xOf /opt/images/etcd.tar manifest.json | jq -r '.[0].Layers[0]')
        tar -xOf /opt/images/etcd.tar $layer | tar -x -C / usr/local/bin/etcd
        rm /usr/local/bin/etcdctl",
    )?;

    cp.wait(&format!(
        "etcdctl member add {name} --peer-urls https://{address}:2380"
    ))?;
    start_member(&peer, &[known, &[&peer]].concat(), "existing")?;
    cp.wait(&format!(
        "etcdctl member list | grep ', started, {name}' && api /readyz"
    ))?;
    trial.say(&format!("etcd has {number} members"));
    Ok(peer)
}

fn members(nodes: &[&Node]) -> String {
    let members = nodes
        .iter()
        .map(|it| format!("{}=https://{}:2380", it.name, it.address));
    Vec::from_iter(members).join(",")
}

fn start_member(peer: &Node, all: &[&Node], state: &str) -> Result<()> {
    let own = format!("https://{}:2380", peer.address);
    peer.run(&format!(
        "systemd-run --unit etcd etcd --name {} --data-dir /var/lib/etcd \
            --listen-peer-urls {own} --initial-advertise-peer-urls {own} \
            --initial-cluster {} --initial-cluster-state {state} \
            --peer-cert-file /etc/etcd/peer.pem --peer-key-file /etc/etcd/peer.pem \
            --peer-trusted-ca-file /etc/etcd/ca.crt --peer-client-cert-auth {PATIENT}",
        peer.name,
        members(all)
    ))
    .map(drop)
}
