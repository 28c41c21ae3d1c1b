// Natural cubic splines.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "bayeslogit/support/parallel/communicator.hpp"

namespace bayeslogit {

inline constexpr int fewest_knots = 3;
inline constexpr int most_knots = 7;
inline constexpr int most_smooth_knots = 40;
// The root mean square of the sds of a smooth's functions. A wavy curve needs large weights on the faint ones, so this
// is more than a spline's ½, to keep such a curve within the greatest scale that can be learned.
inline constexpr double smooth_sd = 5;

// The part of a natural cubic spline with k knots that a straight line cannot give: k − 2 functions that are, over
// the training rows, orthogonal to 1, to x and to each other. Each has an sd of ½, unless the spline is a smooth.
//
// A smooth's functions shrink as they get rougher, so that the sum of their squared weights is proportional to the
// penalty ∫ f″(x)² dx (Demmler and Reinsch 1975). Independent normal priors of one scale then make a penalised spline.
class Spline {
 public:
  Spline() = default;
  // The knots ascend. `mixing` has each function's k coefficients on the truncated powers, or a smooth's values at the
  // knots.
  Spline(std::vector<double> knots, std::vector<double> mixing, bool is_smooth);

  const std::vector<double>& knots() const { return knots_; }
  const std::vector<double>& mixing() const { return mixing_; }
  bool is_smooth() const { return is_smooth_; }
  int parts() const { return static_cast<int>(knots_.size()) - 2; }

  double operator()(double x, int part) const;
  // Each function's values start `stride` after the last's. They and x are padded.
  void evaluate(std::span<const double> x, double* out, std::size_t stride) const;

 private:
  std::vector<double> knots_;
  std::vector<double> mixing_;
  bool is_smooth_ = false;
  std::vector<double> cubics_;  // as kernels::piecewise_cubics takes them; the outer pieces are straight lines
};

// Shows this rank's (x, weight) pairs to a visitor, some at a time, as often as it is called.
using WeightedBatch = std::span<const std::pair<double, double>>;
using WeightedScan = std::function<void(const std::function<void(WeightedBatch)>& visit)>;

// The knots lie exactly at Harrell's quantiles, which are the 5, 35, 65 and 95% points for four. They may coincide.
// This takes four scans and constant memory.
std::vector<double> knots_at_quantiles(const WeightedScan& scan, int count,
                                       const Communicator& communicator = Communicator::single());
// The same quantiles of the distinct values, or of a fixed sample of them if there are more than 65,536.
std::vector<double> knots_among_distinct(const WeightedScan& scan, int count,
                                         const Communicator& communicator = Communicator::single());

// Empty if two knots coincide.
std::optional<Spline> fit_spline(const WeightedScan& scan, std::vector<double> knots,
                                 const Communicator& communicator = Communicator::single());

// Its knots lie evenly among the distinct values, from the least to the greatest, and are fewer than `count` if those
// are. Empty if there are fewer than three.
std::optional<Spline> fit_smooth(const WeightedScan& scan, int count,
                                 const Communicator& communicator = Communicator::single());

}  // namespace bayeslogit
