// The one way in for rows. A text file, a frame in memory and a Stata, SPSS or SAS file are each a ColumnSource, and
// training and prediction see only the cells that it hands over.
#pragma once

#include <functional>

#include "bayeslogit/data/table/cells/cells.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

class TableFile;

class ColumnSource {
 public:
  // What a column is wanted for. A frame converts only what is asked of it.
  struct Use {
    std::optional<ColumnType> type;
    bool is_optional = false;  // it may count as all missing if it cannot be text
    bool is_operand = false;   // of a filter, which also takes dates and long ids, as text

    bool operator==(const Use&) const = default;
  };

  struct Selected {
    std::size_t index = 0;           // among the columns of the cells
    std::optional<ColumnType> type;  // empty if the cells must tell
    std::vector<std::string> order;  // of its levels, if the user chose one
  };

  // `work` gets the rows in batches, in parallel, and `commit` follows each batch in order. Both are told which of the
  // threads × slots_each slots holds it. The cells last until its commit.
  struct Scan {
    std::string_view stage;  // as in a Progress
    int threads = 1;
    int slots_each = 1;
    bool keeps_blank_rows = false;
    std::function<void(Cells& cells, int slot)> work;
    std::function<void(int slot)> commit;
  };

  ColumnSource() = default;
  ColumnSource(const ColumnSource&) = delete;
  ColumnSource& operator=(const ColumnSource&) = delete;
  virtual ~ColumnSource() = default;

  virtual const Schema& schema() const = 0;
  // The first rows, with a column for each of the schema's. There are none if every column brings its type.
  virtual const Cells& sample() const = 0;
  // Too small to be worth a second thread.
  virtual bool is_small() const = 0;
  // Adds a column to those that the scan gives.
  virtual Selected select(std::size_t position, const Use& use) = 0;
  // Goes through the rows, once.
  virtual void scan(const Scan& how, const Context& context) = 0;
  // For what only text has: a dialect, a row of totals, and ranges of bytes. Null for any other source.
  virtual TableFile* text() { return nullptr; }
};

}  // namespace bayeslogit
