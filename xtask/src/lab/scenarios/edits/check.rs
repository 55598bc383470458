//! Makes one edit among ten harmless ones, and checks which of them the report blames.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::lab::inquest::{Expected, Report, Trial};
use crate::lab::node::Node;

/// The lines of a terminal's first screen.
const SCREEN: usize = 24;

const HARMLESS: &str = r"
    echo '192.0.2.7 backup.lab.test' >> /etc/hosts
    echo 'options edns0' >> /etc/resolv.conf
    echo '# reviewed' | tee -a /var/lib/kubelet/config.yaml /etc/containerd/config.toml /etc/default/kubelet
    echo '# reviewed' >> /etc/kubernetes/manifests/kube-controller-manager.yaml
    mkdir -p /etc/systemd/system/containerd.service.d
    printf '[Service]\nTimeoutStopSec=100\n' > /etc/systemd/system/containerd.service.d/stop.conf
    chmod 400 /etc/kubernetes/manifests/etcd.yaml
    touch /etc/kubernetes/pki/ca.crt
    dpkg -i /srv/debs/greeter_1.0.deb";

/// A change that breaks a control plane that worked.
pub(super) struct Edit {
    /// The script that makes it. `as_ops` runs a command through another user's sudo.
    pub script: &'static str,
    /// What must then happen for the fault to show.
    pub effect: fn(&Node) -> Result<()>,
    pub class: &'static str,
    /// The file or package that the first screen must name. Nothing else may be blamed.
    pub subject: &'static str,
    /// What else it must say: the old and the new value, or who did it.
    pub says: &'static [&'static str],
    /// Whether the first step must mend it.
    pub is_mended: bool,
}

pub(super) fn make_harmless_edits(cp: &Node) -> Result<()> {
    cp.offer_package("greeter", "1.0", "/bin/true", "/usr/bin/greeter")?;
    cp.run(HARMLESS).map(drop)
}

impl Edit {
    pub fn run(&self, trial: &Trial) -> Result<()> {
        self.run_on(trial, &trial.control_plane()?)
    }

    pub fn run_on(&self, trial: &Trial, cp: &Node) -> Result<()> {
        cp.run("useradd ops; echo 'ops ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/ops")?;
        make_harmless_edits(cp)?;
        cp.run(&format!(
            "as_ops() {{ runuser -u ops -- sudo \"$@\"; }}\n{}",
            self.script
        ))?;
        (self.effect)(cp)?;
        trial.linger(25)?;
        let report = trial.diagnose(&[cp], Expected::Verdict(self.class, &cp.name))?;
        self.check_first_screen(trial, cp)?;
        self.check_blame(&report)?;
        if self.is_mended {
            trial.follow(&report, 0, cp)?;
            trial.await_recovery(cp)?;
        }
        Ok(())
    }

    fn check_first_screen(&self, trial: &Trial, cp: &Node) -> Result<()> {
        let bundle = trial.out.join(format!("input/{}.tar.zst", cp.name));
        let text = Command::new(trial.binary)
            .arg("analyze")
            .arg(bundle)
            .output()?
            .stdout;
        let text = String::from_utf8(text)?;
        let screen = Vec::from_iter(text.lines().take(SCREEN)).join("\n");
        let changes = screen.split_once("What changed:").map_or("", |it| it.1);
        let changes = changes.split("Evidence:").next().unwrap_or_default();
        let changes = Vec::from_iter(changes.split_whitespace()).join(" ");
        for words in [self.subject].iter().chain(self.says) {
            ensure!(
                changes.contains(words),
                "the changes on the first screen lack {words}:\n{screen}"
            );
        }
        Ok(())
    }

    fn check_blame(&self, report: &Report) -> Result<()> {
        let changes = report.0["verdict"]["changes"]
            .as_array()
            .into_iter()
            .flatten();
        for change in changes.filter(|it| it["bearing"] == "cause") {
            let what = change["what"].as_str().unwrap_or_default();
            let is_its_effect = match change["kind"].as_str() {
                Some("arguments") => self.says.iter().any(|it| what.contains(it)),
                Some("version") => change["subject"]
                    .as_str()
                    .is_some_and(|it| self.subject.ends_with(it)),
                _ => false,
            };
            ensure!(
                what.contains(self.subject) || is_its_effect,
                "a harmless edit is blamed: {what}"
            );
        }
        Ok(())
    }
}
