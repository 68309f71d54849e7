// Two operators of a query engine under one memory budget:
//   SELECT customer, SUM(cents) AS total FROM sales GROUP BY customer
//   ORDER BY total DESC, customer NULLS FIRST LIMIT 3
#include <spillway/key.h>
#include <spillway/sorter.h>

#include <cstring>
#include <iostream>

namespace {

std::int64_t load(std::string_view bytes) {
  std::int64_t number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

void add_up(std::string_view /*key*/, std::string& sum, std::string_view next) {
  const std::int64_t total = load(sum) + load(next);
  std::memcpy(sum.data(), &total, sizeof total);
}

}  // namespace

int main() {
  constexpr spillway::ColumnOrder kNullsFirst{.nulls_first = true};
  constexpr spillway::ColumnOrder kDescending{.descending = true};
  spillway::KeyBuilder key;

  const auto budget = std::make_shared<spillway::MemoryBudget>(32 << 20);
  spillway::Sorter group_by({.combiner = add_up, .budget = budget});
  spillway::Sorter order_by({.limit = 3, .budget = budget});

  for (std::int64_t sale = 0; sale < 2'000'000; ++sale) {
    const std::int64_t cents = sale % 1000;
    if (sale % 100'000 == 999) {
      key.clear().add_null(kNullsFirst);
    } else {
      key.clear().add_string("customer " + std::to_string(sale % 500'000), kNullsFirst);
    }
    group_by.add(key.bytes(), {reinterpret_cast<const char*>(&cents), sizeof cents});
  }
  group_by.finish();

  // Keys can be joined like strings, and the group's own is a column already.
  std::string joined;
  while (const auto group = group_by.next()) {
    joined = key.clear().add_int(load(group->value), kDescending).bytes();
    order_by.add(joined += group->key);
  }
  order_by.finish();

  while (const auto row = order_by.next()) {
    spillway::KeyReader columns(row->key);
    const std::int64_t total = columns.read_int(kDescending).value_or(0);
    std::cout << columns.read_string(kNullsFirst).value_or("NULL") << ": " << total << '\n';
  }
}
