// Orders the text formats of genomics as their own tools order them.
#pragma once

#include "libsort/formats/genomic/preset.h"
#include "libsort/records/input_format.h"
#include "libsort/records/keyed_layout.h"
#include "libsort/records/record_mapper.h"

namespace spillway {

// Sets what the format's header is, and what follows its records.
void describe_preset(Preset preset, InputFormat& format);

// A record is mapped to this, with the line as its payload. Empty lines and GFF3's ### are dropped.
constexpr KeyedLayout kGenomicLayout{KeyedLayout::Form::key_first};
MapperFactory genomic_mappers(Preset preset, std::string_view header, char terminator);

}  // namespace spillway
