//! Container images made of static busybox and one program, so that nothing is ever pulled.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::host;
use super::place::Lab;
use crate::oci::{self, Files};

pub const REPOSITORY: &str = "images.lab.test";
pub const BUSYBOX: &str = "images.lab.test/busybox:1";

/// Writes the archive `NAME.tar`. Where conda has a program `name`, the image has it too.
pub fn write(lab: &Lab, dir: &Path, name: &str, tag: &str, command: &[&str]) -> Result<()> {
    let settings = json!({"Env": ["PATH=/usr/local/bin:/bin"], "Cmd": command});
    let reference = format!("{REPOSITORY}/{name}:{tag}");
    let archive = oci::archive(&reference, "amd64", &settings, root(lab, name)?)?;
    host::write(&dir.join(format!("{name}.tar")), archive)
}

fn root(lab: &Lab, name: &str) -> Result<Files> {
    let mut root = Files::new();
    root.add_folder("tmp", 0o1777)?;
    let busybox = lab.base.join("bin/busybox");
    root.add("bin/busybox", 0o755, &fs::read(&busybox)?)?;
    let applets = host::text_of(Command::new(&busybox).arg("--list"))?;
    for applet in applets.lines().filter(|applet| *applet != "busybox") {
        root.add_link(&format!("bin/{applet}"), "busybox")?;
    }
    root.add("www/index.html", 0o644, b"ok\n")?;

    let program = lab.conda.join("bin").join(name);
    if program.exists() {
        root.add(&format!("usr/local/bin/{name}"), 0o755, &fs::read(program)?)?;
        // These programs link no library, but still name a loader.
        let loader = fs::read(lab.base.join("lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"))?;
        root.add("lib64/ld-linux-x86-64.so.2", 0o755, &loader)?;
    }
    Ok(root)
}
