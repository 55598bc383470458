//! The crate's modules form no cycle: each names only those before it.

use std::path::Path;

const LAYERS: &str = "report wording diagnose::facts diagnose::distribution diagnose::signals \
    diagnose::rules diagnose::episodes diagnose::lives diagnose::clocks diagnose::flags \
    diagnose::scan diagnose::settings diagnose::observe diagnose::incident diagnose::summary diagnose::health diagnose::components \
    diagnose::checks diagnose::classes diagnose::across diagnose::changes diagnose::verdict diagnose::parts \
    views::terminal views::tables \
    views::timeline views::browse views::render views::assistant fleet schemas";

fn sources(module: &Path) -> String {
    match module.read_dir() {
        Ok(entries) => entries.map(|it| sources(&it.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(module.with_extension("rs")).unwrap(),
    }
}

#[test]
fn no_module_uses_a_later_one() {
    let layers = Vec::from_iter(LAYERS.split(' '));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (index, layer) in layers.iter().enumerate() {
        let text = sources(&source.join(layer.replace("::", "/")));
        for later in &layers[index + 1..] {
            assert!(
                !text.contains(&format!("crate::{later}")),
                "{layer} uses {later}"
            );
        }
    }
}
