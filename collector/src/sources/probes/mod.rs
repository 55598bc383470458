//! Tries the API and this node's own control plane. No credentials are sent.

mod targets;

use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use inquest_model::{Extent, Port, Probe, ProbeOutcome, ProbeTarget};
use jiff::Timestamp;

use self::targets::{Target, targets};
use crate::deadline::{self, Deadline};
use crate::failure::Result;
use crate::net::http::{self, Request};
use crate::net::resolver::{self, Resolver};
use crate::net::tls::{self, Witness};
use crate::net::{Connection, Endpoint};
use crate::source::{Context, Source, Stage};

pub(super) const SOURCE: Source = Source {
    name: "probes",
    stage: Stage::Rest,
    is_core: false,
    plan: |node, options| {
        Ok(targets(node, options)?
            .iter()
            .map(Target::to_string)
            .collect())
    },
    read,
};

const TIME_TO_RESOLVE: Duration = Duration::from_millis(1500);
/// Long enough for a lost first packet to be sent again.
const TIME_TO_CONNECT: Duration = Duration::from_millis(1500);
/// `/readyz` itself waits two seconds for etcd, and on a node that is short of CPU the handshake
/// takes seconds more. With less time, an API that was only slow would be called hung.
const TIME_TO_ANSWER: Duration = Duration::from_secs(8);

fn read(context: &Context) -> Result<()> {
    let targets = targets(&context.node, &context.options)?;
    let resolver = Resolver::of(&context.node.root);
    let start = |target| {
        let (resolver, deadline) = (resolver.clone(), context.deadline.clone());
        deadline::start(move || probe(&target, &resolver, &deadline))
    };
    let running: Vec<_> = targets.into_iter().map(start).collect();
    for result in running {
        let probe = context.deadline.receive(&result)?;
        // A probe that our own deadline ended says nothing of the endpoint.
        if probe.outcome != ProbeOutcome::Answered {
            context.deadline.check()?;
        }
        context.update(|snapshot| snapshot.probes.push(probe, Default::default()));
    }
    context.update(|snapshot| snapshot.probes.extent = Extent::Whole);
    Ok(())
}

fn probe(target: &Target, resolver: &Resolver, deadline: &Deadline) -> Probe {
    let mut probe = Probe {
        target: target.kind,
        host: target.endpoint.host.clone(),
        port: Port(target.endpoint.port),
        time: Some(Timestamp::now()),
        ..Probe::default()
    };
    if let Err(error) = advance(&mut probe, target, resolver, deadline) {
        probe.error = Some(error.to_string());
    }
    if target.kind == ProbeTarget::Api && probe.status == Some(200) {
        probe.version = version(&target.endpoint, &probe.addresses, deadline).ok();
    }
    probe
}

/// An API server tells anyone its version, unless it takes no anonymous requests.
fn version(endpoint: &Endpoint, addresses: &[IpAddr], deadline: &Deadline) -> io::Result<String> {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Version {
        git_version: String,
    }
    let connection = Connection::open(addresses, endpoint.port, &deadline.within(TIME_TO_CONNECT))?;
    let config = Arc::<Witness>::default().config()?;
    let request = Request {
        endpoint,
        path: "/version",
        token: None,
        limit: 4 << 10,
    };
    let response = http::get(
        tls::handshake(connection, &endpoint.host, config.into())?,
        &request,
    )?;
    Ok(serde_json::from_str::<Version>(&response.body)?.git_version)
}

/// Goes as far as it can. At each step, the outcome is the one that stands if that step fails.
fn advance(
    probe: &mut Probe,
    target: &Target,
    resolver: &Resolver,
    deadline: &Deadline,
) -> io::Result<()> {
    let endpoint = &target.endpoint;
    probe.outcome = ProbeOutcome::NotResolved;
    probe.addresses = resolver.resolve(&endpoint.host, &deadline.within(TIME_TO_RESOLVE))?;
    if let (ProbeTarget::Resolver, Some(&server)) = (target.kind, probe.addresses.first()) {
        let name = target.request.as_deref().unwrap_or(".");
        let answer = resolver::ask(
            (server, endpoint.port).into(),
            name,
            &deadline.within(TIME_TO_RESOLVE),
        );
        probe.outcome = answer
            .as_ref()
            .map_or_else(outcome_of, |_| ProbeOutcome::Answered);
        return answer.map(drop);
    }

    let connection = Connection::open(
        &probe.addresses,
        endpoint.port,
        &deadline.within(TIME_TO_CONNECT),
    );
    probe.outcome = connection
        .as_ref()
        .map_or_else(outcome_of, |_| ProbeOutcome::Connected);
    let mut connection = connection?;
    connection.deadline = deadline.within(TIME_TO_ANSWER);
    let Some(path) = &target.request else {
        return Ok(());
    };
    let request = Request {
        endpoint,
        path,
        token: None,
        limit: 64 << 10,
    };
    let response = if endpoint.is_tls {
        let witness = Arc::<Witness>::default();
        let stream = tls::handshake(connection, &endpoint.host, witness.config()?.into());
        probe.certificates = witness.chain();
        if stream.as_ref().is_err_and(tls::is_not_tls) {
            probe.outcome = ProbeOutcome::NotTls;
        }
        http::get(stream?, &request)?
    } else {
        http::get(connection, &request)?
    };

    probe.outcome = ProbeOutcome::Answered;
    probe.status = Some(response.status);
    probe.date = response.date;
    let failed = response
        .body
        .lines()
        .filter_map(|line| line.split_once("[-]"));
    let names = failed.filter_map(|(_, check)| check.split(' ').next());
    probe.failed_checks = names.map(str::to_owned).collect();
    Ok(())
}

fn outcome_of(error: &io::Error) -> ProbeOutcome {
    match error.kind() {
        ErrorKind::ConnectionRefused => ProbeOutcome::Refused,
        ErrorKind::HostUnreachable => ProbeOutcome::HostUnreachable,
        ErrorKind::NetworkUnreachable => ProbeOutcome::NetworkUnreachable,
        ErrorKind::TimedOut => ProbeOutcome::TimedOut,
        // A name server that answers with an error is still there.
        ErrorKind::InvalidData => ProbeOutcome::Answered,
        _ => ProbeOutcome::Failed,
    }
}
