#include "split/scan.h"

#ifdef __x86_64__
#include "split/bytes_avx2.h"
#include "split/one_lane.h"

#define SCANNER pb_scan_short_avx2
#include "split/scan_loop.h"
#endif
