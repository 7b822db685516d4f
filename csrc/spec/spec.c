/* An owned spec is always a .pybpe file in memory, so whatever compiles can be saved and loaded. */
#include "spec/check.h"

bool pb_spec_copy(Context *context, const pybpe_spec *spec, OwnedSpec *owned) {
    pybpe_spec given;
    *owned = (OwnedSpec){0};
    TRY(pb_read_options(context, spec, &given, sizeof given));
    TRY(pb_spec_check_counts(context, &given) && pb_spec_check_pointers(context, &given));
    size_t size = pb_spec_write(&given, NULL, 0);
    TRY(pb_check_limit(context, size, MAX_FILE_BYTES, "bytes in the spec"));
    uint8_t *file = pb_allocate(context, size + TOKEN_BYTES_PADDING, 1);
    TRY(file);
    pb_spec_write(&given, file, size);
    return pb_spec_adopt(context, file, size, owned);
}

bool pb_spec_read(Context *context, const uint8_t *file, size_t size, OwnedSpec *owned) {
    *owned = (OwnedSpec){0};
    TRY(pb_spec_check_header(context, file, size));
    uint8_t *copy = pb_allocate(context, size + TOKEN_BYTES_PADDING, 1);
    TRY(copy);
    return pb_spec_adopt(context, memcpy(copy, file, size), size, owned);
}

void pb_spec_free(Context *context, OwnedSpec *owned) {
    pb_free(context, owned->file);
    pb_free(context, owned->records);
    *owned = (OwnedSpec){0};
}

static int hex_digit(char digit) {
    if (digit >= '0' && digit <= '9') return digit - '0';
    return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -1;
}

int pb_fallback_byte(pybpe_bytes token) {
    if (token.size != 6 || memcmp(token.data, "<0x", 3) != 0 || token.data[5] != '>') return -1;
    int high = hex_digit(token.data[3]), low = hex_digit(token.data[4]);
    return high < 0 || low < 0 ? -1 : high * 16 + low;
}
