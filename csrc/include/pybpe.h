/* pybpe: exact subword tokenization. This header is the manual of the C library.
 *
 *   pybpe_spec       plain data that describes a tokenizer
 *   pybpe_tokenizer  a compiled spec; immutable, so any number of threads may share it
 *   pybpe_encoder    one per thread; has scratch memory, and a word cache that it can share
 *   pybpe_batch      results that the library sizes for you; reuse one to reuse its memory
 *   pybpe_decoder    one per stream of ids
 *   pybpe_trainer    counts words, then learns a vocabulary
 *
 * These rules hold for every call, so a call's own comment gives only what it adds to them.
 *
 * Failure. A call that can fail returns a status and, unless `error` is NULL, writes the cause
 * there. Any such call can give PYBPE_INVALID_ARGUMENT, as for a NULL pointer that is not said to
 * be optional, and PYBPE_OUT_OF_MEMORY. An array may be NULL if its count is 0. A failed call leaks
 * nothing, and its objects can be used again unless it says otherwise.
 *
 * Objects. A call that makes one sets its result to the object, or to NULL if it fails. Give the
 * object to its *_free, which also accepts NULL. A tokenizer must outlive its encoders, decoders
 * and trainers. Every object but a tokenizer serves one thread at a time. No call keeps a pointer
 * that it was given unless it says so.
 *
 * Options. An option struct starts with its own size. A zero field, or NULL for the whole struct,
 * means the default:
 *
 *   pybpe_encode_options options = {.struct_size = sizeof options, .max_length = 512};
 *
 * The struct may come from an older or a newer header than the library's. Fields that it lacks are
 * zero. Fields that the library lacks must be zero, or the call gives PYBPE_INVALID_ARGUMENT.
 *
 * Threads. Calls that use several threads share one pool, which starts when it is first needed and
 * sleeps between calls. A program may unload the library between calls, and may fork at any moment.
 * But a child that is forked inside one of a call's callbacks must not return to that call, and a
 * thread must not exit there.
 *
 * The library never prints and never aborts. */
#ifndef PYBPE_H
#define PYBPE_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(PYBPE_BUILDING_SHARED)
#define PYBPE_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define PYBPE_API __attribute__((visibility("default")))
#else
#define PYBPE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define PYBPE_VERSION "0.1.0"

/* Returns the PYBPE_VERSION of the library that is running, as a static string. A program works
 * with a library whose first two numbers are those of the header that it was built with. */
PYBPE_API const char *pybpe_version(void);

#define PYBPE_NO_ID UINT32_MAX
#define PYBPE_MAX_TOKENS 2000000
#define PYBPE_MAX_MERGES 4000000
#define PYBPE_MAX_TOKEN_BYTES 65535
/* A text may have any length, but no part of it without a seam (see pybpe_find_seam) may be
 * longer than this many code units. */
#define PYBPE_MAX_UNBROKEN (1u << 30)

/* ---- Errors, memory, interruption ------------------------------------------------------------ */

typedef enum pybpe_status {
    PYBPE_OK,
    PYBPE_INVALID_ARGUMENT,
    PYBPE_INVALID_DATA, /* a damaged file, or a spec that contradicts itself */
    PYBPE_UNSUPPORTED,
    PYBPE_UNKNOWN_ID,
    PYBPE_BUFFER_TOO_SMALL, /* the call's size result holds the size that is needed */
    PYBPE_LIMIT_EXCEEDED,
    PYBPE_OUT_OF_MEMORY,
    PYBPE_IO_ERROR,
    PYBPE_INTERRUPTED
} pybpe_status;

typedef struct pybpe_error {
    pybpe_status status;
    char message[256];
} pybpe_error;

/* `reallocate` acts as realloc, and as free when `size` is 0. Threads may call it at once. An
 * object made from a tokenizer uses that tokenizer's allocator. NULL means the C library's. */
typedef struct pybpe_allocator {
    void *(*reallocate)(void *user, void *block, size_t size);
    void *user;
} pybpe_allocator;

/* Long calls ask `requested` every few milliseconds or oftener, on the calling thread. An answer
 * other than 0 ends the call with PYBPE_INTERRUPTED. */
typedef struct pybpe_interrupt {
    int (*requested)(void *user);
    void *user;
} pybpe_interrupt;

typedef struct pybpe_bytes {
    const char *data;
    size_t size;
} pybpe_bytes;

typedef struct pybpe_span {
    uint64_t start, end;
} pybpe_span;

/* ---- The spec -------------------------------------------------------------------------------- *
 * text -> added tokens -> normalizers -> added tokens (normalized) -> splitters -> model
 *      -> template -> ids                                                                        */

typedef enum pybpe_model {
    PYBPE_MODEL_BPE,
    PYBPE_MODEL_WORDPIECE,
    PYBPE_MODEL_UNIGRAM,
    PYBPE_MODEL_WORD_LEVEL
} pybpe_model;

