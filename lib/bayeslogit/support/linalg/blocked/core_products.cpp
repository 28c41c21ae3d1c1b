#include "bayeslogit/support/linalg/blocked/core_products.hpp"

#include <algorithm>

namespace bayeslogit {
namespace {

struct CorePart {
  Index first;
  Index end;
};

// A column that fills much of the core is quicker as part of a dense product. Calls sparse(part) for each other column,
// and dense(parts, matrix) for each batch of those.
template <class Sparse, class Dense>
void for_each_core_part(const BlockedPattern& pattern, const Vector& values, const Sparse& sparse, const Dense& dense) {
  constexpr std::size_t batch_size = 192;
  const Index core_start = pattern.core_start();
  std::vector<CorePart> batch;
  Matrix columns;
  const auto flush = [&] {
    columns.setZero(pattern.core_size(), std::ssize(batch));
    for (Index j = 0; j < columns.cols(); ++j) {
      for (Index k = batch[j].first; k < batch[j].end; ++k) columns(pattern.rows[k] - core_start, j) = values[k];
    }
    dense(batch, columns);
    batch.clear();
  };
  for (Index c = 0; c < core_start; ++c) {
    CorePart part{pattern.starts[c] + 1, pattern.starts[c + 1]};
    while (part.first < part.end && pattern.rows[part.first] < core_start) ++part.first;
    if (4 * (part.end - part.first) < pattern.core_size() + 8) {
      sparse(part);
    } else {
      batch.push_back(part);
      if (batch.size() == batch_size) flush();
    }
  }
  if (!batch.empty()) flush();
}

}  // namespace

void add_core_outer_products(const BlockedPattern& pattern, const Vector& values, double scale, Matrix& core) {
  const std::int32_t* const rows = pattern.rows.data();
  const Index core_start = pattern.core_start();
  const auto sparse = [&](CorePart part) {
    for (Index a = part.first; a < part.end; ++a) {
      double* const column = core.col(rows[a] - core_start).data();
      const double factor = scale * values[a];
      for (Index b = a; b < part.end; ++b) column[rows[b] - core_start] += factor * values[b];
    }
  };
  for_each_core_part(pattern, values, sparse, [&](const auto&, const Matrix& columns) {
    add_product(core, scale, columns, columns.transpose());
  });
}

Vector multiply_by_core(const BlockedPattern& pattern, const Vector& values, const Matrix& core) {
  const std::int32_t* const rows = pattern.rows.data();
  const Index core_start = pattern.core_start();
  Vector out = Vector::Zero(values.size());
  const auto sparse = [&](CorePart part) {
    for (Index a = part.first; a < part.end; ++a) {
      const double* const column = core.col(rows[a] - core_start).data();
      const double own = values[a];
      double sum = column[rows[a] - core_start] * own;
      for (Index b = a + 1; b < part.end; ++b) {
        const double entry = column[rows[b] - core_start];
        sum += entry * values[b];
        out[b] += entry * own;
      }
      out[a] += sum;
    }
  };
  const auto dense = [&](const std::vector<CorePart>& batch, const Matrix& columns) {
    const Matrix images = product(core, columns);
    for (Index j = 0; j < columns.cols(); ++j) {
      for (Index k = batch[j].first; k < batch[j].end; ++k) out[k] = images(rows[k] - core_start, j);
    }
  };
  for_each_core_part(pattern, values, sparse, dense);
  return out;
}

const Matrix& dense_features_by_row(const FeatureBlock& block) {
  thread_local Matrix features;
  features.resize(std::ssize(block.dense), block_rows);
  for (Index j = 0; j < features.rows(); ++j) {
    const auto [values, centre] = block.dense[j];
    for (std::size_t n = 0; n < block.rows; ++n) features(j, static_cast<Index>(n)) = values[n] - centre;
  }
  return features;
}

}  // namespace bayeslogit
