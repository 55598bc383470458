//! Reads and writes `s3://` URLs.

mod bucket;
mod failure;
mod settings;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures_util::TryStreamExt;
use object_store::path::Path as Key;
use object_store::{GetOptions, GetRange, ObjectMeta, ObjectStore, ObjectStoreExt};
use tempfile::TempDir;

use self::bucket::Bucket;
pub use self::settings::LookUp;

/// One entry of a fleet: an object, or all objects under a prefix.
pub struct Object {
    bucket: Arc<Bucket>,
    key: Key,
    /// None for a prefix.
    meta: Option<ObjectMeta>,
}

/// Where a result goes.
pub struct Upload {
    bucket: Bucket,
    key: Key,
}

/// The argument, if it is meant as a URL of any scheme.
pub fn as_url(argument: &Path) -> Option<&str> {
    let (scheme, _) = argument.to_str()?.split_once("://")?;
    let is_scheme = scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    argument.to_str().filter(|_| is_scheme)
}

impl Object {
    /// What is directly under the URL, or else the object that it names.
    pub fn list(url: &str, look_up: Option<LookUp>) -> Result<Vec<Object>> {
        let (bucket, key) = Bucket::open(url, look_up)?;
        let listed = bucket.wait(bucket.store.list_with_delimiter(Some(&key)))?;
        let (mut objects, prefixes) = (listed.objects, listed.common_prefixes);
        // Consoles make an empty object that stands for a folder.
        objects
            .retain(|it| it.size > 0 || (it.location != key && !prefixes.contains(&it.location)));
        if objects.is_empty() && prefixes.is_empty() && !key.is_root() && !url.ends_with('/') {
            objects.push(bucket.wait(bucket.store.head(&key))?);
        }

        let bucket = Arc::new(bucket);
        let objects = objects
            .into_iter()
            .map(|it| (it.location.clone(), Some(it)));
        let all = objects.chain(prefixes.into_iter().map(|key| (key, None)));
        Ok(Vec::from_iter(all.map(|(key, meta)| Object {
            bucket: Arc::clone(&bucket),
            key,
            meta,
        })))
    }

    /// That of a prefix ends with a slash, since an object may have the same name.
    pub fn url(&self) -> String {
        let end = if self.meta.is_some() { "" } else { "/" };
        format!("s3://{}/{}{end}", self.bucket.name, self.key)
    }

    /// Tells it from an object of the same URL in another store.
    pub fn identity(&self) -> String {
        format!("{} {}", self.bucket.endpoint, self.url())
    }

    /// The names, ETags, sizes and times of its objects.
    pub fn stamp(&self) -> Option<String> {
        let members = self.members().ok()?;
        Some(format!("{members:?}"))
    }

    /// Enough of it to tell a result of ours.
    pub fn start(&self) -> Result<Vec<u8>> {
        ensure!(self.meta.is_some(), "it is a prefix");
        self.bucket.start(&self.key)
    }

    /// A copy, and the private folder that holds it until it is dropped.
    pub fn download(&self) -> Result<(PathBuf, TempDir)> {
        self.try_download().or_else(|_| {
            self.bucket.probe(&self.key)?;
            self.try_download()
        })
    }

    /// Fails if its store was lost during the run, which says nothing of any incident.
    pub fn check_store(&self) -> Result<()> {
        self.bucket.check()
    }

    fn try_download(&self) -> Result<(PathBuf, TempDir)> {
        let folder = private_folder()
            .map_err(|error| self.bucket.give_up(format!("no temporary folder: {error}")))?;
        // In a canonical path, Windows does not treat a name such as `NUL` as a device.
        let top = below(
            &folder.path().canonicalize()?,
            self.key.filename().unwrap_or_default(),
        )?;
        if self.meta.is_none() {
            fs::create_dir(&top)?;
        }
        // In reverse order, a folder exists before the empty object that marks it comes up.
        for member in self.members()?.iter().rev() {
            let mut path = top.clone();
            for part in member
                .location
                .prefix_match(&self.key)
                .into_iter()
                .flatten()
            {
                fs::create_dir_all(&path).context("cannot make a temporary copy")?;
                path = below(&path, part.as_ref())?;
            }
            if member.size > 0 || !path.is_dir() {
                self.copy(member, &path)?;
            }
        }
        Ok((top, folder))
    }

    fn copy(&self, member: &ObjectMeta, path: &Path) -> Result<()> {
        let bucket = &self.bucket;
        let mut file = File::create_new(path).context("cannot make a temporary copy")?;
        // The client resumes a download only within its time for retries, which a large one outlasts.
        let mut done = 0;
        'download: while done < member.size {
            let options = GetOptions {
                range: (done > 0).then_some(GetRange::Offset(done)),
                if_match: member.e_tag.clone().filter(|_| done > 0),
                ..GetOptions::default()
            };
            let answer = bucket.wait(bucket.store.get_opts(&member.location, options))?;
            let (mut body, before) = (answer.into_stream(), done);
            loop {
                match bucket.wait(body.try_next()) {
                    Ok(Some(bytes)) => {
                        file.write_all(&bytes)
                            .context("cannot make a temporary copy")?;
                        done += bytes.len() as u64;
                    }
                    Ok(None) => break 'download,
                    Err(_) if done > before => break,
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(file.set_modified(member.last_modified.into())?)
    }

    fn members(&self) -> Result<Vec<ObjectMeta>> {
        match &self.meta {
            Some(meta) => Ok(vec![meta.clone()]),
            None => self
                .bucket
                .wait(self.bucket.store.list(Some(&self.key)).try_collect()),
        }
    }
}

impl Upload {
    pub fn open(url: &str, look_up: Option<LookUp>) -> Result<Upload> {
        let (bucket, key) = Bucket::open(url, look_up)?;
        ensure!(
            !key.is_root() && !url.ends_with('/'),
            "-o must name an object, not a prefix"
        );
        Ok(Upload { bucket, key })
    }

    /// The start of the object that it would replace; empty if there is none.
    pub fn start(&self) -> Result<Vec<u8>> {
        self.bucket.start(&self.key)
    }

    /// Takes one request, so the object appears whole or not at all.
    pub fn write(&self, text: String) -> Result<()> {
        let request = self.bucket.store.put(&self.key, text.into());
        self.bucket.wait(request).map(drop)
    }
}

/// A folder that only the user can read, since other tools' bundles are not redacted.
fn private_folder() -> std::io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("inquest-fleet-").tempdir()
}

/// Joins a name to the folder, refusing one that would escape it on any system.
fn below(folder: &Path, name: &str) -> Result<PathBuf> {
    let is_plain = Path::new(name)
        .components()
        .eq([Component::Normal(name.as_ref())]);
    ensure!(is_plain, "{name:?} cannot be the name of a file");
    Ok(folder.join(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_name_becomes_a_path() {
        let folder = Path::new("copy");
        assert_eq!(below(folder, "a..b").unwrap(), folder.join("a..b"));
        for name in ["", ".", "..", "../a", "/a", "a/b", "a/"] {
            assert!(below(folder, name).is_err(), "{name}");
        }
    }
}
