//! The JSON Schema describes what the reader takes, in the eyes of an outside validator.

use serde_json::Value;

use crate::sandbox::{Sandbox, TOY, checkout, tree};

#[test]
fn it_accepts_every_table_and_no_slip() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:defs", serde_json::from_str(&Sandbox::new().run("schema")).unwrap()).unwrap();
    let schema = compiler.compile("urn:defs", &mut schemas).unwrap();
    let accepts = |text: &str| schemas.validate(&toml::from_str::<Value>(text).unwrap(), schema).is_ok();

    for (name, text) in tree(&checkout("defs")).into_iter().chain(tree(&checkout("examples/own-table"))) {
        assert!(accepts(&text), "{name}");
    }
    assert!(accepts(&format!("format = 1\n{TOY}")));
    for (from, to) in [("effects", "efects"), ("\"sm_70\"", "70"), ("ptx =", "name ="), ("\"left\"", "1.5")] {
        assert!(!accepts(&TOY.replace(from, to)), "{to}");
    }
}
