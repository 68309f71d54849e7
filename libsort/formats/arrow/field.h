// An Arrow type, as the C data interface spells it and as its arrays are laid out.
#pragma once

#include <spillway/arrow.h>

namespace spillway::columnar {

enum class Layout {
  null,
  boolean,
  fixed,
  text,  // Strings and binaries, with offsets.
  text_view,
  list,  // Also a map.
  list_view,
  fixed_list,
  structure,
  sparse_union,
  dense_union,
  run_end,
  dictionary,
};

// How fixed values, or the indices of a dictionary, are ordered.
enum class Kind { unordered, bytes, signed_integer, unsigned_integer, floating };

struct Field {
  std::string format;
  std::string name;
  std::string metadata;  // As the interface encodes it, or empty.
  std::int64_t flags = 0;
  std::vector<Field> children;  // Of a dictionary, the type of its values.

  Layout layout = Layout::null;
  // The bytes of a fixed value, an offset or an index, or the values in a fixed list.
  std::size_t width = 0;
  Kind kind = Kind::unordered;
  std::vector<int> type_ids;  // Of a union's children.

  [[nodiscard]] bool has_validity() const {
    return layout != Layout::null && layout != Layout::sparse_union &&
           layout != Layout::dense_union && layout != Layout::run_end;
  }
  // Views have one more for each buffer of data.
  [[nodiscard]] std::int64_t buffer_count() const;
  [[nodiscard]] bool contains(Layout wanted) const;
  // For messages, such as "large list".
  [[nodiscard]] std::string type_name() const;
};

// Throws Error (invalid_argument or limit), which names the field, for a type that is not
// supported.
Field import_field(const ArrowSchema& schema);
void export_field(const Field& field, ArrowSchema* schema);

// Why arrays of the type `given` cannot be read as `wanted`, as in "column 'a' has the type int32,
// not int64". Nothing if they can.
std::optional<std::string> find_mismatch(const Field& wanted, const Field& given);

}  // namespace spillway::columnar