enum pybpe_spec_flags {
    /* BPE starts from bytes, and tokens are raw bytes. Otherwise it starts from characters. */
    PYBPE_BYTE_LEVEL = 1 << 0,
    /* Any two tokens that together make a third merge, the highest score first or, without scores,
     * the lowest id. If `merges` is empty, compiling lists the merges that this amounts to. */
    PYBPE_RANKED = 1 << 1,
    PYBPE_IGNORE_MERGES = 1 << 2, /* a word that is a token is not merged up from its symbols */
    PYBPE_BYTE_FALLBACK = 1 << 3, /* unknown characters become the tokens <0x00> to <0xFF> */
    PYBPE_FUSE_UNKNOWN = 1 << 4,  /* a run of unknown characters is one unknown token */
    /* Each word ends in a symbol of its own, the byte 0xFF, which no character can be mistaken
     * for. `suffix` is only how that symbol is shown. */
    PYBPE_END_OF_WORD_SYMBOL = 1 << 5,
    /* Unigram scores add up as in SentencePiece: in float32, along the whole text. */
    PYBPE_RUNNING_SCORE = 1 << 6,
    PYBPE_TRIM_OFFSETS = 1 << 7,     /* offsets leave out a token's outer spaces */
    PYBPE_KEEP_FIRST_SPACE = 1 << 8, /* ... except one that starts the text */
    PYBPE_CHARACTERS_ONLY = 1 << 9   /* SentencePiece's Char model: BPE that has no merges */
};

enum pybpe_token_flags {
    PYBPE_TOKEN_HIDDEN = 1 << 0,       /* the model never finds this token in text */
    PYBPE_TOKEN_ABSENT = 1 << 1,       /* a gap in the ids */
    PYBPE_TOKEN_UNKNOWN = 1 << 2,      /* stands for text that has no token */
    PYBPE_TOKEN_BYTE = 1 << 3,         /* one of <0x00> to <0xFF> */
    PYBPE_TOKEN_USER_DEFINED = 1 << 4, /* SentencePiece's normalizer leaves this token alone */
    PYBPE_TOKEN_SILENT = 1 << 5,       /* decodes to nothing, as SentencePiece's control tokens */
    PYBPE_TOKEN_BOS = 1 << 6,
    PYBPE_TOKEN_EOS = 1 << 7,
    PYBPE_TOKEN_PAD = 1 << 8,
    /* The normalizer puts a dummy space after this added token, and decoding takes it away. */
    PYBPE_TOKEN_BEFORE_DUMMY = 1 << 9
};

enum pybpe_added_flags {
    /* Matched only where the call allows it, and never produced by the model. */
    PYBPE_ADDED_SPECIAL = 1 << 0,
    PYBPE_ADDED_LSTRIP = 1 << 1, /* takes in the white space before it */
    PYBPE_ADDED_RSTRIP = 1 << 2, /* takes in the white space after it */
    PYBPE_ADDED_SINGLE_WORD = 1 << 3,
    PYBPE_ADDED_NORMALIZED = 1 << 4, /* normalized itself, then matched in normalized text */
    PYBPE_ADDED_VERBATIM = 1 << 5    /* with NORMALIZED: `text` is in normalized form already */
};

typedef struct pybpe_added_token {
    pybpe_bytes text;
    uint32_t id, flags;
} pybpe_added_token;

typedef enum pybpe_step_kind {
    PYBPE_NORMALIZE_NFC = 1,
    PYBPE_NORMALIZE_NFD,
    PYBPE_NORMALIZE_NFKC,
    PYBPE_NORMALIZE_NFKD,
    PYBPE_NORMALIZE_LOWERCASE,
    PYBPE_NORMALIZE_STRIP, /* white space, on the sides LEFT and RIGHT */
    PYBPE_NORMALIZE_STRIP_ACCENTS,
    PYBPE_NORMALIZE_BERT, /* CLEAN, PAD_CHINESE, STRIP_ACCENTS, LOWERCASE */
    PYBPE_NORMALIZE_NMT,
    PYBPE_NORMALIZE_REPLACE,     /* `pattern` by `text` */
    PYBPE_NORMALIZE_PREPEND,     /* `text` */
    PYBPE_NORMALIZE_PRECOMPILED, /* the character map in `pattern`, as tokenizers applies it */
    /* All of SentencePiece's normalizer: the character map in `pattern` (may be empty), spaces
     * written as `text`, a dummy space on the LEFT or RIGHT, and SQUEEZE. */
    PYBPE_NORMALIZE_SENTENCEPIECE,

    /* `pattern`, a behaviour, and INVERT. Published patterns run on vector code. */
    PYBPE_SPLIT_PATTERN = 32,
    PYBPE_SPLIT_WHITESPACE,  /* at white space, which is dropped */
    PYBPE_SPLIT_WORDS,       /* \w+|[^\w\s]+ */
    PYBPE_SPLIT_BERT,        /* at white space, and around punctuation */
    PYBPE_SPLIT_PUNCTUATION, /* a behaviour */
    PYBPE_SPLIT_DIGITS,      /* a behaviour */
    /* Writes spaces as `text`; with LEFT, starts each word with it (with FIRST_ONLY, only the
     * word that starts the text); with the behaviour MERGED_WITH_NEXT, also splits there and,
     * with CONTIGUOUS too, only before the first and the last space of a run. */
    PYBPE_SPLIT_METASPACE,
    PYBPE_SPLIT_PREFIX_SPACE,  /* starts each word with a space, unless it has one */
    PYBPE_SPLIT_BYTE_ALPHABET, /* writes bytes in GPT-2's printable alphabet; not for BYTE_LEVEL */

    /* With no decoder steps, tokens are joined as they are. */
    PYBPE_DECODE_SPACES = 64, /* a space between tokens */
    PYBPE_DECODE_REPLACE,     /* the plain string `pattern` by `text` */
    PYBPE_DECODE_BYTE_FALLBACK,
    PYBPE_DECODE_FUSE,      /* later steps see one token */
    PYBPE_DECODE_STRIP,     /* `pattern` from each token's start and `text` from its end, each a
                               character repeated as often as it may be stripped */
    PYBPE_DECODE_METASPACE, /* `text` becomes a space; with LEFT, nothing in the first token */
    PYBPE_DECODE_WORDPIECE, /* the prefix `text`, and CLEAN */
    PYBPE_DECODE_SUFFIX,    /* `text` becomes a space, or nothing in the last token */
    PYBPE_DECODE_BYTE_ALPHABET,
    /* All of SentencePiece's decoder: `text` for the unknown token, LEFT and SQUEEZE. */
    PYBPE_DECODE_SENTENCEPIECE
} pybpe_step_kind;

