#include "bayeslogit/support/linalg/products.hpp"

#include <algorithm>
#include <utility>

#include "bayeslogit/support/linalg/coded_loops.hpp"

namespace bayeslogit {
namespace {

// Work on coded features leaves the memory idle, so it asks for the next block meanwhile, a little with each row. A
// pass first multiplies and then adds the transposed product, so each of those takes one half.
class Lookahead {
 public:
  Lookahead(const FeatureBlock& block, std::size_t half)
      : next_(block.upcoming.data() + half * (block.upcoming.size() / 2)),
        step_(block.upcoming.size() / 2 /
              std::max<std::size_t>(block.rows * ((block.coded.size() + 3) / 4 + (block.one_hot.size() + 3) / 4), 1)) {}

  void advance() { __builtin_prefetch(std::exchange(next_, next_ + step_), 0, 2); }

 private:
  const std::byte* next_;
  std::size_t step_;
};

// A feature with one coefficient, as of a factor with two levels, goes to `whole` as a plain column. The others take
// turns within a row, four at a time, so that a common level does not wait for its own last addition.
template <class Whole, class Visit>
void for_coded_features(const FeatureBlock& block, const Whole& whole, const Visit& visit) {
  thread_local std::vector<CodedFeature> others;
  others.clear();
  for (const CodedFeature& feature : block.coded) {
    if (block.rows > 0 && std::equal(feature.index + 1, feature.index + block.rows, feature.index)) {
      whole(feature.index[0], Vector::Map(feature.value, static_cast<Index>(block.rows)));
    } else {
      others.push_back(feature);
    }
  }
  in_fours<CodedFeature>(others, visit);
}

// For each row, the column of the sum that belongs to its level.
using LevelColumns = std::array<double*, block_rows>;

// The dense columns from `j` on, so many at a time. Returns where it stopped.
template <int count>
Index add_dense_entries(const LevelColumns& columns, const RowValues& weighted, const Matrix& dense_rows,
                        const FeatureBlock& block, Index j) {
  using Entries = Eigen::Array<double, count, 1>;
  for (const Index step = dense_rows.rows(); j + count <= step; j += count) {
    const Index place = block.first_dense + j;
    const double* row = dense_rows.data() + j;
    for (std::size_t n = 0, rows = block.rows; n < rows; ++n, row += step) {
      Entries::Map(columns[n] + place) += weighted[n] * Entries::Map(row);
    }
  }
  return j;
}

}  // namespace

void multiply(const FeatureBlock& block, const double* w, RowValues& out) {
  std::fill_n(out.begin(), padded(block.rows), 0.0);
  const auto whole = [&](Index j, const auto& values) { Vector::Map(out.data(), values.size()) += w[j] * values; };
  Lookahead ahead(block, 0);
  for_coded_features(block, whole, [&](const auto features) {
    for (std::size_t n = 0; n < block.rows; ++n, ahead.advance()) {
      double sum = out[n];
      for (const CodedFeature& feature : features) sum += feature.value[n] * w[feature.index[n]];
      out[n] = sum;
    }
  });
  in_fours<OneHotFeature>(block.one_hot, [&](const auto features) {
    for (std::size_t n = 0; n < block.rows; ++n, ahead.advance()) {
      double sum = out[n];
      for (const OneHotFeature& feature : features) sum += (w + feature.first)[feature.codes[n]];
      out[n] = sum;
    }
  });
  kernels::add_linear(block.dense, w + block.first_dense, block.rows, out.data());
}

void add_transposed(const FeatureBlock& block, const RowValues& v, double* sum) {
  const auto whole = [&](Index j, const auto& values) { sum[j] += values.dot(Vector::Map(v.data(), values.size())); };
  Lookahead ahead(block, 1);
  for_coded_features(block, whole, [&](const auto features) {
    for (std::size_t n = 0; n < block.rows; ++n, ahead.advance()) {
      const double factor = v[n];
      for (const CodedFeature& feature : features) sum[feature.index[n]] += feature.value[n] * factor;
    }
  });
  in_fours<OneHotFeature>(block.one_hot, [&](const auto features) {
    for (std::size_t n = 0; n < block.rows; ++n, ahead.advance()) {
      const double factor = v[n];
      for (const OneHotFeature& feature : features) (sum + feature.first)[feature.codes[n]] += factor;
    }
  });
  kernels::add_dots(block.dense, v.data(), block.rows, sum + block.first_dense);
}

bool is_cheaper_dense(const Shape& shape) {
  return shape.coded_features >= 6 && shape.coded_size <= 4 * static_cast<Index>(shape.coded_features);
}

const Matrix& dense_coded_part(const FeatureBlock& block) {
  thread_local Matrix columns;
  columns.setZero(padded(block.rows), block.first_dense);
  for (const CodedFeature& feature : block.coded) {
    for (std::size_t n = 0; n < block.rows; ++n) columns(n, feature.index[n]) = feature.value[n];
  }
  return columns;
}

void add_outer_products(const FeatureBlock& block, const RowValues& weights, Matrix& sum) {
  const Index first = block.first_dense;
  const Index dense = std::ssize(block.dense);
  if (is_cheaper_dense(block.shape())) {
    const Matrix& coded = dense_coded_part(block);
    std::vector<kernels::Column> all(first);
    for (Index j = 0; j < first; ++j) all[j].values = coded.col(j).data();
    all.insert(all.end(), block.dense.begin(), block.dense.end());
    return kernels::add_gram(all, weights.data(), block.rows, sum.data(), sum.rows());
  }
  if (dense > 0) kernels::add_gram(block.dense, weights.data(), block.rows, &sum(first, first), sum.rows());
  if (block.coded.empty()) return;

  thread_local Matrix dense_rows;
  dense_rows.resize(dense, block_rows);
  for (Index j = 0; j < dense; ++j) {
    for (std::size_t n = 0; n < block.rows; ++n) dense_rows(j, n) = block.dense[j].values[n] - block.dense[j].centre;
  }
  RowValues weighted;
  LevelColumns columns;
  for (auto feature = block.coded.begin(); feature != block.coded.end(); ++feature) {
    for (std::size_t n = 0; n < block.rows; ++n) {
      weighted[n] = weights[n] * feature->value[n];
      columns[n] = sum.col(feature->index[n]).data();
    }
    for_entries_in(columns, {feature, block.coded.end()}, block.rows, [&](std::size_t n, const auto& others) {
      const double weight = weighted[n];
      for (const CodedFeature& other : others) columns[n][other.index[n]] += weight * other.value[n];
    });
    Index j = add_dense_entries<6>(columns, weighted, dense_rows, block, 0);
    j = add_dense_entries<2>(columns, weighted, dense_rows, block, j);
    add_dense_entries<1>(columns, weighted, dense_rows, block, j);
  }
}

Matrix design_matrix(const FeatureBlock& block) {
  const auto rows = static_cast<Index>(block.rows);
  const Shape shape = block.shape();
  Matrix matrix = Matrix::Zero(rows, shape.size());
  for (const CodedFeature& feature : block.coded) {
    for (Index n = 0; n < rows; ++n) matrix(n, feature.index[n]) += feature.value[n];
  }
  for (Index j = 0; j < shape.dense_size; ++j) {
    matrix.col(shape.coded_size + j) = Eigen::ArrayXd::Map(block.dense[j].values, rows) - block.dense[j].centre;
  }
  return matrix;
}

double gradient_cost(const Shape& shape) {
  return (20.0 + 2.0 * shape.dense_size + 6.0 * shape.coded_features) * shape.predictors + shape.outcome_cycles;
}

double hessian_cost(const Shape& shape) {
  const bool as_dense = is_cheaper_dense(shape);
  const auto dense = static_cast<double>((as_dense ? shape.features() : shape.dense_size) + shape.thresholds);
  const auto coded = static_cast<double>(as_dense ? 0 : shape.coded_features);
  const double class_pairs = static_cast<double>(shape.predictors * (shape.predictors + 1)) / 2;
  return gradient_cost(shape) + class_pairs * (dense * (1 + dense / 14) + coded * (2 * coded + dense)) +
         shape.outcome_cycles * dense / 8;
}

}  // namespace bayeslogit
