/* What the writer and the reader of .pybpe files agree on. docs/file-format.md has the whole. */
#pragma once

#include "spec/spec.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "pybpe uses a file's arrays in place, so it needs a little-endian machine"
#endif

/* The high byte and the line end show when a file has been treated as text. */
#define FILE_MAGIC "\x89pybpe\r\n"

enum { FILE_VERSION = 1, FIELD_ALIGNMENT = 8 };

typedef struct {
    char magic[8];
    uint64_t version;
    uint64_t size;     /* of the whole file */
    uint64_t checksum; /* of all that follows it */
} FileHeader;

_Static_assert(sizeof(FileHeader) == FILE_HEADER_BYTES, "the header has no padding");

static inline size_t field_padding(size_t size) { return (0 - size) % FIELD_ALIGNMENT; }
