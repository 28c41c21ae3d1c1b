#include "bayeslogit/inference/diagnostics/probes.hpp"

#include <algorithm>

#include "bayeslogit/inference/rows/batch_products.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {
namespace {

// Probes go in fours, side by side in memory, so that a categorical cell costs one look-up for all of them.
using Four = Eigen::Array4d;
using Eight = Eigen::Array<double, 8, 1>;

// Each four probes give eight images: four under T, then four under B and F.
struct ProbeSums {
  Matrix coded;  // one column for each coded weight
  Matrix dense;  // one row for each dense weight
  Matrix skew;   // T(i, j, k) at (j, i·M + k), for j and k from i on; empty unless the table is small
  double log_evidence = 0;
  double next_order = 0;

  auto parts() { return std::tie(coded, dense, skew, log_evidence, next_order); }
  void operator+=(const ProbeSums& other) {
    coded += other.coded;
    dense += other.dense;
    skew += other.skew;
    log_evidence += other.log_evidence;
    next_order += other.next_order;
  }
};

// `probes` has one in each column, and `by_weight` is its transpose.
void add_images(const RowBlock& block, const RowTerms& terms, const Matrix& probes, const Matrix& by_weight,
                ProbeSums& sums) {
  RowBlock dense_part = block;
  dense_part.coded.clear();
  dense_part.offset = nullptr;
  const BatchProducts products(dense_part);
  thread_local Matrix predictors;
  thread_local Matrix values;
  predictors.resize(static_cast<Index>(padded(block.rows)), probes.cols());
  values.resize(predictors.rows(), 2 * probes.cols());
  products.linear_predictors(probes, predictors);
  for (Index k = 0; k < probes.cols(); k += 4) {
    for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
      Four u = predictors.row(n).segment<4>(k);
      for (const CodedFeature& feature : block.coded)
        u += feature.value[n] * Four::Map(&by_weight(k, feature.index[n]));
      const Four next{u[1], u[2], u[3], u[0]};
      const Four after_next{u[2], u[3], u[0], u[1]};
      Eight images;
      images << terms.third[n] * u * next, u * (terms.second[n] + terms.fourth[n] * next * after_next);
      values.row(n).segment<8>(2 * k) = images;
      for (const CodedFeature& feature : block.coded)
        Eight::Map(&sums.coded(2 * k, feature.index[n])) += feature.value[n] * images;
    }
  }
  products.add_transposed(values, sums.dense);
  sums.log_evidence += terms.log_evidence;
  sums.next_order += terms.next_order;
}

// The columns of `axes` are the weights that are one sd along each of the standard coordinates.
void add_skew(RowBlock block, const RowTerms& terms, const Matrix& axes, Matrix& skew) {
  const Index size = axes.cols();
  const auto rows = static_cast<Index>(block.rows);
  block.offset = nullptr;
  Matrix standard(rows, size);
  BatchProducts(block).linear_predictors(axes, standard);
  Matrix weighted;
  for (Index i = 0; i < size; ++i) {
    const auto later = standard.rightCols(size - i);
    weighted = later.array().colwise() * (standard.col(i).array() * Eigen::ArrayXd::Map(terms.third.data(), rows));
    add_product(skew.block(i, i * size + i, size - i, size - i), 1, later.transpose(), weighted);
  }
}

// An entry stands for as many as there are places for its least index.
double squared_norm_of_skew(const Matrix& skew) {
  const Index size = skew.rows();
  double sum = 0;
  for (Index i = 0; i < size; ++i) {
    const auto slice = skew.block(i, i * size + i, size - i, size - i);
    sum += 3 * slice.squaredNorm() - 3 * slice.col(0).squaredNorm() + slice(0, 0) * slice(0, 0);
  }
  return sum;
}

}  // namespace

Probed probe(const RowSource& rows, const Gaussian& q, const RowTermRule& rule, int fewest_probes,
             const LinearMap& quantities, const Vector& sds, const Context& context) {
  constexpr double trivial_cycles = 2e7;
  constexpr double most_probes = 64;
  const Shape shape = rows.shape();
  const double each =
      static_cast<double>(rows.row_count()) * gradient_cost(shape) + static_cast<double>(q.size() * q.size());
  const Index count = static_cast<Index>(std::clamp<double>(trivial_cycles / each, fewest_probes, most_probes)) / 4 * 4;
  const Matrix probes =
      q.covariance->colour_each(Random(Stream{0} / 0xE1).normals(q.size(), count).cwiseSign(), context);
  const Matrix by_weight = probes.transpose();

  const double cube = std::pow(static_cast<double>(q.size()), 3);
  const Index formed = q.size() <= 64 && static_cast<double>(rows.row_count()) * (cube + 4e3) < 2e8 ? q.size() : 0;
  const Matrix axes = q.covariance->colour_each(Matrix::Identity(q.size(), formed), context);

  const auto add = [&](ProbeSums& sums, const RowBlock& block, std::size_t index) {
    const RowTerms terms = rule(block, index);
    add_images(block, terms, probes, by_weight, sums);
    if (formed > 0 && block.rows > 0) add_skew(block, terms, axes, sums.skew);
  };
  const ProbeSums zero{Matrix::Zero(2 * count, shape.coded_size), Matrix::Zero(shape.dense_size, 2 * count),
                       Matrix::Zero(formed, formed * formed)};
  const ProbeSums sums = fold(rows, context, gradient_cost(shape), zero, add);

  Matrix images(q.size(), 2 * count);  // those under T first
  for (Index k = 0; k < 2 * count; ++k) {
    auto image = images.col(k / 8 * 4 + k % 4 + (k % 8 < 4 ? 0 : count));
    image.head(shape.coded_size) = sums.coded.row(k);
    image.tail(shape.dense_size) = sums.dense.col(k);
  }
  const Matrix whitened = q.covariance->whiten_each_gradient(images, context);
  const auto in_sds = [&](const Matrix& columns) -> Eigen::ArrayXXd {
    return Matrix(quantities * columns).array().colwise() / sds.array();
  };
  const Eigen::ArrayXXd moved = in_sds(q.covariance->colour_each(whitened, context));
  const Vector squares = whitened.colwise().squaredNorm();
  const double skew_squares = formed > 0 ? squared_norm_of_skew(sums.skew) : squares.head(count).mean();
  const double noise =
      formed > 0 ? 0 : (squares.head(count).array() - skew_squares).matrix().norm() / static_cast<double>(count - 1);
  return {in_sds(probes),
          moved.leftCols(count),
          moved.rightCols(count),
          skew_squares,
          noise,
          noise + skew_squares * typical_square(whitened.leftCols(count)) / 2,
          squares.tail(count).mean(),
          sums.log_evidence,
          sums.next_order};
}

}  // namespace bayeslogit
