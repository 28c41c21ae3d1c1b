#include "bayeslogit/analysis/predict/stratum_predictor.hpp"

#include <bit>
#include <map>
#include "bayeslogit/inference/likelihood/class_averages.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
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

}  // namespace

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

}  // namespace bayeslogit
