/* Markers: tokens such as <think> that steer a model, although its file does not call them special.
 * In a call with trusted spans, only those spans can give a marker. */
#pragma once

#include "added/added.h"
#include "text/words.h"

typedef struct {
    uint64_t *ids; /* a bit for each id */
    /* The markers that the model could build from plain text, as Unigram builds its user-defined
     * pieces. The trie's values are ids. */
    Trie buildable;
    FirstBytes first_bytes;
    /* Whether trusted text leaves some of those to the model. If not, all are added tokens, which
     * are taken out of trusted text before it is normalized, so whatever is left is untrusted. */
    bool builds_trusted;
} Markers;

/* `usable` says of each id whether the model may give it. */
bool pb_markers_compile(Context *context, const pybpe_spec *spec, const bool *usable,
                        Markers *markers);
void pb_markers_free(Context *context, Markers *markers);

/* Breaks a word wherever the model could build a marker that `options` do not allow. If there is
 * such a place, `words` then point at `spans`. Their origins are relative to `base`, and are
 * needed only if `builds_trusted`. */
bool pb_markers_break(Context *context, const Markers *markers, const pybpe_encode_options *options,
                      size_t base, Words *words, Spans *spans);
