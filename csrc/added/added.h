/* Finding added tokens: the leftmost, and of those the longest. */
#pragma once

#include "added/first_bytes.h"
#include "base/bits.h"
#include "text/transcode.h"
#include "text/trie.h"
#include "text/view.h"

enum { LONGEST_REDUNDANT_RUN = 62 };

typedef uint64_t BytePairs[256][256 / 64]; /* a bit for each pair of bytes */

typedef struct {
    const pybpe_added_token *tokens; /* the spec's; the trie's values index them */
    size_t count;
    bool all_special, strips;
    Trie trie;
    FirstBytes first_bytes;
    BytePairs openings; /* that start a token */
    BytePairs touching; /* that lie in a token or across its edge */
    /* For each control character, a bit for each length of run that is a token, and that gets the
     * same id if it is left in the text (engine/redundant.h). */
    uint64_t redundant_runs[' '];
} AddedTokens;

/* `keys` holds the strings to look for, each with its token's index. */
bool pb_added_compile(Context *context, const pybpe_added_token *tokens, const TrieKey *keys,
                      size_t count, AddedTokens *added);
void pb_added_free(Context *context, AddedTokens *added);

/* Whether some token is the first of these bytes, or starts with both. */
static inline bool added_has_opening(const AddedTokens *added, uint8_t first, uint8_t second) {
    return bits_have(added->openings[first], second);
}

/* Whether a cut between two characters leaves all matches, and their neighbours, as they are. */
bool pb_added_seam(const AddedTokens *added, uint32_t left, uint32_t right);

/* A search through one text. Set the first six and zero the rest. */
typedef struct {
    const AddedTokens *added;
    const uint64_t *markers; /* a bit for each id; see markers.h */
    TextView text;
    const pybpe_encode_options *options; /* say which special tokens count */
    size_t base;                         /* what the text's origins are relative to */
    UnitCursor *units; /* stands in for origins, if the text is a whole window without them */
    size_t searched;
    uint32_t id;
    size_t start, end; /* of the latest match, with the white space that it strips */
} AddedSearch;

/* Whether the call lets text[start .. end) give a special token or a marker. */
bool pb_added_is_allowed(const AddedSearch *search, uint32_t id, size_t start, size_t end);

/* Moves to the next match, or returns false. */
bool pb_added_next(AddedSearch *search);

/* These two are false if a search would be in vain. */
bool pb_added_may_be_in(const AddedTokens *added, const TextView *text);

static inline bool added_may_match(const AddedTokens *added, const pybpe_encode_options *options) {
    return added->count > 0 && (!added->all_special || options->flags & PYBPE_ALLOW_ALL_SPECIAL ||
                                options->allowed_special_count || options->trusted_count);
}
