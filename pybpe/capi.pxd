# The C library, for Cython code: `from pybpe.capi cimport ...`. pybpe.h explains each name.

from libc.stdint cimport int8_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t


cdef extern from "pybpe_import.h":
    int import_pybpe() except -1


cdef extern from "pybpe.h" nogil:
    const char *PYBPE_VERSION
    const uint32_t PYBPE_NO_ID, PYBPE_FIRST_TEXT, PYBPE_SECOND_TEXT
    const size_t PYBPE_MAX_TOKENS, PYBPE_MAX_MERGES, PYBPE_MAX_TOKEN_BYTES, PYBPE_MAX_UNBROKEN

    const char *pybpe_version()

    # ---- Errors, memory, interruption

    ctypedef enum pybpe_status:
        PYBPE_OK, PYBPE_INVALID_ARGUMENT, PYBPE_INVALID_DATA, PYBPE_UNSUPPORTED, PYBPE_UNKNOWN_ID
        PYBPE_BUFFER_TOO_SMALL, PYBPE_LIMIT_EXCEEDED, PYBPE_OUT_OF_MEMORY, PYBPE_IO_ERROR
        PYBPE_INTERRUPTED

    ctypedef struct pybpe_error:
        pybpe_status status
        char message[256]

    ctypedef struct pybpe_allocator:
        void *(*reallocate)(void *user, void *block, size_t size) noexcept nogil
        void *user

    ctypedef struct pybpe_interrupt:
        int (*requested)(void *user) noexcept nogil
        void *user

    ctypedef struct pybpe_bytes:
        const char *data
        size_t size

    ctypedef struct pybpe_span:
        uint64_t start, end

    # ---- The spec

    ctypedef enum pybpe_model:
        PYBPE_MODEL_BPE, PYBPE_MODEL_WORDPIECE, PYBPE_MODEL_UNIGRAM, PYBPE_MODEL_WORD_LEVEL

    enum pybpe_spec_flags:
        PYBPE_BYTE_LEVEL, PYBPE_RANKED, PYBPE_IGNORE_MERGES, PYBPE_BYTE_FALLBACK, PYBPE_FUSE_UNKNOWN
        PYBPE_END_OF_WORD_SYMBOL, PYBPE_RUNNING_SCORE, PYBPE_TRIM_OFFSETS, PYBPE_KEEP_FIRST_SPACE
        PYBPE_CHARACTERS_ONLY

    enum pybpe_token_flags:
        PYBPE_TOKEN_HIDDEN, PYBPE_TOKEN_ABSENT, PYBPE_TOKEN_UNKNOWN, PYBPE_TOKEN_BYTE
        PYBPE_TOKEN_USER_DEFINED, PYBPE_TOKEN_SILENT, PYBPE_TOKEN_BOS, PYBPE_TOKEN_EOS, PYBPE_TOKEN_PAD
        PYBPE_TOKEN_BEFORE_DUMMY

    enum pybpe_added_flags:
        PYBPE_ADDED_SPECIAL, PYBPE_ADDED_LSTRIP, PYBPE_ADDED_RSTRIP, PYBPE_ADDED_SINGLE_WORD
        PYBPE_ADDED_NORMALIZED, PYBPE_ADDED_VERBATIM

    ctypedef struct pybpe_added_token:
        pybpe_bytes text
        uint32_t id, flags

    ctypedef enum pybpe_step_kind:
        PYBPE_NORMALIZE_NFC, PYBPE_NORMALIZE_NFD, PYBPE_NORMALIZE_NFKC, PYBPE_NORMALIZE_NFKD
        PYBPE_NORMALIZE_LOWERCASE, PYBPE_NORMALIZE_STRIP, PYBPE_NORMALIZE_STRIP_ACCENTS
        PYBPE_NORMALIZE_BERT, PYBPE_NORMALIZE_NMT, PYBPE_NORMALIZE_REPLACE, PYBPE_NORMALIZE_PREPEND
        PYBPE_NORMALIZE_PRECOMPILED, PYBPE_NORMALIZE_SENTENCEPIECE
        PYBPE_SPLIT_PATTERN, PYBPE_SPLIT_WHITESPACE, PYBPE_SPLIT_WORDS, PYBPE_SPLIT_BERT
        PYBPE_SPLIT_PUNCTUATION, PYBPE_SPLIT_DIGITS, PYBPE_SPLIT_METASPACE, PYBPE_SPLIT_PREFIX_SPACE
        PYBPE_SPLIT_BYTE_ALPHABET
        PYBPE_DECODE_SPACES, PYBPE_DECODE_REPLACE, PYBPE_DECODE_BYTE_FALLBACK, PYBPE_DECODE_FUSE
        PYBPE_DECODE_STRIP, PYBPE_DECODE_METASPACE, PYBPE_DECODE_WORDPIECE, PYBPE_DECODE_SUFFIX
        PYBPE_DECODE_BYTE_ALPHABET, PYBPE_DECODE_SENTENCEPIECE

    enum pybpe_step_flags:
        PYBPE_STEP_LEFT, PYBPE_STEP_RIGHT, PYBPE_STEP_FIRST_ONLY, PYBPE_STEP_SQUEEZE, PYBPE_STEP_CLEAN
        PYBPE_STEP_PAD_CHINESE, PYBPE_STEP_STRIP_ACCENTS, PYBPE_STEP_LOWERCASE
        PYBPE_STEP_REGEX_TIKTOKEN, PYBPE_STEP_REGEX_TOKENIZERS, PYBPE_STEP_INVERT, PYBPE_STEP_REMOVED
        PYBPE_STEP_MERGED_WITH_PREVIOUS, PYBPE_STEP_MERGED_WITH_NEXT, PYBPE_STEP_CONTIGUOUS

    ctypedef struct pybpe_step:
        uint32_t kind, flags
        pybpe_bytes pattern, text

    ctypedef struct pybpe_merge:
        uint32_t left, right

    ctypedef struct pybpe_template_item:
        uint32_t id, type_id

    ctypedef struct pybpe_spec:
        size_t struct_size
        uint32_t model, flags
        size_t token_count
        const char *token_bytes
        const uint32_t *token_bounds
        const uint16_t *token_flags
        const double *scores
        const pybpe_merge *merges
        size_t merge_count
        pybpe_bytes prefix, suffix
        size_t max_word_chars
        const pybpe_added_token *added
        size_t added_count
        const pybpe_step *normalizers
        size_t normalizer_count
        const pybpe_step *splitters
        size_t splitter_count
        const pybpe_step *decoders
        size_t decoder_count
        const pybpe_template_item *single_template
        size_t single_template_count
        const pybpe_template_item *pair_template
        size_t pair_template_count
        pybpe_bytes metadata

    const pybpe_step *pybpe_split_preset(const char *name, size_t *count)

    # ---- Tokenizers

    ctypedef struct pybpe_tokenizer

    pybpe_status pybpe_tokenizer_new(const pybpe_spec *spec, const pybpe_allocator *allocator,
                                     pybpe_tokenizer **tokenizer, pybpe_error *error)
    void pybpe_tokenizer_free(pybpe_tokenizer *tokenizer)
    pybpe_status pybpe_load(const char *path, const pybpe_allocator *allocator,
                            pybpe_tokenizer **tokenizer, pybpe_error *error)
    pybpe_status pybpe_load_bytes(const void *file, size_t size, const pybpe_allocator *allocator,
                                  pybpe_tokenizer **tokenizer, pybpe_error *error)
    pybpe_status pybpe_save(const pybpe_tokenizer *tokenizer, const char *path, pybpe_error *error)
    pybpe_status pybpe_save_bytes(const pybpe_tokenizer *tokenizer, void *file, size_t capacity,
                                  size_t *size, pybpe_error *error)
    const pybpe_spec *pybpe_tokenizer_spec(const pybpe_tokenizer *tokenizer)
    uint32_t pybpe_token_to_id(const pybpe_tokenizer *tokenizer, const char *token, size_t size)
    pybpe_bytes pybpe_token_bytes(const pybpe_tokenizer *tokenizer, uint32_t id)
    int pybpe_is_marker(const pybpe_tokenizer *tokenizer, uint32_t id)
    const char *pybpe_cpu_level(const pybpe_tokenizer *tokenizer)

    # ---- Encoding

    ctypedef enum pybpe_encoding:
        PYBPE_UTF8, PYBPE_LATIN1, PYBPE_UTF16, PYBPE_UTF32, PYBPE_SHARED_UTF8

    enum pybpe_text_cuts:
        PYBPE_CUT_BEFORE, PYBPE_CUT_AFTER

    ctypedef struct pybpe_text:
        const void *data
        size_t length
        uint32_t encoding, cuts

    bint pybpe_carries_score(const pybpe_tokenizer *tokenizer)
    size_t pybpe_find_scored_seam(const pybpe_tokenizer *tokenizer, const pybpe_text *text, size_t start)
    size_t pybpe_find_seam(const pybpe_tokenizer *tokenizer, const pybpe_text *text, size_t start)

    ctypedef struct pybpe_encoder

    ctypedef struct pybpe_encoder_options:
        size_t struct_size, cache_bytes
        const pybpe_encoder *share_cache_with

    pybpe_status pybpe_encoder_new(const pybpe_tokenizer *tokenizer, const pybpe_encoder_options *options,
                                   pybpe_encoder **encoder, pybpe_error *error)
    void pybpe_encoder_free(pybpe_encoder *encoder)
    void pybpe_clear_cache(const pybpe_encoder *encoder)
    pybpe_status pybpe_default_threads(uint32_t *threads, pybpe_error *error)

    enum pybpe_encode_flags:
        PYBPE_NO_TEMPLATE, PYBPE_ALLOW_ALL_SPECIAL, PYBPE_WANT_OFFSETS, PYBPE_WANT_WORD_IDS
        PYBPE_COUNT_ONLY, PYBPE_TRUNCATE_LEFT, PYBPE_KEEP_OVERFLOW

    ctypedef enum pybpe_truncation:
        PYBPE_LONGEST_FIRST, PYBPE_ONLY_FIRST, PYBPE_ONLY_SECOND

    ctypedef struct pybpe_encode_options:
        size_t struct_size
        uint32_t flags, threads
        const uint32_t *allowed_special
        size_t allowed_special_count
        const pybpe_span *trusted
        size_t trusted_count
        size_t max_length, stride
        uint32_t truncation
        double dropout
        uint64_t seed
        pybpe_interrupt interrupt
        double *score
        double alpha
        size_t nbest_size

    size_t pybpe_encode_bound(const pybpe_tokenizer *tokenizer, size_t size)
    pybpe_status pybpe_encode(pybpe_encoder *encoder, const char *text, size_t size,
                              const pybpe_encode_options *options, uint32_t *ids, size_t capacity,
                              size_t *count, pybpe_error *error)

    ctypedef struct pybpe_batch:
        size_t row_count
        const uint64_t *bounds
        const uint64_t *sources
        const uint32_t *ids
        const pybpe_span *offsets
        const int32_t *word_ids
        const uint8_t *type_ids
        const int8_t *sequence_ids
        size_t held_bytes

    pybpe_status pybpe_batch_new(const pybpe_allocator *allocator, pybpe_batch **batch, pybpe_error *error)
    void pybpe_batch_free(pybpe_batch *batch)
    pybpe_status pybpe_encode_batch(pybpe_encoder *encoder, const pybpe_text *texts, const pybpe_text *pairs,
                                    size_t count, const pybpe_encode_options *options, pybpe_batch *batch,
                                    pybpe_error *error)
    pybpe_status pybpe_encode_words(pybpe_encoder *encoder, const pybpe_text *words, size_t count,
                                    const pybpe_encode_options *options, pybpe_batch *batch,
                                    pybpe_error *error)

    ctypedef struct pybpe_segmentation:
        const uint32_t *ids
        size_t count
        double score

    pybpe_status pybpe_encode_nbest(pybpe_encoder *encoder, const pybpe_text *text,
                                    const pybpe_encode_options *options,
                                    int (*take)(void *user, const pybpe_segmentation *found) noexcept,
                                    void *user, pybpe_error *error)

    ctypedef struct pybpe_word_state:
        pybpe_bytes word
        pybpe_span span
        const uint32_t *ids
        size_t count
        uint32_t merge
        size_t position

    enum: PYBPE_SKIP_WORD

    pybpe_status pybpe_trace(pybpe_encoder *encoder, const pybpe_text *text,
                             const pybpe_encode_options *options,
                             int (*watch)(void *user, const pybpe_word_state *state) noexcept,
                             void *user, pybpe_error *error)

    # ---- Decoding

    enum pybpe_decode_flags:
        PYBPE_SKIP_SPECIAL, PYBPE_SKIP_UNKNOWN, PYBPE_VALID_UTF8

    pybpe_status pybpe_decode(const pybpe_tokenizer *tokenizer, const uint32_t *ids, size_t count,
                              uint32_t flags, char *text, size_t capacity, size_t *size, pybpe_error *error)

    ctypedef struct pybpe_decoder

    pybpe_status pybpe_decoder_new(const pybpe_tokenizer *tokenizer, uint32_t flags, pybpe_decoder **decoder,
                                   pybpe_error *error)
    pybpe_status pybpe_decoder_step(pybpe_decoder *decoder, uint32_t id, pybpe_bytes *output,
                                    pybpe_error *error)
    pybpe_status pybpe_decoder_steps(pybpe_decoder *decoder, const uint32_t *ids, size_t count,
                                     pybpe_bytes *output, pybpe_error *error)
    pybpe_status pybpe_decoder_flush(pybpe_decoder *decoder, pybpe_bytes *output, pybpe_error *error)
    void pybpe_decoder_free(pybpe_decoder *decoder)

    # ---- Training

    ctypedef struct pybpe_trainer
    ctypedef struct pybpe_merger

    ctypedef struct pybpe_progress:
        void (*report)(void *user, uint64_t done, uint64_t total) noexcept
        void *user

    ctypedef struct pybpe_trainer_options:
        size_t struct_size
        uint32_t threads
        const pybpe_allocator *allocator
        pybpe_interrupt interrupt
        pybpe_progress progress
        uint64_t counting_bytes

    ctypedef struct pybpe_word_counts:
        size_t word_count
        const char *bytes
        const uint32_t *bounds
        const uint64_t *counts

    enum pybpe_train_flags:
        PYBPE_TIES_TO_LAST, PYBPE_BY_LIKELIHOOD, PYBPE_FIT_ALPHABET

    ctypedef struct pybpe_token_filter:
        int (*allows)(void *user, pybpe_bytes token) noexcept
        void *user

    ctypedef struct pybpe_language:
        pybpe_trainer *text
        pybpe_trainer *dev
        double ratio

    ctypedef struct pybpe_train_options:
        size_t struct_size, vocab_size
        uint32_t flags
        uint64_t min_frequency
        size_t max_token_length, max_merges
        double character_coverage
        const pybpe_bytes *special_tokens
        size_t special_token_count
        pybpe_token_filter filter
        const pybpe_tokenizer *base
        const pybpe_language *languages
        size_t language_count, global_merges, window
        double window_alpha

    ctypedef struct pybpe_pair:
        uint32_t left, right
        uint64_t count

    pybpe_status pybpe_trainer_new(const pybpe_tokenizer *pipeline, const pybpe_trainer_options *options,
                                   pybpe_trainer **trainer, pybpe_error *error)
    void pybpe_trainer_free(pybpe_trainer *trainer)
    pybpe_status pybpe_trainer_count(pybpe_trainer *trainer, const pybpe_text *texts, size_t count,
                                     pybpe_error *error)
    pybpe_status pybpe_trainer_count_repeated(pybpe_trainer *trainer, const pybpe_text *texts,
                                              const uint64_t *repeats, size_t count, pybpe_error *error)
    uint64_t pybpe_trainer_dropped(const pybpe_trainer *trainer)
    size_t pybpe_trainer_find_seam(const pybpe_trainer *trainer, const pybpe_text *text, size_t start)
    pybpe_status pybpe_trainer_add_words(pybpe_trainer *trainer, const pybpe_word_counts *words,
                                         pybpe_error *error)
    pybpe_status pybpe_trainer_words(pybpe_trainer *trainer, pybpe_word_counts *words, pybpe_error *error)
    pybpe_status pybpe_train_check(const pybpe_trainer *trainer, const pybpe_train_options *options,
                                   pybpe_error *error)
    pybpe_status pybpe_train(pybpe_trainer *trainer, const pybpe_train_options *options,
                             pybpe_tokenizer **tokenizer, pybpe_error *error)

    pybpe_status pybpe_merger_new(pybpe_trainer *trainer, const pybpe_train_options *options,
                                  pybpe_merger **merger, pybpe_error *error)
    void pybpe_merger_free(pybpe_merger *merger)
    pybpe_status pybpe_merger_step(pybpe_merger *merger, pybpe_pair *pair, uint32_t *merged,
                                   pybpe_error *error)
    pybpe_status pybpe_merger_top_pairs(pybpe_merger *merger, pybpe_pair *pairs, size_t capacity,
                                        size_t *count, pybpe_error *error)
    pybpe_status pybpe_merger_split(const pybpe_merger *merger, size_t word, uint32_t *ids, size_t capacity,
                                    size_t *count, pybpe_error *error)
    pybpe_bytes pybpe_merger_token(const pybpe_merger *merger, uint32_t id)
    pybpe_status pybpe_merger_tokenizer(const pybpe_merger *merger, pybpe_tokenizer **tokenizer,
                                        pybpe_error *error)
