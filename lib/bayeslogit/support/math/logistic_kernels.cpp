// Everything here follows from one e = exp(−|a|) a row, which cannot overflow:
// σ(|a|) = 1/(1 + e), σ(−|a|) = e/(1 + e) and ln σ(|a|) = −ln(1 + e).
#include <cmath>

#include "bayeslogit/support/math/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bayeslogit/support/math/logistic_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace bayeslogit::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Tag>;
constexpr Tag d;
constexpr std::size_t lanes = hn::MaxLanes(d);

HWY_INLINE Vector decay(Vector a) {
  const auto in_range = hn::Lt(hn::Abs(a), hn::Set(d, 708.0));  // Highway's Exp holds down to −708
  return hn::IfThenElseZero(in_range, hn::Exp(d, hn::IfThenElseZero(in_range, hn::Neg(hn::Abs(a)))));
}

struct Probabilities {
  Vector y;
  Vector complement;
};

HWY_INLINE Probabilities probabilities(Vector a, Vector e) {
  const Vector one = hn::Set(d, 1.0);
  const Vector large = hn::Div(one, hn::Add(one, e));
  const Vector small = hn::Mul(e, large);
  const auto positive = hn::Gt(a, hn::Zero(d));
  return {hn::IfThenElse(positive, large, small), hn::IfThenElse(positive, small, large)};
}

// Each trial on the less likely side costs |a| more than the others.
HWY_INLINE Vector surprise(Vector a, Vector events, Vector trials) {
  return hn::Mul(hn::Abs(a), hn::IfThenElse(hn::Gt(a, hn::Zero(d)), hn::Sub(trials, events), events));
}

// −Σ ln p of the outcomes. Where each row is one trial, Σ ln(1 + e) = ln Π(1 + e) spares most of the logarithms.
class Loss {
 public:
  HWY_INLINE Loss() : sum_(hn::Zero(d)), product_(hn::Set(d, 1.0)) {}

  HWY_INLINE void add(Vector a, Vector e, Vector events, Vector trials) {
    sum_ = hn::Add(sum_, surprise(a, events, trials));
    if (!hn::AllTrue(d, hn::Eq(trials, hn::Set(d, 1.0)))) {
      sum_ = hn::MulAdd(trials, hn::Log1p(d, e), sum_);
      return;
    }
    product_ = hn::MulAdd(product_, e, product_);
    if (++factors_ == most_factors) settle();
  }

  HWY_INLINE double total() {
    settle();
    return hn::GetLane(hn::SumOfLanes(d, sum_));
  }

 private:
  static constexpr int most_factors = 512;  // of at most 2 each, so no overflow

  HWY_INLINE void settle() {
    sum_ = hn::Add(sum_, hn::Log(d, product_));
    product_ = hn::Set(d, 1.0);
    factors_ = 0;
  }

  Vector sum_;
  Vector product_;
  int factors_ = 0;
};

double logistic_terms(const double* log_odds, const Outcomes& outcomes, double* residual, double* weight) {
  // Two short loops overlap their long chains of multiplications better than one long loop.
  for (std::size_t n = 0; n < outcomes.rows; n += lanes) hn::StoreU(decay(hn::LoadU(d, log_odds + n)), d, weight + n);
  Loss loss;
  for (std::size_t n = 0; n < outcomes.rows; n += lanes) {
    const Vector a = hn::LoadU(d, log_odds + n);
    const Vector e = hn::LoadU(d, weight + n);
    const Vector events = hn::LoadU(d, outcomes.events + n);
    const Vector trials = hn::LoadU(d, outcomes.trials + n);
    const auto [y, complement] = probabilities(a, e);
    loss.add(a, e, events, trials);
    hn::StoreU(hn::NegMulAdd(hn::Sub(trials, events), y, hn::Mul(events, complement)), d, residual + n);
    hn::StoreU(hn::Mul(trials, hn::Mul(y, complement)), d, weight + n);
  }
  return -loss.total();
}

double log_likelihood(const double* log_odds, const Outcomes& outcomes) {
  Loss loss;
  for (std::size_t n = 0; n < outcomes.rows; n += lanes) {
    const Vector a = hn::LoadU(d, log_odds + n);
    loss.add(a, decay(a), hn::LoadU(d, outcomes.events + n), hn::LoadU(d, outcomes.trials + n));
  }
  return -loss.total();
}

