#include "include/pybpe.h"

const char *pybpe_version(void) { return PYBPE_VERSION; }
