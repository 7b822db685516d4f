/* What regular expressions ask of a character, as of Unicode 16. Each list ends in zeros. */
#pragma once

#include <stdint.h>

typedef struct {
    char name[28];         /* in lower case, without separators; ":alpha" for [:alpha:] */
    uint16_t first, count; /* its bounds in pb_property_bounds, as in a CharacterSet */
} Property;

/* Two characters that differ only in case. Both orders are listed. */
typedef struct {
    uint32_t code, other;
} CasePair;

/* A character that folds to several, as U+00DF to "ss", and the first two of those. */
typedef struct {
    uint16_t code, first, second;
} LongFold;

extern const uint32_t pb_property_bounds[];
extern const Property pb_properties[];
extern const CasePair pb_case_pairs[];
extern const LongFold pb_long_folds[];
