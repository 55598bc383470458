//! Learns the names of hosts, clusters, users and their owners, which no shape gives away.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::LazyLock;

use inquest_model::words::is_word_of_messages;
use inquest_model::{Certificate, Evidence, Record, Sink, Snapshot, Stream};
use regex::Regex;

use super::{Key, accounts, addresses, distinguished, domains, pattern, peers, vocabulary};

const NAME: &str = r"([A-Za-z0-9][A-Za-z0-9._-]*)";
/// A bound on memory for hostile input. No real incident has as many.
const MOST_NAMES: usize = 100_000;

/// What stands before a host's name in the messages of Kubernetes, systemd and NetworkManager.
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    let before = [
        r"system:node:",
        r#"\b[Nn]odes? \\*""#,
        r#"\bnode(?:Name)?=\\*""#,
        r#"--(?:hostname-override|node-name)=\\*"?"#,
        r"kubernetes\.io/hostname[=:] ?",
        r"[Hh]ostname (?:set )?to [<']",
    ];
    pattern(&format!("(?:{}){NAME}", before.join("|")))
});
/// What stands before a user's name in those of sshd, PAM, sudo and the API.
static USER: LazyLock<Regex> = LazyLock::new(|| {
    let before = [
        r"/home/",
        r"Accepted [a-z/-]+ for ",
        r"session opened for user ",
        r"New session \w+ of user ",
        r"SUDO_USER=",
        r"Disconnected from user ",
        r"session closed for user ",
        r#"\bAUID=""#,
        r"\b(?:ruser|logname)=",
        r"arn:aws[a-z-]*:iam::\d+:user/",
        r"AWSReservedSSO_[\w-]+/",
        r"(?:/Users/|:\\+Users\\+)",
        r#"\bUser \\*""#,
    ];
    pattern(&format!("(?:{}){NAME}", before.join("|")))
});

/// Messages that show a name by what follows it too. Hosts may come as a list.
static HOSTS_WITHIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"certificate is valid for ([\w.*, -]+, not [\w.-]+)|Node ([\w.-]+) status is now|--initial-cluster=([\w.-]+)=",
    )
});
static USER_WITHIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"([\w.-]+) : (?:TTY|PWD)=|by ([\w.-]+)\(uid=|Failed [a-z/-]+ for ([\w.-]+) from |acct=\x22([\w.-]+)\x22 exe=[ -~]* res=success|://([\w.-]+):[!-.0-?A-~]+@",
    )
});

/// A sink that gathers names.
#[derive(Default)]
pub struct Survey {
    hosts: BTreeSet<String>,
    users: BTreeSet<String>,
    domains: BTreeSet<String>,
    accounts: BTreeSet<String>,
    organisations: BTreeSet<String>,
}

impl Sink for Survey {
    fn record(&mut self, _: &Stream, record: &Record<'_>) {
        for name in [Some(record.node), record.host].into_iter().flatten() {
            add(&mut self.hosts, name);
        }
        self.text(record.text);
    }
}

impl Survey {
    /// Learns from all that is not a record.
    pub fn evidence(&mut self, evidence: &Evidence) {
        evidence
            .nodes
            .iter()
            .for_each(|snapshot| self.snapshot(snapshot));
        for gap in &evidence.gaps {
            add(&mut self.hosts, gap.node.as_deref().unwrap_or_default());
            self.text(&gap.source);
            self.text(&gap.why);
        }
    }

    fn snapshot(&mut self, snapshot: &Snapshot) {
        let (host, api) = (&snapshot.host, &snapshot.api);
        let urls = host.api_server.iter().chain(
            host.proxy
                .iter()
                .filter(|(name, _)| !name.eq_ignore_ascii_case("no_proxy"))
                .map(|(_, url)| url),
        );
        let names = [&snapshot.node]
            .into_iter()
            .chain(&host.hostname)
            .chain(&host.static_hostname)
            .chain(snapshot.probes.iter().map(|probe| &probe.host))
            .chain(api.nodes.iter().map(|node| &node.name))
            .chain(api.nodes.iter().flat_map(|node| &node.addresses))
            .chain(api.pods.iter().flat_map(|pod| &pod.node));
        for name in names
            .map(String::as_str)
            .chain(urls.map(|url| host_of(url)))
        {
            add(&mut self.hosts, name);
        }
        let served = snapshot.probes.iter().flat_map(|probe| &probe.certificates);
        for certificate in snapshot
            .certificates
            .iter()
            .map(|it| &it.value)
            .chain(served)
        {
            self.certificate(certificate);
        }
        let commands = snapshot
            .processes
            .iter()
            .flat_map(|process| &process.command);
        let requestors = api.csrs.iter().map(|csr| &csr.requestor);
        let messages = api.events.iter().map(|event| &event.message);
        commands
            .chain(requestors)
            .chain(messages)
            .for_each(|text| self.text(text));
        for file in &snapshot.files {
            self.text(&file.path);
            self.text(&file.text);
            for line in file.text.lines() {
                let mut words = line.split('#').next().unwrap_or(line).split_whitespace();
                let first = words.next().unwrap_or_default();
                if file.path.ends_with("/hosts") && first.parse::<IpAddr>().is_ok() {
                    words
                        .filter(|name| !name.starts_with("ip6-"))
                        .for_each(|name| add(&mut self.hosts, name));
                } else if file.path.ends_with("resolv.conf") && matches!(first, "search" | "domain")
                {
                    words.for_each(|name| add(&mut self.domains, name));
                }
            }
        }
    }

