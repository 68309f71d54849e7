/* The lzo and lzop codecs, for C and C++. They use liblzo2, which is under the GPL, so a program
 * has them only if it links spillway::lzo and calls this function. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Call it before any other thread uses Spillway. Returns 0, or -1 if liblzo2 does not match the
 * headers that Spillway was built with. */
int spillway_enable_lzo(void);

#ifdef __cplusplus
}
#endif