void logistic_row_terms(const double* a, const Outcomes& outcomes, double* values, double* scores, double* weights) {
  for (std::size_t n = 0; n < outcomes.rows; n += lanes) hn::StoreU(decay(hn::LoadU(d, a + n)), d, weights + n);
  for (std::size_t n = 0; n < outcomes.rows; n += lanes)
    hn::StoreU(hn::Log(d, hn::Add(hn::Set(d, 1.0), hn::LoadU(d, weights + n))), d, values + n);
  for (std::size_t n = 0; n < outcomes.rows; n += lanes) {
    const Vector own = hn::LoadU(d, a + n);
    const Vector events = hn::LoadU(d, outcomes.events + n);
    const Vector trials = hn::LoadU(d, outcomes.trials + n);
    const auto [y, complement] = probabilities(own, hn::LoadU(d, weights + n));
    hn::StoreU(hn::NegMulSub(trials, hn::LoadU(d, values + n), surprise(own, events, trials)), d, values + n);
    hn::StoreU(hn::NegMulAdd(hn::Sub(trials, events), y, hn::Mul(events, complement)), d, scores + n);
    hn::StoreU(hn::Mul(trials, hn::Mul(y, complement)), d, weights + n);
  }
}

void sigmoids(const double* log_odds, std::size_t rows, double* y, double* complement) {
  for (std::size_t n = 0; n < rows; n += lanes) {
    const Vector a = hn::LoadU(d, log_odds + n);
    const Probabilities both = probabilities(a, decay(a));
    hn::StoreU(both.y, d, y + n);
    hn::StoreU(both.complement, d, complement + n);
  }
}

// Each lane has its own nodes, so that a row's result does not depend on its neighbours. Successive exponentials and
// Gaussian weights follow by multiplication.
void sigmoid_expectations(const double* mean, const double* variance, std::size_t rows, double* value, double* first,
                          double* second) {
  const Vector one = hn::Set(d, 1.0);
  const Vector reach = hn::Set(d, 6.5);
  for (std::size_t n = 0; n < rows; n += lanes) {
    const Vector v = hn::LoadU(d, variance + n);
    const Vector size = hn::Abs(hn::LoadU(d, mean + n));
    const auto wanted = hn::And(
        hn::And(hn::Gt(v, hn::Set(d, least_trapezoid_variance)), hn::Le(v, hn::Set(d, greatest_trapezoid_variance))),
        hn::Le(size, hn::Set(d, greatest_trapezoid_mean)));
    if (hn::AllFalse(d, wanted)) continue;
    const Vector sd = hn::Sqrt(hn::IfThenElse(wanted, v, one));
    const Vector depth = hn::IfThenElseZero(wanted, size);
    const Vector step = hn::Min(hn::Set(d, 0.85), hn::Div(hn::Set(d, 0.7), sd));
    const Vector end =
        hn::IfThenElseZero(wanted, hn::Add(reach, hn::Min(sd, hn::Div(depth, sd))));  // σ moves the mass up
    const Vector odds_ratio = hn::Exp(d, hn::Mul(sd, step));
    const Vector ratio_ratio = hn::Exp(d, hn::Neg(hn::Mul(step, step)));
    Vector odds = hn::Exp(d, hn::NegMulSub(sd, reach, depth));
    Vector weight = one;
    Vector weight_ratio = hn::Exp(d, hn::Mul(step, hn::NegMulAdd(step, hn::Set(d, 0.5), reach)));
    Vector total = hn::Zero(d);
    Vector of_value = total;
    Vector of_first = total;
    Vector of_second = total;
    for (Vector node = hn::Neg(reach); !hn::AllFalse(d, hn::Lt(node, end)); node = hn::Add(node, step)) {
      const Vector complement = hn::Div(one, hn::Add(one, odds));
      const Vector y = hn::Mul(odds, complement);
      const Vector used = hn::IfThenElseZero(hn::Lt(node, end), weight);
      const Vector slope = hn::Mul(hn::Mul(used, y), complement);
      total = hn::Add(total, used);
      of_value = hn::MulAdd(used, y, of_value);
      of_first = hn::Add(of_first, slope);
      of_second = hn::MulAdd(slope, hn::Sub(complement, y), of_second);
      odds = hn::Mul(odds, odds_ratio);
      weight = hn::Mul(weight, weight_ratio);
      weight_ratio = hn::Mul(weight_ratio, ratio_ratio);
    }
    const Vector scale = hn::Div(one, total);
    hn::StoreU(hn::Mul(of_value, scale), d, value + n);
    hn::StoreU(hn::Mul(of_first, scale), d, first + n);
    hn::StoreU(hn::Mul(of_second, scale), d, second + n);
  }
}

// Writes exp(a − the greatest a) for each class, and returns that greatest a.
HWY_INLINE Vector relative_odds(const double* log_odds, std::size_t predictors, std::size_t stride, double* odds) {
  Vector greatest = hn::Zero(d);
  for (std::size_t c = 0; c < predictors; ++c) greatest = hn::Max(greatest, hn::LoadU(d, log_odds + c * stride));
  hn::StoreU(decay(greatest), d, odds);
  for (std::size_t c = 0; c < predictors; ++c)
    hn::StoreU(decay(hn::Sub(greatest, hn::LoadU(d, log_odds + c * stride))), d, odds + (c + 1) * stride);
  return greatest;
}

