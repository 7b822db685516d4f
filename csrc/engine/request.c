/* Checking a call's texts and options, and working out what they allow. */
#include <math.h>

#include "engine/worker.h"
#include "text/transcode.h"

static bool invalid(Context *context, const char *cause) {
    return pb_fail(context, PYBPE_INVALID_ARGUMENT, "%s", cause);
}

static bool check_trusted(Context *context, const Request *request) {
    const pybpe_span *spans = request->options.trusted;
    if (!spans || request->count != 1 || request->pairs)
        return invalid(context, "trusted spans need a list of them, and a call with a single text");
    for (size_t i = 0; i < request->options.trusted_count; i++)
        if (spans[i].start > spans[i].end || (i > 0 && spans[i].start < spans[i - 1].end))
            return invalid(context, "trusted spans must be in order and must not overlap");
    return true;
}

static bool check_score(Context *context, const Request *request) {
    if (request->pairs || request->options.max_length)
        return invalid(context, "a score cannot be carried with pairs or max_length");
    if (!isfinite(*request->options.score))
        return invalid(context, "the score must be a finite number");
    for (size_t i = 1; i < request->count; i++)
        if (request->texts[i].cuts & PYBPE_CUT_BEFORE)
            return invalid(context, "with a score, only a call's first text may start at a cut");
    return true;
}

static bool check_sampling(Context *context, const pybpe_spec *spec,
                           const pybpe_encode_options *options) {
    if (spec->model != PYBPE_MODEL_UNIGRAM)
        return pb_fail(context, PYBPE_UNSUPPORTED,
                       "alpha and the n best segmentations are for Unigram models only; BPE has "
                       "dropout");
    if (!(options->alpha >= 0 && isfinite(options->alpha)))
        return invalid(context, "alpha must be a finite number, and not negative");
    return options->nbest_size <= PYBPE_MAX_NBEST ||
           pb_fail(context, PYBPE_LIMIT_EXCEEDED, "at most the %d best segmentations are found",
                   PYBPE_MAX_NBEST);
}

static bool check_options(Context *context, const pybpe_spec *spec, const Request *request) {
    const pybpe_encode_options *options = &request->options;
    if (options->flags >= 2 * PYBPE_KEEP_OVERFLOW || options->truncation > PYBPE_ONLY_SECOND)
        return invalid(context, "unknown encode flags or truncation");
    if (options->allowed_special_count && !options->allowed_special)
        return invalid(context, "allowed_special is NULL but not empty");
    if (!(options->dropout >= 0 && options->dropout <= 1))
        return invalid(context, "dropout must be from 0 to 1");
    if (options->dropout > 0 && spec->model != PYBPE_MODEL_BPE)
        return pb_fail(context, PYBPE_UNSUPPORTED, "dropout is for BPE models only");
    if (options->alpha != 0 || options->nbest_size) TRY(check_sampling(context, spec, options));
    if (options->max_length && options->max_length < request->template.token_count)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                       "max_length %zu is too small for the %zu special tokens to be added",
                       options->max_length, request->template.token_count);
    if (options->max_length && options->truncation == PYBPE_ONLY_SECOND && !request->pairs)
        return invalid(context, "only the second text may be cut, but there are no pairs");
    TRY(!options->score || check_score(context, request));
    return options->trusted_count == 0 || check_trusted(context, request);
}

bool pb_request_start(Context *context, const pybpe_tokenizer *tokenizer, const pybpe_text *texts,
                      const pybpe_text *pairs, size_t count, const pybpe_encode_options *given,
                      Request *request) {
    request->texts = texts;
    request->pairs = pairs;
    request->count = count;
    const pybpe_spec *spec = &tokenizer->owned.spec;
    pybpe_encode_options *options = &request->options;
    TRY(pb_read_options(context, given, options, sizeof *options));
    context->interrupt = options->interrupt;
    context->unchecked_work = 0;
    pb_template_choose(spec, request->pairs, !(options->flags & PYBPE_NO_TEMPLATE),
                       &request->template);
    TRY(check_options(context, spec, request));
    for (size_t i = 0; i < request->count; i++)
        TRY(pb_text_check(context, &request->texts[i]) &&
            (!request->pairs || pb_text_check(context, &request->pairs[i])));

    bool only_counts = options->flags & PYBPE_COUNT_ONLY;
    bool has_type_ids = request->template.has_type_ids && !only_counts;
    if (only_counts) options->flags &= ~(uint32_t)DETAIL_COLUMNS;
    request->columns = options->flags | (has_type_ids ? WANT_TYPE_IDS : 0);
    request->is_plain = !request->pairs && !has_type_ids && !options->max_length;
    request->can_start_anywhere = parts_are_independent(tokenizer) &&
                                  !(options->flags & PYBPE_WANT_WORD_IDS) && !is_random(options);
    request->can_wait = request->can_start_anywhere && !(options->flags & DETAIL_COLUMNS) &&
                        !options->score && !options->trusted;
    request->first_score = options->score ? *options->score : 0;
    return true;
}
