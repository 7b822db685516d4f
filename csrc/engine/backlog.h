/* Short pieces of text that wait to be encoded together.
 *
 * The scanner, the cache and the merger all overlap the waits of many words, and a sentence has too
 * few. So short pieces are copied end to end until they fill a window. Meanwhile their rows are
 * written without them, and their ids are put in afterwards:
 *
 *   rows     [CLS] [SEP] | [CLS] [SEP] | [CLS]
 *   backlog       a b c         d e           f
 *   result   [CLS] a b c [SEP] | [CLS] d e [SEP] | [CLS] f
 *
 * This is only for rows that have no column but ids. */
#pragma once

#include "template/rows.h"
#include "text/words.h"

typedef struct {
    uint32_t text_end; /* in the backlog's text */
    size_t ids_end;    /* among the backlog's ids, once those are known */
    size_t place, row; /* how many ids and bounds the rows had when the piece came */
} WaitingPiece;

/* Zeroed to start with. */
typedef struct {
    ByteArray text;
    Spans words;
    ARRAY(WaitingPiece) pieces;
    Rows encoded;
    size_t located; /* how many pieces have their ids_end */
} Backlog;

void pb_backlog_free(Context *context, Backlog *backlog);
void pb_backlog_clear(Backlog *backlog);

/* Copies at least one word, whose ids belong at the present end of `rows`. */
bool pb_backlog_add(Context *context, Backlog *backlog, const Words *words, const Rows *rows);

/* All the words that wait. They, or any that they are split into, are encoded into `encoded`. */
Words pb_backlog_words(const Backlog *backlog);

/* Follows each round of that. The ids of word i start at `first` + places[i]. */
void pb_backlog_locate(Backlog *backlog, const Words *round, size_t first, const uint32_t *places);

/* Puts the ids in their places, and empties the backlog. */
bool pb_backlog_deliver(Context *context, Backlog *backlog, Rows *rows);
