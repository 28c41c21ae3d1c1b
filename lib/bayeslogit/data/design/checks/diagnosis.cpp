#include "bayeslogit/data/design/checks/diagnosis.hpp"

#include <algorithm>

#include "bayeslogit/data/design/advice.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/inference/laplace/quasi_newton.hpp"
#include "bayeslogit/inference/prior/prior.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

// Names the cell that gives a column over nine tenths of its variance, if one does.
std::optional<std::string> dominant_cell(const Dataset& data, std::size_t c) {
  const InputColumn& column = data.encoding.columns[c];
  const ColumnStats& spread = column.spread;
  if (column.is_categorical() || column.is_auxiliary || spread.two_valued || data.totals.rows_used < 20)
    return std::nullopt;
  const double extreme = spread.greatest - spread.mean > spread.mean - spread.least ? spread.greatest : spread.least;
  const double z = (extreme - spread.mean) / spread.sd;
  if (z * z < 0.1 * static_cast<double>(data.totals.rows_used)) return std::nullopt;
  const std::size_t position = data.bindings[c].position;
  std::pair<std::string, double> first;  // such cell's place, and its row's trials
  for (OutcomeScan block(data.table, data.outcomes, {position}); first.first.empty() && block.next();) {
    const std::size_t row = index_of(std::span(block.numbers(position), block.rows), extreme);
    if (row < block.rows) first = {block.place_of(row), block.trials[row]};
  }
  for (const auto& [place, weight] : data.table.communicator->gather(first)) {
    if (place.empty()) continue;
    if (weight * z * z < 0.9 * data.totals.trials) break;
    return fmt::format("{} ({} at {})", quote(column.name), number_text(extreme), place);
  }
  return std::nullopt;
}

bool has_one_outcome(const Dataset& data) {
  return data.response.is_binary() && (data.totals.events == 0 || data.totals.events == data.totals.trials);
}

// The other families have no quick test for separation. The full one runs if it is cheap, or if it is affordable and
// some weight is far out in the default prior or has kept much of that prior's width.
bool may_be_separated(const EncodedRows& rows, const Gaussian& posterior, const Context& context) {
  const double cycles = static_cast<double>(rows.row_count()) * hessian_cost(rows.shape()) +
                        std::pow(static_cast<double>(posterior.size()), 3) / 10;
  if (cycles < 1e7 || cycles > 1e9) return cycles < 1e7;
  const Prior prior =
      make_prior({.terms = std::vector<TermPrior>(rows.encoding().terms.size())}, rows.encoding(), rows.layout());
  const Vector sds = posterior.covariance->sds(prior.coordinates(), context);
  const Vector means = prior.coordinates() * posterior.mean;
  return std::ranges::any_of(std::span(prior.terms()).subspan(1), [&](const SharedPriorTerm& term) {
    const TermScale& scale = term->scale();
    return (sds.segment(scale.start, scale.size).array() > 0.2 * scale.sd).any() ||
           (means.segment(scale.start, scale.size).array().abs() > 3 * scale.sd).any();
  });
}

// For data on which the search for collinearity costs too much to make always.
bool hints_at_collinearity(const Cholesky& precision) {
  const Eigen::ArrayXd left = precision.lower().diagonal().array().square() / precision.diagonal().array();
  return left.minCoeff() < 2e-3;
}

// Collinearity is a matter of the features alone.
std::optional<std::string> collinear_features(const Dataset& data, const EncodedRows& rows, double tolerance,
                                              const Context& context) {
  if (!data.response.has_classes()) return collinear_terms(rows, tolerance, context);
  Encoding binary = rows.encoding();
  binary.outcome = {};
  return collinear_terms(EncodedRows(data, std::move(binary)), tolerance, context);
}

[[noreturn]] void fail_as_separated(const std::string& columns) {
  fail(Fault::fit,
       "the outcome is separated by {}, so the likelihood has no maximum. Drop {}, as any proper prior gives a fit, or "
       "leave columns out{}.",
       columns, Option{"prior", "flat"}, with_ignore());
}

}  // namespace

void diagnose(const Dataset& data, const EncodedRows& rows, const Gaussian& posterior, Notes& notes,
              const Context& context) {
  std::vector<std::string> cells;
  for (std::size_t c = 0; c < data.encoding.columns.size(); ++c) {
    if (auto cell = dominant_cell(data, c)) cells.push_back(std::move(*cell));
  }
  if (!cells.empty()) {
    notes.push_back(
        message("one cell gives nearly all the spread of {}, and so sets the scale of its prior. If it "
                "stands for a missing value, {}.",
                listed(cells, 3), mark_it_missing()));
  }
  if (rows.encoding().terms.size() == 1) return;
  if (rows.shape().size() > static_cast<Index>(rows.row_count())) {
    notes.push_back(message("there are more coefficients ({}) than rows ({}), so the prior decides much of the fit.",
                            with_commas(rows.shape().size()), with_commas(rows.row_count())));
    return;
  }
  const bool large = is_large(rows);
  if (!has_one_outcome(data)) {
    std::optional<std::string> separators = data.response.is_binary() ? separation_by_one_column(data) : std::nullopt;
    // The full search would only find the rare levels again.
    const bool has_searched = separators.has_value();
    if (separators) separators = separation_by_one_column(data, true);
    if (!separators && data.response.is_binary()) separators = separation_along(rows, posterior.mean);
    if (!separators && !has_searched && cells.empty() &&
        (data.response.is_binary() ? !large : may_be_separated(rows, posterior, context)))
      separators = joint_separation(rows, posterior.mean, context);
    if (separators) {
      notes.push_back(
          message("the outcome is separated by {}, so only the prior bounds such effects. If a column leaks the "
                  "outcome, {}.",
                  *separators, if_offered(Option{"ignore"}, message("{} it", Option{"ignore"}), "leave it out")));
    }
  }
  if (!cells.empty() || (large && !hints_at_collinearity(posterior.covariance->dense()))) return;
  if (const auto terms = collinear_features(data, rows, 1e-5, context)) {
    notes.push_back(
        message("collinear: {}. Predictions hold, but only the prior divides the effect among them.", *terms));
  }
}

void require_maximum_likelihood(const Dataset& data, const EncodedRows& rows, const Context& context) {
  if (has_one_outcome(data))
    fail(Fault::fit, "all rows have the same outcome, so the likelihood has no maximum. Drop {}.",
         Option{"prior", "flat"});
  if (const auto separators = data.response.is_binary() ? separation_by_one_column(data) : std::nullopt)
    fail_as_separated(*separators);
  if (const auto terms = collinear_features(data, rows, 1e-11, context)) {
    fail(Fault::fit, "collinear: {}, so the likelihood has no single maximum. Leave one out{}, or drop {}.", *terms,
         with_ignore(), Option{"prior", "flat"});
  }
}

void refuse_joint_separation(const EncodedRows& rows, const Vector& start, const Context& context) {
  if (const auto separators = joint_separation(rows, start, context)) fail_as_separated(*separators);
}

}  // namespace bayeslogit
