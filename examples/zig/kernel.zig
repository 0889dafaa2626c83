//! A kernel on the wrappers that nvptx.zig.j2 renders.

const nvptx = @import("nvptx.zig");

export fn greatest_distance(a: [*]const u32, b: [*]const u32, greatest: *u32) callconv(.kernel) void {
    const index = nvptx.sreg_tid_x();
    const distance = nvptx.popc_b32_xor(a[index], b[index]);
    _ = nvptx.atom_relaxed_gpu_max_u32(greatest, distance);
}
