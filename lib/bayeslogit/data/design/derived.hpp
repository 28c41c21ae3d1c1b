// Derived columns. Each is computed once, a block at a time, into room that the table has kept for it. From then on
// it is a column like any other.
#pragma once

#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/data/table/table.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

inline ColumnType type_of(const Derivation& derivation) {
  return derivation.cuts.empty() ? ColumnType::number : ColumnType::text;
}

// "<40", "40 to <60" and ">=60".
std::vector<std::string> bin_labels(std::span<const double> cuts);

// Of a trained column of bins: the level of each bin that derive() gives, at its index + 1.
std::vector<std::int32_t> levels_of_bins(const InputColumn& column);

// The value of each code of a text column, at code + 1. A trained column's levels count as it spells them.
std::vector<CellValue> operand_values(const TableColumn& column, char decimal_mark,
                                      const InputColumn* trained = nullptr);

// Writes the column at `position` of a block: numbers, or the index of each row's bin.
// Returns the rows that have no finite result. They get a stand-in value.
std::vector<std::size_t> derive(const Derivation& derivation, std::span<const Operand> operands,
                                const TableBlock& block, std::size_t position);

// "I(a/b) is undefined where 'a' is 1 and 'b' is 0"
std::string describe_undefined(const std::string& name, const Derivation& derivation, std::span<const Operand> operands,
                               std::size_t row);

class DerivedColumns {
 public:
  // `trained` is null in training.
  DerivedColumns(Table& table, const Encoding* trained) : table_(table), trained_(trained) {}

  // Adds a column to the table. The derivation must outlive this.
  void add(const std::string& name, const Derivation& derivation);
  void compute(const Context& context);
  // Fails at the first row without a finite result. Call it once the rows that will not be used are gone.
  void require_defined() const;

 private:
  struct Entry {
    std::size_t position;
    const Derivation* derivation;
  };

  std::vector<Operand> operands(const Entry& entry, const TableBlock& block) const;

  Table& table_;
  const Encoding* trained_;
  std::vector<Entry> entries_;
  std::map<std::size_t, std::vector<CellValue>> values_;  // of the text columns that are used, by position
  bool has_undefined_ = false;
};

}  // namespace bayeslogit
