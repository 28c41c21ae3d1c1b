#include "harness/simulated_data.hpp"

#include "bayeslogit/inference/laplace/mode_search.hpp"
#include "bayeslogit/support/math/logistic.hpp"

namespace bayeslogit::simulated {
namespace {

double log_joint(const Data& data, const Prior& prior, const Vector& w) {
  Quadratic sum{0, Vector::Zero(w.size()), {}};
  prior.add_to(sum, w);
  const Vector products = data.features * w;
  for (Index n = 0; n < products.size(); ++n) {
    const double a = products[n] + (data.offset.empty() ? 0 : data.offset[n]);
    if (data.events[n] > 0) sum.value += data.events[n] * log_sigmoid(a);
    if (data.events[n] < data.trials[n]) sum.value += (data.trials[n] - data.events[n]) * log_sigmoid(-a);
  }
  return sum.value;
}

}  // namespace

MatrixRows Data::rows() const {
  const auto count = static_cast<std::size_t>(features.rows());
  return {{features.data(), count, static_cast<std::size_t>(features.cols()), 1, count}, events, trials, offset};
}

Data Data::weighted(double weight) const {
  Data copy = *this;
  for (double& count : copy.events) count *= weight;
  for (double& count : copy.trials) count *= weight;
  return copy;
}

Data Data::one_row_per_trial() const {
  Data plain;
  std::vector<Index> sources;
  for (Index n = 0; n < features.rows(); ++n) {
    for (int trial = 0; trial < trials[n]; ++trial) {
      sources.push_back(n);
      plain.events.push_back(trial < events[n] ? 1 : 0);
      plain.trials.push_back(1);
      if (!offset.empty()) plain.offset.push_back(offset[n]);
    }
  }
  plain.features = features(sources, Eigen::seqN(0, features.cols()));
  return plain;
}

Data draw_data(Index rows, const Vector& w, Random& random, int trials) {
  Data data{random.normals(rows, w.size()), std::vector<double>(rows), std::vector<double>(rows, trials), {}};
  data.features.col(0).setOnes();
  for (Index n = 0; n < rows; ++n) {
    const double p = sigmoid(data.features.row(n).dot(w));
    for (int trial = 0; trial < trials; ++trial) data.events[n] += random.uniform() < p ? 1 : 0;
  }
  return data;
}

Data separated_data(Index rows, const Vector& w, Random& random) { return draw_data(rows, 1e12 * w, random); }

Data data_with_levels(Index rows, Random& random) {
  Data data = draw_data(rows, Vector{{0.3, 1.0}}, random);
  Matrix features = Matrix::Zero(rows, 5);
  features.rightCols(2) = data.features;
  for (Index n = 0; n < rows; ++n) {
    if (n % 4 < 3) features(n, n % 4) = 1;
  }
  data.features = features;
  return data;
}

const RowBlock& CodedRows::block(std::size_t index, BlockScratch& scratch) const {
  dense_.block(index, scratch);
  RowBlock& block = scratch.block;
  scratch.indices.assign(padded(block.rows), 0);
  scratch.stored.assign(padded(block.rows), 0);
  for (std::int32_t level = 0; level < levels_; ++level) {
    for (std::size_t n = 0; n < block.rows; ++n) {
      if (block.dense[level].values[n] == 0) continue;
      scratch.indices[n] = level;
      scratch.stored[n] = block.dense[level].values[n];
    }
  }
  block.coded = {{scratch.indices.data(), scratch.stored.data()}};
  block.dense.erase(block.dense.begin(), block.dense.begin() + levels_);
  block.first_dense = levels_;
  return block;
}

Prior independent_prior(Index size, double sd, double degrees_of_freedom) {
  std::vector<SharedPriorTerm> terms;
  for (Index j = 0; j < size; ++j) {
    const TermScale scale{.start = j, .sd = sd};
    terms.push_back(std::isinf(degrees_of_freedom) ? normal_term(scale) : student_term(scale, degrees_of_freedom));
  }
  return {identity_map(size), terms};
}

Approximation laplace_of(const RowSource& rows, const Prior& prior) {
  return laplace_posterior({rows, logit_likelihood(), prior}, Vector::Zero(rows.shape().size()), Context::serial());
}

Vector sds_of(const Gaussian& gaussian) { return gaussian.covariance->dense().inverse_lower().colwise().norm(); }

// The trapezoid rule in t, where each whitened coordinate is sinh t.
Exact by_quadrature(const Data& data, const Prior& prior, const Gaussian& frame) {
  const Index size = frame.size();
  const int side = size == 1 ? 4001 : 181;
  const double step = (size == 1 ? 32.0 : 20.0) / (side - 1);
  const Matrix colouring = frame.covariance->dense().inverse_lower().transpose();
  const double level = log_joint(data, prior, frame.mean);
  double mass = 0;
  Vector first = Vector::Zero(size);
  Vector second = Vector::Zero(size);
  for (int node = 0; node < (size == 1 ? side : side * side); ++node) {
    const int across = node % side - side / 2;
    const int down = node / side - side / 2;
    const Eigen::ArrayXd t = step * Eigen::Array2d(across, down).head(size);
    const Vector shift = colouring * t.sinh().matrix();
    const double weight = (step * t.cosh()).prod() * std::exp(log_joint(data, prior, frame.mean + shift) - level);
    mass += weight;
    first += weight * shift;
    second += weight * shift.cwiseAbs2();
  }
  first /= mass;
  return {frame.mean + first, (second / mass - first.cwiseAbs2()).cwiseSqrt(),
          level + std::log(mass) - frame.covariance->log_det_precision() / 2};
}

double worst_error(const Gaussian& gaussian, const Vector& mean, const Vector& sds) {
  const Vector errors = (gaussian.mean - mean).cwiseAbs().cwiseMax((sds_of(gaussian) - sds).cwiseAbs());
  return errors.cwiseQuotient(sds).maxCoeff<Eigen::PropagateNaN>();
}

}  // namespace bayeslogit::simulated