enum pybpe_step_flags {
    PYBPE_STEP_LEFT = 1 << 0,
    PYBPE_STEP_RIGHT = 1 << 1,
    PYBPE_STEP_FIRST_ONLY = 1 << 2,
    PYBPE_STEP_SQUEEZE = 1 << 3, /* drop outer and repeated spaces */
    PYBPE_STEP_CLEAN = 1 << 4,
    PYBPE_STEP_PAD_CHINESE = 1 << 5,
    PYBPE_STEP_STRIP_ACCENTS = 1 << 6,
    PYBPE_STEP_LOWERCASE = 1 << 7,
    /* `pattern` is a regular expression in that library's dialect; with neither, a plain string. */
    PYBPE_STEP_REGEX_TIKTOKEN = 1 << 8,
    PYBPE_STEP_REGEX_TOKENIZERS = 1 << 9,
    PYBPE_STEP_INVERT = 1 << 10,
    /* Behaviours: what becomes of a match. With none, it is a word of its own. tiktoken keeps
     * only the matches, which is INVERT | REMOVED. */
    PYBPE_STEP_REMOVED = 1 << 11,
    PYBPE_STEP_MERGED_WITH_PREVIOUS = 1 << 12,
    PYBPE_STEP_MERGED_WITH_NEXT = 1 << 13,
    PYBPE_STEP_CONTIGUOUS = 1 << 14
};

typedef struct pybpe_step {
    uint32_t kind, flags;
    pybpe_bytes pattern, text;
} pybpe_step;

/* The merged token is the one whose bytes are those of the two (less the right one's `prefix`). */
typedef struct pybpe_merge {
    uint32_t left, right;
} pybpe_merge;

#define PYBPE_FIRST_TEXT (UINT32_MAX - 1)
#define PYBPE_SECOND_TEXT (UINT32_MAX - 2)

typedef struct pybpe_template_item {
    uint32_t id; /* a token, PYBPE_FIRST_TEXT or PYBPE_SECOND_TEXT */
    uint32_t type_id;
} pybpe_template_item;

typedef struct pybpe_spec {
    size_t struct_size;
    uint32_t model, flags;

    /* Token i is token_bytes[token_bounds[i] .. token_bounds[i + 1]). Added tokens are here too. */
    size_t token_count;
    const char *token_bytes;
    const uint32_t *token_bounds;
    const uint16_t *token_flags; /* NULL for all 0 */
    const double *scores;        /* for Unigram and, optionally, PYBPE_RANKED */

    const pybpe_merge *merges; /* the earliest wins */
    size_t merge_count;
    pybpe_bytes prefix;    /* of a token that continues a word, as "##" */
    pybpe_bytes suffix;    /* of a token that ends a word, as "</w>" */
    size_t max_word_chars; /* WordPiece: a longer word is unknown; 0 for 100 */

    const pybpe_added_token *added;
    size_t added_count;
    const pybpe_step *normalizers;
    size_t normalizer_count;
    const pybpe_step *splitters;
    size_t splitter_count;
    const pybpe_step *decoders;
    size_t decoder_count;
    const pybpe_template_item *single_template; /* none for the text alone */
    size_t single_template_count;
    const pybpe_template_item *pair_template; /* none for both texts, with type ids 0 and 1 */
    size_t pair_template_count;

    pybpe_bytes metadata; /* kept but never read; Python stores the chat template here */
} pybpe_spec;

/* Returns the splitter steps of a published pattern, which are static, and sets `count` to their
 * number. `name` is "gpt2", "cl100k", "llama3", "qwen2", "qwen3.5", "o200k", "tekken" or
 * "deepseek". Returns NULL for any other name, or if an argument is NULL. */
PYBPE_API const pybpe_step *pybpe_split_preset(const char *name, size_t *count);

/* ---- Tokenizers ------------------------------------------------------------------------------ */

typedef struct pybpe_tokenizer pybpe_tokenizer;

/* Makes a tokenizer from a copy of `spec`. `allocator` is optional. Fails with
 *   PYBPE_INVALID_DATA    if the spec contradicts itself, as with a merge of unknown ids
 *   PYBPE_UNSUPPORTED     if it has a pattern or a combination of steps that cannot be run
 *   PYBPE_LIMIT_EXCEEDED  if it is too large; the message names the limit                        */
PYBPE_API pybpe_status pybpe_tokenizer_new(const pybpe_spec *spec, const pybpe_allocator *allocator,
                                           pybpe_tokenizer **tokenizer, pybpe_error *error);
PYBPE_API void pybpe_tokenizer_free(pybpe_tokenizer *tokenizer);

/* Makes a tokenizer from the .pybpe file at `path`, which is UTF-8. Fails as pybpe_load_bytes does,
 * or with PYBPE_IO_ERROR if the file cannot be read. */
PYBPE_API pybpe_status pybpe_load(const char *path, const pybpe_allocator *allocator,
                                  pybpe_tokenizer **tokenizer, pybpe_error *error);

/* Makes a tokenizer from a copy of the `size` bytes of a .pybpe file. Fails as pybpe_tokenizer_new
 * does; a damaged or foreign file is PYBPE_INVALID_DATA, and a newer format PYBPE_UNSUPPORTED. */
