// A sum that keeps what rounding drops (Kahan 1965, in the form that allows terms of any size).
#ifndef STARSIFT_BASE_KAHAN_H
#define STARSIFT_BASE_KAHAN_H

#ifdef __CUDACC__
#define KAHAN_INLINE static inline __device__
#else
#define KAHAN_INLINE static inline
#endif

struct kahan {
    double sum;
    double lost;
};

KAHAN_INLINE void kahan_add(struct kahan *kahan, double term)
{
    double sum = kahan->sum + term;
    double term_taken = sum - kahan->sum;
    kahan->lost += (kahan->sum - (sum - term_taken)) + (term - term_taken);
    kahan->sum = sum;
}

KAHAN_INLINE double kahan_total(struct kahan kahan)
{
    return kahan.sum + kahan.lost;
}

#endif
