#include "bayeslogit/support/math/link_kernels.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bayeslogit/support/math/link_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "bayeslogit/support/math/vector_array.hpp"

HWY_BEFORE_NAMESPACE();
namespace bayeslogit::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Tag>;
constexpr Tag d;
constexpr std::size_t lanes = hn::MaxLanes(d);

// The highest power comes first.
template <std::size_t count>
HWY_INLINE Vector polynomial(const std::array<double, count>& coefficients, Vector x) {
  Vector sum = hn::Set(d, coefficients[0]);
#pragma GCC unroll 20
  for (std::size_t i = 1; i < count; ++i) sum = hn::MulAdd(sum, x, hn::Set(d, coefficients[i]));
  return sum;
}

// Highway's Exp holds down to −708.
HWY_INLINE Vector exp_or_zero(Vector a) {
  const auto in_range = hn::Gt(a, hn::Set(d, -708.0));
  return hn::IfThenElseZero(in_range, hn::Exp(d, hn::IfThenElseZero(in_range, a)));
}

// (x + 4)·exp(x²/2)·Φ(−x) in t = (x − 4) / (x + 4). This least-squares fit is within 4e-15 of it for 0 ≤ x ≤ 39.
constexpr std::array<double, 19> scaled_normal_tail{
    -4.0603841426798815e-08, -1.0624634439520619e-07, 2.2287061114325225e-07, 9.53224812137664e-07,
    -6.002392693254623e-07,  -5.8681344542126904e-06, 7.065897406667808e-07,  3.512102354651912e-05,
    -1.9064065490469794e-06, -0.00023108838309221928, 0.0001333441718606331,  0.001630817383082135,
    -0.0034796923707548296,  -0.007540188870531982,   0.06039657489183604,    -0.18652185796359572,
    0.3871374007421896,      -0.6078966419718448,     0.7552851304157516};

// (1 − exp(−x)) / x, to the last digit for x < 1/32.
constexpr std::array hazard_series{-1.0 / 40320, 1.0 / 5040, -1.0 / 720, 1.0 / 120, -1.0 / 24, 1.0 / 6, -0.5, 1.0};

constexpr double normal_peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

// Φ′(x) / Φ(−x) − x, by its asymptotic series, which serves from here on.
constexpr double far_out = 30;
HWY_INLINE Vector far_excess(Vector x) {
  constexpr std::array series{-8162.0, 706.0, -74.0, 10.0, -2.0, 1.0};
  const Vector inverse = hn::Div(hn::Set(d, 1.0), x);
  return hn::Mul(inverse, polynomial(series, hn::Mul(inverse, inverse)));
}

// exp(x²/2)·Φ(−x), for x ≥ 0.
HWY_INLINE Vector normal_tail_ratio(Vector x) {
  const Vector four = hn::Set(d, 4.0);
  const Vector inverse = hn::Div(hn::Set(d, 1.0), hn::Add(x, four));
  const Vector ratio = hn::Mul(inverse, polynomial(scaled_normal_tail, hn::Mul(hn::Sub(x, four), inverse)));
  const auto is_far = hn::Gt(x, hn::Set(d, far_out));
  if (hn::AllFalse(d, is_far)) return ratio;
  return hn::IfThenElse(is_far, hn::Div(hn::Set(d, normal_peak), hn::Add(x, far_excess(x))), ratio);
}

HWY_INLINE void store_if_wanted(Vector values, double* out, std::size_t n) {
  if (out) hn::StoreU(values, d, out + n);
}

// What rounding took from 1 − small. Its logarithm lacks as much.
HWY_INLINE Vector lost_from(Vector rounded, Vector small) { return hn::Sub(hn::Sub(hn::Set(d, 1.0), rounded), small); }

// The log likelihood l of one trial, with l′, −l″ and −l‴ in the direction in which it rises.
struct Trial {
  Vector value;
  Vector slope;
  Vector weight;
  Vector third;
};

struct Trials {
  Trial event;
  Trial non_event;
};

HWY_INLINE Trial either(hn::Mask<Tag> mask, const Trial& yes, const Trial& no) {
  return {hn::IfThenElse(mask, yes.value, no.value), hn::IfThenElse(mask, yes.slope, no.slope),
          hn::IfThenElse(mask, yes.weight, no.weight), hn::IfThenElse(mask, yes.third, no.third)};
}

