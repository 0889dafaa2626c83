// What the generated test kernels are written with.
#include <nvptx.h>

#if defined(__CUDA__) || defined(__CUDACC__)
#define KERNEL extern "C" __attribute__((global))
#define AUTO auto
extern __attribute__((shared)) __attribute__((aligned(128))) char shared_bytes[];
#else
#define KERNEL __attribute__((nvptx_kernel))
#define AUTO __extension__ __auto_type
extern __attribute__((address_space(3), aligned(128))) char shared_bytes[];
#endif

// Not every kernel uses all its parameters.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunused-parameter"
#endif

#define SHARED(offset) ((char *)shared_bytes + *(uint32_t *)(offset))
#define MARK(value) (*(volatile uint32_t *)marks = value)
