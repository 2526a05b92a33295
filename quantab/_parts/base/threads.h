/* What threads need to share a word without the GIL, and to wait for one another. */
#pragma once

#include <Python.h>
#include <stdint.h>

#ifdef Py_GIL_DISABLED
#define FREE_THREADED 1
#else
#define FREE_THREADED 0
#endif

#ifdef _MSC_VER
#include <windows.h>

#define THREAD_LOCAL __declspec(thread)

static inline uintptr_t shared_load(const uintptr_t *word) { return (uintptr_t)ReadPointerAcquire((void **)word); }

static inline void shared_store(uintptr_t *word, uintptr_t value) { WritePointerRelease((void **)word, (void *)value); }

static inline int shared_swap_if(uintptr_t *word, uintptr_t expected, uintptr_t value) {
    return InterlockedCompareExchangePointer((void **)word, (void *)value, (void *)expected) == (void *)expected;
}

static inline void relax(void) { YieldProcessor(); }

static inline void nap(int microseconds) { Sleep(1); }

static inline void prefetch(const void *address) { PreFetchCacheLine(PF_TEMPORAL_LEVEL_1, address); }
#else
#include <time.h>

#define THREAD_LOCAL __thread

static inline uintptr_t shared_load(const uintptr_t *word) { return __atomic_load_n(word, __ATOMIC_SEQ_CST); }

static inline void shared_store(uintptr_t *word, uintptr_t value) { __atomic_store_n(word, value, __ATOMIC_RELEASE); }

static inline int shared_swap_if(uintptr_t *word, uintptr_t expected, uintptr_t value) {
    return __atomic_compare_exchange_n(word, &expected, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static inline void relax(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static inline void nap(int microseconds) { nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000L}, NULL); }

static inline void prefetch(const void *address) { __builtin_prefetch(address); }
#endif

/* Threads that all count references to one object would take turns at its cache line. */
static inline void make_immortal(PyObject *shared) {
#ifdef Py_GIL_DISABLED
    Py_SET_REFCNT(shared, (Py_ssize_t)UINT32_MAX + 1);
#endif
}
