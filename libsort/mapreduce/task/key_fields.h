// Hadoop's key-field options, such as "-k1,1 -k2,2nr", as the keys of `spillway sort`.
#pragma once

#include <spillway/job_conf.h>

#include "libsort/keys/line_order.h"

namespace spillway::mapreduce {

// Reads the options that `key` holds. Fields are parted by the job's key field separator, and text
// is ordered by its bytes.
LineOrdering parse_key_fields(const JobConf& conf, std::string_view key);

}  // namespace spillway::mapreduce
