#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "bayeslogit/data/design/checks/diagnosis.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/inference/laplace/irls.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

// The ranges of a score among events and among non-events.
struct Ranges {
  ValueRange events;
  ValueRange others;

  void add(const double* scores, const kernels::Outcomes& outcomes) {
    for (std::size_t n = 0; n < outcomes.rows; ++n) {
      if (outcomes.events[n] > 0) events.add(scores[n]);
      if (outcomes.events[n] < outcomes.trials[n]) others.add(scores[n]);
    }
  }
  void operator+=(const Ranges& other) {
    events += other.events;
    others += other.others;
  }
  bool overlap() const { return events.least < others.greatest && others.least < events.greatest; }
};

// From both ends inwards, so that a file sorted by outcome shows both outcomes at once.
std::size_t alternating(std::size_t step, std::size_t count) { return step % 2 == 0 ? step / 2 : count - 1 - step / 2; }

void add_separating_numbers(const Dataset& data, std::vector<std::string>& clauses) {
  const auto& columns = data.encoding.columns;
  std::vector<Ranges> ranges(columns.size());
  std::vector<std::size_t> suspects(columns.size());
  std::iota(suspects.begin(), suspects.end(), 0);
  std::erase_if(suspects, [&](std::size_t c) {
    return columns[c].is_categorical() || columns[c].is_auxiliary || !columns[c].varies();
  });
  std::vector<double> scratch;
  RowValues events;
  RowValues trials;
  for (std::size_t step = 0; step < data.table.blocks.size() && !suspects.empty(); ++step) {
    const TableBlock block = data.table.load(alternating(step, data.table.blocks.size()), scratch);
    data.outcomes.read(block, events.data(), trials.data());
    std::erase_if(suspects, [&](std::size_t c) {
      ranges[c].add(block.numbers(data.bindings[c].position), {events.data(), trials.data(), block.rows});
      return ranges[c].overlap();
    });
  }
  for (const std::vector<Ranges>& of_rank : data.table.communicator->gather(ranges)) {
    for (const std::size_t c : suspects) ranges[c] += of_rank[c];
  }
  // A rank that cleared a column has seen an overlap, which all now see.
  for (const std::size_t c : suspects) {
    const Ranges& range = ranges[c];
    if (range.overlap()) continue;
    // Where one outcome has no known value, no threshold lies between the two.
    if (std::isinf(range.events.least) || std::isinf(range.others.least)) {
      if (!data.bindings[c].has_missing) continue;
      clauses.push_back(fmt::format("{} (a row with a value is {} an event)", quote(columns[c].name),
                                    std::isinf(range.events.least) ? "never" : "always"));
      continue;
    }
    const bool events_above = range.events.least >= range.others.greatest;
    const bool by_events =
        events_above ? range.events.greatest > range.others.greatest : range.events.least < range.others.least;
    const double edge = by_events ? (events_above ? range.others.greatest : range.others.least)
                                  : (events_above ? range.events.least : range.events.greatest);
    clauses.push_back(fmt::format("{} ({} {} is {})", quote(columns[c].name),
                                  by_events == events_above ? "above" : "below", number_text(edge),
                                  by_events ? "always an event" : "never an event"));
  }
}

bool is_rare_and_plausible(const LevelCount& count, const Totals& totals) {
  const double rate = totals.events / totals.trials;
  return count.trials < 0.01 * totals.trials && std::pow(count.events == 0 ? 1 - rate : rate, count.trials) > 0.01;
}

void add_separating_levels(const Dataset& data, bool spares_rare_levels, std::vector<std::string>& clauses) {
  for (std::size_t c = 0; c < data.encoding.columns.size(); ++c) {
    const InputColumn& column = data.encoding.columns[c];
    if (column.is_auxiliary || column.is_grouping || !column.varies()) continue;
    std::vector<std::string> levels;
    for (std::size_t k = 0; k < column.levels.size(); ++k) {
      const LevelCount& count = data.level_counts[c][k];
      if (spares_rare_levels && is_rare_and_plausible(count, data.totals)) continue;
      if (count.events == 0 || count.events == count.trials) levels.push_back(column.levels[k]);
    }
    if (!levels.empty())
      clauses.push_back(fmt::format("{} (only one outcome at {})", quote(column.name), quoted_list(levels, 2)));
  }
}