PYBPE_API pybpe_status pybpe_load_bytes(const void *file, size_t size,
                                        const pybpe_allocator *allocator,
                                        pybpe_tokenizer **tokenizer, pybpe_error *error);

/* Writes a .pybpe file to `path`, which is UTF-8. Fails with PYBPE_IO_ERROR, and then leaves what
 * was at the path as it was. */
PYBPE_API pybpe_status pybpe_save(const pybpe_tokenizer *tokenizer, const char *path,
                                  pybpe_error *error);

/* Writes a .pybpe file to the `capacity` bytes at `file`, and sets `size` to its size. Fails with
 * PYBPE_BUFFER_TOO_SMALL, and then sets `size` but writes nothing. */
PYBPE_API pybpe_status pybpe_save_bytes(const pybpe_tokenizer *tokenizer, void *file,
                                        size_t capacity, size_t *size, pybpe_error *error);

/* Returns the tokenizer's own spec, which lives as long as it does and whose token_flags is never
 * NULL. Returns NULL for a NULL tokenizer. */
PYBPE_API const pybpe_spec *pybpe_tokenizer_spec(const pybpe_tokenizer *tokenizer);

/* Returns the id of the token whose `size` bytes in the spec are those at `token`. Returns
 * PYBPE_NO_ID if there is none, or if an argument is NULL. */
PYBPE_API uint32_t pybpe_token_to_id(const pybpe_tokenizer *tokenizer, const char *token,
                                     size_t size);

/* Returns what `id` decodes to in the middle of a text, which lives as long as the tokenizer.
 * `data` is NULL for an unknown id or a NULL tokenizer, or if memory runs out. That can happen only
 * before the tokenizer has decoded anything, since the first such call builds a table. */
PYBPE_API pybpe_bytes pybpe_token_bytes(const pybpe_tokenizer *tokenizer, uint32_t id);

/* Returns 1 if `id` is a marker, and 0 if not or for NULL. A marker is an added token or a
 * user-defined piece that is not special, but opens with a bracket and is no HTML tag, as <think>
 * and [INST]. A call with `trusted` spans guards markers as it does special tokens. */
PYBPE_API int pybpe_is_marker(const pybpe_tokenizer *tokenizer, uint32_t id);

/* Returns "avx512", "avx2", "neon" or "portable": the best that the CPU has, unless the environment
 * variable PYBPE_CPU named a lower one when the tokenizer was made. NULL for a NULL tokenizer. */
PYBPE_API const char *pybpe_cpu_level(const pybpe_tokenizer *tokenizer);

/* ---- Encoding -------------------------------------------------------------------------------- */

typedef enum pybpe_encoding {
    PYBPE_UTF8, /* or any bytes: one that is not UTF-8 counts as a character of no class */
    PYBPE_LATIN1,
    PYBPE_UTF16, /* in this and the next, a lone surrogate counts as U+FFFD */
    PYBPE_UTF32,
    /* As PYBPE_UTF8, but another thread may write to it during the call, which no other text may.
     * It is copied a window at a time, and the worst that can happen is odd ids for this text. */
    PYBPE_SHARED_UTF8
} pybpe_encoding;

/* For a document that was cut at seams, which of this part's ends are cuts. */
enum pybpe_text_cuts { PYBPE_CUT_BEFORE = 1 << 0, PYBPE_CUT_AFTER = 1 << 1 };

typedef struct pybpe_text {
    const void *data;
    size_t length; /* in code units, as are all positions in it */
    uint32_t encoding, cuts;
} pybpe_text;

/* A seam is a place where a text can be cut without changing its ids, whatever surrounds the text.
 * Returns one at or soon after `from`, or the text's length. Ordinary text has one every few
 * words, but there is none under some custom patterns (docs/unicode.md), or if pybpe_carries_score.
 * A NULL tokenizer or an invalid text has no seams, and a NULL text gives 0. */
PYBPE_API size_t pybpe_find_seam(const pybpe_tokenizer *tokenizer, const pybpe_text *text,
                                 size_t from);

/* Returns 1 if ids can depend on the score of all the text before them, and 0 if not or for NULL.
 * They can with PYBPE_RUNNING_SCORE, unless all scores are small and whole 128ths, as those that
 * pybpe trains are. */
PYBPE_API int pybpe_carries_score(const pybpe_tokenizer *tokenizer);

/* As pybpe_find_seam, for parts that are encoded in order, one a call, all with the same `score`
 * among their options. */
PYBPE_API size_t pybpe_find_scored_seam(const pybpe_tokenizer *tokenizer, const pybpe_text *text,
                                        size_t from);

typedef struct pybpe_encoder pybpe_encoder;

typedef struct pybpe_encoder_options {
    size_t struct_size;
    /* The bound on the word cache, for all the threads and encoders that use it together. The
     * default is 128 MiB, and the least 512 KiB. The cache grows in steps as new words come. */
    size_t cache_bytes;
    /* Optional, in the place of cache_bytes: another encoder of the same tokenizer, which may be in
     * use. Each then finds the words that the other has met. They may be freed in any order. */
    const pybpe_encoder *share_cache_with;
} pybpe_encoder_options;

/* Makes an encoder, which keeps `tokenizer`. `options` is optional. Use one encoder for many calls,
 * since its word cache is what makes them fast. */
PYBPE_API pybpe_status pybpe_encoder_new(const pybpe_tokenizer *tokenizer,
                                         const pybpe_encoder_options *options,
                                         pybpe_encoder **encoder, pybpe_error *error);
PYBPE_API void pybpe_encoder_free(pybpe_encoder *encoder);

