#include "bayeslogit/analysis/misfit/residuals.hpp"

#include <algorithm>

#include "bayeslogit/analysis/predict/group_scoring.hpp"
#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/student.hpp"

namespace bayeslogit::misfit {
namespace {

constexpr std::size_t most_influential = 5;
constexpr std::size_t most_binned_levels = 30;

// One block under the fit, with each row at its own group effects.
struct FittedBlock {
  std::vector<double> stored;
  TableBlock table;
  GroupBlock groups;
  RowBlock joined;
  PredictorMoments moments;
  PredictorTerms terms;
  Matrix p;
};

class FittedRows {
 public:
  FittedRows(const Examination& examination, bool with_covariances)
      : data_(examination.data),
        levels_(examination.model.posterior.groups.get()),
        likelihood_(*data_.response.likelihood().by_row()),
        rows_(examination),
        weights_(examination.fit.mean) {
    const Shape& shape = examination.rows.layout().shape;
    if (levels_) {
      scoring_.emplace(examination.model, identity_map(shape.size()), shape, false);
      weights_ = scoring_->extension() * levels_->mean;
    }
    if (!with_covariances) return;
    for (Index j = 0; levels_ && j < shape.size(); ++j) {
      const Vector axis = Vector::Unit(levels_->mean.size(), levels_->group_size() + j);
      fixed_axes_.emplace_back(weights_ + scoring_->extension() * levels_->covariance->colour(axis));
    }
    covariances_ =
        levels_ ? likelihood_.covariances(*levels_->covariance, shape, examination.context, &scoring_->extension())
                : likelihood_.covariances(*examination.fit.covariance, shape, examination.context);
  }

  const ExaminedRows& rows() const { return rows_; }

  // Valid until the thread's next call.
  const FittedBlock& fit(const RowBlock& block, std::size_t index) const {
    thread_local FittedBlock out;
    out.table = data_.table.load(rows_.source_of(index), out.stored);
    out.joined = block;
    if (levels_) {
      scoring_->encoder().encode(out.table, data_.bindings, out.groups);
      out.groups.append_features(levels_->ranges, block.first_dense, out.joined);
      out.joined.first_dense += levels_->group_size();
    }
    likelihood_.terms(out.joined, weights_, out.terms);
    if (!covariances_) return out;
    likelihood_.predictors(out.joined, weights_, out.moments.mean);
    likelihood_.probabilities(out.moments.mean, out.p);
    covariances_(out.joined, out.moments);
    return out;
  }

  // How far the fixed effects move without each row, or without one of the cases that a frequency weight counts. Its
  // predictors move by Δη, and the weights by A⁻¹ times the gradient of u = g − HΔη.
  Eigen::ArrayXd distances(const FittedBlock& fitted) const {
    PredictorTerms terms = fitted.terms;
    if (const auto& weights = data_.outcomes.weights(); weights && !data_.response.study.sampling_weights) {
      const auto rows = static_cast<Index>(fitted.table.rows);
      const Eigen::ArrayXd copies = Eigen::ArrayXd::Map(fitted.table.numbers(*weights), rows).max(1);
      terms.score.topRows(rows).array().colwise() /= copies;
      for (Matrix& root : terms.roots) root.topRows(rows).array().colwise() /= copies.sqrt();
    }
    PredictorMoments without = fitted.moments;
    take_out_terms(terms, without);
    const Eigen::ArrayXXd change = without.mean - fitted.moments.mean;
    Matrix& pull = terms.score;
    for (const Matrix& root : terms.roots)
      pull.array() -= root.array().colwise() * (root.array() * change).rowwise().sum().eval();
    if (!levels_) {
      Eigen::ArrayXXd image;
      fitted.moments.apply_covariance(pull, image);
      return (image * pull.array()).rowwise().sum().max(0).sqrt();
    }
    Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(pull.rows());
    for (const Vector& moved : fixed_axes_) {
      likelihood_.predictors(fitted.joined, moved, without.mean);
      squares += ((without.mean - fitted.moments.mean).array() * pull.array()).rowwise().sum().square();
    }
    return squares.sqrt();
  }

 private:
  const Dataset& data_;
  const GroupPosterior* levels_;
  const ClassLikelihood& likelihood_;
  ExaminedRows rows_;
  std::optional<GroupScoring> scoring_;
  Vector weights_;
  PredictorCovariances covariances_;
  std::vector<Vector> fixed_axes_;  // the weights, one sd out along each axis of the fixed effects' posterior
};

struct ResidualSums {
  Matrix bins;  // a column for each: the trials, the position, and by class the observed, the expected and the variance
  std::vector<Influence> influential;