// Under both links the weight is s·e, for the slope s and an excess e whose own slope is `rise` − s·e.
HWY_INLINE Trial trial_of(Vector value, Vector slope, Vector excess, Vector rise) {
  const Vector weight = hn::Mul(slope, excess);
  return {value, slope, weight, hn::MulSub(slope, hn::Sub(rise, weight), hn::Mul(weight, excess))};
}

// ln Φ(b) has the slope s = Φ′/Φ and the excess s + b.
HWY_INLINE Trials probit_trials(Vector a) {
  const Vector one = hn::Set(d, 1.0);
  const Vector peak = hn::Set(d, normal_peak);
  const Vector x = hn::Min(hn::Abs(a), hn::Set(d, 1e150));
  const Vector exponent = hn::Mul(hn::Mul(x, x), hn::Set(d, -0.5));
  const Vector decay = exp_or_zero(exponent);
  const Vector ratio = normal_tail_ratio(x);
  const Vector steep = hn::Div(peak, ratio);
  Trial unlikely = trial_of(hn::Add(hn::Log(d, ratio), exponent), steep, hn::Sub(steep, x), one);
  if (const auto is_far = hn::Gt(x, hn::Set(d, far_out)); !hn::AllFalse(d, is_far)) {
    constexpr std::array third_series{4144.0, -300.0, 24.0, -2.0,
                                      0.0};  // minus the excess's second derivative, times x
    const Vector third = hn::Div(polynomial(third_series, hn::Div(one, hn::Mul(x, x))), x);
    unlikely = either(is_far, {unlikely.value, steep, hn::Mul(steep, far_excess(x)), third}, unlikely);
  }
  const Vector small = hn::Mul(ratio, decay);
  const Vector large = hn::Sub(one, small);
  const Vector gentle = hn::Div(hn::Mul(peak, decay), large);
  const Trial likely = trial_of(hn::Add(hn::Log(d, large), lost_from(large, small)), gentle, hn::Add(gentle, x), one);
  const auto positive = hn::Gt(a, hn::Zero(d));
  return {either(positive, likely, unlikely), either(positive, unlikely, likely)};
}

// With the hazard x = exp(a), an event has the slope s = x·exp(−x) / y and the excess x + s − 1. The bound on a keeps
// sums finite.
HWY_INLINE Trials cloglog_trials(Vector a) {
  constexpr std::array excess_series{1.0 / 30240, 0.0, -1.0 / 720, 0.0, 1.0 / 12, 0.5, 0.0};
  const Vector one = hn::Set(d, 1.0);
  const Vector x = exp_or_zero(hn::Min(a, hn::Set(d, 600.0)));
  const Vector survival = exp_or_zero(hn::Neg(x));
  const auto is_small = hn::Lt(x, hn::Set(d, 1.0 / 32));
  const Vector small_x = hn::IfThenElseZero(is_small, x);
  const Vector y = hn::Sub(one, survival);
  const Vector factor = hn::IfThenElse(is_small, polynomial(hazard_series, small_x), y);  // y / x, or y
  const Vector slope = hn::Div(hn::IfThenElse(is_small, survival, hn::Mul(x, survival)), factor);
  const Vector excess = hn::IfThenElse(is_small, polynomial(excess_series, small_x), hn::Sub(hn::Add(x, slope), one));
  const Vector value = hn::Add(hn::Log(d, factor), hn::IfThenElse(is_small, a, lost_from(y, survival)));
  return {trial_of(value, slope, excess, x), {hn::Neg(x), x, x, hn::Neg(x)}};
}