/* Empties an encoder's word cache, and frees that and the scratch memory of the pool's threads.
 * Other threads may be encoding meanwhile, even with this encoder. Does nothing for NULL. */
PYBPE_API void pybpe_clear_cache(const pybpe_encoder *encoder);

/* Sets `threads` to a good value for the option of that name: the environment variable
 * PYBPE_THREADS or, without it, the cores that affinity and the cgroup's quota allow. Fails with
 * PYBPE_INVALID_ARGUMENT if the variable is not a whole number of at least 1. */
PYBPE_API pybpe_status pybpe_default_threads(uint32_t *threads, pybpe_error *error);

enum pybpe_encode_flags {
    PYBPE_NO_TEMPLATE = 1 << 0,
    PYBPE_ALLOW_ALL_SPECIAL = 1 << 1,
    PYBPE_WANT_OFFSETS = 1 << 2,
    PYBPE_WANT_WORD_IDS = 1 << 3,
    PYBPE_COUNT_ONLY = 1 << 4,    /* fill in `bounds` and nothing else */
    PYBPE_TRUNCATE_LEFT = 1 << 5, /* max_length keeps the end of a text */
    PYBPE_KEEP_OVERFLOW = 1 << 6  /* what max_length cuts off makes further rows */
};

typedef enum pybpe_truncation {
    PYBPE_LONGEST_FIRST,
    PYBPE_ONLY_FIRST,
    PYBPE_ONLY_SECOND
} pybpe_truncation;

typedef struct pybpe_encode_options {
    size_t struct_size;
    uint32_t flags;
    uint32_t threads; /* by default 1; results never depend on it */

    /* A special token in the text is plain text unless its id is listed here, or it lies inside
     * one of the `trusted` spans, which are in order and need a call with a single text. Unless
     * `trusted` is NULL, the same holds for markers (pybpe_is_marker), even with a count of 0. */
    const uint32_t *allowed_special;
    size_t allowed_special_count;
    const pybpe_span *trusted;
    size_t trusted_count;

    size_t max_length; /* of a row, its template included; 0 for no limit */
    size_t stride;     /* how many tokens an overflow row repeats */
    uint32_t truncation;

    double dropout; /* BPE-dropout: the chance that a merge is passed over */
    uint64_t seed;
    pybpe_interrupt interrupt;

    /* Optional, but not with pairs, max_length or a list of words. Only the first text may then
     * have PYBPE_CUT_BEFORE; it goes on from this score, and the last text leaves its own there. */
    double *score;

    /* If it is above 0, Unigram draws a segmentation by `seed`, with a chance in proportion to
     * exp(alpha * its score). It draws from the text's nbest_size best or, if that is 0, all. */
    double alpha;
    size_t nbest_size;
} pybpe_encode_options;

#define PYBPE_MAX_NBEST 1024
#define PYBPE_MAX_NBEST_BYTES (1u << 24) /* of a text whose n best segmentations are sought */

/* Returns a capacity with which pybpe_encode succeeds for any text of `size` bytes and any options.
 * For a byte-level tokenizer whose steps add nothing to the text, it is `size` plus the template's
 * tokens. It allows for the worst that each step can do, so with a normalizer it can be a hundred
 * times the size. Returns SIZE_MAX if the bound is larger, and 0 for a NULL tokenizer. */
PYBPE_API size_t pybpe_encode_bound(const pybpe_tokenizer *tokenizer, size_t size);

/* Encodes `size` bytes of UTF-8, or any bytes, into `ids`, which has room for `capacity`, and sets
 * `count` to their number. `options` is optional; with PYBPE_COUNT_ONLY no ids are written.
 * Offsets, word ids and overflow rows come only from pybpe_encode_batch. Fails with
 *   PYBPE_BUFFER_TOO_SMALL  and then sets `count` but writes no ids
 *   PYBPE_INVALID_ARGUMENT  if options contradict each other or leave no room for the text, or if
 *                           some of the text has no token and there is no unknown token
 *   PYBPE_UNSUPPORTED       for dropout without BPE, or alpha without Unigram
 *   PYBPE_LIMIT_EXCEEDED    past PYBPE_MAX_UNBROKEN, or if a pattern backtracks too much
 *   PYBPE_INTERRUPTED       if options->interrupt asked for it                                   */
PYBPE_API pybpe_status pybpe_encode(pybpe_encoder *encoder, const char *text, size_t size,
                                    const pybpe_encode_options *options, uint32_t *ids,
                                    size_t capacity, size_t *count, pybpe_error *error);

/* Read-only. Row r has the tokens bounds[r] .. bounds[r + 1]. A column that does not apply is
 * NULL. Each call that fills a batch replaces what it held. */
typedef struct pybpe_batch {
    size_t row_count;
    const uint64_t *bounds;
    const uint64_t *sources; /* for each row, its text's index; with PYBPE_KEEP_OVERFLOW */
    const uint32_t *ids;
    const pybpe_span *offsets;  /* (0, 0) for a template's tokens */
    const int32_t *word_ids;    /* -1 for a template's tokens */
    const uint8_t *type_ids;    /* for pairs, and for a template that sets any */
    const int8_t *sequence_ids; /* with type_ids: 0 or 1 for the text, -1 for the template */
    size_t held_bytes;          /* the memory that the batch holds */
} pybpe_batch;

/* Makes a batch with no rows. `allocator` is that of the tokenizers that will fill it, or NULL if
 * they were given none. */
PYBPE_API pybpe_status pybpe_batch_new(const pybpe_allocator *allocator, pybpe_batch **batch,
                                       pybpe_error *error);
PYBPE_API void pybpe_batch_free(pybpe_batch *batch);

