// Which columns are read, and which of them become predictors.
#pragma once

#include <map>
#include <set>

#include "bayeslogit/data/design/formula/formula.hpp"
#include "bayeslogit/data/design/model_spec.hpp"
#include "bayeslogit/data/design/response.hpp"
#include "bayeslogit/data/table/reader.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// A ModelSpec with its names resolved against a header.
struct Selection {
  Selection(const ModelSpec& spec, const Schema& layout, Notes& notes);

  Formula formula;
  std::optional<Expression> subset;
  std::optional<std::string> target;
  Response response;
  std::set<std::string> named;
  std::set<std::string> categorical;  // by a flag or the formula
  std::map<std::string, std::string> references;
  std::vector<std::optional<std::string>> unscaled_priors;  // as in the ModelSpec
  std::set<std::string> bystanders;  // read only to see whether they would split the matched sets
  std::vector<ColumnRequest> requests;
  std::optional<std::string> stack_marker;  // a column that is named as the numbers of imputations are, and is not used

  bool has_role(const std::string& column) const {
    return column == target || column == response.trials || column == response.weights || column == response.offset ||
           response.names_sets(column) || bystanders.contains(column) ||
           std::ranges::count(response.study.auxiliary, column) > 0;
  }
};

// The terms, with `.` standing for the columns that can serve. A note says why each of the others is left out.
std::vector<Product> choose_terms(const Table& table, const OutcomeReader& outcomes, const Selection& selection,
                                  std::size_t stacked_tables, Notes& notes);

// Those terms, and after them the factors of the groups' slopes that are not among them.
std::vector<Product> with_slopes(std::vector<Product> terms, const Formula& formula);

// The positions of the columns that the model needs, each with whether it is auxiliary: no term holds it, but it feeds
// a derived column or is the offset.
std::map<std::size_t, bool> columns_used(const Table& table, const std::vector<Product>& terms,
                                         const Response& response);

// Fails if a column of groups or of matched sets has an id such as -999, unless the user has called it categorical.
void refuse_codes_among_ids(const Table& table, const Selection& selection);

// Fails if a predictor's cells do not allow its use, and notes what was read in a way that could surprise.
void validate_predictor(const Table& table, std::size_t index, bool type_is_given, Notes& notes);

}  // namespace bayeslogit
