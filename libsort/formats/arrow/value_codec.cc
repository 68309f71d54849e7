#include "libsort/formats/arrow/value_codec.h"

namespace spillway::columnar {

std::unique_ptr<ValueCodec> ValueCodec::make(const Field& field, std::size_t& dictionary_bytes) {
  std::unique_ptr<ValueCodec> codec = field.layout == Layout::dictionary
                                          ? make_dictionary_codec(field, dictionary_bytes)
                                      : field.layout == Layout::run_end ? make_run_end_codec(field)
                                      : field.format.starts_with('+')   ? make_nested_codec(field)
                                                                        : make_flat_codec(field);
  for (const Field& child : field.children)
    codec->children_.push_back(make(child, dictionary_bytes));
  return codec;
}

void ValueCodec::begin_batch(const ArrowArray& array, std::int64_t rows) {
  const bool is_dictionary = field_.layout == Layout::dictionary;
  if (array.length < 0 || array.offset < 0 || array.n_buffers < field_.buffer_count() ||
      (is_dictionary ? array.dictionary == nullptr : array.n_children != std::ssize(children_))) {
    fail_on_array(field_, "its array does not have the shape of that type");
  }
  for (std::size_t i = 0; i < children_.size(); ++i) {
    children_[i]->begin_batch(is_dictionary ? *array.dictionary : *array.children[i], rows);
  }
}

void ValueCodec::end_input(BatchLimits& limits, bool is_in_list) {
  is_in_list |= field_.layout == Layout::list || field_.layout == Layout::list_view ||
                field_.layout == Layout::fixed_list;
  for (const auto& codec : children_) codec->end_input(limits, is_in_list);
}

void ValueCodec::prepare(ArrayBuilder& builder) const {
  for (std::size_t i = 0; i < children_.size(); ++i) children_[i]->prepare(builder.children[i]);
}

void ValueCodec::measure_column(const ArrowArray& array, std::int64_t first,
                                std::span<std::uint64_t> sizes) const {
  std::int64_t at = array.offset + first;
  for (std::uint64_t& size : sizes) size += capped(measure_values(array, at++, 1));
}

void ValueCodec::write_column(const ArrowArray& array, std::int64_t first,
                              std::span<char*> outs) const {
  std::int64_t at = array.offset + first;
  for (char*& out : outs) out = write_values(array, at++, 1, out);
}

void ValueCodec::read_column(std::span<const char*> ins, ArrayBuilder& builder) const {
  for (const char*& in : ins) {
    in = read_values(in, 1, builder);
    ++builder.length;
  }
}

bool ValueCodec::has_nulls(const ArrowArray& array, std::int64_t at, std::int64_t count) const {
  if (!field_.has_validity()) return false;
  const Validity validity(array);
  for (std::int64_t i = 0; i < count && validity.may_have_nulls(); ++i) {
    if (validity.is_null(at + i)) return true;
  }
  return false;
}

// One byte says whether a bit for each value follows.
std::uint64_t ValueCodec::measure(const ArrowArray& array, std::int64_t first,
                                  std::int64_t count) const {
  if (first < 0 || count < 0 || count > array.length - first)
    fail_on_array(field_, "it is shorter than its parent says");
  if (count == 0) return 0;
  const std::int64_t at = array.offset + first;
  return capped(1 + (has_nulls(array, at, count) ? (count + 7) / 8 : 0) +
                measure_values(array, at, count));
}

char* ValueCodec::write(const ArrowArray& array, std::int64_t first, std::int64_t count,
                        char* out) const {
  if (count == 0) return out;
  const std::int64_t at = array.offset + first;
  const bool is_marked = has_nulls(array, at, count);
  *out++ = static_cast<char>(is_marked);
  for (std::int64_t done = 0; is_marked && done < count; done += 8) {
    unsigned bits = 0;
    for (std::int64_t i = done; i < std::min(done + 8, count); ++i) {
      bits |= static_cast<unsigned>(Validity(array).is_null(at + i)) << (i - done);
    }
    *out++ = static_cast<char>(bits);
  }
  return write_values(array, at, count, out);
}

const char* ValueCodec::read(const char* in, std::int64_t count, ArrayBuilder& builder) const {
  if (count == 0) return in;
  if (*in++ != 0) {
    for (std::int64_t i = 0; i < count; ++i) {
      if (bit_at(in, i)) builder.set_null(i);
    }
    in += (count + 7) / 8;
  }
  in = read_values(in, count, builder);
  builder.length += count;
  return in;
}

}  // namespace spillway::columnar