/* Encodes `count` texts into `batch`, a row for each, with its pair unless `pairs` is NULL.
 * `options` is optional. Threads share out the texts, and the parts of a long one. Fails as
 * pybpe_encode does, but never for lack of room, and then leaves the batch with no rows. A batch
 * with another allocator than the tokenizer's is PYBPE_INVALID_ARGUMENT. */
PYBPE_API pybpe_status pybpe_encode_batch(pybpe_encoder *encoder, const pybpe_text *texts,
                                          const pybpe_text *pairs, size_t count,
                                          const pybpe_encode_options *options, pybpe_batch *batch,
                                          pybpe_error *error);

/* As pybpe_encode_batch, for one text that is already split into `count` words. Word ids index
 * `words`, and offsets are within a word. */
PYBPE_API pybpe_status pybpe_encode_words(pybpe_encoder *encoder, const pybpe_text *words,
                                          size_t count, const pybpe_encode_options *options,
                                          pybpe_batch *batch, pybpe_error *error);

typedef struct pybpe_segmentation {
    const uint32_t *ids;
    size_t count;
    double score; /* the sum of the scores of the model's tokens: a log probability */
} pybpe_segmentation;

/* Calls `take` with `user` and each of the options->nbest_size best Unigram segmentations of a
 * whole text, the best first, or with as many as there are. Each lives until `take` returns. There
 * are no offsets, word ids, truncation or alpha. Fails as pybpe_encode does, with
 * PYBPE_LIMIT_EXCEEDED past PYBPE_MAX_NBEST or PYBPE_MAX_NBEST_BYTES, or with PYBPE_INTERRUPTED
 * once `take` returns other than 0. */
PYBPE_API pybpe_status pybpe_encode_nbest(pybpe_encoder *encoder, const pybpe_text *text,
                                          const pybpe_encode_options *options,
                                          int (*take)(void *user,
                                                      const pybpe_segmentation *segmentation),
                                          void *user, pybpe_error *error);

/* One state of one word on its way through the model. */
typedef struct pybpe_word_state {
    pybpe_bytes word; /* as the model sees it */
    pybpe_span span;  /* where it is in the text */
    const uint32_t *ids;
    size_t count;
    uint32_t merge;  /* the index in spec.merges of the last merge; PYBPE_NO_ID in a first state */
    size_t position; /* of the token that it made, in `ids` */
} pybpe_word_state;

/* As the answer to a word's first state: its merges are not wanted. A word of n symbols has up to n
 * states of up to n ids, so this saves much time on long ones. */
#define PYBPE_SKIP_WORD 0x100

/* Calls `watch` with `user` and each word's first symbols and then, for BPE, with the word after
 * each merge. A state lives until `watch` returns. `options` is optional, and there is no template
 * or truncation. Fails as pybpe_encode does, with PYBPE_MAX_UNBROKEN as the limit of the whole
 * text, or with PYBPE_INTERRUPTED once `watch` returns other than 0 or PYBPE_SKIP_WORD. */
PYBPE_API pybpe_status pybpe_trace(pybpe_encoder *encoder, const pybpe_text *text,
                                   const pybpe_encode_options *options,
                                   int (*watch)(void *user, const pybpe_word_state *state),
                                   void *user, pybpe_error *error);

/* ---- Decoding -------------------------------------------------------------------------------- */

enum pybpe_decode_flags {
    PYBPE_SKIP_SPECIAL = 1 << 0,
    PYBPE_SKIP_UNKNOWN = 1 << 1, /* otherwise an unknown id is an error */
    PYBPE_VALID_UTF8 = 1 << 2    /* write U+FFFD for bytes that are not UTF-8 */
};

/* Decodes `count` ids into the `capacity` bytes at `text`, with no terminating NUL, and sets `size`
 * to the text's size. `flags` are pybpe_decode_flags. Bytes past `*size` may be changed. Fails with
 *   PYBPE_BUFFER_TOO_SMALL  and then sets `size`, so a capacity of 0 asks how much room is needed
 *   PYBPE_UNKNOWN_ID        for an id that is not in the vocabulary; the message has its position
 */
PYBPE_API pybpe_status pybpe_decode(const pybpe_tokenizer *tokenizer, const uint32_t *ids,
                                    size_t count, uint32_t flags, char *text, size_t capacity,
                                    size_t *size, pybpe_error *error);

typedef struct pybpe_decoder pybpe_decoder;

/* Makes a decoder for a stream of ids, which keeps `tokenizer`. It takes constant time a step. The
 * outputs of its steps and its flush join to what pybpe_decode gives with the same `flags`; with
 * PYBPE_VALID_UTF8 each is whole characters. To go on from a prompt, step through it and ignore the
 * outputs. After PYBPE_OUT_OF_MEMORY, a decoder can only be freed. */
PYBPE_API pybpe_status pybpe_decoder_new(const pybpe_tokenizer *tokenizer, uint32_t flags,
                                         pybpe_decoder **decoder, pybpe_error *error);
PYBPE_API void pybpe_decoder_free(pybpe_decoder *decoder);

/* Takes one id, and sets `output` to the text that is now certain, which may be empty and lives
 * until the decoder's next call. Fails with PYBPE_UNKNOWN_ID, and then the stream is unchanged. */
PYBPE_API pybpe_status pybpe_decoder_step(pybpe_decoder *decoder, uint32_t id, pybpe_bytes *output,
                                          pybpe_error *error);

/* As `count` steps, with their outputs joined. One unknown id refuses them all. */
PYBPE_API pybpe_status pybpe_decoder_steps(pybpe_decoder *decoder, const uint32_t *ids,
                                           size_t count, pybpe_bytes *output, pybpe_error *error);