  void keep(const Influence& row) {
    if (!(row.distance > (influential.size() < most_influential ? 0 : influential.back().distance))) return;
    influential.insert(std::ranges::upper_bound(influential, row.distance, std::greater(), &Influence::distance), row);
    if (influential.size() > most_influential) influential.pop_back();
  }
  void operator+=(const ResidualSums& other) {
    bins += other.bins;
    for (const Influence& row : other.influential) keep(row);
  }
};

void keep_influential(const FittedBlock& fitted, const Eigen::ArrayXd& distances, std::size_t source,
                      ResidualSums& sums) {
  const RowBlock& block = fitted.joined;
  for (std::size_t n = 0; n < block.rows; ++n) {
    const auto row = static_cast<Index>(n);
    const double observed = block.classes ? block.classes[n] : block.events[n];
    sums.keep({distances[row], source, n, block.trials[n], observed,
               fitted.p(row, block.classes ? static_cast<Index>(observed) : 1)});
  }
}

std::vector<Influence> influential_sets(const Examination& examination) {
  const Dataset& data = examination.data;
  // The sets stand in the order of their first rows, and one that a weight repeats stands there that often.
  std::vector<Influence> sets;
  std::vector<bool> is_seen(data.strata.size());
  const ExaminedRows unmatched(examination);
  BlockScratch scratch;
  for (std::size_t b = 0, row = 0; b < unmatched.block_count(); ++b) {
    const RowBlock& block = unmatched.block(b, scratch);
    for (std::size_t n = 0; n < block.rows; ++n, ++row) {
      if (is_seen[data.strata[row]]) continue;
      is_seen[data.strata[row]] = true;
      sets.push_back({0, b, n, 1});
      if (data.response.weights_count_sets) sets.resize(sets.size() + static_cast<std::size_t>(block.trials[n]) - 1);
    }
  }
  ResidualSums sums;
  auto set = sets.begin();
  for (std::size_t b = 0; b < examination.rows.block_count(); ++b) {
    const UnitTerms terms = data.response.likelihood().pointwise(examination.rows.block(b, scratch),
                                                                 examination.fit.mean, UnitTerms::Upto::roots);
    const std::vector<UnitRemoval> removals = take_out_units(terms, *examination.fit.covariance);
    for (Index unit = 0; unit < terms.log_p.size(); ++unit, ++set) {
      set->distance = removals[unit].distance;
      set->expected = std::exp(terms.log_p[unit]);
      if (set->trials > 0) sums.keep(*set);
    }
  }
  return sums.influential;
}

// One way to put the rows in bins.
struct Binning {
  std::string name;
  std::vector<std::string> labels;
  Features position;
  std::vector<double> cuts;  // without them, the position is the bin
};

std::vector<Binning> binnings_for(std::span<const Regressor> regressors, const Subgroups& subgroups, double trials) {
  std::vector<Binning> binnings;
  if (subgroups.size() > 1) {
    Binning& by = binnings.emplace_back();
    for (const Subgroups::Subgroup& subgroup : subgroups.all()) {
      std::vector<std::string> columns;
      std::vector<std::string> values;
      for (const auto& [column, value] : subgroup.settings) {
        columns.push_back(column);
        values.push_back(value);
      }
      by.name = joined(columns, ", ");
      by.labels.push_back(joined(values, ", "));
    }
    by.position.write = [&subgroups](const TableBlock& table, const RowBlock&, Eigen::Ref<Matrix> out) {
      Subgroups::Indices indices;
      subgroups.assign(table, indices);
      out = Eigen::VectorXi::Map(indices.data(), out.rows()).cast<double>();
    };
  }
  const auto parts = static_cast<int>(std::clamp(std::sqrt(trials) / 3, 4.0, 20.0));
  for (const Regressor& regressor : regressors) {
    const std::vector<double> cuts = regressor.is_categorical() ? std::vector<double>() : regressor.cuts(parts);
    if (regressor.is_categorical() ? regressor.levels.size() > most_binned_levels : cuts.empty()) continue;
    if (regressor.is_categorical() && subgroups.size() > 1 && regressor.name == binnings.front().name) continue;
    std::vector<std::string> labels = regressor.levels;
    for (std::size_t i = 0; !cuts.empty() && i <= cuts.size(); ++i) {
      labels.push_back(i == 0             ? fmt::format("<{:.4g}", cuts[0])
                       : i == cuts.size() ? fmt::format(">={:.4g}", cuts[i - 1])
                                          : fmt::format("{:.4g} to <{:.4g}", cuts[i - 1], cuts[i]));
    }
    binnings.push_back({regressor.name, std::move(labels), regressor.raw, cuts});
  }
  return binnings;
}

// A column for each row, laid out as a bin's sums are.
Matrix bin_entries(const Dataset& data, const RowBlock& block, const Matrix& p) {
  const Index classes = p.cols();
  Matrix entries = Matrix::Zero(2 + 3 * classes, static_cast<Index>(block.rows));
  for (Index n = 0; n < entries.cols(); ++n) {
    const double trials = entries(0, n) = block.trials[n];
    const double squares = data.response.study.sampling_weights && !data.response.trials ? trials * trials : trials;
    for (Index c = 0; c < classes; ++c)
      entries.col(n).segment<3>(2 + 3 * c) << count_in_class(block, n, c), trials * p(n, c),
          squares * p(n, c) * (1 - p(n, c));
  }
  return entries;
}

}  // namespace

Residuals find_residuals(const Examination& examination, std::span<const Regressor> regressors,
                         const Subgroups& subgroups) {
  const Dataset& data = examination.data;
  if (data.response.is_matched()) return {{}, influential_sets(examination)};
  const auto tables = static_cast<double>(data.stack.tables);
  const std::vector<Binning> binnings = binnings_for(regressors, subgroups, data.totals.trials / tables);
  const Index classes = std::max<Index>(std::ssize(data.response.classes), 2);
  Index count = 0;
  for (const Binning& binning : binnings) count += std::ssize(binning.labels);

  const FittedRows fitted_rows(examination, true);
  const auto add = [&](ResidualSums& sums, const RowBlock& block, std::size_t index) {
    const FittedBlock& fitted = fitted_rows.fit(block, index);
    if (tables == 1) keep_influential(fitted, fitted_rows.distances(fitted), fitted_rows.rows().source_of(index), sums);
    const Matrix entries = bin_entries(data, block, fitted.p);
    Matrix positions(entries.cols(), 1);
    Index first = 0;
    for (const Binning& binning : binnings) {
      binning.position.write(fitted.table, block, positions);
      for (Index n = 0; n < entries.cols(); ++n) {
        Index bin = first + (binning.cuts.empty() ? static_cast<Index>(positions(n)) : 0);
        for (const double cut : binning.cuts) bin += positions(n) >= cut ? 1 : 0;
        sums.bins.col(bin) += entries.col(n);
        sums.bins(1, bin) += entries(0, n) * positions(n);
      }
      first += std::ssize(binning.labels);
    }
  };
  ResidualSums sums = fold(fitted_rows.rows(), examination.context, 3 * hessian_cost(fitted_rows.rows().shape()),
                           ResidualSums{Matrix::Zero(2 + 3 * classes, count)}, add);

  Residuals residuals{{}, std::move(sums.influential)};
  Index next = 0;
  for (const Binning& binning : binnings) {
    std::vector<Bin>& bins = residuals.binned.emplace_back(Binned{binning.name}).bins;
    for (const std::string& label : binning.labels) {
      const Vector total = sums.bins.col(next++) / tables;
      const auto by_class = [&](Index part) { return Vector(total(Eigen::seqN(2 + part, classes, 3))); };
      if (!(total[0] > 0)) continue;
      bins.push_back({label, binning.cuts.empty() ? NAN : total[1] / total[0], total[0], by_class(0) / total[0],
                      by_class(1) / total[0], by_class(2).cwiseSqrt() / total[0]});
    }
  }
  return residuals;
}

// The score test for a correlation between the trials of a row (Tarone 1979). With residuals r and λ = np(1 − p), a row
// gives u = Σ over pairs of different trials of r·r′ / λ, whose mean the fit lowers by the row's leverage h. Rows with
// λ < 1 count for less, since their u is far from normal. The sum is held against the chi-squared of the same skew.
Dispersion test_dispersion(const Examination& examination) {
  struct Sums {
    double excess = 0;
    double degrees = 0;
    double variance = 0;
    double third = 0;
    void operator+=(const Sums& more) {
      *this = {excess + more.excess, degrees + more.degrees, variance + more.variance, third + more.third};
    }
  };
  const Dataset& data = examination.data;
  const FittedRows fitted_rows(examination, true);
  const auto add = [&](Sums& sums, const RowBlock& block, std::size_t index) {
    const FittedBlock& fitted = fitted_rows.fit(block, index);
    const double* weights = data.outcomes.weights() ? fitted.table.numbers(*data.outcomes.weights()) : nullptr;
    for (Index i = 0; i < static_cast<Index>(block.rows); ++i) {
      const double copies = weights ? weights[i] : 1;
      const double n = block.trials[i] / copies;
      const double k = block.events[i] / copies;
      const double p = fitted.p(i, 1);
      const double q = fitted.p(i, 0);
      const double lambda = n * p * q;
      if (!(n > 1 && lambda > 1e-12)) continue;
      const double u = (std::pow(k - n * p, 2) - k * q * q - (n - k) * p * p) / lambda;
      const double h =
          std::min(std::pow(fitted.terms.roots[0](i, 0), 2) * fitted.moments.covariance(i, 0) / copies, 1.0);
      const double share = std::min(lambda, 1.0);
      const double degrees = copies * share * (1 - 1 / n) * (1 - h);
      sums += {copies * share * (u + h * (1 - 1 / n)), degrees, 2 * share * degrees,
               share * share * degrees * (8 + 4 / lambda)};
    }
  };
  const Sums sums =
      fold(fitted_rows.rows(), examination.context, 2 * hessian_cost(fitted_rows.rows().shape()), Sums(), add);
  if (!(sums.degrees > 0.5)) return {};
  const double nu = 8 * std::pow(sums.variance, 3) / (sums.third * sums.third);
  const double statistic = std::max(nu + sums.excess * std::sqrt(2 * nu / sums.variance), 0.0);
  return {1 + sums.excess / sums.degrees, sums.degrees, student_tail(statistic, nu, HUGE_VAL)};
}

Matrix screen_products(const Examination& examination, std::span<const Features> sets) {
  std::vector<Index> starts{0};
  for (const Features& set : sets) starts.push_back(starts.back() + set.width);
  const Index width = starts.back();
  const Index predictors = examination.rows.layout().shape.predictors;
  const FittedRows fitted_rows(examination, false);
  // For each linear predictor, Σ score·zzᵀ and then its variance.
  const auto add = [&](Matrix& sums, const RowBlock& block, std::size_t index) {
    const FittedBlock& fitted = fitted_rows.fit(block, index);
    Matrix z(static_cast<Index>(block.rows), width);
    for (std::size_t s = 0; s < sets.size(); ++s)
      sets[s].write(fitted.table, block, z.middleCols(starts[s], sets[s].width));
    const Matrix squares = z.cwiseAbs2();
    // An ordinal outcome's predictors move together.
    const auto along = [&](const Matrix& in_eta, Index c) {
      return predictors == 1 ? Vector(in_eta.topRows(z.rows()).rowwise().sum()) : Vector(in_eta.col(c).head(z.rows()));
    };
    for (Index c = 0; c < predictors; ++c) {
      Vector weights = Vector::Zero(z.rows());
      for (const Matrix& root : fitted.terms.roots) weights += along(root, c).cwiseAbs2();
      const Matrix scored = along(fitted.terms.score, c).asDiagonal() * z;
      const Matrix weighted = weights.asDiagonal() * squares;
      add_product(sums.middleCols(2 * c * width, width), 1, z.transpose(), scored);
      add_product(sums.middleCols((2 * c + 1) * width, width), 1, squares.transpose(), weighted);
    }
  };
  const Matrix sums = fold(fitted_rows.rows(), examination.context, 2 * hessian_cost({0, width, 0, predictors}),
                           Matrix(Matrix::Zero(width, 2 * predictors * width)), add);
  Eigen::ArrayXXd statistics = Eigen::ArrayXXd::Zero(width, width);
  for (Index c = 0; c < predictors; ++c)
    statistics += sums.middleCols(2 * c * width, width).array().square() /
                  sums.middleCols((2 * c + 1) * width, width).array().max(1e-300);
  Matrix strengths = Matrix::Zero(std::ssize(sets), std::ssize(sets));
  for (Index a = 0; a < strengths.rows(); ++a) {
    for (Index b = 0; b < a; ++b) {
      const auto own = statistics.block(starts[a], starts[b], sets[a].width, sets[b].width);
      strengths(a, b) = std::sqrt(2 * own.sum()) - std::sqrt(static_cast<double>(2 * own.size() * predictors - 1));
    }
  }
  return strengths;
}

}  // namespace bayeslogit::misfit
