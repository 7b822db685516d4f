/* Any .pybpe file is refused or works. Its header is repaired, or no change would get past that. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *file = copy_of(data, size);
    repair_header(file, size);
    pybpe_tokenizer *tokenizer;
    if (pybpe_load_bytes(file, size, NULL, &tokenizer, &error) == PYBPE_OK) {
        pybpe_bytes text = random_text(digest_of_bytes(0, file, size), 200, true);
        use_tokenizer(tokenizer, text);
        check_reloads(tokenizer);
        release(text);
        pybpe_tokenizer_free(tokenizer);
    }
    free(file);
    return 0;
}
