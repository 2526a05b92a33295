/* Snapshots are images of memory, so a struct that is saved must be the same for every compiler and release. */
#pragma once

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "quantab's snapshots are images of little-endian memory"
#endif

/* Each fails to compile unless the size is as stated: the first between declarations, the second in Cython code. */
#define SAVED_SIZE(type, bytes) typedef char type##_has_its_saved_size[sizeof(type) == (bytes) ? 1 : -1]
#define ASSERT_SAVED_SIZE(size, bytes) ((void)sizeof(char[(size) == (bytes) ? 1 : -1]))
