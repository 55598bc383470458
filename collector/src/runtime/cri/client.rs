//! Calls to a runtime's CRI socket, each with a time limit.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use inquest_model::Answer;
use prost::Message;
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Status};
use tonic_prost::ProstCodec;

use super::messages::{Everything, Version};
use crate::deadline::Deadline;

/// A runtime that takes longer over one call counts as hung. `crictl` allows two seconds.
const CALL_TIME: Duration = Duration::from_secs(3);
/// The kubelet's own limit.
const MAX_MESSAGE: usize = 16 << 20;

/// Why a call got no result.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub answer: Answer,
    pub why: String,
}

#[derive(Clone)]
pub(super) struct Client {
    channel: Channel,
    pub api: &'static str,
    deadline: Deadline,
}

impl Client {
    /// Connects, and settles on the newest version of CRI that the runtime serves.
    pub async fn connect(socket: &Path, deadline: &Deadline) -> Result<(Client, Version), Refusal> {
        let endpoint = Endpoint::from_shared(format!("unix://{}", socket.display()));
        let endpoint = endpoint.map_err(|error| Refusal::new(Answer::NotAsked, error))?;
        let mut client = Client {
            channel: endpoint.connect_lazy(),
            api: "v1",
            deadline: deadline.clone(),
        };
        let mut version = client.runtime("Version", Everything {}).await;
        if version.as_ref().is_err_and(|it| it.answer == Answer::NoCri) {
            client.api = "v1alpha2";
            version = client.runtime("Version", Everything {}).await;
        }
        Ok((client, version?))
    }

    pub fn check_time(&self) -> Result<(), Refusal> {
        let check = self.deadline.check();
        check.map_err(|failure| Refusal::new(Answer::NotAsked, failure))
    }

    pub async fn runtime<R: Message + Default + 'static>(
        &self,
        method: &str,
        request: impl Message + 'static,
    ) -> Result<R, Refusal> {
        self.call("RuntimeService", method, request).await
    }

    pub async fn call<R: Message + Default + 'static>(
        &self,
        service: &str,
        method: &str,
        request: impl Message + 'static,
    ) -> Result<R, Refusal> {
        let call = async {
            let path = format!("/runtime.{}.{service}/{method}", self.api).parse();
            let path = path.map_err(|error| Status::from_error(Box::new(error)))?;
            let mut grpc = Grpc::new(self.channel.clone()).max_decoding_message_size(MAX_MESSAGE);
            let ready = grpc.ready().await;
            ready.map_err(|error| Status::from_error(error.into()))?;
            grpc.unary(Request::new(request), path, ProstCodec::default())
                .await
        };
        let time = CALL_TIME.min(self.deadline.left());
        match tokio::time::timeout(time, call).await {
            Ok(result) => Ok(result.map_err(|status| refusal(&status))?.into_inner()),
            Err(_) => {
                // If our deadline cut the call short, the runtime is not shown to be hung.
                let answer = if time < CALL_TIME {
                    Answer::NotAsked
                } else {
                    Answer::Hung
                };
                let why = format!("no answer to {method} in {:.1} s", time.as_secs_f64());
                Err(Refusal::new(answer, why))
            }
        }
    }
}

impl Refusal {
    pub fn new(answer: Answer, why: impl ToString) -> Refusal {
        let why = why.to_string();
        Refusal { answer, why }
    }
}

fn refusal(status: &Status) -> Refusal {
    let mut causes = std::iter::successors(status.source(), |&cause| cause.source());
    let system = causes.find_map(|cause| cause.downcast_ref::<io::Error>());
    match (system.map(io::Error::kind), status.code()) {
        (Some(ErrorKind::PermissionDenied), _) | (_, Code::PermissionDenied) => {
            Refusal::new(Answer::Denied, "permission denied")
        }
        (Some(ErrorKind::ConnectionRefused | ErrorKind::NotFound), _) => {
            Refusal::new(Answer::Down, "nothing listens there")
        }
        (Some(ErrorKind::WouldBlock), _) => Refusal::new(Answer::Hung, "it accepts no connection"),
        (_, Code::Unimplemented) => Refusal::new(Answer::NoCri, status.message()),
        _ => Refusal::new(Answer::NotAsked, status.message()),
    }
}
