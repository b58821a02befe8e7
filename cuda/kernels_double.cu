// The kernels in double. The double units are the bottleneck, so whatever can be
// done on a number's bits is left to the integer units.
#define SCALAR double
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

// Every thread of a block calls this first, and then waits for the others.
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

#include "cuda/star_kernel.cuh"

cudaError_t launch_jobs_double(const struct job_launch *launch, cudaStream_t stream)
{
    return launch->depth > 1 ? launch_jobs<MOMENT_COUNT>(launch, stream)
                             : launch_jobs<1>(launch, stream);
}

cudaError_t launch_stars(const struct star_batch *launch, cudaStream_t stream)
{
    size_t row = star_row(launch->width, launch->depth);
    unsigned blocks = blocks_for_warps((int)launch->unit_count);
    if (launch->depth > 1)
        sum_star_blocks<MOMENT_COUNT><<<blocks, BLOCK_THREADS, 0, stream>>>(*launch, row);
    else
        sum_star_blocks<1><<<blocks, BLOCK_THREADS, 0, stream>>>(*launch, row);
    return cudaGetLastError();
}
