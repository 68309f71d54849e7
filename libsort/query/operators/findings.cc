#include "libsort/query/operators/findings.h"

#include "libsort/base/errors.h"

namespace spillway {

template <typename Value>
void FindingList::add_greatest(std::shared_ptr<std::atomic<Value>> value) {
  findings_.push_back({[value] { return value->load(); },
                       [value](std::uint64_t other) {
                         *value = std::max(value->load(), static_cast<Value>(other));
                       }});
}

template <typename Value>
void FindingList::add_agreed(std::shared_ptr<std::atomic<Value>> value,
                             std::function<Error(Value, Value)> refusal) {
  if (!value) return;
  findings_.push_back({[value] { return value->load(); },
                       [value, refusal](std::uint64_t number) {
                         const auto other = static_cast<Value>(number);
                         if (*value == 0) *value = other;
                         if (other != 0 && other != *value) throw refusal(*value, other);
                       }});
}

void FindingList::add_mark(const NumberSpelling& spelling, const std::string& name) {
  add_agreed<char>(spelling.later_mark, [name](char /*one*/, char /*other*/) {
    return Error(ErrorCode::bad_input,
                 name +
                     ": some rows have a decimal point and others a decimal comma; add "
                     "--decimal-point or --decimal-comma to see the first that does not fit");
  });
}

void FindingList::add_currency(const SharedCurrency& currency, const std::string& name,
                               std::string_view use) {
  add_agreed<Currency>(currency, [name, use](Currency one, Currency other) {
    return mixed_currencies(one, other, use).with_prefix(name + ": ");
  });
}

void FindingList::add_census(const std::shared_ptr<Census>& census, const std::string& name) {
  for (std::atomic<int>* const most : {&census->whole_digits, &census->places})
    add_greatest<int>({census, most});
  for (std::atomic<bool>* const any :
       {&census->passes_64_bits, &census->has_time_of_day, &census->has_zone})
    add_greatest<bool>({census, any});
  add_currency({census, &census->currency}, name, Census::kUseOfAmounts);
}

void FindingList::add_paths(const std::shared_ptr<PathCheck>& check) {
  if (!check) return;
  findings_.push_back({[check] { return check->absent(); },
                       [check](std::uint64_t absent) { check->note_absent(absent); }});
  findings_.push_back({[check] { return check->has_records(); },
                       [check](std::uint64_t has_records) {
                         if (has_records != 0) check->note_records();
                       }});
}

std::vector<std::uint64_t> FindingList::values() const {
  std::vector<std::uint64_t> values(findings_.size());
  std::ranges::transform(findings_, values.begin(), [](const Finding& it) { return it.get(); });
  return values;
}

void FindingList::merge(std::span<const std::uint64_t> values) const {
  require(values.size() == findings_.size(), "the processes of the sort have bound it differently");
  for (std::size_t at = 0; at < values.size(); ++at) findings_[at].merge(values[at]);
}

}  // namespace spillway
