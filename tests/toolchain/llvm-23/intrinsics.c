// Prints each NVVM intrinsic of the libLLVM that this is linked with, and its type unless it is overloaded.

#include <llvm-c/Core.h>
#include <stdio.h>
#include <string.h>

static const char *name(unsigned id) {
  size_t length;
  return LLVMIntrinsicGetName(id, &length);
}

static int is_nvvm(unsigned id) { return strstr(name(id), "llvm.nvvm.") != NULL; }

int main(void) {
  LLVMContextRef context = LLVMContextCreate();
  // A target's intrinsics have consecutive numbers, and other targets come before and after.
  unsigned id = LLVMLookupIntrinsicID("llvm.nvvm.exit", strlen("llvm.nvvm.exit"));
  while (is_nvvm(id - 1))
    --id;
  for (; is_nvvm(id); ++id)
    printf("%s\t%s\n", name(id),
           LLVMIntrinsicIsOverloaded(id) ? "" : LLVMPrintTypeToString(LLVMIntrinsicGetType(context, id, NULL, 0)));
}
