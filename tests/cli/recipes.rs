//! How a builtin in a user's table is matched with its IR, and what is said when it cannot be.

use nvgen::model::{Cast, IrSignature, Lowerings, Origin, Prototype};
use nvgen::{Database, Generator, Result};

fn load(inputs: &str, rest: &str) -> Result<Database> {
    let folder = tempfile::tempdir().unwrap();
    let table = format!(
        "doc = 'Mine.'\n[[instruction]]\ndoc = 'Does it.'\nptx = 'mine.b32 {{out}}, {{a}}, {{b}};'\n\
         outputs = 'out: pred'\ninputs = {inputs}\n{rest}\n"
    );
    std::fs::write(folder.path().join("mine.toml"), table).unwrap();
    Generator::new().no_default_defs().defs(folder.path()).load()
}

#[test]
fn a_builtin_without_a_form_becomes_inline_assembly() {
    let database = load("['a: s8', 'b: const u32 in 0..=7']", "builtin = '__mine'").unwrap();
    let recipe = &database.builtin("__mine").unwrap().choices[0].recipe;
    let text = "{ .reg .pred out_; mine.b32 out_, $1, $2; selp.b32 $0, 1, 0, out_; }";
    let assembly = recipe.assembly.as_ref().unwrap();
    assert_eq!([&*assembly.text, &*assembly.constraints], [text, "=r,h,n"]);
    assert_eq!(
        [recipe.inputs[0].cast, recipe.inputs[1].cast, recipe.cast],
        [Cast::SignExtend, Cast::Keep, Cast::NonZero]
    );
    assert_eq!(recipe.inputs[1].allowed.as_ref().unwrap().bounds(), (0, 7));
}

#[test]
fn a_builtin_that_does_not_fit_its_ir_is_an_error_with_its_place() {
    let (words, vector) = ("['a: u32', 'b: u32']", "['a: [u32; 2]', 'b: u32']");
    for (inputs, keys, complaint) in [
        (words, "prototype = 'bUiq'", "has no type at `q`"),
        (words, "prototype = 'bool(unsigned, flaot)'", "has no type at `flaot`"),
        (words, "prototype = 'bool(unsigned, int'", "does not end with `)`"),
        (words, "prototype = 'bool(void, int)'", "has a `void` parameter"),
        (words, "prototype = 'bUi'", "it has no parameter for `b`"),
        (words, "prototype = 'bUid'", "no cast turns f64 into i32"),
        (words, "key = '1'", "its `key` must be"),
        (words, "rule = 'by_argument_count'", "its `key` must be"),
        (words, "rule = 'predicate_out'", "needs a result to store"),
        (words, "rule = 'fragment_store'", "reads 1 of the operands from arrays"),
        (words, "llvm = 'atomicrmw add'", "the first an address"),
        (words, "llvm = 'atomicrmw plus'", "unknown atomic operation `plus`"),
        (vector, "llvm = 'llvm.nvvm.mine'", "the elements of `a` one by one"),
        (vector, "attributes = 'n'", "the elements of `a` one by one"),
        ("['a: b128', 'b: u32']", "attributes = 'n'", "each value must be one register"),
    ] {
        let error = load(inputs, &format!("builtin = {{ name = '__mine', {keys} }}")).unwrap_err().to_string();
        assert!(error.contains(complaint) && error.contains("mine.toml:"), "`{keys}` gave {error}");
    }
}

/// The encodings are those of Clang's `BuiltinsNVPTX.inc`.
#[test]
fn a_prototype_in_c_syntax_gets_the_encoding_that_clang_gives_it() {
    for (c, encoding) in [
        ("void()", "v"),
        ("bool(void)", "b"),
        ("int(int volatile *, _Constant int)", "iiD*Ii"),
        ("unsigned long(volatile unsigned long int*, unsigned long)", "ULiULiD*ULi"),
        ("long long(const long long *)", "LLiLLiC*"),
        ("_Vector<2, __fp16>(float, float, uint32_t)", "V2hffUZi"),
        ("_ExtVector<4, signed char>(_ExtVector<4, signed char const *>)", "E4ScE4ScC*"),
        ("_ExtVector<2, double>(const _ExtVector<2, double> *)", "E2dE2dC*"),
        ("void(void address_space<3> *, void const address_space<1> *, ...)", "vv*3vC*1."),
        ("int64_t(int64_t address_space<3> *)", "WiWi*3"),
        ("void(unsigned char *, unsigned char, size_t, int)", "vUc*Uczi"),
        ("void(_Constant unsigned short)", "vIUs"),
    ] {
        assert_eq!(&*Prototype::encode(c).unwrap(), encoding);
        assert_eq!(&*Prototype::encode(encoding).unwrap(), encoding);
        assert_eq!(&*Prototype::encode(&Prototype::parse(encoding).unwrap().to_string()).unwrap(), encoding);
    }
    let bad =
        ["int **", "unsigned float", "int address_space<3>", "_Vector<int>", "_Vector<2, int", "..., int", "int,"];
    for parameters in bad {
        assert!(Prototype::encode(&format!("int({parameters})")).is_err(), "{parameters}");
    }
}

#[test]
fn a_builtin_without_a_form_reads_an_array_into_inline_assembly() {
    let builtin = "builtin = { name = '__mine', rule = 'fragment_store', prototype = 'void(int const *, int)' }";
    let database = load("['a: [u32; 2]', 'b: u32']", builtin).unwrap();
    let recipe = &database.builtin("__mine").unwrap().choices[0].recipe;
    assert_eq!((recipe.inputs[0].origin, recipe.inputs[0].count), (Origin::Array, 2));
    assert!(recipe.assembly.as_ref().unwrap().text.contains("mine.b32 out_, {$1, $2}, $3;"));
}

#[test]
fn instructions_share_a_lowering_only_if_their_statements_are_equal() {
    let inputs = "['a: [u32; {{ n }}]{{ mark }}', 'b: u32']";
    let rest = "suffix = 'x{{ n }}_{{ mark | length }}'\naxes = { n = [2, 16, 32], mark = ['', ' distinct'] }";
    let database = load(inputs, rest).unwrap();
    let mut lowerings = Lowerings::default();
    assert_eq!(database.instructions().count(), 6);
    for instruction in database.instructions() {
        assert_eq!(*lowerings.signature(instruction), IrSignature::new(&instruction.signature), "{}", instruction.name);
    }
}

#[test]
fn a_form_that_cannot_carry_the_operands_has_no_recipe() {
    for (inputs, form, has_recipe) in [
        ("['a: u32', 'b: u32']", "llvm.nvvm.mine(b, a as float)", true),
        ("['a: u32', 'b: u32']", "llvm.nvvm.mine(b, a as double)", false),
        ("['a: u32', 'b: u32']", "llvm.nvvm.mine(b, a as metadata)", false),
        ("['a: u32', 'b: u32']", "atomicrmw add", false),
        ("['a: const u16', 'b: u32']", "llvm.nvvm.mine", false),
        ("['a: &mut u32', 'b: u32']", "llvm.nvvm.mine", false),
        ("['a: *const shared::cluster u32', 'b: u32']", "llvm.nvvm.mine(a as ptr, b)", true),
        ("['a: *const shared::cluster u32', 'b: u32']", "llvm.nvvm.mine(a as ptr addrspace(3), b)", false),
    ] {
        let database = load(inputs, &format!("llvm = '{form}'")).unwrap();
        let recipe = Lowerings::default().forms(database.instructions().next().unwrap()).next().unwrap().1;
        assert_eq!(recipe.is_some(), has_recipe, "{inputs} {form}");
    }
}
