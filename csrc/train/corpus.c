#include "train/corpus.h"

bool pb_corpus_rank(Context *context, Corpus *corpus, const Lexicon *lexicon, uint32_t flags,
                    uint64_t floor, uint64_t min_count) {
    corpus->ranking = (Ranking){
        .flags = flags, .lexicon = lexicon, .sequence = &corpus->sequence, .pairs = &corpus->pairs};
    return pb_index_fill(context, &corpus->pairs, &corpus->sequence, floor, min_count) &&
           pb_ranking_start(context, &corpus->ranking);
}

bool pb_corpus_merge(Context *context, Corpus *corpus, Rewriter *rewriter, PairKey key,
                     SymbolInfo symbol) {
    TRY(PUSH(context, corpus->sequence.symbols, symbol));
    if (!find_pair(&corpus->pairs, key)->count) return true;
    uint64_t replaced;
    TRY(pb_merge_pair(context, rewriter, &corpus->sequence, &corpus->pairs, key, &replaced));
    corpus->sequence.total -= replaced;
    if (corpus->ranking.pairs) return pb_ranking_merged(context, &corpus->ranking, key, replaced);
    corpus->pairs.fresh.count = 0;
    return true;
}

void pb_corpus_free(Context *context, Corpus *corpus) {
    pb_sequence_free(context, &corpus->sequence);
    pb_index_free(context, &corpus->pairs);
    pb_ranking_free(context, &corpus->ranking);
}
