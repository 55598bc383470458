//! A blocking client for one bucket.

use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::TryStreamExt;
use inquest_format::written::Product;
use object_store::aws::AmazonS3;
use object_store::path::Path as Key;
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::runtime::Runtime;

use super::{LookUp, failure, settings};

pub struct Bucket {
    pub name: String,
    /// The store's host and port.
    pub endpoint: String,
    pub store: AmazonS3,
    runtime: Runtime,
    /// Why no more requests are made: each would wait in vain.
    outage: OnceLock<String>,
}

impl Bucket {
    /// The URL's bucket and key. No request is made yet.
    pub fn open(url: &str, look_up: Option<LookUp>) -> Result<(Bucket, Key)> {
        let rest = url
            .strip_prefix("s3://")
            .context("of URLs, only s3:// is supported")?;
        let (name, key) = rest.split_once('/').unwrap_or((rest, ""));
        ensure!(
            settings::is_name(name),
            "the URL does not begin with a bucket's name"
        );
        let key = Key::parse(key).map_err(|_| anyhow!(failure::BAD_NAME))?;

        let (builder, endpoint) = settings::read(look_up)?;
        install_cryptography();
        let store = builder.with_bucket_name(name).build();
        let bucket = Bucket {
            name: name.to_owned(),
            store: store.map_err(|error| failure::explain(error, &endpoint))?,
            endpoint,
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?,
            outage: OnceLock::new(),
        };
        Ok((bucket, key))
    }

    pub fn wait<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> Result<T> {
        self.check()?;
        let answer = self.runtime.block_on(request);
        answer.map_err(|error| failure::explain(error, &self.endpoint))
    }

    /// Enough of an object's start to recognise a [`Product`]; empty if there is no such object.
    pub fn start(&self, key: &Key) -> Result<Vec<u8>> {
        self.wait(async {
            let mut body = match self.store.get(key).await {
                Err(object_store::Error::NotFound { .. }) => return Ok(Vec::new()),
                answer => answer?.into_stream(),
            };
            let mut start = Vec::new();
            while start.len() < Product::START_BYTES
                && let Some(bytes) = body.try_next().await?
            {
                start.extend(bytes);
            }
            Ok(start)
        })
    }

    /// After a failed request, checks whether the whole store is unreachable or the keys expired.
    pub fn probe(&self, near: &Key) -> Result<()> {
        let nothing = near.clone().join("inquest-probe");
        let listed = self.wait(self.store.list_with_delimiter(Some(&nothing)));
        listed
            .map(drop)
            .map_err(|error| self.give_up(error.to_string()))
    }

    pub fn give_up(&self, why: String) -> anyhow::Error {
        anyhow!(self.outage.get_or_init(|| why).clone())
    }

    pub fn check(&self) -> Result<()> {
        self.outage
            .get()
            .map_or(Ok(()), |why| Err(anyhow!(why.clone())))
    }
}

#[allow(
    deprecated,
    reason = "the provider with post-quantum key exchange is a large C library"
)]
fn install_cryptography() {
    // It fails only when it is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
