/* Added tokens that the model would find by itself.
 *
 * Gemma's runs of line feeds and of tabs are added tokens. Taking them out leaves single lines,
 * which have too few words to be encoded quickly. So where the ids stay the same, they are left in.
 */
#pragma once

#include "engine/tokenizer.h"

/* Sets raw_added.redundant_runs, once the stages before decoding are compiled. */
bool pb_find_redundant_tokens(Context *context, pybpe_tokenizer *tokenizer);
