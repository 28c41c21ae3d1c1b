#include "bayeslogit/inference/likelihood/class_averages.hpp"
#include "bayeslogit/inference/likelihood/classes.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/rows/batch_products.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/linalg/dense_row_variances.hpp"
#include "bayeslogit/support/linalg/low_rank_covariance.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/logistic.hpp"

namespace bayeslogit {

// An outcome of K unordered classes (Bishop, 4.3.4). Class 0 is the reference, and each other class c has the log-odds
// ηc = wcᵀφ against it. With y the softmax of those, a row's negative Hessian in η is
//
//   diag(y) − yyᵀ = Σ over pairs c > d of yc·yd·(ec − ed)(ec − ed)ᵀ
//
// in which nothing cancels, however near 1 a probability is.

namespace {

// One class's weights less another's.
LinearMap class_contrast(const Shape& shape, Index c, Index d, bool last_first = false) {
  LinearMap map(shape.features(), shape.size());
  map.reserve(Eigen::VectorXi::Constant(shape.features(), 2));
  for (Index j = 0; j < shape.features(); ++j) {
    const Index row = last_first ? shape.features() - 1 - j : j;
    if (d > 0) map.insert(row, j * shape.predictors + d - 1) = -1;
    map.insert(row, j * shape.predictors + c - 1) = 1;
  }
  return map;
}

// A lower triangular T whose TᵀT is the covariance of that contrast. `whole` is that of all the weights, or empty if
// forming it would lose too many digits.
Matrix root_of_contrast(const Covariance& covariance, const Matrix& whole, const Shape& shape, Index c, Index d,
                        const Context& context) {
  const LinearMap reversed = class_contrast(shape, c, d, true);
  if (whole.size() > 0) {
    const Matrix half = whole * reversed.transpose();
    if (const auto factor = Cholesky::of(reversed * half, context)) return factor->lower().transpose().reverse();
  }
  Matrix upper = Matrix::Zero(shape.features(), shape.features());
  absorb_rows(upper, covariance.root_of(reversed, context));
  return upper.reverse();
}

// The map of one class's weights, from a map that treats all classes alike.
LinearMap of_one_class(const LinearMap& map, Index predictors) {
  std::vector<Eigen::Triplet<double, Index>> entries;
  for (Index i = 0; i < map.rows(); i += predictors) {
    for (LinearMap::InnerIterator entry(map, i); entry; ++entry)
      entries.emplace_back(i / predictors, entry.col() / predictors, entry.value());
  }
  LinearMap own(map.rows() / predictors, map.cols() / predictors);
  own.setFromTriplets(entries.begin(), entries.end());
  return own;
}

class MultinomialLikelihood : public ClassLikelihood {
 public:
  Shape shape_for(Shape features, Index classes) const override {
    features.predictors = classes - 1;
    return features;
  }

  void add(const RowBlock& block, const Vector& w, RowSum& sum) const override {
    thread_local Matrix scores;
    thread_local Matrix y;
    predictors(block, w, scores);
    const Index count = scores.cols();
    y.resize(scores.rows(), count + 1);
    sum.add_value(kernels::softmax_terms(scores.data(), count, block.classes, block.trials, block.rows, y.data()));
    RowValues values;
    auto column = Eigen::ArrayXd::Map(values.data(), y.rows());
    for (Index c = 1; c <= count; ++c) {
      column = scores.col(c - 1);
      sum.add_scores(block, values, c - 1, count);
      for (Index d = 0; d < c && sum.wants_curvature(); ++d) {
        column = Eigen::ArrayXd::Map(block.trials, y.rows()) * y.col(c).array() * y.col(d).array();
        sum.add_curvature(block, values, c, d);
      }
    }
  }

  void add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const override {
    const Index features = block.shape().size();
    const Index count = weights.rows() / features;
    thread_local Matrix side_by_side;
    thread_local Matrix eta;
    thread_local Matrix y;
    side_by_side.resize(features, count * weights.cols());
    for (Index j = 0; j < weights.cols(); ++j)
      side_by_side.middleCols(j * count, count) = Matrix::Map(&weights(0, j), count, features).transpose();
    eta.resize(static_cast<Index>(padded(block.rows)), side_by_side.cols());
    y.resize(eta.rows(), count + 1);
    const BatchProducts products(block);
    products.linear_predictors(side_by_side, eta);
    for (Index j = 0; j < weights.cols(); ++j)
      sums.values[j] +=
          kernels::softmax_terms(&eta(0, j * count), count, block.classes, block.trials, block.rows, y.data());
    if (sums.gradients.size() == 0) return;
    side_by_side.setZero();
    products.add_transposed(eta, side_by_side);
    for (Index j = 0; j < weights.cols(); ++j)
      Matrix::Map(&sums.gradients(0, j), count, features) += side_by_side.middleCols(j * count, count).transpose();
  }

