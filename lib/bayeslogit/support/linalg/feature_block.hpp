// Some rows of the design matrix Φ. Categorical terms are held as codes, never as one-hot columns.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "bayeslogit/support/math/kernels.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit {

// One number for each row of a block. It is aligned so that no vector of it straddles two cache lines.
struct alignas(64) RowValues : std::array<double, block_rows> {};

// A categorical term: row n has value[n] at coefficient index[n], and 0 at the term's other coefficients.
// At a reference level the value is 0 too.
struct CodedFeature {
  const std::int32_t* index = nullptr;
  const double* value = nullptr;
};

// Row n has 1 at coefficient first + codes[n]. See one_hot_rows.hpp.
struct OneHotFeature {
  const std::int32_t* codes = nullptr;
  std::ptrdiff_t first = 0;
};

// The coded features' coefficients come first, in ascending ranges; then one for each dense column.
struct Shape {
  std::ptrdiff_t coded_size = 0;
  std::ptrdiff_t dense_size = 0;
  std::size_t coded_features = 0;

  // An outcome with classes has more weights than features. Either each feature has one weight for each of several
  // linear predictors, side by side, or some thresholds follow the features' weights.
  std::ptrdiff_t predictors = 1;
  std::ptrdiff_t thresholds = 0;
  double outcome_cycles = 0;  // what a row's likelihood costs beyond that of a binary outcome

  std::ptrdiff_t features() const { return coded_size + dense_size; }
  std::ptrdiff_t size() const { return features() * predictors + thresholds; }
};

// Every array is padded.
struct FeatureBlock {
  std::size_t rows = 0;
  std::vector<CodedFeature> coded;
  std::vector<kernels::Column> dense;
  std::ptrdiff_t first_dense = 0;       // the coefficient of the first dense column
  std::span<const std::byte> upcoming;  // the memory from which the next block will be made, if that is known
  std::vector<OneHotFeature> one_hot;

  Shape shape() const { return {first_dense, std::ssize(dense), coded.size()}; }
};

}  // namespace bayeslogit