template <Trials (*trials_at)(Vector)>
HWY_INLINE double sum_terms(const double* a, const Outcomes& outcomes, const RowTerms& out) {
  Vector sum = hn::Zero(d);
  for (std::size_t n = 0; n < (outcomes.rows + 7) / 8 * 8; n += lanes) {
    const auto [yes, no] = trials_at(hn::LoadU(d, a + n));
    const Vector events = hn::LoadU(d, outcomes.events + n);
    const Vector others = hn::Sub(hn::LoadU(d, outcomes.trials + n), events);
    const Vector value = hn::MulAdd(events, yes.value, hn::Mul(others, no.value));
    sum = hn::Add(sum, value);
    store_if_wanted(value, out.values, n);
    store_if_wanted(hn::MulSub(events, yes.slope, hn::Mul(others, no.slope)), out.scores, n);
    store_if_wanted(hn::MulAdd(events, yes.weight, hn::Mul(others, no.weight)), out.weights, n);
    store_if_wanted(hn::MulSub(events, yes.third, hn::Mul(others, no.third)), out.thirds, n);
  }
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

using Stencil = std::array<double, stencil>;

// Lagrange's polynomials for the nodes −3.5, −2.5, …, 3.5. Entry [j][i] is the coefficient of δʲ in that of node i.
constexpr std::array<Stencil, stencil> lagrange = [] {
  std::array<Stencil, stencil> powers{};
  for (std::size_t i = 0; i < stencil; ++i) {
    powers[0][i] = 1;
    for (std::size_t other = 0; other < stencil; ++other) {
      const double node = static_cast<double>(other) - 3.5;
      const double gap = static_cast<double>(i) - static_cast<double>(other);
      for (std::size_t j = stencil; other != i && j-- > 0;)
        powers[j][i] = ((j > 0 ? powers[j - 1][i] : 0) - node * powers[j][i]) / gap;
    }
  }
  return powers;
}();

// Each node's share of some points in one cell, from their Σ weight·δʲ. δ is measured from the middle of the cell.
HWY_INLINE void shares_of_nodes(const double* moments, double* shares) {
  VectorArray<Vector, stencil / lanes> sums;
  for (Vector& sum : sums) sum = hn::Zero(d);
#pragma GCC unroll 8
  for (std::size_t j = 0; j < stencil; ++j) {
    for (std::size_t i = 0; i < stencil; i += lanes)
      sums[i / lanes] = hn::MulAdd(hn::Set(d, moments[j]), hn::LoadU(d, &lagrange[j][i]), sums[i / lanes]);
  }
  for (std::size_t i = 0; i < stencil; i += lanes) hn::StoreU(sums[i / lanes], d, shares + i);
}

}  // namespace

void normal_cdfs(const double* a, std::size_t rows, double* y, double* complement) {
  const Vector one = hn::Set(d, 1.0);
  for (std::size_t n = 0; n < rows; n += lanes) {
    const Vector own = hn::LoadU(d, a + n);
    const Vector decay = exp_or_zero(hn::Mul(hn::Mul(own, own), hn::Set(d, -0.5)));
    const Vector small = hn::Mul(normal_tail_ratio(hn::Min(hn::Abs(own), hn::Set(d, 39.0))), decay);
    const auto positive = hn::Gt(own, hn::Zero(d));
    hn::StoreU(hn::IfThenElse(positive, hn::Sub(one, small), small), d, y + n);
    hn::StoreU(hn::IfThenElse(positive, small, hn::Sub(one, small)), d, complement + n);
  }
}

void gumbel_cdfs(const double* a, std::size_t rows, double* y, double* complement) {
  for (std::size_t n = 0; n < rows; n += lanes)
    hn::StoreU(exp_or_zero(hn::Min(hn::LoadU(d, a + n), hn::Set(d, 7.0))), d, y + n);
  for (std::size_t n = 0; n < rows; n += lanes) {
    const Vector hazard = hn::LoadU(d, y + n);
    const Vector survival = exp_or_zero(hn::Neg(hazard));
    const Vector series = hn::Mul(hazard, polynomial(hazard_series, hazard));
    const auto is_small = hn::Lt(hazard, hn::Set(d, 1.0 / 32));
    hn::StoreU(hn::IfThenElse(is_small, series, hn::Sub(hn::Set(d, 1.0), survival)), d, y + n);
    hn::StoreU(survival, d, complement + n);
  }
}

double probit_terms(const double* a, const Outcomes& outcomes, const RowTerms& out) {
  return sum_terms<probit_trials>(a, outcomes, out);
}

double cloglog_terms(const double* a, const Outcomes& outcomes, const RowTerms& out) {
  return sum_terms<cloglog_trials>(a, outcomes, out);
}