  Vector bare_weights(std::span<const double> counts) const override {
    return ((Eigen::ArrayXd::Map(&counts[1], std::ssize(counts) - 1) + 0.5) / (counts[0] + 0.5)).log();
  }

  void probabilities(const Matrix& eta, Matrix& p) const override {
    p.resize(eta.rows(), eta.cols() + 1);
    kernels::softmax(eta.data(), eta.cols(), eta.rows(), p.data());
  }

  void expected_probabilities(const PredictorMoments& moments, std::size_t rows, Averaging averaging,
                              Matrix& p) const override {
    if (moments.size() > 1) return average_over_points(*this, moments, rows, averaging, p);
    p.resize(moments.mean.rows(), 2);
    expected_sigmoids(moments.mean.data(), moments.covariance.data(), p.rows(), &p(0, 1), &p(0, 0));
  }

  double log_probability(const Vector& eta, Index own_class) const override {
    const double greatest = std::max(eta.maxCoeff(), 0.0);
    return (own_class > 0 ? eta[own_class - 1] : 0) - greatest -
           std::log(std::exp(-greatest) + (eta.array() - greatest).exp().sum());
  }

  // From the variances of all differences between two classes' log-odds, each of which is that of a binary model.
  PredictorCovariances covariances(const Covariance& covariance, const Shape& shape, const Context& context,
                                   const LinearMap* extension) const override {
    const bool is_low_rank = LowRankCovariance::from(covariance) != nullptr;
    const Matrix whole =
        !is_low_rank && covariance.least_scaled_eigenvalue() > 1e-6 ? covariance.matrix(context) : Matrix();
    const Shape binary{shape.coded_size, shape.dense_size, shape.coded_features};
    const auto variances_of = [&](Index c, Index d) -> std::unique_ptr<RowVariances> {
      if (is_low_rank) {
        LinearMap contrast = class_contrast(shape, c, d);
        if (extension) contrast = LinearMap(of_one_class(*extension, shape.predictors) * contrast);
        return covariance.row_variances(binary, context, &contrast);
      }
      auto dense = std::make_unique<DenseRowVariances>(root_of_contrast(covariance, whole, shape, c, d, context),
                                                       binary, context);
      if (extension) dense->extend(of_one_class(*extension, shape.predictors));
      return dense;
    };
    const auto pairs = std::make_shared<std::vector<std::unique_ptr<RowVariances>>>();
    for (Index c = 1; c <= shape.predictors; ++c) {
      for (Index d = 0; d < c; ++d) pairs->push_back(variances_of(c, d));
    }
    return [pairs](const FeatureBlock& block, PredictorMoments& moments) {
      moments.covariance.resize(moments.mean.rows(), std::ssize(*pairs));
      RowValues values;
      const auto variance = Eigen::ArrayXd::Map(values.data(), moments.mean.rows());
      for (Index i = 0; i < moments.size(); ++i) {
        (*(*pairs)[pair_index(i + 1, 0)])(block, values);
        moments.between(i, i) = variance;
        for (Index j = 0; j < i; ++j) {
          (*(*pairs)[pair_index(i + 1, j + 1)])(block, values);
          moments.between(i, j) = (moments.between(i, i) + moments.between(j, j) - variance) / 2;
        }
      }
    };
  }

  // Under the default prior every class has an effect of its own, and all log-odds share that of the reference.
  double effect_correlation(bool default_prior) const override { return default_prior ? 0.5 : 0; }

  // Class by class: whether it is that class, given that it is none of the later ones (stick-breaking).
  void terms(const RowBlock& block, const Vector& w, PredictorTerms& out) const override {
    Matrix eta;
    predictors(block, w, eta);
    out.score = eta;
    const Index count = eta.cols();
    Matrix y(eta.rows(), count + 1);
    kernels::softmax_terms(out.score.data(), count, block.classes, block.trials, block.rows, y.data());
    const auto trials = Eigen::ArrayXd::Map(block.trials, y.rows());
    out.log_p.setZero(y.rows());
    for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
      const auto own = static_cast<Index>(block.classes[n]);
      out.log_p[n] = trials[n] * (y(n, own) > 1e-290 ? std::log(y(n, own)) : log_probability(eta.row(n), own));
    }
    out.roots.resize(count);
    Eigen::ArrayXd earlier = y.col(0).array().max(1e-300);
    for (Index c = 1; c <= count; ++c) {
      Matrix& root = out.roots[c - 1];
      root.setZero(y.rows(), count);
      root.col(c - 1) = (trials * y.col(c).array() * earlier / (y.col(c).array() + earlier)).sqrt();
      for (Index d = 1; d < c; ++d) root.col(d - 1) = -root.col(c - 1).array() * (y.col(d).array() / earlier);
      earlier += y.col(c).array();
    }
  }
};

}  // namespace

const Likelihood& multinomial_likelihood() {
  static const MultinomialLikelihood multinomial;
  return multinomial;
}

}  // namespace bayeslogit
