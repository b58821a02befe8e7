// The host's words for code that a GPU compiles too, which has its own: see cuda/threads.cuh. Such
// code keeps to what C, CUDA and OpenCL C 1.2 have in common.
#ifndef STARSIFT_BASE_PORTABLE_H
#define STARSIFT_BASE_PORTABLE_H

#ifndef DEVICE
#define ON_HOST
#define DEVICE static inline        // a function
#define RARELY_CALLED static inline // one that a GPU should not inline
#define GLOBAL                      // before a pointer to the card's memory
#define CONSTANT const              // a number at file scope, or a string's letters
#endif

#endif
