// Puts the C++ tables and the emitter to work for the tests. Each mode reads a file and prints what it finds.

#include "NVPTXEmitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {

LLVMContext context;

void require(bool holds, const Twine &complaint) {
  if (!holds) {
    errs() << complaint << '\n';
    exit(1);
  }
}

std::unique_ptr<Module> parse(StringRef text) {
  SMDiagnostic error;
  auto module = parseAssemblyString(text, error, context);
  require(module != nullptr, error.getMessage() + ": " + error.getLineContents());
  return module;
}

nvptx::Target target(StringRef architecture, StringRef ptx) {
  return {nvptx::find_architecture(architecture).value(), static_cast<unsigned>(std::stoul(ptx.str()))};
}

/// Gives each call of `external<builtin>` to the emitter, and prints the module.
void lower(StringRef text, nvptx::Target target) {
  auto module = parse(text);
  for (Function &function : make_early_inc_range(*module)) {
    StringRef name = function.getName();
    if (!name.consume_front("external"))
      continue;
    for (User *user : make_early_inc_range(function.users())) {
      auto *call = cast<CallInst>(user);
      IRBuilder<> builder(call);
      SmallVector<Value *> arguments(call->args());
      Value *result = ExitOnError()(nvptx::emit(builder, nvptx::find_builtin(name).value(), arguments, target));
      require((result == nullptr) == call->getType()->isVoidTy(), name + " has the wrong kind of result");
      if (result && result->getType() != call->getType()) {
        outs() << "; retyped " << name << '\n';
        result = builder.CreateAddrSpaceCast(result, call->getType());
      }
      if (result)
        call->replaceAllUsesWith(result);
      call->eraseFromParent();
    }
    function.eraseFromParent();
  }
  require(!verifyModule(*module, &errs()), "the IR is broken");
  outs() << *module;
}

/// Tries a line like `builtin sm_80 70 _ 1`, and prints `ok` or the error. An argument is an integer, `_` for a value
/// of the right type, `text` for a string, or `wrong` for a value that fits nowhere.
void attempt(StringRef line) {
  auto words = to_vector(split(line, ' '));
  nvptx::Builtin builtin = nvptx::find_builtin(words[0]).value();
  Module module("attempt", context);
  IRBuilder<> builder(context);
  auto *function =
      Function::Create(FunctionType::get(builder.getVoidTy(), false), Function::ExternalLinkage, "f", module);
  builder.SetInsertPoint(BasicBlock::Create(context, "", function));

  const nvptx::Convention *convention = nvptx::convention(builtin);
  SmallVector<Value *> arguments;
  for (auto [index, word] : enumerate(drop_begin(words, 3))) {
    bool is_declared = convention && index < convention->parameters.size();
    Type *type = is_declared ? nvptx::llvm_type(context, convention->parameters.begin()[index]) : builder.getInt32Ty();
    if (word == "text")
      arguments.push_back(builder.CreateGlobalString("__CUDA_ARCH"));
    else if (word == "_" || word == "wrong")
      arguments.push_back(builder.CreateFreeze(PoisonValue::get(word == "_" ? type : builder.getIntNTy(7))));
    else
      arguments.push_back(ConstantInt::getSigned(type, std::stol(word.str())));
  }
  size_t size = function->getInstructionCount();
  auto result = nvptx::emit(builder, builtin, arguments, target(words[1], words[2]));
  require(result || function->getInstructionCount() == size, line + " left IR behind");
  outs() << (result ? "ok" : toString(result.takeError())) << '\n';
  builder.CreateRetVoid();
  require(!verifyModule(module, &errs()), line + " gave broken IR");
}

/// Gives each line like `name sm_90 80 best _ 3` a kernel `k<number>` around that instruction, and prints the module.
/// `assembly` may stand for `best`. The arguments are as for `attempt`; argument `n` is loaded from byte `16 * n` of
/// `in`, and result `n` stored there in `out`. An error is printed as a comment, and leaves no kernel.
void kernels(StringRef text) {
  Module module("kernels", context);
  IRBuilder<> builder(context);
  auto array = [&](StringRef name) {
    auto *type = ArrayType::get(builder.getInt128Ty(), 512);
    return new GlobalVariable(module, type, false, GlobalValue::ExternalLinkage, Constant::getNullValue(type), name,
                              nullptr, GlobalValue::NotThreadLocal, 1);
  };
  Value *in = array("in"), *out = array("out");
  auto at = [&](Value *array, size_t index) { return builder.CreateConstGEP1_32(builder.getInt128Ty(), array, index); };
  unsigned number = 0;
  for (StringRef line : split(text.trim(), '\n')) {
    auto words = to_vector(split(line, ' '));
    nvptx::Instruction instruction = nvptx::find_instruction(words[0]).value();
    auto *kernel = Function::Create(FunctionType::get(builder.getVoidTy(), false), Function::ExternalLinkage,
                                    "k" + Twine(number++), module);
    kernel->setCallingConv(CallingConv::PTX_Kernel);
    builder.SetInsertPoint(BasicBlock::Create(context, "", kernel));

    SmallVector<Type *> types;
    for (const nvptx::Operand &parameter : instruction.signature->parameters)
      types.append(nvptx::length(instruction, parameter.count), nvptx::llvm_type(context, parameter.ty));
    SmallVector<Value *> arguments;
    for (auto [index, word] : enumerate(drop_begin(words, 4))) {
      Type *type = index < types.size() && word != "wrong" ? types[index] : builder.getIntNTy(7);
      if (int64_t value; to_integer(word, value))
        arguments.push_back(ConstantInt::get(type, value, value < 0));
      else
        arguments.push_back(builder.CreateLoad(type, at(in, index), true));
    }
    size_t size = kernel->getInstructionCount();
    auto via = words[3] == "best" ? nvptx::Via::Best : nvptx::Via::Assembly;
    auto results = nvptx::emit(builder, instruction, arguments, target(words[1], words[2]), via);
    if (!results) {
      require(kernel->getInstructionCount() == size, line + " left IR behind");
      outs() << "; " << kernel->getName() << ' ' << toString(results.takeError()) << '\n';
      kernel->eraseFromParent();
      continue;
    }
    size_t index = 0;
    for (const nvptx::Operand &result : instruction.signature->results) {
      for (size_t end = index + nvptx::length(instruction, result.count); index < end; ++index) {
        require((*results)[index]->getType() == nvptx::llvm_type(context, result.ty), line + " gives another type");
        builder.CreateStore((*results)[index], at(out, index), true);
      }
    }
    require(index == results->size(), line + " gives more results");
    builder.CreateRetVoid();
  }
  require(!verifyModule(module, &errs()), "the IR is broken");
  outs() << module;
}

