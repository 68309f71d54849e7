// Manifests that are small enough to be held whole, facts and all.
#pragma once

#include "libsort/engine/spill/manifest.h"

namespace spillway::test {

struct WholeManifest {
  Manifest manifest;
  std::vector<Fact> facts;
};

inline std::string encode_manifest(const WholeManifest& whole) {
  std::string bytes;
  StringSink sink(bytes);
  const auto fact_at = [&](std::size_t index) { return whole.facts[index]; };
  write_manifest(whole.manifest, {whole.facts.size(), fact_at}, sink);
  return bytes;
}

inline WholeManifest decode_manifest(std::string_view bytes) {
  ViewSource source(bytes, "the manifest");
  WholeManifest whole;
  whole.manifest = read_manifest(source, [&](const Fact& fact) { whole.facts.push_back(fact); });
  return whole;
}

}  // namespace spillway::test
