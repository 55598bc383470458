//! A cluster collected in one command, through real ssh servers and a jump host.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::Scenario;
use crate::lab::cluster::NETWORK;
use crate::lab::inquest::{Expected, Trial};
use crate::lab::kind::Kind;
use crate::lab::node::Node;

pub const SCENARIOS: &[Scenario] = &[Scenario {
    name: "ssh",
    about: "keepalived stops, and three nodes, one of them down, are collected through a jump host.",
    fault: None,
    run: through_a_jump_host,
}];

const KEY: &str = "/root/key";

fn through_a_jump_host(trial: &Trial) -> Result<()> {
    let (jump, laptop) = (trial.boot("jump", 40)?, trial.boot("laptop", 41)?);
    let cp = trial.control_plane()?;
    let worker = trial.worker(1, &cp)?;
    // Nothing has this address, as with a node that is off.
    let down = format!("{NETWORK}.22");

    trial.install_inquest(&laptop)?;
    // In seconds. Emulated machines are slow to agree on a key.
    let timeout = match trial.lab.choice.kind() {
        Kind::Namespaces => 3,
        Kind::Machine => 20,
    };
    admit(&laptop, &[&jump, &cp, &worker], timeout)?;
    for node in [&cp, &worker] {
        let from = &laptop.address;
        node.run(&format!("iptables -I INPUT -s {from} -j DROP"))?;
    }
    worker.run("mount -t tmpfs -o noexec tmpfs /tmp")?;

    let collect = |hosts: &[&str], options: &str| {
        let hosts: Vec<_> = hosts.iter().map(|it| format!("--ssh core@{it}")).collect();
        let said = laptop.run(&format!(
            "cd /root; rm -f b.tar.zst
            inquest collect -F config -i {KEY} -J core@{} {} {options} -o b.tar.zst 2>&1 ||
                echo exit $?",
            jump.address,
            hosts.join(" ")
        ))?;
        trial.say(&said);
        anyhow::Ok(said)
    };
    let found = format!("{}: collected", worker.address);
    let options = "--discover --no-analyze --kubeconfig /etc/kubernetes/admin.conf";
    let said = collect(&[&cp.address], options)?;
    ensure!(
        said.contains("found in the API's list of nodes") && said.contains(&found),
        "the worker was not discovered through the API"
    );

    cp.run("systemctl stop keepalived")?;
    worker.wait_for_journal("kubelet", "no route to host")?;
    trial.linger(20)?;
    let began = Instant::now();
    let said = collect(&[&cp.address, &worker.address, &down], "--strict")?;
    let took = began.elapsed().as_secs_f64();
    let note = format!("collect and verdict {took:.2} s, connect timeout {timeout} s");
    trial.notes.borrow_mut().push(note);
    ensure!(said.ends_with("exit 1"), "--strict let a missing node pass");
    check_report(trial, &laptop, &down)?;

    cp.run(&format!(
        "echo 'unicast_peer {{ {} }}' >> /etc/keepalived/keepalived.conf",
        worker.address
    ))?;
    let said = collect(&[&cp.address], "--discover --no-analyze")?;
    ensure!(said.contains(&found), "the worker was not discovered");

    cp.run("echo 'core ALL=(ALL) ALL' > /etc/sudoers.d/core")?;
    worker.run("rm /home/core/.ssh/authorized_keys")?;
    let said = collect(&[&cp.address, &worker.address], "")?;
    for words in ["sudo wants a password", "refuses the key", "exit 2"] {
        ensure!(said.contains(words), "nothing says: {words}");
    }
    for node in [&cp, &worker] {
        let left = node.run("find /tmp /var/tmp /run /dev/shm -maxdepth 1 -name 'inquest*'")?;
        ensure!(left.is_empty(), "left on {}: {left}", node.name);
        node.wait("! pgrep -f '^/proc/self/fd/4'")?;
    }
    Ok(())
}

/// Starts sshd on each server, for a user `core` with the laptop's key, and notes its host key.
fn admit(laptop: &Node, servers: &[&Node], timeout: u8) -> Result<()> {
    let key = laptop.run(&format!(
        "ssh-keygen -q -t ed25519 -N '' -f {KEY}; cat {KEY}.pub"
    ))?;
    let mut known_hosts = String::new();
    for server in servers {
        let host_key = server.run(&format!(
            "useradd --create-home --password '*' core
            mkdir /home/core/.ssh; echo '{key}' > /home/core/.ssh/authorized_keys
            echo 'core ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/core
            ssh-keygen -A >&2; systemctl start ssh
            cat /etc/ssh/ssh_host_ed25519_key.pub"
        ))?;
        known_hosts += &format!("{} {host_key}\n", server.address);
    }
    laptop.put("/root/known_hosts", known_hosts)?;
    // Only the jump host's key is named here, so that the nodes depend on -i.
    let config = format!(
        "StrictHostKeyChecking yes\nUserKnownHostsFile /root/known_hosts\n\
         ConnectTimeout {timeout}\nHost {NETWORK}.40\nIdentityFile {KEY}\n"
    );
    laptop.put("/root/config", config)
}

fn check_report(trial: &Trial, laptop: &Node, down: &str) -> Result<()> {
    let bundle = trial.out.join("input/cluster.tar.zst");
    laptop.download("/root/b.tar.zst", &bundle)?;
    let report = trial.analyze(&[bundle])?;
    report.check(Expected::Verdict("api-vip-unowned", "cp1"))?;
    let list = |name: &str| report.0[name].as_array().into_iter().flatten();
    ensure!(
        list("gaps").any(|gap| gap["node"] == down && gap["source"] == "ssh"),
        "the node that is down is no gap"
    );
    let nodes: Vec<_> = list("nodes").map(|node| &node["name"]).collect();
    ensure!(nodes == ["cp1", "w1"], "the report has the nodes {nodes:?}");
    Ok(())
}
