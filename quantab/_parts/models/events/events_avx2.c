/* The steps once more, for AVX2. Only this file may hold its instructions. */

#include "base/avx2.h"

#if defined(HAS_AVX2) && !defined(WIDTH)
#define UNITS_WIDTH 8
BEGIN_AVX2
#include "events_learning.h"
END_AVX2
#else
#include "events_learning.h"
#endif

const Steps *events_avx2_steps(void) { return &STEPS; }
