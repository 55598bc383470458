//! The JSON of OpenShift's service records, `crictl info`, `ip -j`, and troubleshoot.sh's certificates.

use inquest_model::{Address, Answer, Certificate, Extent, Runtime, ServiceRecord};
use serde_json::Value;

use super::Found;
use crate::commands::route_to;
use crate::json::Fields;

impl Found<'_> {
    pub(super) fn service_record(&mut self, item: &Value) {
        let name = self.document.file.rsplit('/').next().unwrap_or_default();
        let record = ServiceRecord {
            service: name.trim_end_matches(".json").to_owned(),
            time: item.time("/timestamp"),
            phase: item.text("/phase").to_owned(),
            result: item.string("/result"),
            stage: item.string("/stage"),
            error: item.string("/errorMessage"),
        };
        let at = self.place(&record.phase);
        self.own_node().service_records.push(record, at);
    }

    pub(super) fn runtime(&mut self, item: &Value) {
        let conditions = item.list("/status/conditions");
        let network = conditions.iter().find(|it| it["type"] == "NetworkReady");
        let runtime = Runtime {
            // It does not say its name, but only containerd prints this setting.
            name: match item.has("/config/containerdRootDir") {
                true => "containerd".into(),
                false => "the runtime".into(),
            },
            answer: Answer::Answered,
            network_ready: network.and_then(|it| it["status"].as_bool()),
            network_message: network.and_then(|it| it.string("/message")),
            ..Runtime::default()
        };
        let at = self.place(runtime.network_message.as_deref().unwrap_or("RuntimeReady"));
        self.own_node().runtimes.push(runtime, at);
    }

    pub(super) fn interface(&mut self, item: &Value) {
        for info in item.list("/addr_info") {
            let Ok(address) = info.text("/local").parse() else {
                continue;
            };
            let address = Address {
                address,
                prefix: info.number("/prefixlen").unwrap_or_default(),
                interface: item.string("/ifname"),
                mtu: item.number("/mtu"),
                up: Some(item.list("/flags").iter().any(|flag| flag == "UP")),
            };
            let at = self.place(info.text("/local"));
            self.own_node().addresses.push(address, at);
        }
        // Only the list of all interfaces includes the loopback.
        if item["ifname"] == "lo" {
            self.own_node().addresses.extent = Extent::Whole;
        }
    }

    pub(super) fn route(&mut self, item: &Value) {
        let target = item.text("/dst");
        if let Some(route) = route_to(target, item["gateway"].as_str(), item["dev"].as_str()) {
            let at = self.place(target);
            self.own_node().routes.push(route, at);
        }
    }

    pub(super) fn certificate_chain(&mut self, item: &Value) {
        for link in item.list("/certificateChain") {
            let certificate = Certificate {
                path: item.text("/certificatePath").to_owned(),
                subject: link.text("/subject").to_owned(),
                issuer: link.text("/issuer").to_owned(),
                names: link.strings("/subjectAlternativeNames"),
                not_before: link.time("/notBefore"),
                not_after: link.time("/notAfter"),
                is_ca: link["isCA"] == true,
                ..Certificate::default()
            };
            let at = self.place(link.text("/notAfter"));
            self.own_node().certificates.push(certificate, at);
        }
    }
}
