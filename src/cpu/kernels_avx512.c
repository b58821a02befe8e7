#include "cpu/vector_avx512.h"

#include "cpu/job_kernel.h"
#include "cpu/kernels.h"
#include "cpu/likelihood_kernel.h"
#include "cpu/star_kernel.h"

const struct cpu_kernels avx512_kernels = {sum_job, fill_disk, star_probabilities, star_logarithms};
