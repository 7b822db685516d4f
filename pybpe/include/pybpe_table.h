/* Every function of pybpe.h, with its result when pybpe cannot be imported. pybpe_import.h defines
 * the macros and includes this. */

/* clang-format off */
PYBPE_FUNCTION(const char *, pybpe_version, (void), "")
PYBPE_FUNCTION(const pybpe_step *, pybpe_split_preset, (const char *name, size_t *count), NULL)
PYBPE_STATUS_FUNCTION(pybpe_tokenizer_new, (const pybpe_spec *spec,
    const pybpe_allocator *allocator, pybpe_tokenizer **tokenizer, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_load, (const char *path, const pybpe_allocator *allocator,
    pybpe_tokenizer **tokenizer, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_load_bytes, (const void *file, size_t size,
    const pybpe_allocator *allocator, pybpe_tokenizer **tokenizer, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_save, (const pybpe_tokenizer *tokenizer, const char *path,
    pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_save_bytes, (const pybpe_tokenizer *tokenizer, void *file,
    size_t capacity, size_t *size, pybpe_error *error))
PYBPE_FUNCTION(const pybpe_spec *, pybpe_tokenizer_spec, (const pybpe_tokenizer *tokenizer), NULL)
PYBPE_FUNCTION(uint32_t, pybpe_token_to_id, (const pybpe_tokenizer *tokenizer, const char *token,
    size_t size), PYBPE_NO_ID)
PYBPE_FUNCTION(pybpe_bytes, pybpe_token_bytes, (const pybpe_tokenizer *tokenizer, uint32_t id),
    pybpe_no_bytes())
PYBPE_FUNCTION(int, pybpe_is_marker, (const pybpe_tokenizer *tokenizer, uint32_t id), 0)
PYBPE_FUNCTION(const char *, pybpe_cpu_level, (const pybpe_tokenizer *tokenizer), NULL)
PYBPE_FUNCTION(size_t, pybpe_find_seam, (const pybpe_tokenizer *tokenizer, const pybpe_text *text,
    size_t from), text ? text->length : 0)
PYBPE_FUNCTION(int, pybpe_carries_score, (const pybpe_tokenizer *tokenizer), 0)
PYBPE_FUNCTION(size_t, pybpe_find_scored_seam, (const pybpe_tokenizer *tokenizer,
    const pybpe_text *text, size_t from), text ? text->length : 0)
PYBPE_STATUS_FUNCTION(pybpe_encoder_new, (const pybpe_tokenizer *tokenizer,
    const pybpe_encoder_options *options, pybpe_encoder **encoder, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_default_threads, (uint32_t *threads, pybpe_error *error))
PYBPE_FUNCTION(size_t, pybpe_encode_bound, (const pybpe_tokenizer *tokenizer, size_t size), 0)
PYBPE_STATUS_FUNCTION(pybpe_encode, (pybpe_encoder *encoder, const char *text, size_t size,
    const pybpe_encode_options *options, uint32_t *ids, size_t capacity, size_t *count,
    pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_batch_new, (const pybpe_allocator *allocator, pybpe_batch **batch,
    pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_encode_batch, (pybpe_encoder *encoder, const pybpe_text *texts,
    const pybpe_text *pairs, size_t count, const pybpe_encode_options *options, pybpe_batch *batch,
    pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_encode_words, (pybpe_encoder *encoder, const pybpe_text *words,
    size_t count, const pybpe_encode_options *options, pybpe_batch *batch, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_trace, (pybpe_encoder *encoder, const pybpe_text *text,
    const pybpe_encode_options *options, int (*watch)(void *user, const pybpe_word_state *state),
    void *user, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_decode, (const pybpe_tokenizer *tokenizer, const uint32_t *ids,
    size_t count, uint32_t flags, char *text, size_t capacity, size_t *size, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_decoder_new, (const pybpe_tokenizer *tokenizer, uint32_t flags,
    pybpe_decoder **decoder, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_decoder_step, (pybpe_decoder *decoder, uint32_t id, pybpe_bytes *output,
    pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_decoder_steps, (pybpe_decoder *decoder, const uint32_t *ids,
    size_t count, pybpe_bytes *output, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_decoder_flush, (pybpe_decoder *decoder, pybpe_bytes *output,
    pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_trainer_new, (const pybpe_tokenizer *pipeline,
    const pybpe_trainer_options *options, pybpe_trainer **trainer, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_trainer_count, (pybpe_trainer *trainer, const pybpe_text *texts,
    size_t count, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_trainer_count_repeated, (pybpe_trainer *trainer,
    const pybpe_text *texts, const uint64_t *repeats, size_t count, pybpe_error *error))
PYBPE_FUNCTION(size_t, pybpe_trainer_find_seam, (const pybpe_trainer *trainer,
    const pybpe_text *text, size_t from), text ? text->length : 0)
PYBPE_STATUS_FUNCTION(pybpe_trainer_add_words, (pybpe_trainer *trainer,
    const pybpe_word_counts *words, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_trainer_words, (pybpe_trainer *trainer, pybpe_word_counts *words,
    pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_train_check, (const pybpe_trainer *trainer,
    const pybpe_train_options *options, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_train, (pybpe_trainer *trainer, const pybpe_train_options *options,
    pybpe_tokenizer **tokenizer, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_merger_new, (pybpe_trainer *trainer, const pybpe_train_options *options,
    pybpe_merger **merger, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_merger_step, (pybpe_merger *merger, pybpe_pair *pair, uint32_t *merged,
    pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_merger_top_pairs, (pybpe_merger *merger, pybpe_pair *pairs,
    size_t capacity, size_t *count, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_merger_split, (const pybpe_merger *merger, size_t word, uint32_t *ids,
    size_t capacity, size_t *count, pybpe_error *error))
PYBPE_FUNCTION(pybpe_bytes, pybpe_merger_token, (const pybpe_merger *merger, uint32_t id),
    pybpe_no_bytes())
PYBPE_STATUS_FUNCTION(pybpe_merger_tokenizer, (const pybpe_merger *merger,
    pybpe_tokenizer **tokenizer, pybpe_error *error))
PYBPE_STATUS_FUNCTION(pybpe_encode_nbest, (pybpe_encoder *encoder, const pybpe_text *text,
    const pybpe_encode_options *options,
    int (*take)(void *user, const pybpe_segmentation *segmentation), void *user,
    pybpe_error *error))
PYBPE_FUNCTION(uint64_t, pybpe_trainer_dropped, (const pybpe_trainer *trainer), 0)
PYBPE_DESTRUCTOR(pybpe_tokenizer_free, pybpe_tokenizer)
PYBPE_DESTRUCTOR(pybpe_encoder_free, pybpe_encoder)
PYBPE_DESTRUCTOR(pybpe_clear_cache, const pybpe_encoder)
PYBPE_DESTRUCTOR(pybpe_batch_free, pybpe_batch)
PYBPE_DESTRUCTOR(pybpe_decoder_free, pybpe_decoder)
PYBPE_DESTRUCTOR(pybpe_trainer_free, pybpe_trainer)
PYBPE_DESTRUCTOR(pybpe_merger_free, pybpe_merger)
/* clang-format on */
