#include "bayeslogit/analysis/services/evaluate.hpp"
#include "bayeslogit/data/design/priors/carried_prior.hpp"
#include "bayeslogit/inference/likelihood/stratum.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/inference/rows/stratified_rows.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/normal_points.hpp"

namespace bayeslogit {

namespace {

// Equally likely weights, one vector a column. New levels join as they would in an update.
Matrix weights_to_average(const Model& model, const Dataset& data, const RowSource& rows, Predictive method,
                          const Context& context) {
  const Posterior& posterior = model.posterior;
  const bool has_new_levels = rows.shape().size() > posterior.gaussian.size();
  if (has_new_levels && model.prior.is_flat()) {
    fail(Fault::data,
         "under a flat prior, strata with new levels have no prediction: {}. Leave those strata out, or train without "
         "{}.",
         listed(describe_new_levels(model.encoding, data.encoding)), Option{"prior", "flat"});
  }
  const Gaussian q = carry_forward(posterior.gaussian, model.encoding, data.encoding, model.prior, 0, context);
  if (method != Predictive::exact) return q.mean;
  if (posterior.has_draws() && !has_new_levels) return posterior.draws;
  // The points' errors largely cancel over many strata.
  const bool is_cheap = static_cast<double>(rows.row_count()) * gradient_cost(rows.shape()) < 2e6;
  return q.covariance->colour_each(normal_points(is_cheap ? 2048 : 128, q.size()).transpose(), context).colwise() +
         q.mean;
}

void score_stratum(const Matrix& log_odds, const Vector& events, Stratum& stratum, Evaluation& sums) {
  Eigen::ArrayXd log_likelihoods(log_odds.cols());
  Vector misses = Vector::Zero(events.size());
  for (Index j = 0; j < log_odds.cols(); ++j) {
    log_likelihoods[j] = stratum.set(log_odds.col(j), events);
    misses += stratum.residuals() / static_cast<double>(log_odds.cols());
  }
  const double greatest = log_likelihoods.maxCoeff();
  sums.score_sums.add_outcome(greatest + std::log((log_likelihoods - greatest).exp().mean()), misses.squaredNorm(), 1);
  const double count = events.sum();
  sums.totals += {.events = count, .trials = static_cast<double>(events.size()), .strata = 1};

  // Rows that tie at the edge share the places that are left.
  const Vector p = events - misses;
  std::vector<double> sorted(p.begin(), p.end());
  std::ranges::sort(sorted, std::greater());
  const double edge = sorted[static_cast<std::size_t>(count) - 1];
  const Eigen::ArrayXd above = (p.array() > edge + 1e-9).cast<double>();
  const Eigen::ArrayXd tied = ((p.array() - edge).abs() <= 1e-9).cast<double>();
  const double hits = ((above + tied * (count - above.sum()) / tied.sum()) * events.array()).sum();
  sums.confusion +=
      Eigen::Matrix2d{{static_cast<double>(events.size()) - 2 * count + hits, count - hits}, {count - hits, hits}};
}

}  // namespace

Evaluation score_strata(const Model& model, const Dataset& data, Predictive method, const Context& context) {
  const EncodedRows rows(data, data.encoding);
  const Matrix weights = weights_to_average(model, data, rows, method, context);
  const auto add = [&](Evaluation& sums, const RowBlock& block, std::size_t) {
    Stratum stratum;
    for (std::size_t s = 0; block.strata && s < block.strata->count(); ++s) {
      const auto of = [&](const auto& column) {
        return column.middleRows(block.strata->starts[s], block.strata->size(s));
      };
      score_stratum(product(of(block.strata->features), weights).colwise() + of(block.strata->offset).col(0),
                    of(block.strata->events), stratum, sums);
    }
  };
  Evaluation total = fold(rows, context, gradient_cost(rows.shape()) * static_cast<double>(weights.cols()),
                          Evaluation{.confusion = Matrix::Zero(2, 2)}, add);
  total.totals.rows_read = data.totals.rows_read;
  total.totals.rows_used = data.totals.rows_used;
  total.expected_events = total.totals.events;
  return total;
}

}  // namespace bayeslogit
