#include "bayeslogit/analysis/predict/stratum_predictor.hpp"

#include <bit>
#include <map>
#include "bayeslogit/inference/likelihood/class_averages.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/math/normal_points.hpp"

namespace bayeslogit {

namespace {

// A column for each row but the first, whose Gram matrix is the covariance of their unseen levels against that row's.
Matrix root_of_noise(std::span<const StratumRow> rows) {
  std::map<std::uint64_t, Index> places;
  for (const StratumRow& row : rows) {
    for (const NewLevels::Source& source : row.noise) places.emplace(source.key, std::ssize(places));
  }
  Matrix root = Matrix::Zero(std::ssize(places), std::ssize(rows));
  for (Index n = 0; n < root.cols(); ++n) {
    for (const NewLevels::Source& source : rows[n].noise) root(places.at(source.key), n) += source.sd;
  }
  return root.rightCols(root.cols() - 1).colwise() - root.col(0);
}

// Adds N(0, rootᵀ·root) to each row of `eta`, by one Sobol point each.
void add_points(Matrix root, Matrix& eta) {
  if (root.rows() == 0) return;
  if (root.rows() > root.cols()) {
    Matrix upper = Matrix::Zero(root.cols(), root.cols());
    absorb_rows(upper, root);
    root = std::move(upper);
  }
  const auto count = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(eta.rows())));
  add_product(eta, 1, normal_points(count, root.rows()).topRows(eta.rows()), root);
}

// Three rows, p and the ends of its interval, with a column for each row of the stratum.
Matrix predict_stratum(const Posterior& posterior, std::span<const StratumRow> rows, Predictive method, double level) {
  const Index others = std::ssize(rows) - 1;
  if (others == 0) return Matrix::Ones(3, 1);
  const Gaussian& q = posterior.gaussian;
  Matrix features(q.size(), others);
  Eigen::RowVectorXd offsets(others);
  for (Index n = 0; n < others; ++n) {
    features.col(n) = rows[n + 1].features - rows.front().features;
    offsets[n] = rows[n + 1].offset - rows.front().offset;
  }
  const Eigen::RowVectorXd mean = offsets + q.mean.transpose() * features;
  Matrix root = root_of_noise(rows);
  Matrix eta;
  if (posterior.has_draws()) {
    eta = product(posterior.draws.transpose(), features).rowwise() + offsets;
  } else {
    root.conservativeResize(root.rows() + q.size(), others);
    root.bottomRows(q.size()) = q.covariance->whiten_each_gradient(features, Context::serial());
    const double variance = root.colwise().squaredNorm().maxCoeff();
    Index count = variance < 0.01 ? 256 : std::max<Index>(points_needed(variance, Averaging::precise), 1024);
    while (count > 256 && count * others > Index{1} << 25) count /= 2;  // a huge stratum's probabilities are tiny
    eta = mean.replicate(count, 1);
  }
  add_points(std::move(root), eta);

  const ClassLikelihood& softmax = *multinomial_likelihood().by_row();
  Matrix p;
  softmax.probabilities(eta, p);
  Matrix out(3, others + 1);
  out.row(0) = p.colwise().mean();
  Matrix lower(1, others + 1);
  Matrix upper(1, others + 1);
  set_quantiles(p, level, 0, lower, upper);
  out.bottomRows(2) << lower, upper;
  if (method == Predictive::exact) return out;
  softmax.probabilities(mean.replicate(padded(1), 1), p);
  out.row(0) = p.row(0);
  return out;
}

}  // namespace

std::vector<MatchedPrediction> StratumPredictor::predict(std::vector<MatchedRow> rows) {
  std::map<std::string_view, std::vector<std::size_t>> rows_of;
  for (std::size_t n = 0; n < rows.size(); ++n) rows_of[rows[n].first].push_back(n);
  std::vector<MatchedPrediction> predictions(rows.size());
  for (const auto& [stratum, places] : rows_of) {
    const auto members = mapped(places, [&](std::size_t n) { return std::move(rows[n].second); });
    single_ += !stratum.empty() && members.size() == 1 ? 1 : 0;
    if (stratum.empty() || std::ranges::any_of(members, [](const StratumRow& row) { return std::isnan(row.offset); })) {
      homeless_ += stratum.empty() ? members.size() : 0;
      incomplete_ += stratum.empty() ? 0 : 1;
      for (const std::size_t n : places) predictions[n].remark = stratum.empty() ? "missing" : "incomplete";
      continue;
    }
    const Matrix p = predict_stratum(model_.posterior, members, method_, level_);
    for (Index i = 0; i < p.cols(); ++i) predictions[places[i]].values = {p(0, i), p(1, i), p(2, i)};
  }
  return predictions;
}

void StratumPredictor::describe(Notes& notes) const {
  const std::string name = quote(*model_.response.strata);
  const auto strata = [](std::uint64_t count) {
    return with_commas(static_cast<double>(count)) + (count > 1 ? " strata" : " stratum");
  };
  if (homeless_ > 0)
    notes.push_back(
        message("no prediction for {} without a value of {}.", counted(static_cast<double>(homeless_), "row"), name));
  if (incomplete_ > 0)
    notes.push_back(
        message("no prediction for {} of {} with a row that cannot be scored, since each probability depends on all of "
                "a stratum's rows.",
                strata(incomplete_), name));
  if (single_ > 0)
    notes.push_back(
        message("p is 1 in {} of {} with a single row, since it is the probability of being the stratum's one event.",
                strata(single_), name));
}

}  // namespace bayeslogit
