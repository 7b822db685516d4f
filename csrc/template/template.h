/* Laying texts out as rows: the template around them, and truncation to fit max_length. */
#pragma once

#include "template/rows.h"

typedef struct {
    const pybpe_template_item *items;
    size_t count;
    bool with_tokens;   /* without, it only orders the texts and sets their type ids */
    size_t token_count; /* that it adds to a row */
    bool has_type_ids;
} Template;

void pb_template_choose(const pybpe_spec *spec, bool for_pair, bool with_tokens,
                        Template *template);

/* Writes the tokens of a single text's template that come before the text, or after it. */
bool pb_template_write_side(Context *context, const Template *template, bool after, Rows *rows);

/* Writes the row for one or two encoded texts (`second` may be NULL), cut to options->max_length,
 * and the overflow rows if they are wanted. */
bool pb_template_write_rows(Context *context, const Template *template,
                            const pybpe_encode_options *options, const Rows *first,
                            const Rows *second, size_t source, Rows *rows);
