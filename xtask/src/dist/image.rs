//! The container image: the static binary, and the authorities that it trusts for `s3://`.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::source;
use super::target::{Linux, Target};
use super::{Artifact, LICENCE, SUMMARY, VERSION, notices};
use crate::oci::{self, Files};

pub const NAME: &str = concat!("localhost/inquest:", env!("CARGO_PKG_VERSION"));

pub(super) fn package(target: &Target, linux: &Linux, binary: &[u8]) -> Result<Artifact> {
    // Debian's names are Go's, but for this one.
    let architecture = linux.debian.replace("ppc64el", "ppc64le");
    let image = archive(binary, &architecture, &notices::text(target)?)?;
    Ok((format!("inquest-{VERSION}-{architecture}.oci.tar"), image))
}

/// `architecture` is named as in Go. `notices` are the licences of what the binary holds.
pub fn archive(binary: &[u8], architecture: &str, notices: &str) -> Result<Vec<u8>> {
    let mut root = Files::new();
    root.add(
        "etc/ssl/certs/ca-certificates.crt",
        0o644,
        authorities().as_bytes(),
    )?;
    root.add("licenses/LICENSE", 0o644, &source("LICENSE")?)?;
    root.add("licenses/THIRD-PARTY-NOTICES", 0o644, notices.as_bytes())?;
    root.add(
        "licenses/ca-certificates",
        0o644,
        &source("packaging/CDLA-Permissive-2.0")?,
    )?;
    root.add_folder("tmp", 0o1777)?;
    root.add("usr/local/bin/inquest", 0o755, binary)?;
    let settings = json!({
        "Env": ["PATH=/usr/local/bin"],
        "Entrypoint": ["inquest"],
        // A debug pod that is forgotten ends by itself.
        "Cmd": ["idle", "1h"],
        "Labels": {
            "org.opencontainers.image.title": "inquest",
            "org.opencontainers.image.description": SUMMARY,
            "org.opencontainers.image.version": VERSION,
            "org.opencontainers.image.licenses": LICENCE,
        },
    });
    oci::archive(NAME, architecture, &settings, root)
}

/// Mozilla's list as `Cargo.lock` pins it, so that nothing of the build host gets in.
fn authorities() -> String {
    let mut pem = String::new();
    for certificate in webpki_root_certs::TLS_SERVER_ROOT_CERTS {
        pem += "-----BEGIN CERTIFICATE-----\n";
        for line in certificate.chunks(48) {
            pem += &(BASE64_STANDARD.encode(line) + "\n");
        }
        pem += "-----END CERTIFICATE-----\n";
    }
    pem
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::io::Read;

    use serde_json::Value;
    use sha2::{Digest, Sha256};

    use super::*;

    fn unpack(tar: &[u8]) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for entry in tar::Archive::new(tar).entries().unwrap() {
            let (mut entry, mut content) = (entry.unwrap(), Vec::new());
            assert_eq!(entry.header().mtime().unwrap(), 0);
            entry.read_to_end(&mut content).unwrap();
            files.insert(String::from_utf8_lossy(&entry.path_bytes()).into(), content);
        }
        files
    }

    #[test]
    fn the_digests_lead_from_the_index_to_the_binary() {
        let image = archive(b"program", "s390x", "").unwrap();
        assert!(image == archive(b"program", "s390x", "").unwrap());
        let files = unpack(&image);
        let json = |bytes| serde_json::from_slice::<Value>(bytes).unwrap();
        let blob = |descriptor: &Value| {
            let digest = descriptor["digest"].as_str().unwrap();
            let content = &files[&format!("blobs/{}", digest.replace(':', "/"))];
            assert_eq!(
                digest,
                format!("sha256:{}", hex::encode(Sha256::digest(content)))
            );
            assert_eq!(descriptor["size"], content.len());
            &content[..]
        };
        let manifest = json(blob(&json(&files["index.json"])["manifests"][0]));
        assert_eq!(json(blob(&manifest["config"]))["architecture"], "s390x");
        assert_eq!(
            unpack(blob(&manifest["layers"][0]))["usr/local/bin/inquest"],
            b"program"
        );
    }
}
