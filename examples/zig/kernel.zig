//! A kernel on the wrappers that nvptx.zig.j2 renders.

const nvptx = @import("nvptx.zig");

export fn greatest_distance(a: [*]const u32, b: [*]const u32, greatest: *u32) callconv(.kernel) void {
    const index = nvptx.sreg_tid_x();
    const distance = nvptx.vabsdiff4_u32_u32_u32_add(a[index], b[index], 0);
    _ = nvptx.atom_relaxed_gpu_max_u32(greatest, distance);
}
