#include "libsort/keys/cell_order.h"

#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

std::unique_ptr<KeyType> make_cell_type(const ColumnSpec& spec, const CellHints& hints,
                                        const CellSample& sample) {
  switch (spec.type) {
    case ColumnSpec::Type::number:
      return make_number_type(hints.numbers, sample);
    case ColumnSpec::Type::size:
      return make_size_type(hints.numbers, sample);
    case ColumnSpec::Type::date:
      return make_date_type(spec.date_format.empty() ? hints.date_format : spec.date_format,
                            hints.locale, sample);
    case ColumnSpec::Type::version:
      return make_version_type();
    case ColumnSpec::Type::ip:
      return make_address_type();
    case ColumnSpec::Type::nocase:
      return make_caseless_type(hints.locale);
    default:
      return make_cell_text_type(hints.locale);
  }
}

}  // namespace

CellOrder::CellOrder(const ColumnSpec& spec, const CellHints& hints, const CellSample& sample,
                     std::string label)
    : type_(make_cell_type(spec, hints, sample)),
      json_numbers_(spec.has_type ? nullptr : make_number_type({DecimalMark::point})),
      label_(std::move(label)),
      is_text_(spec.is_text()),
      keeps_spaces_(hints.keeps_spaces),
      descending_(spec.descending) {}

std::string_view CellOrder::value(const Cell& cell) const {
  if (is_text_ && (keeps_spaces_ || cell.kind != Cell::Kind::text)) return cell.text;
  const std::string_view trimmed = trim(cell.text);
  return !is_text_ && is_missing(trimmed) ? std::string_view() : trimmed;
}

Word* CellOrder::encode(const Cell& cell, Word* out) const {
  const bool is_json = is_json_text(cell);
  const std::string_view text = value(cell);
  if (is_json ? cell.kind == Cell::Kind::null : text.empty()) {
    *out = kWordMask;  // No word is greater. It is inexact, so compare() sees any that is equal.
    return out + 1;
  }
  try {
    Word* const end = is_json ? encode_json(cell, out) : type_->encode(text, out);
    if (descending_) complement(out, end);
    return end;
  } catch (const Error& error) {
    throw error.with_message(label_ + ": " + error.what());
  }
}

// A word for the kind comes first, and may push the last one out.
Word* CellOrder::encode_json(const Cell& cell, Word* out) const {
  *out = make_word(json_numbers_ ? static_cast<Word>(cell.kind) : 0, kWordBytes + 1);
  Word* const end = type_of(cell).encode(cell.text, out + 1);
  if (end <= out + kMaxColumnWords) return end;
  end[-2] |= kInexact;
  return end - 1;
}

int CellOrder::compare(const Cell& a, const Cell& b) const {
  if (lacks_value(a) || lacks_value(b)) return three_way(lacks_value(a), lacks_value(b));
  const int sign = json_numbers_ && a.kind != b.kind ? three_way(a.kind, b.kind)
                                                     : type_of(a).compare(value(a), value(b));
  return descending_ ? -sign : sign;
}

}  // namespace spillway
