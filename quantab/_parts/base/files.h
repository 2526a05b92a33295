/* Reading and writing at a place in a file, without letting go of the GIL. */
#pragma once

#include <errno.h>
#include <stdint.h>

#ifdef _WIN32
#include <io.h>
#include <stdio.h>
#define READ_AT(file, data, size, at) (_lseeki64(file, at, SEEK_SET) < 0 ? -1 : _read(file, data, (unsigned)(size)))
#define WRITE_AT(file, data, size, at) (_lseeki64(file, at, SEEK_SET) < 0 ? -1 : _write(file, data, (unsigned)(size)))
#else
#include <unistd.h>
#define READ_AT pread
#define WRITE_AT pwrite
#endif

/* Moves all the bytes and gives 0, or else the error's number. */
static inline int file_transfer(int file, char *data, int64_t size, int64_t at, int writing) {
    while (size) {
        const size_t wanted = size < 1 << 30 ? (size_t)size : 1 << 30;
        const int64_t done = writing ? WRITE_AT(file, data, wanted, at) : READ_AT(file, data, wanted, at);
        if (done > 0) data += done, at += done, size -= done;
        else if (done == 0) return EIO;
        else if (errno != EINTR) return errno;
    }
    return 0;
}
