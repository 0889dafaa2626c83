// A front end for a toy language, in which any NVPTX builtin or instruction can be called. It reads a kernel, and
// prints LLVM IR.
//
//   kernel NAME POINTER...     starts the kernel
//   [NAME =] BUILTIN VALUE...  calls a builtin; a value is a name or an integer
//   [NAME =] popc_b32 VALUE... executes the instruction of that name, and gives its first result
//   NAME = index POINTER N     is the address of the Nth 32-bit word
//   store POINTER VALUE        stores a value
//
// docs/compilers.md says how to build it.

#include "NVPTXEmitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace {

class Compiler {
public:
  Compiler(Module &module, nvptx::Target target) : module(module), builder(module.getContext()), target(target) {}

  Error statement(ArrayRef<StringRef> words) {
    if (!builder.GetInsertBlock())
      return kernel(words);
    bool assigns = words.size() > 2 && words[1] == "=";
    Expected<Value *> result = expression(words.drop_front(assigns ? 2 : 0));
    if (!result)
      return result.takeError();
    if (assigns && !*result)
      return createStringError(words[2] + " has no result");
    if (assigns)
      variables[words[0]] = *result;
    return Error::success();
  }

private:
  Error kernel(ArrayRef<StringRef> words) {
    if (words.size() < 2 || words[0] != "kernel")
      return createStringError("expected `kernel NAME POINTER...`");
    SmallVector<Type *> parameters(words.size() - 2, builder.getPtrTy());
    auto *type = FunctionType::get(builder.getVoidTy(), parameters, false);
    auto *function = Function::Create(type, Function::ExternalLinkage, words[1], module);
    function->setCallingConv(CallingConv::PTX_Kernel);
    for (Argument &parameter : function->args())
      variables[words[parameter.getArgNo() + 2]] = &parameter;
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
    builder.SetInsertPoint(builder.CreateRetVoid());
    return Error::success();
  }

  Expected<Value *> expression(ArrayRef<StringRef> words) {
    SmallVector<Value *> values;
    for (StringRef word : words.drop_front()) {
      int32_t number;
      values.push_back(to_integer(word, number) ? builder.getInt32(number) : variables.lookup(word));
      if (!values.back())
        return createStringError("unknown name " + word);
    }
    if (auto builtin = nvptx::find_builtin(words[0]))
      return call(*builtin, values);
    if (auto instruction = nvptx::find_instruction(words[0]))
      return execute(*instruction, values);

    bool has_pointer_and_value = values.size() == 2 && values[0]->getType()->isPointerTy();
    if (words[0] == "index" && has_pointer_and_value && values[1]->getType()->isIntegerTy())
      return builder.CreateGEP(builder.getInt32Ty(), values[0], values[1]);
    if (words[0] == "store" && has_pointer_and_value) {
      builder.CreateStore(values[1], values[0]);
      return nullptr;
    }
    return createStringError("expected a builtin, an instruction, `index POINTER N` or `store POINTER VALUE`");
  }

  Expected<Value *> call(nvptx::Builtin builtin, MutableArrayRef<Value *> arguments) {
    if (const nvptx::Convention *convention = nvptx::convention(builtin))
      convert(arguments, convention->parameters);
    return nvptx::emit(builder, builtin, arguments, target);
  }

  Expected<Value *> execute(nvptx::Instruction instruction, MutableArrayRef<Value *> arguments) {
    SmallVector<nvptx::Type> types;
    for (const nvptx::Operand &parameter : instruction.signature->parameters)
      types.append(nvptx::length(instruction, parameter.count), parameter.ty);
    convert(arguments, types);
    auto results = nvptx::emit(builder, instruction, arguments, target);
    if (!results)
      return results.takeError();
    return results->empty() ? nullptr : results->front();
  }

  /// The language's conversions are the front end's own business: the tables only say which types are wanted.
  void convert(MutableArrayRef<Value *> arguments, ArrayRef<nvptx::Type> types) {
    for (auto [argument, type] : zip(arguments, types)) {
      Type *wanted = nvptx::llvm_type(module.getContext(), type);
      if (wanted->isIntegerTy() && argument->getType()->isIntegerTy())
        argument = builder.CreateSExtOrTrunc(argument, wanted);
      if (wanted->isPointerTy() && argument->getType()->isPointerTy())
        argument = builder.CreatePointerBitCastOrAddrSpaceCast(argument, wanted);
    }
  }

  Module &module;
  IRBuilder<> builder;
  nvptx::Target target;
  StringMap<Value *> variables;
};

} // namespace

int main(int count, char **arguments) {
  auto architecture = count == 3 ? nvptx::find_architecture(arguments[1]) : std::nullopt;
  unsigned ptx;
  if (!architecture || !to_integer(arguments[2], ptx)) {
    errs() << "usage: front-end sm_90 80 < FILE\n";
    return 2;
  }
  auto source = ExitOnError()(errorOrToExpected(MemoryBuffer::getSTDIN()));

  LLVMContext context;
  Module module("kernel", context);
  // A `Triple` since LLVM 21, and a string before.
  module.setTargetTriple(std::decay_t<decltype(module.getTargetTriple())>("nvptx64-nvidia-cuda"));
  Compiler compiler(module, {*architecture, ptx});
  unsigned number = 0;
  for (StringRef line : split(source->getBuffer(), '\n')) {
    ExitOnError check("line " + utostr(++number) + ": ");
    SmallVector<StringRef> words;
    SplitString(line.split('#').first, words);
    if (!words.empty())
      check(compiler.statement(words));
  }
  outs() << module;
}
