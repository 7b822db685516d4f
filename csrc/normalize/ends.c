/* Steps that act on the ends of a text: Strip and Prepend. */
#include "normalize/step.h"
#include "text/classes.h"

static bool strip(const NormalizeStep *step, Rewrite *rewrite) {
    TextView text = rewrite->text;
    size_t start = 0, end = text.size;
    bool left = step->spec->flags & PYBPE_STEP_LEFT && !(rewrite->cuts & PYBPE_CUT_BEFORE);
    bool right = step->spec->flags & PYBPE_STEP_RIGHT && !(rewrite->cuts & PYBPE_CUT_AFTER);
    while (left && start < end && is_space(character_at(text, start).code))
        start += character_at(text, start).size;
    while (right && start < end && is_space(utf8_read_last(text.bytes, end).code))
        end -= utf8_read_last(text.bytes, end).size;
    rewrite->text = view_slice(text, start, end);
    return true;
}

static bool strip_seam(const NormalizeStep *step, uint32_t *left, uint32_t *right) {
    (void)step, (void)right;
    return !is_space(*left);
}

static bool prepend(const NormalizeStep *step, Rewrite *rewrite) {
    if (rewrite->cuts & PYBPE_CUT_BEFORE) return true;
    size_t first_size = character_at(rewrite->text, 0).size;
    return pb_rewrite_put(rewrite, 0, 0, step->spec->text, 0, first_size) &&
           pb_rewrite_commit(rewrite);
}

static bool prepend_seam(const NormalizeStep *step, uint32_t *left, uint32_t *right) {
    (void)step, (void)left, (void)right;
    return true;
}

const NormalizeMethod pb_strip = {NULL, strip, strip_seam};
const NormalizeMethod pb_prepend = {NULL, prepend, prepend_seam};
