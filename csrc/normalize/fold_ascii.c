/* Capitals and line ends are too common for the sieve, and keep their size when they change. */
#include "normalize/step.h"

ALWAYS_INLINE Vector fold(Vector bytes, uint8_t capitals, uint8_t blanks) {
    Vector capital = (Vector)(bytes - 'A' <= 'Z' - 'A') & capitals;
    Vector blank = (Vector)((bytes - '\t' <= '\n' - '\t') | (bytes == '\r')) & blanks;
    return (bytes & ~blank) | ((capital | blank) & ' ');
}

bool pb_fold_ascii(Rewrite *rewrite, bool to_lower, bool to_spaces) {
    enum { WIDTH = sizeof(Vector) };
    uint8_t capitals = to_lower ? 0xFF : 0, blanks = to_spaces ? 0xFF : 0, padded[WIDTH];
    const uint8_t *text = rewrite->text.bytes;
    size_t size = rewrite->text.size, at = 0, last = MAX(size, WIDTH) - WIDTH;
    if (size < WIDTH) text = copy_padded(padded, WIDTH, text, size);
    for (;; at = MIN(at + WIDTH, last)) {
        Vector bytes = vector_load(text + at);
        if (vector_mask((Vector)(fold(bytes, capitals, blanks) != bytes))) break;
        if (at == last) return true;
    }

    uint8_t *out = pb_rewrite_in_place(rewrite);
    TRY(out);
    Vector ending = fold(vector_load(text + last), capitals, blanks);
    for (; at < last; at += WIDTH) {
        Vector folded = fold(vector_load(text + at), capitals, blanks);
        memcpy(out + at, &folded, WIDTH);
    }
    if (size < WIDTH) memcpy(out, &ending, size);
    else memcpy(out + last, &ending, WIDTH);
    return true;
}
