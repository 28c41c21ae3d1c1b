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

// For each text column that feeds a derived one, by its position: the value of each code, at code + 1.
using OperandValues = std::map<std::size_t, std::vector<CellValue>>;
std::vector<Operand> operands_of(const TableBlock& block, std::span<const std::size_t> positions,
                                 const OperandValues& values);

// Writes the column at `position` of a block: numbers, or the index of each row's bin.
// Returns the rows that have no finite result. They get a stand-in value.
std::vector<std::size_t> derive(const Derivation& derivation, std::span<const Operand> operands,
                                const TableBlock& block, std::size_t position);

// "I(a/b) is undefined where 'a' is 1 and 'b' is 0"
std::string describe_undefined(const std::string& name, const Derivation& derivation, std::span<const Operand> operands,
                               std::size_t row);

class DerivedColumns {
 public:
  // `trained` is null until there is an encoding. Its levels then count as it spells them.
  DerivedColumns(Table& table, const Encoding* trained) : table_(table), trained_(trained) {}

  // Adds a column to the table. The derivation must outlive this.
  void add(const std::string& name, const Derivation& derivation);
  // The same for one that the table has already.
  void adopt(std::size_t position, const Derivation& derivation);
  void compute(const Context& context);
  // Of one block, and only the columns that `source` feeds if it is given. Returns the rows without a finite result.
  std::vector<std::size_t> compute(const TableBlock& block, std::optional<std::size_t> source = std::nullopt) const;
  // Fails at the first row without a finite result. Call it once the rows that will not be used are gone.
  void require_defined() const;

 private:
  Table& table_;
  const Encoding* trained_;
  std::map<std::size_t, const Derivation*> derivations_;  // by position
  OperandValues values_;
  bool has_undefined_ = false;
};

}  // namespace bayeslogit
