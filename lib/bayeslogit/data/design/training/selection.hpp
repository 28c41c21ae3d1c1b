// Which columns training reads, and which of them become predictors.
#pragma once

#include <map>

#include "bayeslogit/data/design/dataset_reader.hpp"

namespace bayeslogit {

// A ModelSpec with its names resolved against a header.
struct Selection : ColumnPlan {
  Selection(const ModelSpec& spec, const Schema& layout, Notes& notes);

  Formula formula;
  std::optional<std::string> target;
  std::set<std::string> named;
  std::map<std::string, std::string> references;
  std::vector<std::optional<std::string>> unscaled_priors;  // as in the ModelSpec
  std::set<std::string> bystanders;  // read only to see whether they would split the matched sets

  bool has_role(const std::string& column) const;
  // Whether a column is left over, to be guessed as the outcome or to be a predictor.
  bool is_free(const TableColumn& column) const {
    return !has_role(column.name) && !column.is_computed() && !column.is_grouping;
  }
};

// Sets the response's study from the names as typed. Its other roles must be set already.
void resolve_study(const ModelSpec& spec, const Schema& layout, Selection& selection);

// Why the missing values of this model cannot be imputed several times. Empty if they can.
std::optional<Message> why_no_imputing(const Formula& formula, const Response& response);

// The terms, with `.` standing for the columns that can serve. A note says why each of the others is left out.
std::vector<Product> choose_terms(const Dataset& data, const Selection& selection, Notes& notes);

// The positions of the columns that the terms and the groups need, each with whether it is auxiliary: no term holds it,
// but it feeds a derived column or is the offset.
std::map<std::size_t, bool> columns_used(const Dataset& data, const std::vector<Product>& terms,
                                         const Formula& formula);

// Fills in the encoding and the bindings of a dataset whose rows are screened.
void build_encoding(Dataset& data, const std::vector<Product>& terms, const Selection& selection, Notes& notes,
                    const Context& context);

}  // namespace bayeslogit
