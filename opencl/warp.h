// What the kernels in src/gpu need of OpenCL C 1.2; cuda/warp.cuh says what each piece is for.
// Whoever includes this first defines SCALAR, WIDE, WARP_LANES, BLOCK_WARPS and LANE_RAYS (1 or 2).
//
// OpenCL 1.2 promises no lanes that run in step. So a warp is just some of a work-group's items,
// which add up through local memory between barriers, and choose their nodes each for itself.
#ifndef STARSIFT_OPENCL_WARP_H
#define STARSIFT_OPENCL_WARP_H

#pragma OPENCL FP_CONTRACT OFF

enum { BLOCK_THREADS = BLOCK_WARPS * WARP_LANES };

#define DEVICE static inline __attribute__((always_inline))
#define RARELY_CALLED static __attribute__((noinline))
#define FORMULA DEVICE
#define KERNEL __kernel __attribute__((reqd_work_group_size(BLOCK_WARPS * WARP_LANES, 1, 1))) void
#define RESIDENT(blocks)
#define alignas(bytes) __attribute__((aligned(bytes)))

#define SHARED __local
#define LOCAL __local
#define GLOBAL __global
#define CONSTANT __constant

// The formulas' pointers are to private memory. The compiler copies only what they read.
#define FOR_FORMULAS(type, name, pointer) const type name##_copy = *(pointer), *name = &name##_copy

#define EACH_RAY(i) _Pragma("unroll") for (int i = 0; (i) < LANE_RAYS; (i)++)

#if LANE_RAYS == 1
typedef SCALAR real;
typedef WIDE wide;
#define RAY(x, i) (x)
#define FOR_RAYS(type, expression)                                                                 \
    const int i = 0;                                                                               \
    return (expression)
#else
#define PAIR_OF(type) JOINED(type, 2)
#define JOINED(a, b) a##b
typedef PAIR_OF(SCALAR) real;
typedef PAIR_OF(WIDE) wide;
#define RAY(x, i) ((i) ? (x).s1 : (x).s0)
#define FOR_RAYS(type, expression)                                                                 \
    type result;                                                                                   \
    int i = 0;                                                                                     \
    result.s0 = (expression);                                                                      \
    i = 1;                                                                                         \
    result.s1 = (expression);                                                                      \
    return result
#endif

#define real_of(number) ((real)(SCALAR)(number))
#define wide_of(number) ((wide)(WIDE)(number))
#define real_fma fma
#define real_if_below(a, b, then, otherwise) ((a) < (b) ? (then) : (otherwise))

// Their accuracy is the card's own affair, which the CPU's checks watch.
#define float_exp2 native_exp2
#define float_root native_sqrt
#define float_inverse native_recip
#define float_log2 native_log2

#define rounded_up convert_float_rtp
#define nearest_int convert_int_sat_rte
#define high_word(x) (as_int2(x).s1)
#define low_word(x) (as_int2(x).s0)
#define from_words(high, low) as_double((int2)((int)(low), (int)(high)))
#define load_unchanging(pointer) (*(pointer))

#define thread_in_block() ((int)get_local_id(0))
#define block_column() ((int)get_group_id(0))
#define block_row() ((int)get_group_id(1))
#define column_count() ((int)get_num_groups(0))
#define row_count() ((int)get_num_groups(1))
#define block_sync() barrier(CLK_LOCAL_MEM_FENCE)
#define warp_sync block_sync

// A crew is a work-group, or just its first item: driver.c defines HAS_CREWS for the compiler.
#define crew_size() (HAS_CREWS ? WARP_LANES : 1)
#define crew_member() thread_in_block()
#define crew_sync() (HAS_CREWS ? barrier(CLK_GLOBAL_MEM_FENCE) : (void)0)

enum { WARP_PARTS = 8, WARP_CELLS = WARP_LANES + WARP_PARTS };
struct warp {
    LOCAL WIDE *cells;
};
#define DECLARE_WARP(name)                                                                         \
    SHARED WIDE name##_cells[BLOCK_WARPS][WARP_CELLS];                                             \
    struct warp name = {name##_cells[thread_in_block() / WARP_LANES]}

// The parts have cells of their own, so the next call needs no barrier before it starts.
DEVICE WIDE warp_total(struct warp warp, WIDE value)
{
    int lane = thread_in_block() % WARP_LANES;
    warp.cells[lane] = value;
    block_sync();
    if (lane < WARP_PARTS) {
#pragma unroll
        for (int i = WARP_PARTS; i < WARP_LANES; i += WARP_PARTS)
            value += warp.cells[lane + i];
        warp.cells[WARP_LANES + lane] = value;
    }
    block_sync();
    WIDE total = warp.cells[WARP_LANES];
#pragma unroll
    for (int i = 1; i < WARP_PARTS; i++)
        total += warp.cells[WARP_LANES + i];
    return total;
}

#define lanes_all(condition) (condition)
#define lanes_greatest(value) (value)

#endif
