#include "libsort/mapreduce/shuffle/listed_outputs.h"

#include <set>

#include "libsort/base/errors.h"
#include "libsort/mapreduce/shuffle/protocol.h"

namespace spillway::mapreduce {

ListedOutputs::ListedOutputs(const std::vector<std::string>& locations, std::uint32_t partition,
                             bool has_secret) {
  const std::set<std::string_view> named(locations.begin(), locations.end());
  for (const std::string& location : locations) {
    if (!ShuffleUrl::is_url(location)) {
      // A pattern such as map-* takes in the indexes too.
      constexpr std::string_view kSuffix = ".index";
      const bool is_index = location.ends_with(kSuffix) &&
                            named.contains(location.substr(0, location.size() - kSuffix.size()));
      if (!is_index) locations_.push_back(location);
      continue;
    }
    ShuffleUrl url = ShuffleUrl::parse(location);
    if (!has_secret) {
      throw Error(ErrorCode::invalid_argument,
                  in_quotes(location) + " needs the server's secret; name it with --secret-file");
    }
    if (url.reduce.value_or(partition) != partition) {
      throw Error(
          ErrorCode::invalid_argument,
          in_quotes(location) + " asks for another partition than " + std::to_string(partition));
    }
    url.reduce = partition;
    for (const std::string& map : std::exchange(url.maps, {})) {
      url.maps = {map};
      locations_.push_back(url.text());
    }
  }
}

}  // namespace spillway::mapreduce
