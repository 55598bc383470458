//! Brings what we ship into a cluster: the image, the manifests and the manual's commands.

use std::fs;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::inquest::Trial;
use super::node::Node;
use crate::dist::image;
use crate::product;

/// Commands from the manual.
pub struct Commands(String);

impl Commands {
    /// All `sh` blocks of a section of a page under `docs`.
    pub fn under(page: &str, heading: &str) -> Result<Commands> {
        let text = fs::read_to_string(product::workspace().join("docs").join(page))?;
        let (_, section) = text
            .split_once(&format!("# {heading}\n"))
            .with_context(|| format!("{page} has no heading {heading}"))?;
        let section = section.split("\n##").next().unwrap_or(section);
        let blocks = section
            .split("```")
            .filter_map(|it| it.strip_prefix("sh\n"));
        Ok(Commands(blocks.collect()))
    }

    /// Changes what the lab cannot do. It fails if the manual no longer says so.
    pub fn replacing(self, text: &str, stand_in: &str) -> Result<Commands> {
        ensure!(self.0.contains(text), "the manual lacks `{text}`");
        Ok(Commands(self.0.replace(text, stand_in)))
    }

    /// Runs them in `/root`, with `$image` and these further assignments.
    pub fn run(&self, node: &Node, variables: &str) -> Result<String> {
        let (image, commands) = (image::NAME, &self.0);
        node.run(&format!(
            "set -o pipefail; cd /root; image={image}\n{variables}\n{commands}"
        ))
    }
}

impl Trial<'_> {
    /// Imports our image, made of the binary under test, and leaves it at `/root/image.tar`.
    pub fn load_image(&self, nodes: &[&Node]) -> Result<()> {
        let archive = image::archive(&fs::read(self.binary)?, "amd64", "")?;
        for node in nodes {
            node.put("/root/image.tar", &archive)?;
            node.run(&format!(
                "ctr -n k8s.io images import /root/image.tar; ctr -n k8s.io run --rm {} trial inquest -V",
                image::NAME
            ))
            .context("the image needs a static binary: use --binary target/dist/inquest")?;
        }
        Ok(())
    }

    /// Boots a control plane whose pods have a default route, and which has `/root/packaging`.
    pub fn control_plane_for_pods(&self) -> Result<Node> {
        let node = self.idle_control_plane()?;
        node.run(
            "sed -i s/isGateway/isDefaultGateway/ /etc/cni/net.d/*; systemctl restart containerd",
        )?;
        for entry in WalkDir::new(product::workspace().join("packaging")) {
            let path = entry?.into_path();
            if path.is_file() {
                let name = path.strip_prefix(product::workspace())?.display();
                node.upload(&path, &format!("/root/{name}"))?;
            }
        }
        self.start(&node)?;
        node.wait("api /api/v1/namespaces/default/serviceaccounts/default")?;
        Ok(node)
    }
}
