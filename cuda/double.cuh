// Arithmetic in double, with a table and the hardware's estimates.
#ifndef STARSIFT_CUDA_DOUBLE_CUH
#define STARSIFT_CUDA_DOUBLE_CUH

#define SCALAR double
#define WIDE double
#define LANE_RAYS 4 // they share each node, and hide each other's latency
#include "cuda/warp.cuh"

#include "gpu/real_double.h"

// 2^(i / 256), with a copy in each pair of banks, so that lanes never wait for each other.
enum { TABLE_ROWS = 256, TABLE_COPIES = 16 };
static __shared__ double power_table[TABLE_ROWS][TABLE_COPIES];

// After this, each warp works alone.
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

// The bias's rounding, 3e-13 at most, is the error.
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

// Enough for choosing nodes.
DEVICE real operator/(real a, real b)
{
    return a * real_inverse(b);
}

#endif
