#include "template/template.h"

static bool is_text(pybpe_template_item item) { return item.id >= PYBPE_SECOND_TEXT; }

void pb_template_choose(const pybpe_spec *spec, bool for_pair, bool with_tokens,
                        Template *template) {
    static const pybpe_template_item bare[] = {{PYBPE_FIRST_TEXT, 0}, {PYBPE_SECOND_TEXT, 1}};
    const pybpe_template_item *items = for_pair ? spec->pair_template : spec->single_template;
    size_t count = for_pair ? spec->pair_template_count : spec->single_template_count;
    if (count == 0) {
        items = bare;
        count = for_pair ? 2 : 1;
    }
    *template = (Template){items, count, with_tokens, 0, for_pair};
    for (size_t i = 0; i < count; i++) {
        template->token_count += with_tokens && !is_text(items[i]);
        template->has_type_ids |= items[i].type_id != 0;
    }
}

/* Labels the tokens that have no type id yet. */
static bool label(Context *context, Rows *rows, uint32_t type_id, int sequence) {
    if (!(rows->flags & WANT_TYPE_IDS)) return true;
    size_t first = rows->type_ids.count, count = rows->ids.count - first;
    TRY(RESERVE(context, rows->type_ids, count) && RESERVE(context, rows->sequence_ids, count));
    memset(rows->type_ids.items + first, (int)type_id, count);
    memset(rows->sequence_ids.items + first, sequence, count);
    rows->type_ids.count = rows->sequence_ids.count = rows->ids.count;
    return true;
}

static bool write_token(Context *context, Rows *rows, pybpe_template_item item) {
    TRY(PUSH(context, rows->ids, item.id));
    if (rows->flags & PYBPE_WANT_OFFSETS) TRY(PUSH(context, rows->offsets, (pybpe_span){0, 0}));
    if (rows->flags & PYBPE_WANT_WORD_IDS) TRY(PUSH(context, rows->word_ids, -1));
    return label(context, rows, item.type_id, -1);
}

bool pb_template_write_side(Context *context, const Template *template, bool after, Rows *rows) {
    bool past_text = false;
    for (size_t i = 0; template->token_count > 0 && i < template->count; i++) {
        if (is_text(template->items[i])) past_text = true;
        else if (past_text == after) TRY(write_token(context, rows, template->items[i]));
    }
    return true;
}

/* One text's share of a row: `kept` of its tokens, after `skipped` on the side that is kept. */
typedef struct {
    const Rows *text;
    size_t length, kept, skipped;
} Share;

static bool write_row(Context *context, const Template *template, bool from_end,
                      const Share shares[2], size_t source, Rows *rows) {
    for (size_t i = 0; i < template->count; i++) {
        pybpe_template_item item = template->items[i];
        if (!is_text(item)) {
            TRY(!template->with_tokens || write_token(context, rows, item));
            continue;
        }
        int sequence = item.id == PYBPE_SECOND_TEXT;
        const Share *share = &shares[sequence];
        size_t count = MIN(share->kept, share->length - share->skipped);
        size_t start = from_end ? share->length - share->skipped - count : share->skipped;
        TRY(pb_rows_copy_tokens(context, rows, share->text, start, start + count));
        TRY(label(context, rows, item.type_id, sequence) && keep_going(context, count + 1));
    }
    return rows_close_row(context, rows, source);
}

static bool share_budget(Context *context, const pybpe_encode_options *options, size_t budget,
                         Share shares[2]) {
    if (shares[0].length + shares[1].length <= budget) return true;
    if (options->truncation == PYBPE_LONGEST_FIRST) {
        bool first_is_longer = shares[0].length > shares[1].length;
        Share *shorter = &shares[first_is_longer], *longer = &shares[!first_is_longer];
        shorter->kept = MIN(shorter->length, budget / 2);
        longer->kept = budget - shorter->kept;
        return true;
    }
    bool cuts_second = options->truncation == PYBPE_ONLY_SECOND;
    size_t other = shares[!cuts_second].length;
    if (other >= budget)
        return pb_fail(
            context, PYBPE_INVALID_ARGUMENT,
            "max_length %zu leaves no room for the %s text, the only one that may be cut",
            options->max_length, cuts_second ? "second" : "first");
    shares[cuts_second].kept = budget - other;
    return true;
}

static bool advance(Share *share, size_t stride) {
    if (share->skipped + share->kept >= share->length) return false;
    share->skipped += share->kept - stride;
    return true;
}

/* In tokenizers' order: the first text's later windows, each with all of the second's; then its
 * first window with the rest of the second's. */
static bool write_overflow(Context *context, const Template *template, bool from_end, size_t stride,
                           Share shares[2], size_t source, Rows *rows) {
    for (size_t i = 0; i < 2; i++)
        if (shares[i].kept < shares[i].length && stride >= shares[i].kept)
            return pb_fail(
                context, PYBPE_INVALID_ARGUMENT,
                "stride %zu is not below the %zu tokens that max_length leaves for a text", stride,
                shares[i].kept);
    while (advance(&shares[0], stride)) {
        do TRY(write_row(context, template, from_end, shares, source, rows));
        while (advance(&shares[1], stride));
        shares[1].skipped = 0;
    }
    shares[0].skipped = 0;
    while (advance(&shares[1], stride))
        TRY(write_row(context, template, from_end, shares, source, rows));
    return true;
}

bool pb_template_write_rows(Context *context, const Template *template,
                            const pybpe_encode_options *options, const Rows *first,
                            const Rows *second, size_t source, Rows *rows) {
    size_t second_length = second ? second->ids.count : 0;
    Share shares[2] = {{first, first->ids.count, first->ids.count, 0},
                       {second, second_length, second_length, 0}};
    bool from_end = options->flags & PYBPE_TRUNCATE_LEFT;
    if (options->max_length)
        TRY(share_budget(context, options, options->max_length - template->token_count, shares));
    TRY(write_row(context, template, from_end, shares, source, rows));
    return !(options->flags & PYBPE_KEEP_OVERFLOW) ||
           write_overflow(context, template, from_end, options->stride, shares, source, rows);
}
