/* The outline of a regular expression: a string that is the same for most ways of writing it.
 *
 * It is the translation for PCRE2 (dialect.h), with one byte for each distinct set of characters,
 * every repeat in braces, and no group that changes nothing. With A and B for such bytes,
 *
 *   (?:[a-c]+|\d)  and  ([abc]{1,})|\p{Nd}  are both  A{1,}|B
 *
 * Patterns with the same outline, under the same names, match alike. */
#pragma once

#include "text/character_set.h"

enum { FIRST_SET_NAME = 0x80, MOST_SET_NAMES = 0x80, LONGEST_OUTLINE = 1024 };

/* The set at index i is written FIRST_SET_NAME + i. Zeroed to start with. */
typedef ARRAY(CharacterSet) SetNames;

/* Writes a C string. Leaves `outline` empty if it would be too long, or has too many sets to name.
 */
bool pb_outline(Context *context, const pybpe_step *step, SetNames *names, ByteArray *outline);
void pb_set_names_free(Context *context, SetNames *names);

/* For dialect.c: appends the name of a set, which it adds if that is new. */
bool pb_outline_write_set(Context *context, SetNames *names, const CharacterSet *set,
                          ByteArray *outline);
