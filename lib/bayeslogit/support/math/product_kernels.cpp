// Matrix products, which run at the speed of the multipliers. Operands are copied into panels that are read in
// order, and a tile of the result stays in registers while they stream past (Goto and van de Geijn's scheme).
#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "bayeslogit/support/math/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bayeslogit/support/math/product_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "bayeslogit/support/math/vector_array.hpp"

HWY_BEFORE_NAMESPACE();
namespace bayeslogit::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Real is double, or float for the norms that need only a few digits.
template <class Real>
using TagOf = hn::CappedTag<Real, 64 / sizeof(Real)>;
template <class Real>
constexpr std::size_t lanes_of = hn::MaxLanes(TagOf<Real>());
template <class Real>
constexpr std::size_t panel_width_of = std::max<std::size_t>(lanes_of<Real>, 4);

using Vector = hn::Vec<TagOf<double>>;
constexpr TagOf<double> d;
constexpr std::size_t lanes = lanes_of<double>;
// A tile's sums and operands fill most of the registers: 12 and 4 of 16, or 24 and 4 of AVX-512's 32.
constexpr std::size_t panel_width = panel_width_of<double>;
constexpr std::size_t tile_columns = panel_width;
constexpr std::size_t tile_vectors = 3;
constexpr std::size_t triangle_columns = 4;             // to which the caller pads a triangle
constexpr std::size_t most_depth = 2048 / panel_width;  // a panel stays in the L1 cache
constexpr std::size_t band_rows = 15 * panel_width;     // and a band of panels in L2

constexpr std::size_t round_up(std::size_t n, std::size_t step) { return (n + step - 1) / step * step; }

// A matrix cut into panels of `width` rows, each stored column after column.
template <class Real>
class PanelsOf {
 public:
  static constexpr std::size_t width = panel_width_of<Real>;

  void resize(std::size_t rows, std::size_t depth) {
    depth_ = depth;
    const std::size_t size = round_up(rows, width) * depth;
    storage_.resize(std::max(storage_.size(), size + 64 / sizeof(Real)));
    void* start = storage_.data();
    std::size_t room = storage_.size() * sizeof(Real);
    data_ = static_cast<Real*>(std::align(64, size * sizeof(Real), start, room));
  }
  std::size_t depth() const { return depth_; }
  Real* row(std::size_t i) const { return data_ + i / width * width * depth_ + i % width; }

 private:
  std::vector<Real> storage_;
  Real* data_ = nullptr;
  std::size_t depth_ = 0;
};
using Panels = PanelsOf<double>;

template <class Real, std::size_t vectors, std::size_t columns>
using Tile = VectorArray<VectorArray<hn::Vec<TagOf<Real>>, vectors>, columns>;

// Σk a(i.., k)·b(j, k), where b(j, k) is b[j·b_row_step + k·b_depth_step].
template <std::size_t vectors, std::size_t columns, std::size_t b_depth_step, class Real>
HWY_INLINE Tile<Real, vectors, columns> multiply(const PanelsOf<Real>& a, std::size_t i, const Real* b,
                                                 std::size_t b_row_step, std::size_t depth) {
  const TagOf<Real> tag;
  Tile<Real, vectors, columns> sums;
  std::array<const Real*, vectors> rows;
  for (std::size_t v = 0; v < vectors; ++v) {
    rows[v] = a.row(i + v * lanes_of<Real>);
#pragma GCC unroll 8
    for (auto& column : sums) column[v] = hn::Zero(tag);
  }
#pragma GCC unroll 4
  for (std::size_t k = 0; k < depth; ++k) {
    VectorArray<hn::Vec<TagOf<Real>>, vectors> left;
    for (std::size_t v = 0; v < vectors; ++v) left[v] = hn::Load(tag, rows[v] + k * panel_width_of<Real>);
#pragma GCC unroll 8
    for (std::size_t j = 0; j < columns; ++j) {
      const auto right = hn::Set(tag, b[j * b_row_step + k * b_depth_step]);
      for (std::size_t v = 0; v < vectors; ++v) sums[j][v] = hn::MulAdd(left[v], right, sums[j][v]);
    }
  }
  return sums;
}

struct Target {
  double* data;
  std::size_t stride;
  std::size_t rows;
  std::size_t columns;
  double scale;
};

template <std::size_t vectors>
HWY_NOINLINE void add_whole_tile(const Panels& a, std::size_t i, const double* b, double scale, double* corner,
                                 std::size_t stride) {
#pragma GCC unroll 8
  for (std::size_t c = 0; c < tile_columns; ++c) {
    __builtin_prefetch(corner + c * stride);
    __builtin_prefetch(corner + c * stride + vectors * lanes - 1);
  }
  const auto sums = multiply<vectors, tile_columns, panel_width>(a, i, b, 1, a.depth());
#pragma GCC unroll 8
  for (std::size_t c = 0; c < tile_columns; ++c) {
    for (std::size_t v = 0; v < vectors; ++v) {
      double* at = corner + c * stride + v * lanes;
      hn::StoreU(hn::MulAdd(sums[c][v], hn::Set(d, scale), hn::LoadU(d, at)), d, at);
    }
  }
}

