#include "bayeslogit/analysis/search/refits.hpp"

#include <algorithm>
#include <numeric>

#include "bayeslogit/inference/sampling/importance.hpp"

namespace bayeslogit {
namespace {

class Refitter {
 public:
  Refitter(std::vector<ScoredSubset>& models, const SubsetFitter& fitter, Method method, std::uint64_t seed)
      : models_(models), fitter_(fitter), method_(method), seed_(seed), changes_(Vector::Zero(std::ssize(models))) {}

  // Each model by its share, so that the regression learns where the probability lies.
  std::vector<Index> spread(std::size_t count) const {
    Vector shares(changes_.size());
    for (Index i = 0; i < shares.size(); ++i) shares[i] = models_[i].share;
    Random random(Stream{seed_} / 0x5B);
    std::vector<Index> chosen = resample(shares, static_cast<Index>(count), random);
    std::ranges::sort(chosen);
    chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
    return chosen;
  }

  // The likeliest of those not yet refitted, to make up `count` in all.
  std::vector<Index> leading(std::size_t count) const {
    std::vector<Index> chosen(models_.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    std::erase_if(chosen, [&](Index i) { return models_[i].refitted; });
    std::ranges::stable_sort(chosen, std::greater<>(), [&](Index i) { return models_[i].log_weight + changes_[i]; });
    chosen.resize(std::min(chosen.size(), count - summary_.count));
    return chosen;
  }

  void refit(const std::vector<Index>& chosen, std::size_t planned, const Context& context) {
    std::vector<char> fell_short(chosen.size());
    const auto job = [&](std::size_t k, const Context& inner) {
      ScoredSubset& model = models_[chosen[k]];
      const Fit fit = fitter_.posterior(model.terms, method_, seed_, inner);
      changes_[chosen[k]] = fit.log_evidence - model.log_evidence;
      model.refitted = true;
      fell_short[k] = fit.sampling && !fit.sampling->reached_target ? 1 : 0;
    };
    const double from = static_cast<double>(summary_.count) / planned;
    summary_.count += chosen.size();
    fitter_.for_each(chosen.size(), method_ == Method::sample ? "sampling models" : "refitting models", context, job,
                     from, static_cast<double>(summary_.count) / planned);
    summary_.short_of_target += std::ranges::count(fell_short, 1);
    if (summary_.count < models_.size()) predict_the_rest();
  }

  SearchRefits finish() {
    // Relative to the mean change, since Laplace's evidence can be far off for all models alike.
    double mean_change = 0;
    for (Index i = 0; i < changes_.size(); ++i) mean_change += models_[i].share * changes_[i];
    const Vector factors = (changes_.array() - mean_change).min(300).exp();
    double total = 0;
    double squares = 0;
    for (Index i = 0; i < changes_.size(); ++i) {
      total += models_[i].share * factors[i];
      squares += models_[i].share * factors[i] * factors[i];
    }
    for (Index i = 0; i < changes_.size(); ++i) {
      ScoredSubset& model = models_[i];
      model.log_evidence += changes_[i];
      model.log_weight += changes_[i];
      model.probability *= factors[i] / total;
      model.share *= factors[i] / total;
      if (model.refitted) summary_.share += model.probability;
    }
    summary_.variance_inflation = squares / (total * total);
    if (summary_.count == models_.size()) summary_.correction_error = 0;
    return summary_;
  }

 private:
  // An indicator for each term, the intercept's being 1, and then the number of weights.
  Vector features(const TermSet& terms) const {
    const std::vector<Layout::Slot>& slots = fitter_.rows().layout().slots;
    Vector x = Vector::Zero(std::ssize(terms) + 1);
    for (std::size_t t = 0; t < terms.size(); ++t) {
      x[t] = terms[t] ? 1 : 0;
      x[terms.size()] += x[t] * slots[t].size;
    }
    return x;
  }

  // A ridge draws the terms towards a common change for each weight.
  void predict_the_rest() {
    const Index size = std::ssize(models_.front().terms) + 1;
    Matrix rows(size, summary_.count);
    Vector observed(summary_.count);
    for (Index i = 0, k = 0; i < changes_.size(); ++i) {
      if (!models_[i].refitted) continue;
      rows.col(k) = features(models_[i].terms);
      observed[k++] = changes_[i];
    }
    Matrix normal = product(rows, rows.transpose());
    normal.diagonal().segment(1, size - 2).array() += 0.1;
    normal(0, 0) += 1e-4;
    normal(size - 1, size - 1) += 1e-2;
    const Cholesky factor = Cholesky::of(normal).value();
    const Vector effects = factor.solve(rows * observed);
    for (Index i = 0; i < changes_.size(); ++i) {
      if (!models_[i].refitted) changes_[i] = effects.dot(features(models_[i].terms));
    }
    double squares = 0;
    for (Index k = 0; k < rows.cols(); ++k) {
      const double leverage = factor.solve_lower(rows.col(k)).squaredNorm();
      squares += std::pow((observed[k] - effects.dot(rows.col(k))) / (1 - leverage), 2);
    }
    summary_.correction_error = std::sqrt(squares / static_cast<double>(rows.cols()));
  }

  std::vector<ScoredSubset>& models_;
  const SubsetFitter& fitter_;
  Method method_;
  std::uint64_t seed_;
  Vector changes_;  // to each model's log evidence: found, or else predicted
  SearchRefits summary_;
};

}  // namespace

SearchRefits refit_models(std::vector<ScoredSubset>& models, const SubsetFitter& fitter, Method method,
                          std::size_t most, std::uint64_t seed, const Context& context) {
  Refitter refitter(models, fitter, method, seed);
  most = std::min(most, models.size());
  if (most < models.size()) refitter.refit(refitter.spread(most / 2), most, context);
  refitter.refit(refitter.leading(most), most, context);
  return refitter.finish();
}

}  // namespace bayeslogit
