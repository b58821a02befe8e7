// The integrand's arithmetic in double. The double units are the bottleneck, so whatever can be
// done on a number's bits is left to the integer units.
#ifndef STARSIFT_CUDA_REAL_DOUBLE_CUH
#define STARSIFT_CUDA_REAL_DOUBLE_CUH

#include "cuda/warp.cuh"

typedef double real;

// Adding this puts an exponent between -2048 and 2048 in fixed point: the high word holds the whole
// part and eight bits of the fraction, and the low word 32 more.
#define EXPONENT_SHIFT 6144.0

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
        // Takes away what exp2_shifted adds beyond the exponent itself.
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

// 2^(shifted - EXPONENT_SHIFT), below 2^1024. The shift's rounding, 3e-13 at most, is the error.
DEVICE double exp2_shifted(double shifted)
{
    unsigned high = max(__double2hiint(shifted), __double2hiint(EXPONENT_SHIFT + LEAST_EXPONENT));
    unsigned low = __double2loint(shifted);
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
DEVICE double real_sqrt(double x)
{
    double inverse = 0;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
    double root = x * inverse;
    double half_inverse = __hiloint2double(__double2hiint(inverse) - (1 << 20), 0);
    return fma(fma(-root, root, x), half_inverse, root);
}

// Takes a value for each of a lane's rays.
DEVICE void real_invert(double *values)
{
    EACH_RAY (i) {
        double inverse = 0;
        asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(values[i]));
        values[i] = fma(inverse, fma(-values[i], inverse, 1.0), inverse);
    }
}

DEVICE double real_product(double exact, double x)
{
    return exact * x;
}

// By how many powers of two to enlarge a stream whose densities along a ray peak at 2^-depth.
DEVICE int stream_headroom(double /* depth */)
{
    return STREAM_HEADROOM;
}

// A thousand terms at most, so a plain sum loses nothing that matters.
struct running_sum {
    double sum;
};

DEVICE void running_add(struct running_sum *running, double weight, double value)
{
    running->sum = fma(weight, value, running->sum);
}

DEVICE void running_settle(struct running_sum * /* running */)
{
}

DEVICE double running_total(struct running_sum running)
{
    return running.sum;
}

#endif