/* Ends the text, and sets `output` to what was held back. The next step starts another text. */
PYBPE_API pybpe_status pybpe_decoder_flush(pybpe_decoder *decoder, pybpe_bytes *output,
                                           pybpe_error *error);

/* ---- Training -------------------------------------------------------------------------------- *
 * A trainer counts words and then learns from the counts. Results never depend on the number of
 * threads. Until words are dropped to stay within `counting_bytes`, they do not depend on the order
 * in which texts and counts arrive either. Any call that counts or learns can
 * fail with PYBPE_INTERRUPTED, if the trainer's `interrupt` asks for it.
 *
 *   pybpe_text text = {.data = "hug pug", .length = 7};
 *   pybpe_train_options options = {.struct_size = sizeof options, .vocab_size = 257};
 *   pybpe_trainer_new(NULL, NULL, &trainer, &error);
 *   pybpe_trainer_count(trainer, &text, 1, &error);
 *   pybpe_train(trainer, &options, &tokenizer, &error);                                          */

/* The most that a trainer's distinct words may take, and so the default `counting_bytes`. */
#define PYBPE_MAX_WORD_BYTES 4000000000u

typedef struct pybpe_trainer pybpe_trainer;

/* Long calls report now and then, on the calling thread: code units of the call's texts while
 * counting, tokens while learning. */
typedef struct pybpe_progress {
    void (*report)(void *user, uint64_t done, uint64_t total);
    void *user;
} pybpe_progress;

typedef struct pybpe_trainer_options {
    size_t struct_size;
    uint32_t threads;                 /* by default 1 */
    const pybpe_allocator *allocator; /* by default the pipeline's */
    pybpe_interrupt interrupt;
    pybpe_progress progress;
    /* Bounds the table of distinct words, in which each takes its size and about 44 bytes. The
     * trainer looks after every 64th of this much text, and after each call that adds words. If the
     * table is larger, it drops the rarest words until half is free. */
    uint64_t counting_bytes;
} pybpe_trainer_options;

/* Makes a trainer, which keeps `pipeline` and the callbacks of the optional `options`. The pipeline
 * splits texts into words, and its model, flags, prefix and suffix say what to learn; NULL means
 * byte-level BPE with the "cl100k" preset. What is trained is the pipeline with more tokens: those
 * that it has, if any, keep their ids, and BPE goes on from its merges. */
PYBPE_API pybpe_status pybpe_trainer_new(const pybpe_tokenizer *pipeline,
                                         const pybpe_trainer_options *options,
                                         pybpe_trainer **trainer, pybpe_error *error);
PYBPE_API void pybpe_trainer_free(pybpe_trainer *trainer);

/* Counts the words of `count` more texts. The pipeline's added tokens, special ones too, are taken
 * out of them first, so nothing is learned from their spellings. Fails with PYBPE_LIMIT_EXCEEDED as
 * pybpe_encode does. After a failure, some of them may
 * have been counted. */
PYBPE_API pybpe_status pybpe_trainer_count(pybpe_trainer *trainer, const pybpe_text *texts,
                                           size_t count, pybpe_error *error);

/* As pybpe_trainer_count, as if text i came repeats[i] times. NULL `repeats` means once each. */
PYBPE_API pybpe_status pybpe_trainer_count_repeated(pybpe_trainer *trainer, const pybpe_text *texts,
                                                    const uint64_t *repeats, size_t count,
                                                    pybpe_error *error);

/* As pybpe_find_seam, but never inside a word: where a text can be cut and counted in parts. */
PYBPE_API size_t pybpe_trainer_find_seam(const pybpe_trainer *trainer, const pybpe_text *text,
                                         size_t from);

/* Word i is bytes[bounds[i] .. bounds[i + 1]), as the model sees it, and came counts[i] times. */
typedef struct pybpe_word_counts {
    size_t word_count;
    const char *bytes;
    const uint32_t *bounds;
    const uint64_t *counts;
} pybpe_word_counts;

/* Adds words as they are, such as those that another machine counted. Fails as pybpe_trainer_count
 * does, or with PYBPE_INVALID_ARGUMENT if their bounds are out of order. */
PYBPE_API pybpe_status pybpe_trainer_add_words(pybpe_trainer *trainer,
                                               const pybpe_word_counts *words, pybpe_error *error);

/* Sets `words` to the distinct words so far, which live until more are counted or added. With one
 * thread, they are in the order in which they first came. Fails with PYBPE_LIMIT_EXCEEDED if the
 * counts add up to 2^63 bytes of text. */
PYBPE_API pybpe_status pybpe_trainer_words(pybpe_trainer *trainer, pybpe_word_counts *words,
                                           pybpe_error *error);

/* Returns the sum of the counts of the words that were dropped to stay within `counting_bytes`, or
 * 0 for a NULL trainer. Call pybpe_trainer_words first, which may drop some. */
PYBPE_API uint64_t pybpe_trainer_dropped(const pybpe_trainer *trainer);

enum pybpe_train_flags {
    /* Ties go to the pair that sorts last by its bytes, as in subword-nmt. Otherwise they go to
     * the smallest pair of ids, with bytes in the order of GPT-2's printable alphabet. */
    PYBPE_TIES_TO_LAST = 1 << 0,
    /* The best pair has the highest count(ab) / (count(a) count(b)), not the highest count. */
    PYBPE_BY_LIKELIHOOD = 1 << 1,
    /* For a vocabulary that is whole already: it gains only the letters or bytes that the words
     * hold, and of those the commonest that fit. */
    PYBPE_FIT_ALPHABET = 1 << 2
};

