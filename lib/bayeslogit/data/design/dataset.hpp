#pragma once

#include "bayeslogit/data/design/encoder.hpp"
#include "bayeslogit/data/design/screening.hpp"
#include "bayeslogit/data/design/statistics.hpp"
#include "bayeslogit/data/design/studies/gaps.hpp"
#include "bayeslogit/data/design/studies/stack.hpp"
#include "bayeslogit/data/design/studies/survey.hpp"
#include "bayeslogit/data/table/read_options.hpp"
#include "bayeslogit/data/table/reader.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// The rows used, with all that turns them into features and outcomes.
struct Dataset {
  Table table;
  Response response;
  OutcomeReader outcomes;
  Totals totals;
  Encoding encoding;
  std::vector<Binding> bindings;                      // for each of the encoding's columns
  std::vector<std::vector<LevelCount>> level_counts;  // likewise
  std::vector<std::uint64_t> file_fingerprints;
  std::optional<Expression> subset;    // that chose the rows in training
  std::vector<double> class_trials;    // of an outcome with classes
  std::vector<std::int32_t> strata;    // of matched rows: each one's, numbered from 0
  std::optional<Survey> survey;        // in training only
  Stack stack;                         // the totals and counts are those of all its tables
  std::vector<ColumnGaps> gaps;        // for multiple imputation; the cells hold values meanwhile
  std::vector<std::size_t> auxiliary;  // the positions of the columns that only help with that

  // The first file whose rows are those of an earlier one.
  std::optional<std::string> repeated_file() const;
};

// Reads training data and fixes its encoding: leaves out columns, drops rows, then takes levels and scales.
Dataset read_training_data(const DataSource& source, const ModelSpec& spec, Notes& notes, const Context& context);

// A dataset as a source of rows, under its own encoding or one with fewer terms.
class EncodedRows : public RowSource {
 public:
  EncodedRows(const Dataset& data, Encoding encoding);

  const Encoding& encoding() const { return encoder_.encoding(); }
  const Layout& layout() const { return encoder_.layout(); }

  Shape shape() const override { return matched_ ? matched_->shape() : layout().shape; }
  std::size_t row_count() const override { return matched_ ? matched_->row_count() : data_.totals.rows_used; }
  std::size_t block_count() const override { return matched_ ? matched_->block_count() : data_.table.blocks.size(); }
  const RowBlock& block(std::size_t index, BlockScratch& scratch) const override;
  // Any rows that are laid out as the dataset's are.
  const RowBlock& encode(const TableBlock& table, BlockScratch& scratch) const;
  double largest_product(const double* x) const override;
  std::shared_ptr<const OneHotRows> one_hot() const override;
  const Communicator& communicator() const override { return *data_.table.communicator; }
  Communicator::Position global_blocks() const override {
    return matched_ ? matched_->global_blocks() : data_.table.global_blocks;
  }
  std::shared_ptr<MemoryBudget> budget() const override { return data_.table.store->budget(); }

 private:
  const Dataset& data_;
  Encoder encoder_;
  std::shared_ptr<const RowSource> matched_;  // if there are strata, a copy of the rows in their order
};

}  // namespace bayeslogit
