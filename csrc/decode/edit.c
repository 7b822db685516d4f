#include "decode/edit.h"

#include "text/utf8.h"

bool pb_replace_matches(Context *context, pybpe_bytes *text, pybpe_bytes pattern,
                        pybpe_bytes replacement, ByteArray *out) {
    for (;;) {
        size_t at = bytes_find(*text, pattern);
        if (at == text->size) return true;
        TRY(APPEND(context, *out, text->data, at));
        TRY(APPEND(context, *out, replacement.data, replacement.size));
        *text = bytes_from(*text, at + pattern.size);
    }
}

pybpe_bytes pb_first_character(pybpe_bytes text) {
    if (text.size > 0) text.size = utf8_read((const uint8_t *)text.data, text.size).size;
    return text;
}

size_t pb_run_at_start(pybpe_bytes text, pybpe_bytes run) {
    size_t step = pb_first_character(run).size, size = 0;
    while (step && size + step <= MIN(run.size, text.size) &&
           memcmp(text.data + size, run.data, step) == 0)
        size += step;
    return size;
}

size_t pb_run_at_end(pybpe_bytes text, pybpe_bytes run) {
    size_t step = pb_first_character(run).size, size = 0;
    while (step && size + step <= MIN(run.size, text.size) &&
           memcmp(text.data + text.size - size - step, run.data, step) == 0)
        size += step;
    return size;
}

size_t pb_unfinished_match(pybpe_bytes text, pybpe_bytes pattern) {
    size_t size = pattern.size ? MIN(text.size, pattern.size - 1) : 0;
    while (size > 0 && memcmp(text.data + text.size - size, pattern.data, size) != 0) size--;
    return size;
}
