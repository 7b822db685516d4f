/* A passage and the words in it, in order. No word is empty; text between words is dropped. */
#pragma once

#include "text/passage.h"

typedef struct {
    Passage text;
    const uint32_t *starts, *ends;
    size_t count;
} Words;
