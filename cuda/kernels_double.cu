// The kernels in double. The double units are the bottleneck, so whatever can be
// done on a number's bits is left to the integer units.
#define SCALAR double
#define WIDE double
#define LANE_RAYS 4 // they share each node, and hide each other's latency
#include "cuda/warp.cuh"

// Adding this puts an exponent between -2048 and 2048 in fixed point: the high word holds the whole
// part and eight bits of the fraction, and the low word 32 more.
#define EXPONENT_BIAS 6144.0

// Smaller powers are raised to 2^-900. Streams are summed 2^256 times too large, so that this
// underflows to a true zero as the sum is scaled back, just where a plain exp would.
enum { LEAST_EXPONENT = -900, STREAM_HEADROOM = 256 };

// 2^(i / 256), with a copy in each pair of banks, so that lanes never wait for each other.
enum { TABLE_ROWS = 256, TABLE_COPIES = 16 };
static __shared__ double power_table[TABLE_ROWS][TABLE_COPIES];

// Every thread of a block calls this first. After it, each warp works alone.
DEVICE void real_init()
{
    for (unsigned row = threadIdx.x; row < TABLE_ROWS; row += blockDim.x) {
        double power = exp2((double)row / TABLE_ROWS);
        // Takes away what exp2_biased adds beyond the exponent itself.
        unsigned high = __double2hiint(power) - (row << 12) - (2048U << 20);
        for (unsigned copy = 0; copy < TABLE_COPIES; copy++)
            power_table[row][(row + copy) % TABLE_COPIES] =
                __hiloint2double((int)high, __double2loint(power));
    }
    __syncthreads();
}

// From the row that the last byte names. Left to itself, the compiler spends four instructions on
// the address, not two.
DEVICE double table_entry(unsigned bits)
{
    unsigned column = __cvta_generic_to_shared(&power_table[0][threadIdx.x % TABLE_COPIES]);
    unsigned address = 0;
    asm("mad.lo.u32 %0, %1, %2, %3;"
        : "=r"(address)
        : "r"(__byte_perm(bits, 0, 0x4440)), "n"(sizeof power_table[0]), "r"(column));
    return *(const double *)__cvta_shared_to_generic(address);
}

// 2^(biased - EXPONENT_BIAS), below 2^1024. The bias's rounding, 3e-13 at most, is the error.
DEVICE double exp2_biased(double biased)
{
    unsigned high = max(__double2hiint(biased), __double2hiint(EXPONENT_BIAS + LEAST_EXPONENT));
    unsigned low = __double2loint(biased);
    double entry = table_entry(high);
    double power =
        __hiloint2double((int)(__double2hiint(entry) + (high << 12)), __double2loint(entry));
    // The low word becomes the mantissa of y in [1, 2), and a Chebyshev fit gives 2^((y - 1) /
    // 256).
    double y = __hiloint2double((int)__funnelshift_r(low, 0x3ff, 12), (int)(low << 20));
    double series = fma(3.3127848075725495e-09, y, 3.6556244405132574e-06);
    series = fma(fma(series, y, 0.0027002849873872833), y, 0.9972960560753699);
    return power * series;
}

// The hardware's 20-bit estimates, each with one step of Newton's method: good to about 1e-12.
DEVICE double square_root(double x)
{
    double inverse = 0;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
    double root = x * inverse;
    double half_inverse = __hiloint2double(__double2hiint(inverse) - (1 << 20), 0);
    return fma(fma(-root, root, x), half_inverse, root);
}

DEVICE double reciprocal(double x)
{
    double inverse = 0;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
    return fma(inverse, fma(-x, inverse, 1.0), inverse);
}

DEVICE real real_inverse(real x)
{
    FOR_RAYS(real, reciprocal(x.of[i]));
}

static __device__ __attribute__((noinline)) double any_log2(double x)
{
    return log2(x);
}

// Off by 2e-14 at most, as the CPU's is.
DEVICE double logarithm(double x)
{
    const int root_half = 0x3fe6a09e, least = 0x00100000, infinite = 0x7ff00000;
    int high = __double2hiint(x);
    if (high < least || high >= infinite)
        return any_log2(x);
    int exponent = (high - root_half) >> 20;
    double mantissa = __hiloint2double(high - exponent * (1 << 20), __double2loint(x));
    double inverse = reciprocal(mantissa + 1), t = (mantissa - 1) * inverse;
    t = fma(fma(-t, mantissa + 1, mantissa - 1), inverse, t);
    double square = t * t, series = fma(0.28288502340748234, square, 0.31990680380701336);
    series = fma(fma(series, square, 0.41220922406110433), square, 0.5770779426603044);
    series = fma(fma(series, square, 0.9617966941122649), square, 2.885390081777851);
    return fma(t, series, (double)exponent);
}

DEVICE real real_log2(real x)
{
    FOR_RAYS(real, logarithm(x.of[i]));
}

#define real_fma_exact(a, b, c) real_fma(real(a), b, c)

// By how many powers of two to enlarge a stream whose densities along a ray peak at 2^-depth.
DEVICE int stream_headroom(double /* depth */)
{
    return STREAM_HEADROOM;
}

// A thousand terms at most, so a plain sum loses nothing that matters.
DEVICE void settle(real * /* settled */, real * /* recent */)
{
}

enum { NODE_GROUP = 4 }; // nodes in one turn of a job's loop

#include "cuda/star_kernel.cuh"

KERNEL RESIDENT(2) sum_deep_slices(const struct job_launch launch)
{
    sum_slice(true, &launch);
}

// A thread for each of a job's sums adds up the slices, in order, by Kahan's method.
KERNEL add_slices(const struct job_launch launch)
{
    int row = launch.width * launch.depth, index = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (index >= launch.job_count * row)
        return;
    int job = index / row, at = job * launch.slices_per_job * row + index % row;
    struct kahan total = {};
    for (int ray = 0; ray < launch.jobs[job].ray_count; ray += SLICE_RAYS, at += row)
        kahan_add(&total, launch.slice_sums[at]);
    launch.sums[index] = kahan_total(total);
}