void softmax(const double* log_odds, std::size_t predictors, std::size_t rows, double* p) {
  const std::size_t stride = (rows + 7) / 8 * 8;
  for (std::size_t n = 0; n < stride; n += lanes) {
    relative_odds(log_odds + n, predictors, stride, p + n);
    Vector total = hn::Zero(d);
    for (std::size_t c = 0; c <= predictors; ++c) total = hn::Add(total, hn::LoadU(d, p + c * stride + n));
    const Vector scale = hn::Div(hn::Set(d, 1.0), total);
    for (std::size_t c = 0; c <= predictors; ++c)
      hn::StoreU(hn::Mul(hn::LoadU(d, p + c * stride + n), scale), d, p + c * stride + n);
  }
}

double softmax_terms(double* log_odds, std::size_t predictors, const double* classes, const double* weights,
                     std::size_t rows, double* p) {
  const std::size_t stride = (rows + 7) / 8 * 8;
  Vector sum = hn::Zero(d);
  for (std::size_t n = 0; n < stride; n += lanes) {
    const Vector greatest = relative_odds(log_odds + n, predictors, stride, p + n);
    const Vector own = hn::LoadU(d, classes + n);
    const Vector weight = hn::LoadU(d, weights + n);
    Vector total = hn::Zero(d);
    Vector others = total;  // 1 − p of the row's class would lose its digits
    for (std::size_t c = 0; c <= predictors; ++c) {
      const Vector odds = hn::LoadU(d, p + c * stride + n);
      total = hn::Add(total, odds);
      others = hn::Add(others, hn::IfThenZeroElse(hn::Eq(own, hn::Set(d, static_cast<double>(c))), odds));
    }
    const Vector scale = hn::Div(hn::Set(d, 1.0), total);
    hn::StoreU(hn::Mul(hn::LoadU(d, p + n), scale), d, p + n);
    Vector own_log_odds = hn::Zero(d);
    for (std::size_t c = 1; c <= predictors; ++c) {
      const auto is_own = hn::Eq(own, hn::Set(d, static_cast<double>(c)));
      const Vector y = hn::Mul(hn::LoadU(d, p + c * stride + n), scale);
      double* const a = log_odds + (c - 1) * stride + n;
      own_log_odds = hn::IfThenElse(is_own, hn::LoadU(d, a), own_log_odds);
      hn::StoreU(y, d, p + c * stride + n);
      hn::StoreU(hn::Mul(weight, hn::IfThenElse(is_own, hn::Mul(others, scale), hn::Neg(y))), d, a);
    }
    sum = hn::MulAdd(weight, hn::Sub(hn::Sub(own_log_odds, greatest), hn::Log(d, total)), sum);
  }
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

void logarithms(const double* values, std::size_t rows, double* out) {
  for (std::size_t n = 0; n < rows; n += lanes) hn::StoreU(hn::Log(d, hn::LoadU(d, values + n)), d, out + n);
}

}  // namespace bayeslogit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "bayeslogit/support/math/dispatch.hpp"

namespace bayeslogit::kernels {

double logistic_terms(const double* log_odds, const Outcomes& outcomes, double* residual, double* weight) {
  return BEST_VERSION(logistic_terms)(log_odds, outcomes, residual, weight);
}

double log_likelihood(const double* log_odds, const Outcomes& outcomes) {
  return BEST_VERSION(log_likelihood)(log_odds, outcomes);
}

void logistic_row_terms(const double* a, const Outcomes& outcomes, double* values, double* scores, double* weights) {
  BEST_VERSION(logistic_row_terms)(a, outcomes, values, scores, weights);
}

void sigmoids(const double* log_odds, std::size_t rows, double* y, double* complement) {
  BEST_VERSION(sigmoids)(log_odds, rows, y, complement);
}

void logarithms(const double* values, std::size_t rows, double* out) { BEST_VERSION(logarithms)(values, rows, out); }

void softmax(const double* log_odds, std::size_t predictors, std::size_t rows, double* p) {
  BEST_VERSION(softmax)(log_odds, predictors, rows, p);
}

double softmax_terms(double* log_odds, std::size_t predictors, const double* classes, const double* weights,
                     std::size_t rows, double* p) {
  return BEST_VERSION(softmax_terms)(log_odds, predictors, classes, weights, rows, p);
}

void sigmoid_expectations(const double* mean, const double* variance, std::size_t rows, double* value, double* first,
                          double* second) {
  BEST_VERSION(sigmoid_expectations)(mean, variance, rows, value, first, second);
}

}  // namespace bayeslogit::kernels
#endif
