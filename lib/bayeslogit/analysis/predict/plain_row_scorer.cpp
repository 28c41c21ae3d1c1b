#include "bayeslogit/analysis/predict/plain_row_scorer.hpp"

#include <algorithm>
#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

namespace {

// A variance takes M²/2 steps here, so a larger model is better served by a Scorer's look-ups.
constexpr Index most_weights_with_variance = 400;

bool needs_variance(Predictive method, bool with_interval) { return with_interval || method != Predictive::map; }

}  // namespace

bool PlainRowScorer::suits(const ScoringJob& job, bool with_interval) {
  const Model& model = job.shared.model;
  return model.response.is_binary() && !model.posterior.groups && !model.posterior.has_draws() && job.draws == 0 &&
         model.encoding.read_columns() == model.encoding.columns.size() &&
         (!needs_variance(job.predictive, with_interval) ||
          model.posterior.gaussian.size() <= most_weights_with_variance);
}

PlainRowScorer::PlainRowScorer(const ScoringJob& job, std::span<const NumberReader> readers, bool with_interval)
    : job_(job),
      encoding_(job.shared.model.encoding),
      readers_(readers),
      z_(with_interval ? central_z(job.level) : NAN),
      inputs_(readers.size()),
      levels_(readers.size()) {
  out_of_range_.reserve(inputs_.size());
  for (std::size_t c = 0; c < encoding_.columns.size(); ++c) {
    const InputColumn& column = encoding_.columns[c];
    if (!column.is_categorical() && !readers[c].has_missing_numbers())
      inputs_[c] = {0, column.spread.least, column.spread.greatest};
    for (std::int32_t level = 0; level < std::ssize(column.levels); ++level) {
      const std::string& text = column.levels[level];
      if (readers[c].is_missing(text)) continue;
      levels_[c].of_text.emplace(text, level);
      if (const Number number = read_number(text, '.');
          number && number_text(number.value) == text && readers[c].level(number.value) == text)
        levels_[c].of_number.emplace(number.value, level);
    }
  }
  for (const Layout::Slot& slot : Layout(encoding_).slots) {
    const Variable* const only =
        slot.axes.size() == 1 && slot.categoricals == 0 ? &encoding_.variables[slot.axes.front().variable] : nullptr;
    if (only && only->transform == Transform::none) {
      linear_terms_.push_back({only->column, only->spread.origin, slot.start});
    } else {
      other_terms_.push_back(slot);
    }
  }
  if (!needs_variance(job.predictive, with_interval)) return;
  inverse_factor_ = job.shared.model.posterior.gaussian.covariance->dense().inverse_lower();
  whitened_.resize(inverse_factor_.rows());
}

bool PlainRowScorer::set_unusual(std::size_t input, double x) {
  if (job_.shared.is_categorical(input)) {
    const auto found = levels_[input].of_number.find(x);
    if (found != levels_[input].of_number.end()) inputs_[input].level = found->second;
    return found != levels_[input].of_number.end();
  }
  if (!std::isfinite(x) || readers_[input].is_missing(x) || readers_[input].is_serial_date(x)) return false;
  if (job_.shared.is_only_offset(input)) return true;
  const InputColumn& column = encoding_.columns[input];
  if (x < column.spread.least || x > column.spread.greatest) out_of_range_.push_back(input);
  return !lacks_percent_sign(column, x);
}

bool PlainRowScorer::set(std::size_t input, const std::string& text) {
  if (!job_.shared.is_categorical(input)) {
    const Number number = read_number(text, '.');
    return number.form == Number::Form::plain && set(input, number.value);
  }
  const auto found = levels_[input].of_text.find(text);
  if (found != levels_[input].of_text.end()) inputs_[input].level = found->second;
  return found != levels_[input].of_text.end();
}

// Calls visit(weight, feature) for the features of the Encoder, but for those of reference levels, which are 0.
template <class Visit>
void PlainRowScorer::visit_features(const Visit& visit) const {
  for (const LinearTerm& term : linear_terms_) visit(term.weight, inputs_[term.input].number - term.origin);
  for (const Layout::Slot& slot : other_terms_) {
    Index cell = slot.start;
    bool is_contrasted = true;
    for (const Layout::Axis& axis : std::span(slot.axes).first(slot.categoricals)) {
      const std::int32_t level = inputs_[encoding_.variables[axis.variable].column].level;
      is_contrasted = is_contrasted && level > 0;
      cell += (level - 1) * axis.stride;
    }
    for (Index i = 0; i < slot.size && is_contrasted; i += slot.cells) {
      double feature = 1;
      for (const Layout::Axis& axis : std::span(slot.axes).subspan(slot.categoricals)) {
        const Variable& variable = encoding_.variables[axis.variable];
        feature *= variable_value(encoding_, variable, inputs_[variable.column].number,
                                  static_cast<int>(i / axis.stride % axis.width)) -
                   variable.spread.origin;
      }
      visit(cell + i, feature);
    }
  }
}

// φᵀA⁻¹φ = ‖L⁻¹φ‖²
double PlainRowScorer::variance() {
  whitened_.setZero();
  visit_features([&](Index weight, double feature) {
    const Index first = weight / 2 * 2;  // keeps the pairs that are stored and loaded together the same
    const Index height = whitened_.size() - first;
    whitened_.tail(height) += feature * inverse_factor_.col(weight).tail(height);
  });
  return whitened_.squaredNorm();
}

PlainRowScorer::Result PlainRowScorer::score() {
  const Model& model = job_.shared.model;
  const double* const weights = model.posterior.gaussian.mean.data();
  double sum = job_.shared.offset ? inputs_[*job_.shared.offset].number : 0;
  visit_features([&](Index weight, double feature) { sum += weights[weight] * feature; });
  using Padded = std::array<double, padded(3)>;
  const Padded mean{sum};
  const Padded v{whitened_.size() > 0 ? variance() : 0};
  if (!std::isfinite(mean[0] + v[0])) return {};

  const BinomialLikelihood& link = *model.response.link;
  const double half_width = std::isnan(z_) ? 0 : z_ * std::sqrt(v[0]);
  Padded p{job_.predictive == Predictive::probit ? sum / std::sqrt(1 + link.probit_variance_factor() * v[0]) : sum,
           sum - half_width, sum + half_width};
  Padded complement;
  link.probabilities(p.data(), 3, p.data(), complement.data());
  Result result = std::isnan(z_) ? Result{p[0]} : Result{p[0], p[1], p[2]};
  if (job_.predictive != Predictive::exact) return result;
  link.expected_probabilities(mean.data(), v.data(), 1, p.data(), complement.data());
  result.p = p[0];
  return result;
}

}  // namespace bayeslogit
