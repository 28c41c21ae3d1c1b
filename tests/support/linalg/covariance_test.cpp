// The blocked factorisation, and the variances that are read from it, against Eigen.

#include "bayeslogit/support/linalg/covariance.hpp"

#include <doctest/doctest.h>

#include <Eigen/Cholesky>

#include "harness/random_matrix.hpp"

namespace bayeslogit::testing {
namespace {

Matrix random_precision(Seeded& random, Index size) {
  Matrix a = symmetric(random_matrix(random, size, size));
  a.diagonal().array() += 3 * std::sqrt(size) + 3;  // past the semicircle's edge
  return a;
}

Matrix solved(const Matrix& a, const Matrix& b) { return a.llt().solve(b); }

// Rows with two categorical features, or none, and then dense ones.
struct RandomBlock {
  RandomBlock(Seeded& random, Index rows, const Shape& shape)
      : features(Matrix::Zero(rows, shape.size())), dense(random_matrix(random, padded(rows), shape.dense_size)) {
    block.rows = rows;
    block.first_dense = shape.coded_size;
    const Index edges[]{0, shape.coded_size / 2, shape.coded_size};
    for (std::size_t f = 0; f < shape.coded_features; ++f) {
      for (Index n = 0; n < rows; ++n) {
        indices[f][n] = edges[f] + random.below(edges[f + 1] - edges[f]);
        features(n, indices[f][n]) = values[f][n] = random.pick({0.0, 1.0, random.normal()});
      }
      block.coded.push_back({indices[f].data(), values[f].data()});
    }
    for (Index j = 0; j < shape.dense_size; ++j) block.dense.push_back({dense.col(j).data(), 0.5});
    features.rightCols(shape.dense_size) = dense.topRows(rows).array() - 0.5;
  }

  Matrix variances(const RowVariances& variance) const {
    RowValues found;
    variance(block, found);
    return Vector::Map(found.data(), features.rows());
  }

  Matrix features;
  Matrix dense;
  std::array<std::array<std::int32_t, block_rows>, 2> indices{};
  std::array<RowValues, 2> values{};
  FeatureBlock block;
};

// φᵀA⁻¹φ for each row φ.
Matrix quadratic_forms(const Matrix& a, const Matrix& rows) {
  return solved(a, rows.transpose()).transpose().cwiseProduct(rows).rowwise().sum();
}

TEST_CASE("Cholesky, at sizes on either side of its block edges") {
  Seeded random(1);
  for (const Index size : {1, 2, 11, 13, 47, 48, 49, 97, 119, 120, 121, 241, 367}) {
    INFO("size ", size);
    const Matrix a = random_precision(random, size);
    Matrix lower_only = a;
    lower_only.triangularView<Eigen::StrictlyUpper>().setConstant(1e9);
    const std::optional<Cholesky> factor = Cholesky::of(lower_only);
    REQUIRE(factor);
    const Eigen::LLT<Matrix> eigen(a);
    const Matrix lower = eigen.matrixL();
    const Matrix identity = Matrix::Identity(size, size);
    const Matrix inverse = factor->inverse_lower();
    const Matrix covariance = lower_gram(inverse, Context::serial());
    const Vector b = random_matrix(random, size);
    CHECK(mismatch(factor->lower(), lower) < 1e-13);
    CHECK(mismatch(inverse, eigen.matrixL().solve(identity)) < 1e-13);
    CHECK(mismatch(covariance, eigen.solve(identity)) < 1e-13);
    CHECK(mismatch(factor->matrix(), a) < 1e-13);
    CHECK(mismatch(factor->diagonal(), a.diagonal()) < 1e-13);
    CHECK(mismatch(a * factor->solve(b), b) < 1e-13);
    CHECK(mismatch(factor->times_lower(factor->times_upper(b)), a * b) < 1e-13);
    CHECK(factor->log_determinant() == doctest::Approx(2 * lower.diagonal().array().log().sum()).epsilon(1e-13));

    const Context threads{3};
    CHECK(mismatch(Cholesky::of(a, threads)->lower(), factor->lower()) == 0);
    CHECK(mismatch(factor->inverse_lower(threads), inverse) == 0);
    CHECK(mismatch(lower_gram(inverse, threads), covariance) == 0);
  }
}

TEST_CASE("Cholesky refuses what is not positive definite") {
  Seeded random(2);
  for (const Index size : {2, 130}) {
    for (const double last : {0.0, -1.0, double{NAN}, double{INFINITY}}) {
      Matrix a = random_precision(random, size);
      a(size - 1, size - 1) = last;
      CHECK(!Cholesky::of(a));
    }
  }
  CHECK(!Cholesky::of(Matrix::Constant(2, 2, 0.7)));
  CHECK(!Cholesky::from_root(Matrix{{1, 2}, {0, 1e-17}}));
}

TEST_CASE("a root built from rows keeps the digits that forming A loses") {
  constexpr double tiny = 1e-10;
  Matrix root = Matrix::Zero(2, 2);
  absorb_rows(root, Matrix{{1, 1}, {tiny, 0}});
  absorb_rows(root, Matrix{{0, tiny}});
  const std::optional<Cholesky> factor = Cholesky::from_root(root);
  REQUIRE(factor);
  CHECK(factor->log_determinant() == doctest::Approx(std::log(2 * tiny * tiny)).epsilon(1e-7));
  CHECK(factor->least_scaled_eigenvalue() / (tiny * tiny) == doctest::Approx(1).epsilon(0.01));
}

TEST_CASE("the variance of the log-odds, for coded and dense features") {
  Seeded random(3);
  for (const Shape& shape : {Shape{0, 1, 0}, Shape{0, 125, 0}, Shape{2, 1, 2}, Shape{9, 4, 2}, Shape{131, 7, 2}}) {
    const Matrix a = random_precision(random, shape.size());
    const auto variance = dense_covariance(Cholesky::of(a))->row_variances(shape, {2});
    for (const Index rows : {1, 25, 512}) {
      INFO(rows, " rows, ", shape.coded_size, " coded, ", shape.dense_size, " dense");
      const RandomBlock x(random, rows, shape);
      CHECK(mismatch(x.variances(*variance), quadratic_forms(a, x.features)) < 1e-13);
    }
  }
}

TEST_CASE("variances through a linear map") {
  Seeded random(4);
  const Matrix a = random_precision(random, 8);
  const SharedCovariance covariance = dense_covariance(Cholesky::of(a));
  Matrix map = Matrix::Zero(10, 8);
  map.topLeftCorner(7, 5) = random_matrix(random, 7, 5);
  map.bottomRightCorner(3, 3).setIdentity();
  const LinearMap sparse = map.sparseView();
  CHECK(mismatch(covariance->sds(sparse, {1}), quadratic_forms(a, map).cwiseSqrt()) < 1e-13);

  CHECK(mismatch(covariance->of(sparse, {1}), map * solved(a, map.transpose())) < 1e-13);
  const auto variance = covariance->row_variances({5, 3, 2}, {1}, &sparse);
  const RandomBlock x(random, 30, {7, 3, 2});
  CHECK(mismatch(x.variances(*variance), quadratic_forms(a, x.features * map)) < 1e-13);
}

}  // namespace
}  // namespace bayeslogit::testing