/// Prints the text and the constraints of the named instruction's inline assembly.
void statement(StringRef name) {
  nvptx::Instruction instruction = nvptx::find_instruction(name).value();
  const nvptx::Signature &signature = *instruction.signature;
  outs() << nvptx::fill(instruction, signature.text) << '\t' << nvptx::fill(instruction, signature.constraints) << '\n';
}

// These use the back end's own interfaces, which change with each release.
#if LLVM_VERSION_MAJOR == 22
void print_ours(const CallInst &call) {
  StringRef overloads = call.getCalledFunction()->getName();
  overloads.consume_front(Intrinsic::getBaseName(call.getIntrinsicID()));
  overloads.consume_front(".");
  auto selected = nvptx::select(call.getIntrinsicID(), overloads, [&](unsigned index) -> std::optional<int64_t> {
    auto *constant = dyn_cast<ConstantInt>(call.getArgOperand(index));
    return constant ? std::optional<int64_t>(constant->getZExtValue()) : std::nullopt;
  });
  require(selected.has_value(), call.getCalledFunction()->getName() + " selects nothing");
  auto &[effects, data, alignment, accesses] = selected->memory;
  outs() << nvptx::spelling(selected->opcode) << '\t' << !!(effects & nvptx::READS) << ' '
         << !!(effects & nvptx::WRITES) << ' ' << !!(effects & nvptx::VOLATILE) << ' '
         << (data ? EVT::getEVT(nvptx::llvm_type(context, *data)).getEVTString() : "-") << ' '
         << (accesses.size() ? utostr(accesses.begin()->argument) : "-") << ' '
         << (alignment ? utostr(*alignment) : "-");
}

void print_theirs(const CallInst &call, const TargetLowering::IntrinsicInfo &info) {
  auto *pointer = dyn_cast_if_present<const Value *>(info.ptrVal);
  outs() << '\t' << !!(info.flags & MachineMemOperand::MOLoad) << ' ' << !!(info.flags & MachineMemOperand::MOStore)
         << ' ' << !!(info.flags & MachineMemOperand::MOVolatile) << ' ' << info.memVT.getEVTString() << ' '
         << (pointer ? utostr(find(call.args(), pointer) - call.arg_begin()) : "-") << ' '
         << (info.align ? utostr(info.align->value()) : "-");
}

/// For each call, prints the opcode, then what the tables say of its memory, then what the back end says if anything:
/// reads, writes, volatile, type, pointer argument and alignment.
void memory(StringRef text) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  std::unique_ptr<TargetMachine> machine(
      TargetRegistry::lookupTarget(triple, error)->createTargetMachine(triple, "sm_100a", "+ptx90", {}, std::nullopt));
  auto module = parse(text);
  module->setDataLayout(machine->createDataLayout());
  MachineModuleInfo functions(machine.get());
  for (Function &function : *module) {
    if (function.isDeclaration())
      continue;
    auto &call = cast<CallInst>(*inst_begin(function));
    print_ours(call);
    MachineFunction &lowered = functions.getOrCreateMachineFunction(function);
    TargetLowering::IntrinsicInfo info;
    if (lowered.getSubtarget().getTargetLowering()->getTgtMemIntrinsic(info, call, lowered, call.getIntrinsicID()))
      print_theirs(call, info);
    outs() << '\n';
  }
}
#else
void memory(StringRef) { require(false, "this mode needs LLVM 22"); }
#endif

/// For a line like `ldg 32 4 8` (bits, lanes, alignment), prints the count, opcode and register width of the loads.
void split_line(StringRef line) {
  auto words = to_vector(split(line, ' '));
  auto number = [&](size_t index) { return std::stoul(words[index].str()); };
  auto cache = words[0] == "ldg" ? nvptx::Cache::NonCoherent : nvptx::Cache::Uniform;
  auto [load, count] = nvptx::split_load(cache, number(1), number(2), number(3)).value();
  outs() << count << ' ' << nvptx::spelling(load.opcode) << ' ' << load.register_bits << '\n';
}

} // namespace

int main(int count, char **arguments) {
  require(count >= 3, "usage: driver lower|attempt|kernels|statement|memory|split FILE [ARCHITECTURE PTX]");
  StringRef mode = arguments[1];
  auto file = ExitOnError()(errorOrToExpected(MemoryBuffer::getFile(arguments[2])));
  if (mode == "lower")
    lower(file->getBuffer(), target(arguments[3], arguments[4]));
  else if (mode == "memory")
    memory(file->getBuffer());
  else if (mode == "kernels")
    kernels(file->getBuffer());
  else
    for (StringRef line : split(file->getBuffer().trim(), '\n'))
      mode == "split" ? split_line(line) : mode == "statement" ? statement(line) : attempt(line);
}
