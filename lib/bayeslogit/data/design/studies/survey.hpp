// The weights, clusters and strata of a sample, from the columns that hold them.
#pragma once

#include "bayeslogit/data/design/response.hpp"
#include "bayeslogit/data/table/row_filter.hpp"
#include "bayeslogit/inference/studies/sample_design.hpp"

namespace bayeslogit {

struct Dataset;

struct Survey {
  SampleDesign design;
  // Of the column whose codes now number each row's cluster or, without clusters, its stratum.
  std::optional<std::size_t> position;
};

// Where a table holds the ids of the column with this name.
std::size_t position_of_ids(const Table& table, const std::string& name);

// Makes the filter count the rows that it leaves out, by their stratum, cluster and imputation. Those rows are still
// part of the design. The counts must outlive the reading.
void count_excluded_rows(RowFilter& filter, const StudyDesign& study, ExcludedRows& counts);

// Call it before any row is dropped, but for the original table of a stack of so many completed ones. Fails at a row
// that lacks its weight, cluster or stratum, and if there are too few clusters to vary.
Survey read_survey(Table& table, const StudyDesign& study, const ExcludedRows& excluded, std::size_t tables,
                   Notes& notes);

// Sets the scale that gives the sampling weights of the rows used a mean of 1, and applies it to their totals.
void scale_sampling_weights(Dataset& data);

}  // namespace bayeslogit
