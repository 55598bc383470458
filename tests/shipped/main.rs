//! What ships beside the commands: schemas, help, man pages, completions and the plugin names.

mod schemas;

const EXAMPLE: &str = "examples/held-port.tar.zst";

/// Says that a test cannot run here, which CI does not accept.
fn skip(why: &str) {
    assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "{why}");
    eprintln!("skipped: {why}");
}
