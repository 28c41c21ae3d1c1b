#include "bayeslogit/diagnostics/probes.hpp"

#include <algorithm>

#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/math/random.hpp"
#include "bayeslogit/rows/batch_products.hpp"
#include "bayeslogit/rows/fold.hpp"

namespace bayeslogit {
namespace {

// Probes go in fours, side by side in memory, so that a categorical cell costs one look-up for all of them.
using Four = Eigen::Array4d;
using Eight = Eigen::Array<double, 8, 1>;

// Each four probes give eight images: four under T, then four under B and F.
struct ProbeSums {
  Matrix coded;  // one column for each coded weight
  Matrix dense;  // one row for each dense weight
  double log_evidence = 0;

  auto parts() { return std::tie(coded, dense, log_evidence); }
  void operator+=(const ProbeSums& other) {
    coded += other.coded;
    dense += other.dense;
    log_evidence += other.log_evidence;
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

  const auto add = [&](ProbeSums& sums, const RowBlock& block, std::size_t index) {
    add_images(block, rule(block, index), probes, by_weight, sums);
  };
  const ProbeSums zero{Matrix::Zero(2 * count, shape.coded_size), Matrix::Zero(shape.dense_size, 2 * count)};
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
  return {in_sds(probes),
          moved.leftCols(count),
          moved.rightCols(count),
          squares.head(count).mean(),
          squares.tail(count).mean(),
          sums.log_evidence};
}

}  // namespace bayeslogit
