// Lists, structs and unions.

#include "libsort/base/errors.h"
#include "libsort/formats/arrow/value_codec.h"

namespace spillway::columnar {
namespace {

// Values that take no bytes are the only ones of which a batch can have so many.
void push_offset(Buffer& offsets, std::int64_t offset, const Field& field) {
  if (field.width == 4 && offset > INT32_MAX) {
    throw Error(ErrorCode::limit, "the lists in " + in_quotes(field.name) +
                                      " are too long for 32-bit offsets; cast them to large lists");
  }
  offsets.push_integer(offset, field.width);
}

// The lengths of the lists, and then all their values as one stretch.
class ListCodec final : public ValueCodec {
 public:
  explicit ListCodec(const Field& field) : ValueCodec(field) {}

 private:
  [[nodiscard]] std::int64_t offset_at(const ArrowArray& array, std::int64_t at) const {
    return static_cast<std::int64_t>(integer_at(buffer_of(array, 1), at, field()));
  }

  [[nodiscard]] std::uint64_t measure_values(const ArrowArray& array, std::int64_t at,
                                             std::int64_t count) const override {
    const std::int64_t first = offset_at(array, at);
    std::int64_t end = first;
    std::uint64_t size = 0;
    for (std::int64_t i = 1; i <= count; ++i) {
      const std::int64_t begin = std::exchange(end, offset_at(array, at + i));
      if (begin < 0 || end < begin) fail_on_array(field(), "its offsets go backwards");
      size += count_bytes(end - begin);
    }
    return size + child(0).measure(*array.children[0], first, end - first);
  }
  char* write_values(const ArrowArray& array, std::int64_t at, std::int64_t count,
                     char* out) const override {
    const std::int64_t first = offset_at(array, at);
    std::int64_t end = first;
    for (std::int64_t i = 1; i <= count; ++i) {
      const std::int64_t begin = std::exchange(end, offset_at(array, at + i));
      out = write_count(end - begin, out);
    }
    return child(0).write(*array.children[0], first, end - first, out);
  }
  const char* read_values(const char* in, std::int64_t count,
                          ArrayBuilder& builder) const override {
    ArrayBuilder& values = builder.children[0];
    std::int64_t end = values.length;
    for (; count > 0; --count)
      push_offset(builder.values, end += static_cast<std::int64_t>(read_count(in)), field());
    return child(0).read(in, end - values.length, values);
  }
};

// Each list by itself, after its length.
class ListViewCodec final : public ValueCodec {
 public:
  explicit ListViewCodec(const Field& field) : ValueCodec(field) {}

 private:
  // Its offset and its length.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> list_at(const ArrowArray& array,
                                                              std::int64_t at) const {
    if (Validity(array).is_null(at)) return {};
    return {integer_at(buffer_of(array, 1), at, field()),
            integer_at(buffer_of(array, 2), at, field())};
  }

  [[nodiscard]] std::uint64_t measure_values(const ArrowArray& array, std::int64_t at,
                                             std::int64_t count) const override {
    std::uint64_t size = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const auto [first, length] = list_at(array, at + i);
      size += count_bytes(length) + child(0).measure(*array.children[0], first, length);
    }
    return size;
  }
  char* write_values(const ArrowArray& array, std::int64_t at, std::int64_t count,
                     char* out) const override {
    for (std::int64_t i = 0; i < count; ++i) {
      const auto [first, length] = list_at(array, at + i);
      out = child(0).write(*array.children[0], first, length, write_count(length, out));
    }
    return out;
  }
  const char* read_values(const char* in, std::int64_t count,
                          ArrayBuilder& builder) const override {
    ArrayBuilder& values = builder.children[0];
    for (; count > 0; --count) {
      const auto length = static_cast<std::int64_t>(read_count(in));
      push_offset(builder.values, values.length, field());
      builder.data.push_integer(length, field().width);
      in = child(0).read(in, length, values);
    }
    return in;
  }
};

// Structs, sparse unions and fixed lists: each child has its values at the parent's positions, or
// a fixed number of them for each. A union's type ids come first.
class AlignedCodec final : public ValueCodec {
 public:
  explicit AlignedCodec(const Field& field)
      : ValueCodec(field),
        each_(field.layout == Layout::fixed_list ? static_cast<std::int64_t>(field.width) : 1),
        has_type_ids_(field.layout == Layout::sparse_union) {}

 private:
  [[nodiscard]] std::uint64_t measure_values(const ArrowArray& array, std::int64_t at,
                                             std::int64_t count) const override {
    std::uint64_t size = has_type_ids_ ? count : 0;
    for (std::size_t i = 0; i < child_count(); ++i)
      size += child(i).measure(*array.children[i], at * each_, count * each_);
    return size;
  }
  char* write_values(const ArrowArray& array, std::int64_t at, std::int64_t count,
                     char* out) const override {
    if (has_type_ids_) out = std::copy_n(buffer_of(array, 0) + at, count, out);
    for (std::size_t i = 0; i < child_count(); ++i)
      out = child(i).write(*array.children[i], at * each_, count * each_, out);
    return out;
  }
  const char* read_values(const char* in, std::int64_t count,
                          ArrayBuilder& builder) const override {
    if (has_type_ids_)
      std::copy_n(std::exchange(in, in + count), count, builder.values.extend(count));
    for (std::size_t i = 0; i < child_count(); ++i)
      in = child(i).read(in, count * each_, builder.children[i]);
    return in;
  }

  const std::int64_t each_;
  const bool has_type_ids_;
};

// Each value after its type id.
class DenseUnionCodec final : public ValueCodec {
 public:
  explicit DenseUnionCodec(const Field& field) : ValueCodec(field) {}

 private:
  [[nodiscard]] std::size_t child_with(char type_id) const {
    const std::vector<int>& ids = field().type_ids;
    const auto found = std::ranges::find(ids, type_id);
    if (found == ids.end()) fail_on_array(field(), "a type id is unknown");
    return found - ids.begin();
  }

  [[nodiscard]] std::uint64_t measure_values(const ArrowArray& array, std::int64_t at,
                                             std::int64_t count) const override {
    std::uint64_t size = count;
    for (std::int64_t i = at; i < at + count; ++i) {
      const std::size_t number = child_with(buffer_of(array, 0)[i]);
      size += child(number).measure(*array.children[number],
                                    value_at<std::int32_t>(buffer_of(array, 1), i), 1);
    }
    return size;
  }
  char* write_values(const ArrowArray& array, std::int64_t at, std::int64_t count,
                     char* out) const override {
    for (std::int64_t i = at; i < at + count; ++i) {
      const std::size_t number = child_with(*out = buffer_of(array, 0)[i]);
      out = child(number).write(*array.children[number],
                                value_at<std::int32_t>(buffer_of(array, 1), i), 1, out + 1);
    }
    return out;
  }
  const char* read_values(const char* in, std::int64_t count,
                          ArrayBuilder& builder) const override {
    for (; count > 0; --count) {
      const std::size_t number = child_with(*in);
      builder.values.push(*in);
      builder.data.push(static_cast<std::int32_t>(builder.children[number].length));
      in = child(number).read(in + 1, 1, builder.children[number]);
    }
    return in;
  }
};

}  // namespace

std::unique_ptr<ValueCodec> make_nested_codec(const Field& field) {
  if (field.layout == Layout::list) return std::make_unique<ListCodec>(field);
  if (field.layout == Layout::list_view) return std::make_unique<ListViewCodec>(field);
  if (field.layout == Layout::dense_union) return std::make_unique<DenseUnionCodec>(field);
  return std::make_unique<AlignedCodec>(field);
}

}  // namespace spillway::columnar
