/* A pipeline and the words that it has counted. */
#pragma once

#include "engine/front.h"
#include "train/counter.h"

struct pybpe_trainer {
    Context context; /* each call starts from a copy */
    pybpe_progress progress;
    size_t thread_count;
    const pybpe_tokenizer *pipeline;
    pybpe_tokenizer *default_pipeline;
    Front **fronts; /* one a thread, made when first needed */
    /* The words are in the counter while there is one, and otherwise in the list. */
    Counter *counter;
    WordList list;
    size_t counting_bytes;
    size_t unchecked_units; /* of text, since the counter was last held to counting_bytes */
    uint64_t dropped;
};

bool pb_trainer_words(Context *context, pybpe_trainer *trainer, pybpe_word_counts *words);

/* Reads and checks the options, fills in their defaults, and gets the words, of which there must be
 * some. */
bool pb_trainer_prepare(Context *context, pybpe_trainer *trainer, const pybpe_train_options *given,
                        pybpe_train_options *options, pybpe_word_counts *words);

/* How many ids there will be, special tokens included, unless the pairs run out. */
size_t pb_merger_last_size(const pybpe_merger *merger);

/* Frees all of a merger but its vocabulary, so that compiling that adds nothing to peak memory. */
void pb_merger_stop(pybpe_merger *merger);