template <std::size_t vectors>
void add_tile(const Panels& a, std::size_t i, const Panels& b, std::size_t j, const Target& out) {
  constexpr std::size_t height = vectors * lanes;
  double* corner = out.data + j * out.stride + i;
  const std::size_t rows = std::min(height, out.rows - i);
  const std::size_t columns = std::min(tile_columns, out.columns - j);
  if (rows == height && columns == tile_columns)
    return add_whole_tile<vectors>(a, i, b.row(j), out.scale, corner, out.stride);
  // A tile on the edge goes through a copy, so that its rounding is that of any other.
  std::array<double, tile_columns * height> edge{};
  for (std::size_t c = 0; c < columns; ++c) std::copy_n(corner + c * out.stride, rows, &edge[c * height]);
  add_whole_tile<vectors>(a, i, b.row(j), out.scale, edge.data(), height);
  for (std::size_t c = 0; c < columns; ++c) std::copy_n(&edge[c * height], rows, corner + c * out.stride);
}

void add_panel_product(const Panels& a, const Panels& b, const Target& out, bool lower_only) {
  for (std::size_t band = 0; band < out.rows; band += band_rows) {
    const std::size_t end = round_up(std::min(band + band_rows, out.rows), lanes);
    for (std::size_t j = 0; j < (lower_only ? std::min(end, out.columns) : out.columns); j += tile_columns) {
      std::size_t i = lower_only ? std::max(band, j - j % lanes) : band;
      for (; i + tile_vectors * lanes <= end; i += tile_vectors * lanes) add_tile<tile_vectors>(a, i, b, j, out);
      if (end - i == 2 * lanes) add_tile<2>(a, i, b, j, out);
      if (end - i == lanes) add_tile<1>(a, i, b, j, out);
    }
  }
}

// Turns four rows of `lanes` entries into `lanes` columns of a panel.
HWY_INLINE void store_transposed(const VectorArray<Vector, 4>& rows, double* place) {
  if constexpr (panel_width == 4) {
    hn::StoreInterleaved4(rows[0], rows[1], rows[2], rows[3], d, place);
  } else {
    std::array<double, 4 * lanes> columns;
    hn::StoreInterleaved4(rows[0], rows[1], rows[2], rows[3], d, columns.data());
    for (std::size_t k = 0; k < lanes; ++k) std::copy_n(&columns[4 * k], 4, place + k * panel_width);
  }
}

void pack(const Strided& matrix, std::size_t first_column, std::size_t depth, Panels& panels) {
  panels.resize(matrix.rows, depth);
  const double* start = matrix.data + first_column * matrix.column_step;
  const std::size_t whole = matrix.rows / panel_width * panel_width;
  std::size_t packed_depth = 0;
  if (matrix.row_step == 1) {
    for (; packed_depth < depth; ++packed_depth) {
      const double* column = start + packed_depth * matrix.column_step;
      for (std::size_t i = 0; i < whole; i += lanes) {
        hn::Store(hn::LoadU(d, column + i), d, panels.row(i) + packed_depth * panel_width);
      }
    }
  } else if (matrix.column_step == 1) {
    packed_depth = depth / lanes * lanes;
    for (std::size_t i = 0; i < whole; i += 4) {
      for (std::size_t k = 0; k < packed_depth; k += lanes) {
        VectorArray<Vector, 4> rows;
        for (std::size_t r = 0; r < 4; ++r) rows[r] = hn::LoadU(d, start + (i + r) * matrix.row_step + k);
        store_transposed(rows, panels.row(i) + k * panel_width);
      }
    }
  }
  for (std::size_t i = 0; i < round_up(matrix.rows, panel_width); ++i) {
    double* row = panels.row(i);
    for (std::size_t k = i < whole ? packed_depth : 0; k < depth; ++k) {
      row[k * panel_width] = i < matrix.rows ? start[i * matrix.row_step + k * matrix.column_step] : 0;
    }
  }
}

void add_product(double scale, const Strided& a, const Strided& b, double* out, std::size_t out_stride) {
  thread_local Panels left;
  thread_local Panels right;
  for (std::size_t k = 0; k < a.columns; k += most_depth) {
    const std::size_t depth = std::min(most_depth, a.columns - k);
    pack(b, k, depth, right);
    for (std::size_t i = 0; i < a.rows; i += band_rows) {
      Strided band = a;
      band.data += i * a.row_step;
      band.rows = std::min(band_rows, a.rows - i);
      pack(band, k, depth, left);
      add_panel_product(left, right, {out + i, out_stride, band.rows, b.rows, scale}, false);
    }
  }
}

