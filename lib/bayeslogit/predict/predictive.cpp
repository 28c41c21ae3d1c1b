#include "bayeslogit/predict/predictive.hpp"

#include <algorithm>

#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/math/logistic.hpp"

namespace bayeslogit {

double quantile(std::span<double> values, double share) {
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::ranges::nth_element(values, below);
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), position - std::floor(position));
}

Predictor::Predictor(const Posterior& posterior, const Shape& shape, const Context& context)
    : mean_(posterior.gaussian.mean),
      variance_(posterior.gaussian.precision.inverse_lower(context), shape, context),
      draws_(posterior.draws.transpose()),
      normal_scores_(draws_.rows()) {
  for (Index s = 0; s < draws_.rows(); ++s) normal_scores_[s] = normal_quantile((s + 0.5) / draws_.rows());
}

void Predictor::extend(const LinearMap& map) {
  mean_ = (map * mean_).eval();
  variance_.extend(map);
  if (draws_.rows() > 0) draws_ = (draws_ * map.transpose()).eval();
}

void Predictor::predict(const RowBlock& block, const double* noise, Predictive method, double level,
                        BlockPredictions& out) const {
  const auto rows = static_cast<Index>(padded(block.rows));
  Marginals& marginals = out.log_odds;
  log_odds(block, mean_.data(), marginals.mean);
  variance_(block, marginals.variance);
  const auto mean = Eigen::ArrayXd::Map(marginals.mean.data(), rows);
  auto variance = Eigen::ArrayXd::Map(marginals.variance.data(), rows);
  if (noise) variance += Eigen::ArrayXd::Map(noise, rows);

  RowValues unused;
  const auto squash = [&](const auto& log_odds, RowValues& probabilities) {
    Eigen::ArrayXd::Map(probabilities.data(), rows) = log_odds;
    kernels::sigmoids(probabilities.data(), block.rows, probabilities.data(),
                      (&probabilities == &out.p ? out.complement : unused).data());
  };
  switch (method) {
    case Predictive::exact:
      expected_sigmoids(mean.data(), variance.data(), block.rows, out.p.data(), out.complement.data());
      break;
    case Predictive::probit:
      squash(mean / (1 + std::numbers::pi / 8 * variance).sqrt(), out.p);
      break;
    case Predictive::map:
      squash(mean, out.p);
      break;
  }
  const double z = central_z(level);
  squash(mean - z * variance.sqrt(), out.lower);
  squash(mean + z * variance.sqrt(), out.upper);
  if (draws_.rows() > 0) predict_from_draws(block, noise, method, level, out);
  for (std::size_t n = 0; n < block.rows; ++n) {
    if (!std::isfinite(marginals.mean[n] + marginals.variance[n])) out.p[n] = NAN;
  }
}

void Predictor::predict_from_draws(const RowBlock& block, const double* noise, Predictive method, double level,
                                   BlockPredictions& out) const {
  const Index count = draws_.rows();
  Vector log_odds(count);
  Vector probabilities(count);
  Vector complements(count);
  std::vector<kernels::Column> columns;
  std::vector<double> features;
  const auto add = [&](const double* column, double feature) {
    columns.push_back({column, 0});
    features.push_back(feature);
  };
  for (std::size_t n = 0; n < block.rows; ++n) {
    columns.clear();
    features.clear();
    for (const CodedFeature& coded : block.coded) add(draws_.col(coded.index[n]).data(), coded.value[n]);
    for (std::size_t j = 0; j < block.dense.size(); ++j) {
      add(draws_.col(block.first_dense + j).data(), block.dense[j].values[n] - block.dense[j].centre);
    }
    if (noise) add(normal_scores_.data(), std::sqrt(noise[n]));
    log_odds.setConstant(block.offset ? block.offset[n] : 0);
    kernels::add_linear(columns, features.data(), count, log_odds.data());
    if (!log_odds.allFinite()) continue;
    kernels::sigmoids(log_odds.data(), count, probabilities.data(), complements.data());
    if (method == Predictive::exact) {
      out.p[n] = probabilities.mean();
      out.complement[n] = complements.mean();
    }
    const std::span<double> values(log_odds.data(), count);
    out.lower[n] = sigmoid(quantile(values, (1 - level) / 2));
    out.upper[n] = sigmoid(quantile(values, (1 + level) / 2));
  }
}

}  // namespace bayeslogit
