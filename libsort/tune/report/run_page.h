// The report on one run.
#pragma once

#include "libsort/tune/report/markup.h"
#include "libsort/tune/run_record.h"

namespace spillway::tune {

// One sentence.
std::string name_bottleneck(const RunRecord& record);

// The buffer, the timeline, the merge tree and the settings.
Markup run_sections(const RunRecord& record);

// `subject` says what ran, such as its command line.
std::string run_page(const std::string& title, const std::string& subject, const RunRecord& record);

}  // namespace spillway::tune
