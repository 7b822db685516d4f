/* Decodes ids as they arrive. Decoding a whole text is feeding it a block at a time. */
#pragma once

#include "decode/table.h"

typedef struct {
    const DecodeTable *table;
    const TokenStrings *middle;
    uint32_t flags;
    bool started;       /* whether the first token has come */
    bool dummy_is_next; /* the last token had PYBPE_TOKEN_BEFORE_DUMMY */
    size_t position;    /* how many ids have */
    ByteArray text;     /* of the latest ids */
    /* The latest token may turn out to be the last. If that would change its string, its final
     * `withheld` bytes wait in `text`, and `ending` is what would take their place. */
    size_t withheld;
    ByteArray ending;
    ChainScratch scratch;
    FilterState mending, filters[MAX_FILTERS];
} DecodeStream;

/* The stream needs freeing even if this fails. */
bool pb_stream_start(Context *context, DecodeStream *stream, DecodeTable *table, uint32_t flags);
void pb_stream_free(Context *context, DecodeStream *stream);

/* Fails as feeding these ids would, but changes nothing. */
bool pb_stream_check(Context *context, const DecodeStream *stream, const uint32_t *ids,
                     size_t count);

/* Gives the text that is now certain, which lives until the next call. With `is_last` that is all
 * of it, and the stream is ready for another text. */
bool pb_stream_feed(Context *context, DecodeStream *stream, const uint32_t *ids, size_t count,
                    bool is_last, pybpe_bytes *output);
