//! Formats durations, counts and short phrases for people.

use inquest_model::UNKNOWN_NODE;

use crate::report::Function;

/// Like `45 s`, `12 min`, `11 h` or `3 days`.
pub(crate) fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

/// Like `4,113`.
pub(crate) fn number(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

/// Like ` on cp1`, or nothing for a node that has no name.
pub(crate) fn on(node: &str) -> String {
    match node {
        UNKNOWN_NODE => String::new(),
        name => format!(" on {name}"),
    }
}

/// What it means that the function is down.
pub(crate) fn is_down(function: Function) -> &'static str {
    match function {
        Function::Runtime => "the container runtime is down",
        Function::Kubelet => "the kubelet is down",
        Function::Etcd => "etcd is down",
        Function::Api => "the API is down",
        Function::Registration => "the node is not registered or not ready",
        Function::PodNetwork => "the pod network is down",
        Function::Bootstrap => "the node's set-up is stuck",
        Function::Scheduler => "the scheduler is down",
        Function::ControllerManager => "the controller manager is down",
        Function::KubeProxy => "kube-proxy is down",
        Function::ClusterDns => "cluster DNS is down",
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn rounds_to_the_unit_that_reads_best() {
        let durations = [45.2, 750.0, 40_000.0, 300_000.0].map(super::duration);
        assert_eq!(durations, ["45 s", "12 min", "11 h", "3 days"]);
        assert_eq!(super::number(1_004_113), "1,004,113");
    }
}