// Each interval is mirrored so that its middle is below 0, where nothing cancels. Its probability and the densities at
// its ends are measured against the greatest density within it, and so cannot underflow.
double probit_interval_terms(const double* upper, const double* lower, const double* trials, std::size_t rows,
                             const RowTerms& of_upper, const RowTerms& of_lower, double* width_weights) {
  const Vector zero = hn::Zero(d);
  const Vector one = hn::Set(d, 1.0);
  const Vector half = hn::Set(d, 0.5);
  Vector sum = zero;
  for (std::size_t n = 0; n < (rows + 7) / 8 * 8; n += lanes) {
    const Vector top = hn::LoadU(d, upper + n);
    const Vector bottom = hn::LoadU(d, lower + n);
    const Vector count = hn::LoadU(d, trials + n);
    const Vector near = hn::Max(hn::Min(top, hn::Neg(bottom)), hn::Set(d, -1e140));
    const Vector far = hn::Min(bottom, hn::Neg(top));
    const Vector summit = hn::Min(near, zero);
    const Vector at_near = exp_or_zero(hn::Mul(hn::Mul(hn::Sub(summit, near), hn::Add(summit, near)), half));
    const Vector at_far = exp_or_zero(hn::Mul(hn::Mul(hn::Sub(summit, far), hn::Add(summit, far)), half));
    const Vector near_tail = hn::Mul(normal_tail_ratio(hn::Abs(near)), at_near);
    const Vector far_tail = hn::Mul(normal_tail_ratio(hn::IfThenElseZero(hn::Gt(at_far, zero), hn::Neg(far))), at_far);
    const Vector both_tails = hn::Add(near_tail, far_tail);
    const auto holds_zero = hn::Gt(near, zero);
    const Vector mass =
        hn::Max(hn::IfThenElse(holds_zero, hn::Sub(one, both_tails), hn::Sub(near_tail, far_tail)), hn::Set(d, 1e-150));
    const Vector rest =
        hn::IfThenElse(holds_zero, lost_from(mass, both_tails), hn::Neg(hn::Mul(hn::Mul(near, near), half)));
    const Vector value = hn::Mul(count, hn::Add(hn::Log(d, mass), rest));
    sum = hn::Add(sum, value);
    if (!width_weights) continue;

    const auto is_low = hn::Lt(hn::Add(top, bottom), zero);
    const Vector scale = hn::Div(hn::Set(d, normal_peak), mass);
    const Vector at_top = hn::Mul(scale, hn::IfThenElse(is_low, at_near, at_far));
    const Vector at_bottom = hn::Mul(scale, hn::IfThenElse(is_low, at_far, at_near));
    const Vector mean = hn::Sub(at_bottom, at_top);  // of the normal within the interval
    store_if_wanted(value, of_upper.values, n);
    hn::StoreU(hn::Mul(count, at_top), d, of_upper.scores + n);
    hn::StoreU(hn::Neg(hn::Mul(count, at_bottom)), d, of_lower.scores + n);
    hn::StoreU(hn::Mul(count, hn::Clamp(hn::Mul(at_top, hn::Sub(top, mean)), zero, one)), d, of_upper.weights + n);
    hn::StoreU(hn::Mul(count, hn::Clamp(hn::Mul(at_bottom, hn::Sub(mean, bottom)), zero, one)), d,
               of_lower.weights + n);
    hn::StoreU(hn::Mul(hn::Mul(count, at_top), at_bottom), d, width_weights + n);
  }
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

// The shares are polynomials in δ, so they are found once for each cell, from the moments of its rows.
void spread_over_grid(const double* x, const double* weights, std::size_t rows, double scale, double origin,
                      std::size_t cells, double* masses) {
  constexpr std::size_t run = 64;
  constexpr hn::CappedTag<double, 4> quad;
  constexpr hn::Rebind<std::int32_t, Tag> whole;
  alignas(64) std::array<Stencil, most_grid_cells> by_cell;
  std::fill_n(by_cell.begin(), cells, Stencil{});
  const Vector last = hn::Set(d, static_cast<double>(cells - 1));
  for (std::size_t first = 0; first < rows; first += run) {
    const std::size_t count = std::min(run, rows - first);
    alignas(64) std::array<double, 4 * run> low_moments;
    alignas(64) std::array<double, run> fourth_powers;
    alignas(64) std::array<std::int32_t, run> cell_of;
    for (std::size_t n = 0; n < count; n += lanes) {
      const Vector t = hn::MulSub(hn::LoadU(d, x + first + n), hn::Set(d, scale), hn::Set(d, origin));
      const Vector cell = hn::Min(hn::Max(hn::Floor(t), hn::Zero(d)), last);
      const Vector delta = hn::Sub(hn::Sub(t, cell), hn::Set(d, 0.5));
      const Vector square = hn::Mul(delta, delta);
      const Vector weight = hn::LoadU(d, weights + first + n);
      const Vector odd = hn::Mul(weight, delta);
      hn::StoreInterleaved4(weight, odd, hn::Mul(weight, square), hn::Mul(odd, square), d, &low_moments[4 * n]);
      hn::StoreU(hn::Mul(square, square), d, &fourth_powers[n]);
      hn::StoreU(hn::DemoteTo(whole, cell), whole, &cell_of[n]);
    }
    for (std::size_t n = 0; n < count; ++n) {
      double* const moments = by_cell[cell_of[n]].data();
      const auto fourth = hn::Set(quad, fourth_powers[n]);
      for (std::size_t j = 0; j < 4; j += hn::MaxLanes(quad)) {
        const auto low = hn::LoadU(quad, &low_moments[4 * n + j]);
        hn::StoreU(hn::Add(low, hn::LoadU(quad, moments + j)), quad, moments + j);
        hn::StoreU(hn::MulAdd(low, fourth, hn::LoadU(quad, moments + 4 + j)), quad, moments + 4 + j);
      }
    }
  }
  for (std::size_t cell = 0; cell < cells; ++cell) shares_of_nodes(by_cell[cell].data(), by_cell[cell].data());
  for (std::size_t i = 0; i < stencil; ++i) {
    for (std::size_t cell = 0; cell < cells; ++cell) masses[cell + i] += by_cell[cell][i];
  }
}

double interpolated_sum(const double* masses, std::size_t count, const double* values, double fraction) {
  VectorArray<Vector, stencil> at_nodes;
  for (Vector& sum : at_nodes) sum = hn::Zero(d);
  for (std::size_t j = 0; j < count; j += lanes) {
    const Vector mass = hn::LoadU(d, masses + j);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < stencil; ++i) at_nodes[i] = hn::MulAdd(mass, hn::LoadU(d, values + j + i), at_nodes[i]);
  }
  Stencil powers{1};
  for (std::size_t j = 1; j < stencil; ++j) powers[j] = powers[j - 1] * (fraction - 0.5);
  Stencil shares;
  shares_of_nodes(powers.data(), shares.data());
  Vector sum = hn::Zero(d);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < stencil; ++i) sum = hn::MulAdd(at_nodes[i], hn::Set(d, shares[i]), sum);
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

}  // namespace bayeslogit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "bayeslogit/support/math/dispatch.hpp"