void add_gram(Columns columns, const double* weights, std::size_t rows, double* out, std::size_t out_stride) {
  thread_local Panels panels;
  std::array<double, most_depth> roots;
  for (std::size_t first = 0; first < rows; first += most_depth) {
    const std::size_t depth = round_up(std::min(most_depth, rows - first), lanes);
    for (std::size_t k = 0; k < depth; k += lanes)
      hn::StoreU(hn::Sqrt(hn::LoadU(d, weights + first + k)), d, &roots[k]);
    panels.resize(columns.size(), depth);
    for (std::size_t j = 0; j < round_up(columns.size(), panel_width); j += 4) {
      // The last column stands in for those past it, whose products are never stored.
      std::array<Column, 4> four;
      for (std::size_t c = 0; c < 4; ++c) four[c] = columns[std::min(j + c, columns.size() - 1)];
      double* panel = panels.row(j);
      for (std::size_t k = 0; k < depth; k += lanes) {
        VectorArray<Vector, 4> scaled;
        for (std::size_t c = 0; c < 4; ++c) {
          const Vector centred = hn::Sub(hn::LoadU(d, four[c].values + first + k), hn::Set(d, four[c].centre));
          scaled[c] = hn::Mul(centred, hn::LoadU(d, &roots[k]));
        }
        store_transposed(scaled, panel + k * panel_width);
      }
    }
    add_panel_product(panels, panels, {out, out_stride, columns.size(), columns.size(), 1.0}, true);
  }
}

template <std::size_t vectors, class Real>
HWY_NOINLINE void add_norms_tile(const PanelsOf<Real>& features, std::size_t i, const Real* triangle, std::size_t j,
                                 const Real* shift, std::size_t shift_stride, Real* out) {
  const TagOf<Real> tag;
  const std::size_t size = features.depth();
  const auto sums = multiply<vectors, triangle_columns, 1>(features, i, triangle + j * size, size,
                                                           std::min(j + triangle_columns, size));
  for (std::size_t v = 0; v < vectors; ++v, i += lanes_of<Real>) {
    auto norm = hn::LoadU(tag, out + i);
    for (std::size_t c = 0; c < triangle_columns; ++c) {
      auto entry = sums[c][v];
      if (shift) entry = hn::Add(entry, hn::LoadU(tag, shift + (j + c) * shift_stride + i));
      norm = hn::MulAdd(entry, entry, norm);
    }
    hn::StoreU(norm, tag, out + i);
  }
}

HWY_INLINE void store(Vector values, double* place) { hn::Store(values, d, place); }
HWY_INLINE void store(Vector values, float* place) {
  const hn::Rebind<float, TagOf<double>> narrow;
  hn::Store(hn::DemoteTo(narrow, values), narrow, place);
}

template <class Real>
HWY_INLINE void add_norms(Columns columns, const Real* triangle, const Real* shift, std::size_t rows, double* out) {
  thread_local PanelsOf<Real> features;
  constexpr std::size_t band = tile_vectors * 64 / sizeof(Real);
  constexpr std::size_t tile_rows = tile_vectors * lanes_of<Real>;
  const std::size_t stride = round_up(rows, 8);
  for (std::size_t first = 0; first < stride; first += band) {
    const std::size_t count = std::min(band, stride - first);
    features.resize(count, columns.size());
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const auto [values, centre] = columns[k];
      for (std::size_t i = 0; i < count; i += lanes)
        store(hn::Sub(hn::LoadU(d, values + first + i), hn::Set(d, centre)), features.row(i) + k * features.width);
    }
    const Real* band_shift = shift ? shift + first : nullptr;
    std::array<Real, band> norms{};
    for (std::size_t j = 0; j < columns.size(); j += triangle_columns) {
      std::size_t i = 0;
      for (; i + tile_rows <= count; i += tile_rows)
        add_norms_tile<tile_vectors>(features, i, triangle, j, band_shift, stride, norms.data());
      for (; i < count; i += lanes_of<Real>)
        add_norms_tile<1>(features, i, triangle, j, band_shift, stride, norms.data());
    }
    for (std::size_t i = 0; i < count; ++i) out[first + i] += norms[i];
  }
}

void add_squared_norms(Columns columns, const double* triangle, const double* shift, std::size_t rows, double* out) {
  add_norms(columns, triangle, shift, rows, out);
}

void add_rough_squared_norms(Columns columns, const float* triangle, std::size_t rows, double* out) {
  add_norms<float>(columns, triangle, nullptr, rows, out);
}

}  // namespace bayeslogit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "bayeslogit/support/math/dispatch.hpp"

namespace bayeslogit::kernels {

void add_product(double scale, const Strided& a, const Strided& b, double* out, std::size_t out_stride) {
  BEST_VERSION(add_product)(scale, a, b, out, out_stride);
}

void add_gram(Columns columns, const double* weights, std::size_t rows, double* out, std::size_t out_stride) {
  BEST_VERSION(add_gram)(columns, weights, rows, out, out_stride);
}

void add_squared_norms(Columns columns, const double* triangle, const double* shift, std::size_t rows, double* out) {
  BEST_VERSION(add_squared_norms)(columns, triangle, shift, rows, out);
}

void add_rough_squared_norms(Columns columns, const float* triangle, std::size_t rows, double* out) {
  BEST_VERSION(add_rough_squared_norms)(columns, triangle, rows, out);
}

}  // namespace bayeslogit::kernels
#endif