// The terms that carry the direction, the largest first.
std::string name_terms(const EncodedRows& rows, const Vector& direction) {
  const Encoding& encoding = rows.encoding();
  std::vector<std::pair<double, std::string>> sizes;
  for (std::size_t t = 1; t < encoding.terms.size(); ++t) {
    const Layout::Slot& slot = rows.layout().slots[t];
    if (slot.size == 0) continue;
    const Index each = rows.layout().shape.predictors;
    double size = direction.segment(slot.start * each, slot.size * each).cwiseAbs().maxCoeff();
    for (const std::size_t v : encoding.terms[t].variables)
      size *= encoding.is_categorical(v) ? 1 : encoding.variables[v].spread.scale();
    sizes.emplace_back(size, encoding.terms[t].name);
  }
  std::ranges::sort(sizes, std::greater());
  std::vector<std::string> names;
  for (const auto& [size, name] : sizes) {
    if (size > 0.01 * sizes.front().first) names.push_back(name);
  }
  return quoted_list(names, 4) + (names.size() > 1 ? " together" : "");
}

// Visits blocks until `settled` holds of the scores' ranges. Once it holds, wider ranges must not undo it.
template <class Settled>
Ranges score_ranges(const RowSource& rows, const Vector& direction, const Settled& settled) {
  Ranges ranges;
  BlockScratch scratch;
  RowValues scores;
  for (std::size_t step = 0; step < rows.block_count() && !settled(ranges); ++step) {
    const RowBlock& block = rows.block(alternating(step, rows.block_count()), scratch);
    multiply(block, direction.data(), scores);
    ranges.add(scores.data(), block.outcomes());
  }
  return rows.communicator().total(ranges);
}

std::optional<Vector> mode_under_wide_prior(const EncodedRows& rows, double scale, const Vector& start,
                                            const Context& context) {
  const Prior stated =
      make_prior({scale, std::vector<TermPrior>(rows.encoding().terms.size())}, rows.encoding(), rows.layout());
  std::vector<SharedPriorTerm> terms = stated.terms();
  TermScale intercept = terms.front()->scale();
  intercept.sd = scale;
  intercept.contrasts.clear();
  terms.front() = normal_term(intercept);
  const Prior prior(stated.coordinates(), terms);
  const NewtonOptions options{
      .tolerance = 1e-3 / scale, .rounding_tolerance = 1e-7, .most_iterations = 60, .rough = true};
  // Separation does not depend on the link.
  const Likelihood& likelihood = OutcomeKind{rows.encoding().outcome.family}.likelihood();
  NewtonSummary fit = irls(LogPosterior({rows, likelihood, prior}, context), start, options, context);
  return fit.termination == Termination::converged ? std::optional(std::move(fit.point)) : std::nullopt;
}

}  // namespace

std::optional<std::string> separation_by_one_column(const Dataset& data, bool spares_rare_levels) {
  std::vector<std::string> clauses;
  add_separating_numbers(data, clauses);
  add_separating_levels(data, spares_rare_levels, clauses);
  return clauses.empty() ? std::nullopt : std::optional(listed(clauses, 4));
}

std::optional<std::string> joint_separation(const EncodedRows& rows, const Vector& start, const Context& context) {
  const std::optional<Vector> wide = mode_under_wide_prior(rows, 1e3, start, context);
  const std::optional<Vector> wider = wide ? mode_under_wide_prior(rows, 1e4, *wide, context) : std::nullopt;
  if (!wider) return std::nullopt;
  const bool is_binomial = rows.encoding().outcome.is_binary();
  if (auto complete = is_binomial ? separation_along(rows, *wider) : std::nullopt) return complete;
  // A hundredth of the prior's pull moves separated rows out by about ln 100, and the others hardly at all.
  const Vector drift = *wider - *wide;
  if (!is_binomial)
    return largest_predictor_change(rows, Vector::Zero(drift.size()), drift, context) > 2
               ? std::optional(name_terms(rows, drift))
               : std::nullopt;
  const auto loses = [](const Ranges& r) { return r.events.least < -0.05 || r.others.greatest > 0.05; };
  const Ranges ranges = score_ranges(rows, drift, loses);
  if (loses(ranges) || std::max(ranges.events.greatest, -ranges.others.least) < 2) return std::nullopt;
  return name_terms(rows, drift);
}

std::optional<std::string> separation_along(const EncodedRows& rows, const Vector& w) {
  const auto mixed = [](const Ranges& r) { return r.events.least <= r.others.greatest; };
  return mixed(score_ranges(rows, w, mixed)) ? std::nullopt : std::optional(name_terms(rows, w));
}

}  // namespace bayeslogit
