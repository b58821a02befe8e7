// A crew is the threads that run one piece of code together: a warp's lanes on a GPU, and a single
// thread on the host. They write to memory only within EACH and ALONE, which do not nest. Elsewhere
// they all read the same, and so take the same branches. So a function that writes without either
// may be called only within one.
#ifndef STARSIFT_BASE_CREW_H
#define STARSIFT_BASE_CREW_H

#include "base/portable.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared
#ifdef ON_HOST
#define EACH(i, count) for (int i = 0, i##_end = (count); i < i##_end; i++)
#else
// The crew shares out the turns, and meets before the first and after the last.
#define EACH(i, count)                                                                             \
    for (int i##_once = (crew_sync(), 1); i##_once; i##_once = (crew_sync(), 0))                   \
        for (int i = crew_member(), i##_end = (count); i < i##_end; i += crew_size())
#endif
// NOLINTEND(bugprone-macro-parentheses)

#define ALONE() EACH (leader, 1)

#endif
