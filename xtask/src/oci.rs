//! Writes container images of one layer, with no container engine.
//!
//! The archive is an OCI image layout that also has Docker's `manifest.json`, so every tool loads
//! it. It holds no time and no owner's name: the same files give the same bytes.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};

/// A tar archive, which makes the folders above each entry.
pub struct Files {
    tar: Builder<Vec<u8>>,
    folders: BTreeSet<String>,
}

impl Files {
    pub fn new() -> Files {
        Files {
            tar: Builder::new(Vec::new()),
            folders: BTreeSet::new(),
        }
    }

    pub fn add(&mut self, path: &str, mode: u32, content: &[u8]) -> Result<()> {
        let mut header = self.header(path, EntryType::Regular, mode)?;
        header.set_size(content.len() as u64);
        Ok(self.tar.append_data(&mut header, path, content)?)
    }

    pub fn add_link(&mut self, path: &str, target: &str) -> Result<()> {
        let mut header = self.header(path, EntryType::Symlink, 0o777)?;
        Ok(self.tar.append_link(&mut header, path, target)?)
    }

    pub fn add_folder(&mut self, path: &str, mode: u32) -> Result<()> {
        if self.folders.insert(path.to_owned()) {
            let mut header = self.header(path, EntryType::Directory, mode)?;
            self.tar.append_data(&mut header, path, &[][..])?;
        }
        Ok(())
    }

    fn header(&mut self, path: &str, kind: EntryType, mode: u32) -> Result<Header> {
        if let Some((parent, _)) = path.rsplit_once('/') {
            self.add_folder(parent, 0o755)?;
        }
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(0);
        header.set_uid(0);
        header.set_gid(0);
        Ok(header)
    }

    /// Adds content under its digest, and gives its descriptor and its path.
    fn add_blob(&mut self, kind: &str, content: &[u8]) -> Result<(Value, String)> {
        let digest = hex::encode(Sha256::digest(content));
        let path = format!("blobs/sha256/{digest}");
        self.add(&path, 0o644, content)?;
        let descriptor = json!({
            "mediaType": media_type(kind),
            "digest": format!("sha256:{digest}"),
            "size": content.len(),
        });
        Ok((descriptor, path))
    }
}

/// `name` has a registry and a tag. `settings` are such as `Env` and `Cmd`.
pub fn archive(name: &str, architecture: &str, settings: &Value, root: Files) -> Result<Vec<u8>> {
    let mut archive = Files::new();
    let (layer, layer_path) = archive.add_blob("layer.v1.tar", &root.tar.into_inner()?)?;
    let config = json!({
        "architecture": architecture,
        "os": "linux",
        "config": settings,
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
        "history": [{"created_by": "cargo xtask"}],
    });
    let (config, config_path) =
        archive.add_blob("config.v1+json", config.to_string().as_bytes())?;
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": media_type("manifest.v1+json"),
        "config": config,
        "layers": [layer],
    });
    let (mut manifest, _) =
        archive.add_blob("manifest.v1+json", manifest.to_string().as_bytes())?;
    manifest["platform"] = json!({"architecture": architecture, "os": "linux"});
    manifest["annotations"] =
        json!({"io.containerd.image.name": name, "org.opencontainers.image.ref.name": name});

    let for_docker = json!([{"Config": config_path, "RepoTags": [name], "Layers": [layer_path]}]);
    for (path, document) in [
        (
            "index.json",
            json!({"schemaVersion": 2, "manifests": [manifest]}),
        ),
        ("manifest.json", for_docker),
        ("oci-layout", json!({"imageLayoutVersion": "1.0.0"})),
    ] {
        archive.add(path, 0o644, document.to_string().as_bytes())?;
    }
    Ok(archive.tar.into_inner()?)
}

fn media_type(kind: &str) -> String {
    format!("application/vnd.oci.image.{kind}")
}
