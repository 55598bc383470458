//! Container images made of static busybox and one program, so that nothing is ever pulled.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::json;
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};

use super::host;
use super::install::Lab;

pub const REPOSITORY: &str = "images.lab.test";
pub const BUSYBOX: &str = "images.lab.test/busybox:1";

/// Writes the docker-archive `NAME.tar`. Where conda has a program `name`, the image has it too.
pub fn write(lab: &Lab, dir: &Path, name: &str, tag: &str, command: &[&str]) -> Result<()> {
    let layer = layer(lab, name)?;
    let digest = format!("sha256:{}", hex::encode(Sha256::digest(&layer)));
    let config = json!({
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": ["PATH=/usr/local/bin:/bin"], "Cmd": command},
        "rootfs": {"type": "layers", "diff_ids": [digest]},
    });
    let manifest = json!([{
        "Config": "config.json",
        "RepoTags": [format!("{REPOSITORY}/{name}:{tag}")],
        "Layers": ["layer.tar"],
    }]);

    fs::create_dir_all(dir)?;
    let mut archive = Builder::new(File::create(dir.join(format!("{name}.tar")))?);
    for (path, content) in [
        ("manifest.json", manifest.to_string().into_bytes()),
        ("config.json", config.to_string().into_bytes()),
        ("layer.tar", layer),
    ] {
        append(&mut archive, path, &content)?;
    }
    Ok(archive.finish()?)
}

fn layer(lab: &Lab, name: &str) -> Result<Vec<u8>> {
    let mut layer = Builder::new(Vec::new());
    for dir in ["bin", "lib64", "tmp", "usr/local/bin", "www"] {
        layer.append_data(&mut header(EntryType::Directory, 0), dir, &[][..])?;
    }
    let busybox = lab.base.join("bin/busybox");
    append(&mut layer, "bin/busybox", &fs::read(&busybox)?)?;
    let applets = host::text_of(Command::new(&busybox).arg("--list"))?;
    for applet in applets.lines().filter(|applet| *applet != "busybox") {
        let mut link = header(EntryType::Symlink, 0);
        layer.append_link(&mut link, format!("bin/{applet}"), "busybox")?;
    }
    append(&mut layer, "www/index.html", b"ok\n")?;

    let program = lab.conda.join("bin").join(name);
    if program.exists() {
        let path = format!("usr/local/bin/{name}");
        append(&mut layer, &path, &fs::read(program)?)?;
        // These programs link no library, but still name a loader.
        let loader = fs::read(lab.base.join("lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"))?;
        append(&mut layer, "lib64/ld-linux-x86-64.so.2", &loader)?;
    }
    Ok(layer.into_inner()?)
}

fn append(archive: &mut Builder<impl std::io::Write>, path: &str, content: &[u8]) -> Result<()> {
    let mut header = header(EntryType::Regular, content.len());
    Ok(archive.append_data(&mut header, path, content)?)
}

fn header(kind: EntryType, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size as u64);
    header.set_mode(0o755);
    header.set_uid(0);
    header.set_gid(0);
    header
}
