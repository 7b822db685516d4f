/* A .pybpe file on disk, by its UTF-8 path. */
#pragma once

#include "spec/spec.h"

bool pb_spec_load(Context *context, const char *path, OwnedSpec *owned);

/* Writes a neighbouring file and renames it, so `path` holds the old file or the whole new one. */
bool pb_spec_save(Context *context, const pybpe_spec *spec, const char *path);