    fn certificate(&mut self, certificate: &Certificate) {
        self.text(&certificate.subject);
        self.text(&certificate.issuer);
        for name in &certificate.names {
            // Those of services name what runs in the cluster, and no machine.
            if !super::domains::is_of_a_service(name) {
                add(&mut self.hosts, name.trim_start_matches("*."));
            }
        }
    }

    fn text(&mut self, text: &str) {
        for found in HOST.captures_iter(text) {
            add(&mut self.hosts, &found[1]);
        }
        peers::named_in(text).for_each(|name| add(&mut self.hosts, name));
        for found in USER.captures_iter(text) {
            add(&mut self.users, &found[1]);
        }
        // A plain word is replaced only where it stands for an account.
        let is_id = |id: &String| id.contains(|c: char| c.is_ascii_digit() || c == '-');
        for id in accounts::all(text).map(|(_, id)| id).filter(is_id) {
            add(&mut self.accounts, &id);
        }
        for value in distinguished::all(text) {
            let is_words = !value
                .text
                .contains(|c: char| !c.is_alphanumeric() && !" -".contains(c));
            if value.is_owner
                && is_words
                && value.text.len() > 4
                && !is_word_of_messages(value.text)
            {
                add(&mut self.organisations, value.text);
            }
        }
        for (within, names) in [
            (&HOSTS_WITHIN, &mut self.hosts),
            (&USER_WITHIN, &mut self.users),
        ] {
            for found in within.captures_iter(text) {
                let listed = found
                    .iter()
                    .skip(1)
                    .flatten()
                    .flat_map(|it| it.as_str().split(", "));
                for name in listed.filter(|name| !super::domains::is_of_a_service(name)) {
                    add(
                        names,
                        name.trim_start_matches("not ").trim_start_matches("*."),
                    );
                }
            }
        }
        if text.contains("api") {
            for (_, domain) in domains::all(text).filter(|(_, it)| cluster_of(it).is_some()) {
                add(&mut self.domains, &domain);
            }
        }
    }

    /// Gives the key the words to look for, and each its stand-in.
    pub(super) fn teach(self, key: &mut Key) {
        let mut learn = |word: &str, sort: &str| {
            let word = word.to_ascii_lowercase();
            let is_plain =
                |label| vocabulary::is_common(label) || addresses::is_named_for_address(label);
            if !word.split('.').all(is_plain) {
                if !word.contains('.') {
                    key.label(&word, sort);
                }
                key.words.insert(word);
            }
        };
        let mut domains: BTreeSet<_> = self
            .domains
            .iter()
            .map(|it| it.to_ascii_lowercase())
            .collect();
        for host in self
            .hosts
            .iter()
            .filter(|host| host.parse::<IpAddr>().is_err())
        {
            let host = host.to_ascii_lowercase();
            if !vocabulary::is_public(&host) {
                learn(host.split('.').next().unwrap_or_default(), "host");
                domains.extend(host.contains('.').then_some(host));
            }
        }
        for domain in domains
            .iter()
            .filter(|domain| !vocabulary::is_public(domain))
        {
            // The names of the cluster and of its owner also start those of machines and buckets.
            let own = vocabulary::own_part(domain);
            let owner = own
                .rsplit('.')
                .next()
                .filter(|_| own.len() + 1 == domain.rfind('.').map_or(0, |at| at + 1));
            for name in [cluster_of(domain), owner]
                .into_iter()
                .flatten()
                .filter(|name| name.len() > 3)
            {
                learn(name, "name");
            }
            // So does any label that is no plain word. Its generated part is what is left of it
            // where a log cuts it short.
            for label in own.split('.').skip(1).filter(|label| label.contains('-')) {
                let is_generated =
                    |part: &&str| part.len() > 5 && part.contains(|c: char| c.is_ascii_digit());
                if !label.starts_with("openshift-")
                    && !label.starts_with("kube-")
                    && !domain.ends_with(".internal")
                {
                    learn(label, "name");
                    label
                        .split('-')
                        .filter(is_generated)
                        .for_each(|part| learn(part, "name"));
                }
            }
            // With its ending, a domain is found also where that is no known one.
            if domains::all(domain).next().is_none() {
                learn(domain, "name");
                learn(domain.split_once('.').map_or("", |(_, rest)| rest), "name");
            }
        }
        self.users
            .iter()
            .filter(|user| user.len() > 2)
            .filter(|user| !vocabulary::is_system_user(user))
            .for_each(|user| learn(user, "user"));
        self.organisations
            .iter()
            .for_each(|name| learn(name, "name"));
        for id in self.accounts.into_iter().filter(|id| !id.contains('.')) {
            key.label(&id, "account");
            key.words.insert(id);
        }
    }
}

fn add(names: &mut BTreeSet<String>, name: &str) {
    let name = name.trim_end_matches(['.', '-']);
    if !names.contains(name) && names.len() < MOST_NAMES {
        names.insert(name.to_owned());
    }
}

fn host_of(url: &str) -> &str {
    let authority = url.rsplit_once("://").map_or(url, |(_, rest)| rest);
    let host = authority.rsplit('@').next().unwrap_or(authority);
    host.split([':', '/', '[']).next().unwrap_or(host)
}

/// In OpenShift's `api.<cluster>.<base domain>`.
fn cluster_of(domain: &str) -> Option<&str> {
    let rest = domain
        .strip_prefix("api.")
        .or_else(|| domain.strip_prefix("api-int."))?;
    rest.split_once('.')
        .filter(|(_, base)| base.contains('.'))
        .map(|(cluster, _)| cluster)
}
