// A sum that keeps what rounding drops (Kahan 1965, in the form that allows terms of any size).
#ifndef STARSIFT_INTEGRAL_KAHAN_H
#define STARSIFT_INTEGRAL_KAHAN_H

struct kahan {
    double sum;
    double lost;
};

static inline void kahan_add(struct kahan *kahan, double term)
{
    double sum = kahan->sum + term;
    double term_taken = sum - kahan->sum;
    kahan->lost += (kahan->sum - (sum - term_taken)) + (term - term_taken);
    kahan->sum = sum;
}

static inline double kahan_total(struct kahan kahan)
{
    return kahan.sum + kahan.lost;
}

#endif