/* Says whether a token may be learned: 0 for no. Asked on the calling thread. */
typedef struct pybpe_token_filter {
    int (*allows)(void *user, pybpe_bytes token);
    void *user;
} pybpe_token_filter;

/* For parity-aware BPE. The trainers must count words as the one that is trained does. */
typedef struct pybpe_language {
    pybpe_trainer *text; /* its pairs are merged */
    /* The worst-off language is the one whose `dev` text takes the most tokens or, with ratios,
     * whose `text` is compressed least when divided by its ratio. With neither, `text` stands in
     * for `dev`. All languages must give the same one of the two. */
    pybpe_trainer *dev;
    double ratio;
} pybpe_language;

typedef struct pybpe_train_options {
    size_t struct_size;
    /* All ids: the pipeline's, the alphabet, what is learned and the special tokens, in that
     * order. The result has fewer if the corpus runs out of pairs or pieces. */
    size_t vocab_size;
    uint32_t flags;
    uint64_t min_frequency;    /* a rarer pair is not merged */
    size_t max_token_length;   /* in bytes or characters; by default 16 for Unigram, and for
                                  WordPiece its longest word */
    size_t max_merges;         /* 0 for no limit but vocab_size */
    double character_coverage; /* the share of the text that the alphabet covers; by default 1 */
    const pybpe_bytes *special_tokens;
    size_t special_token_count;
    pybpe_token_filter filter;
    /* Is trained in place of the trainer's pipeline, which then only says how words are counted. */
    const pybpe_tokenizer *base;

    /* With languages, each merge is the best pair of the one that is worst off, and ties go as in
     * tokenizers' ParityBpeTrainer. The trainer's own words, which should be those of all of them,
     * give the alphabet and the first `global_merges` merges. A language is passed over while it
     * has had more than window_alpha / language_count of the last `window` turns. */
    const pybpe_language *languages;
    size_t language_count, global_merges;
    size_t window;       /* 0 for none */
    double window_alpha; /* by default 2 */
} pybpe_train_options;

/* Fails as pybpe_train does if that would refuse `options` on any corpus, and changes nothing. Call
 * it before a long count. */
PYBPE_API pybpe_status pybpe_train_check(const pybpe_trainer *trainer,
                                         const pybpe_train_options *options, pybpe_error *error);

/* Learns a vocabulary, and makes a tokenizer of it that needs neither the trainer nor its pipeline.
 * `options` must give vocab_size. The trainer keeps its counts, so it can learn another. Fails with
 *   PYBPE_INVALID_ARGUMENT  if no words were counted, vocab_size has no room for the alphabet and
 *                           the special tokens, or a special token is in the vocabulary already
 *   PYBPE_UNSUPPORTED       for a word-level pipeline
 *   PYBPE_LIMIT_EXCEEDED    as pybpe_trainer_words does, or if an option is past its limit       */
PYBPE_API pybpe_status pybpe_train(pybpe_trainer *trainer, const pybpe_train_options *options,
                                   pybpe_tokenizer **tokenizer, pybpe_error *error);

/* pybpe_train's loop for BPE and WordPiece, one merge at a time. The trainer, and what `options`
 * points to, must outlive it. After a step has failed, it can only be freed. With languages, it
 * refuses pybpe_merger_top_pairs and pybpe_merger_split as PYBPE_UNSUPPORTED. */
typedef struct pybpe_merger pybpe_merger;

typedef struct pybpe_pair {
    uint32_t left, right;
    uint64_t count;
} pybpe_pair;

/* Makes a merger that has the alphabet and no new merge. Fails as pybpe_train does, or with
 * PYBPE_UNSUPPORTED for Unigram. */
PYBPE_API pybpe_status pybpe_merger_new(pybpe_trainer *trainer, const pybpe_train_options *options,
                                        pybpe_merger **merger, pybpe_error *error);
PYBPE_API void pybpe_merger_free(pybpe_merger *merger);

/* Merges the best pair, and sets `pair` to it and `merged` to the new token. Once training is over,
 * it sets `merged` to PYBPE_NO_ID and leaves `pair` as it is. */
PYBPE_API pybpe_status pybpe_merger_step(pybpe_merger *merger, pybpe_pair *pair, uint32_t *merged,
                                         pybpe_error *error);

/* Writes up to `capacity` of the best pairs as things stand, best first, and sets `count` to their
 * number. After a failure, the merger can only be freed. */
PYBPE_API pybpe_status pybpe_merger_top_pairs(pybpe_merger *merger, pybpe_pair *pairs,
                                              size_t capacity, size_t *count, pybpe_error *error);

/* Writes the present tokens of a word, given by its index in pybpe_trainer_words, and sets `count`
 * to their number. A character that is not in the alphabet is PYBPE_NO_ID. Fails with
 * PYBPE_BUFFER_TOO_SMALL, and then sets `count`, or with PYBPE_INVALID_ARGUMENT for no such word.
 */
PYBPE_API pybpe_status pybpe_merger_split(const pybpe_merger *merger, size_t word, uint32_t *ids,
                                          size_t capacity, size_t *count, pybpe_error *error);

/* Returns a token's bytes, which live until the next step. `data` is NULL for an unknown id or a
 * NULL merger. */
PYBPE_API pybpe_bytes pybpe_merger_token(const pybpe_merger *merger, uint32_t id);

/* Makes a tokenizer of the merges so far, as pybpe_train would if it stopped here. */
PYBPE_API pybpe_status pybpe_merger_tokenizer(const pybpe_merger *merger,
                                              pybpe_tokenizer **tokenizer, pybpe_error *error);

#ifdef __cplusplus
}
#endif
#endif
