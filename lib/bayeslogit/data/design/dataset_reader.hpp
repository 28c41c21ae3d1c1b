// The one way from a source to a Dataset. Training rows and new rows differ in three of its steps.
#pragma once

#include <set>

#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

// What to read, and what to compute from it.
struct ColumnPlan {
  Response response;
  std::vector<ColumnRequest> requests;
  std::optional<Expression> subset;
  std::vector<std::pair<std::string, Derivation>> derived;  // in the order of their columns
  StudyDesign study;                                        // as far as its columns are read
  std::optional<std::string> stack_marker;  // a column that is named as the numbers of imputations are, and is not used
  Message stack_remedy;                     // if that column does number several tables
  std::set<std::string> categorical;        // by a flag or the formula

  // Asks for a column as the ids of groups, sets, clusters or tables.
  void request_ids(const std::optional<std::string>& name) {
    if (name) requests.push_back({.name = *name, .type = ColumnType::text, .is_grouping = true});
  }
};

class DatasetReader {
 public:
  // `trained` is null in training.
  DatasetReader(const Encoding* trained, MissingPolicy missing, Notes& notes, const Context& context)
      : trained_(trained), missing_(missing), notes_(notes), context_(context) {}
  virtual ~DatasetReader() = default;

  Dataset read(const DataSource& source, const ExpectedColumns& expected = {}) &&;

 protected:
  // Given the header. The plan must last as long as the reader.
  virtual const ColumnPlan& plan(const Schema& schema) = 0;
  // Given all the rows. It sets the dataset's outcomes, and says whose missing values matter.
  virtual ScreenedColumns check_columns() = 0;
  // Given the rows that are used. It sets the encoding and the bindings.
  virtual void encode() = 0;

  const Encoding* trained_;
  MissingPolicy missing_;
  Notes& notes_;
  const Context& context_;
  Dataset data_;
  Table& table_ = data_.table;
  Response& response_ = data_.response;

 private:
  void read_rows(const DataSource& source, TableRequest request);
  void read_study();
  void screen(const ScreenedColumns& columns);

  const ColumnPlan* plan_ = nullptr;
  ExcludedRows excluded_;
  DerivedColumns derived_{table_, trained_};
};

}  // namespace bayeslogit