namespace bayeslogit::kernels {

void normal_cdfs(const double* a, std::size_t rows, double* y, double* complement) {
  BEST_VERSION(normal_cdfs)(a, rows, y, complement);
}

void gumbel_cdfs(const double* a, std::size_t rows, double* y, double* complement) {
  BEST_VERSION(gumbel_cdfs)(a, rows, y, complement);
}

double probit_terms(const double* a, const Outcomes& outcomes, const RowTerms& out) {
  return BEST_VERSION(probit_terms)(a, outcomes, out);
}

double cloglog_terms(const double* a, const Outcomes& outcomes, const RowTerms& out) {
  return BEST_VERSION(cloglog_terms)(a, outcomes, out);
}

double probit_interval_terms(const double* upper, const double* lower, const double* trials, std::size_t rows,
                             const RowTerms& of_upper, const RowTerms& of_lower, double* width_weights) {
  return BEST_VERSION(probit_interval_terms)(upper, lower, trials, rows, of_upper, of_lower, width_weights);
}

void spread_over_grid(const double* x, const double* weights, std::size_t rows, double scale, double origin,
                      std::size_t cells, double* masses) {
  BEST_VERSION(spread_over_grid)(x, weights, rows, scale, origin, cells, masses);
}

double interpolated_sum(const double* masses, std::size_t count, const double* values, double fraction) {
  return BEST_VERSION(interpolated_sum)(masses, count, values, fraction);
}

}  // namespace bayeslogit::kernels
#endif
