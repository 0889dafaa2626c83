//! Opens the reference page from the disk in Debian's Chromium. `browser.test.js` has the checks.

mod answers;

use std::fs;
use std::process::Command;

use nvgen::Generator;

use crate::tools::{checkout, generated, run, scratch};

const OWN_TABLE: &str = r#"
doc = 'A </script><b>family</b> with "quotes", a \ and ${alert(1)}. Счётчик, 性能计数器事件, Zähler.'
[[instruction]]
doc = 'Keeps <img src=x onerror=alert(1)> and `<i>code</i>` as text &amp; more. \'
ptx = "pmevent {event};"
inputs = "event: const u32 in 0..=7"
effects = "volatile"
"#;

#[test]
fn the_page_works_in_a_browser() {
    let folder = scratch("page");
    fs::create_dir(folder.join("defs")).unwrap();
    fs::write(folder.join("defs/own.toml"), OWN_TABLE).unwrap();
    Generator::new().no_default_defs().defs(folder.join("defs")).write("docs", folder.join("own docs")).unwrap();
    let mut render = Command::new(env!("CARGO_BIN_EXE_nvgen"));
    run(render
        .arg("render")
        .arg(checkout("tests/toolchain/page/expected.j2"))
        .current_dir(&folder)
        .arg("--out=expected"));
    fs::write(folder.join("answers.json"), answers::of_show(&folder).to_string()).unwrap();

    let mut node = Command::new("node");
    node.arg(checkout("tests/toolchain/page/browser.test.js")).arg(generated("docs")).current_dir(&folder);
    let output = node.env("NODE_PATH", checkout(".toolchain/node/node_modules")).output().unwrap();
    println!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success());
}
