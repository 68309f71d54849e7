// Linked into the programs that test or measure every codec.
#include <spillway/lzo.h>

[[maybe_unused]] static const int kLzoStatus = spillway_enable_lzo();
