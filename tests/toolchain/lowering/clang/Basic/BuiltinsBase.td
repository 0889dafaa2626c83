// Clang does not install its file of this name. This one declares only what `clang-tblgen` looks up.

class Attribute<string letters> {
  string Mangling = letters;
}

def Const : Attribute<"c">;
def NoReturn : Attribute<"r">;
def NoThrow : Attribute<"n">;

class Builtin {
  list<string> Spellings;
  string Prototype;
  list<Attribute> Attributes;
  string Namespace;
  bit RequiresUndef = false;
  bit EnableOpenCLLong = false;
  Attribute RequiredNamePrefix;
}

class AtomicBuiltin : Builtin;
class CustomEntry;

class TargetBuiltin : Builtin {
  string Features;
}
