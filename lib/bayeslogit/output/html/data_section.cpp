// The data and the prior.
#include <fmt/format.h>

#include <numbers>

#include "bayeslogit/output/html/sections.hpp"

namespace bayeslogit::html {

namespace {

std::vector<ResultValue> column_row(const Draft& draft, std::size_t c) {
  const InputColumn& column = draft.encoding.columns[c];
  const ColumnStats& spread = column.spread;
  const std::string name = draft.labels.column_with_unit(column.name);
  if (const std::vector<LevelCount>& counts = draft.findings.counts[c]; !counts.empty()) {
    constexpr std::size_t most_levels = 6;
    double trials = 0;
    for (const LevelCount& count : counts) trials += count.trials;
    const auto trials_at = [&](std::size_t k) { return counts[k].trials; };
    auto shares = mapped(greatest(indices(0, counts.size()), trials_at, most_levels), [&](std::size_t k) {
      return fmt::format("{} ({:.1f}%)", draft.level_name(c, k), 100 * trials_at(k) / trials);
    });
    if (shares.size() < counts.size()) shares.push_back(with_commas(counts.size() - shares.size()) + " rarer");
    return {name, listed_whole(shares), counted(counts.size(), column.is_categorical() ? "level" : "value")};
  }
  const double trials = draft.findings.study.data.totals.trials;
  const double sd = spread.sd * (trials >= 2 ? std::sqrt(trials / (trials - 1)) : 1);  // as papers give it
  // Everything is given to the third digit of the sd.
  const double last_place = std::floor(std::log10(spread.sd)) - 2;
  const auto brief = [&](double x) {
    return rounded_text(x,
                        static_cast<int>(std::clamp(std::floor(std::log10(std::abs(x))) + 1 - last_place, 2.0, 15.0)));
  };
  const auto full = [&](double x) {
    return last_place < 0 && last_place > -7 ? fixed(x, static_cast<int>(-last_place)) : brief(x);
  };
  return {name, fmt::format("{} ({})", full(spread.mean), full(sd)), brief(spread.least), brief(spread.greatest)};
}

std::string missing_text(const Table& table) {
  std::vector<std::string> missing_counts;
  for (const TableColumn& column : table.columns) {
    std::uint64_t count = 0;
    for (const auto& [token, times] : column.profile.missing_counts) count += times;
    if (count > 0 && !column.is_computed())
      missing_counts.push_back(fmt::format("{} ({})", column.name, counted(count, "row")));
  }
  return listed(missing_counts, 12);
}

// The prior sd of a coefficient, which is that of a difference between two levels for each factor in its term.
double difference_sd(const TermScale& scale) {
  return scale.sd * std::pow(std::numbers::sqrt2, scale.contrasts.size());
}

std::vector<ResultValue> prior_row(const Draft& draft, std::size_t t, const PriorTerm& prior) {
  std::vector<std::string> changes;
  double step = 1;
  for (const std::size_t v : draft.encoding.terms[t].variables) {
    if (draft.encoding.is_categorical(v) || draft.encoding.is_spline(v)) {
      changes.emplace_back(draft.encoding.is_spline(v) ? "each of its curves" : "between two levels");
      continue;
    }
    const auto [text, own] = typical_step(draft.encoding, v, draft.labels);
    changes.push_back(text);
    step *= own;
  }
  const TermScale& scale = prior.scale();
  const double half = prior.standard_quantile((1 + draft.findings.level) / 2) * difference_sd(scale) * step;
  const double centre = scale.mean * step;
  const auto text = [&](double x) { return x == 0 && !draft.ratio_name.empty() ? "1" : draft.effect_text(x); };
  return {draft.labels.term(draft.encoding, t), joined(changes, " × "), text(centre), text(centre - half),
          text(centre + half)};
}

}  // namespace

View data_view(Draft& draft) {
  const Model& model = draft.model;
  const Dataset& data = draft.findings.study.data;
  const Totals totals = model.training.totals();
  const Response plain = model.response.without_sampling_weights();
  ResultTable columns({{"", "Column", Holds::heading},
                       {"", "Mean (sd), or share of each value", Holds::words},
                       {"", "Range"},
                       {"", Holds::upper}});
  for (const std::size_t c : movable_columns(model.encoding)) columns.add(column_row(draft, c));
  const auto were = [](std::uint64_t count) {
    return count == 0 ? "none was" : with_commas(count) + (count == 1 ? " was" : " were");
  };
  const auto classes = mapped(indices(0, plain.classes.size()), [&](std::size_t k) {
    return draft.labels.value(plain.target, plain.classes[k]) + " (" + with_commas(model.training.class_trials()[k]) +
           ")";
  });
  const bool has_weighted_rate = model.response.study.sampling_weights && !plain.has_classes();
  return {{"class_counts", listed_whole(classes)},
          {"rate", totals.events / totals.trials},
          {"weighted_rate", has_weighted_rate ? data.totals.events / data.totals.trials : View()},
          {"read", totals.rows_read},
          {"subset", model.training.subset ? model.training.subset->text : ""},
          {"excluded", were(totals.rows_excluded)},
          {"dropped", were(totals.rows_read - totals.rows_excluded - totals.rows_used)},
          {"used", were(totals.rows_used)},
          {"any_dropped", totals.rows_used < totals.rows_read},
          {"any_missing", data.totals.rows_with_missing > 0},
          {"missing", missing_text(data.table)},
          {"imputed", model.encoding.imputes && !missing_text(data.table).empty()},
          {"fills_gaps", model.encoding.imputes || plain.study.makes_imputations},
          {"non_events", plain.trials_are_non_events},
          {"proportions", plain.holds_proportions},
          {"weights_column", plain.weights},
          {"pooled", plain.pooled},
          {"constants", listed(mapped(model.encoding.constants, &ConstantColumn::name), 12)},
          {"columns", columns.rows() == 0 ? View() : draft.table("predictors", columns)}};
}

View prior_view(Draft& draft) {
  const Model& model = draft.model;
  if (model.prior.is_flat()) return {};
  const Prior prior = make_prior(model.prior, model.encoding, Layout(model.encoding));
  const std::size_t terms = model.encoding.terms.size() - 1;
  ResultTable table({{"", "Term", Holds::heading},
                     {"", "Change", Holds::words},
                     {"", "Median"},
                     {"", "Central " + draft.level_text()},
                     {"", Holds::upper}});
  for (std::size_t t = 1; t <= terms; ++t) {
    if (!model.encoding.terms[t].is_absorbed && !model.encoding.has_smooth(t))
      table.add(prior_row(draft, t, *prior.terms()[t]));
  }
  const TermPrior& intercept = model.prior.terms.front();
  return {{"sentence", joined(prior_clauses(model), "; ")},
          {"through_origin", model.encoding.passes_through_origin()},
          {"raw", intercept.is_raw()},
          {"intercept_mean", intercept.mean},
          {"intercept_sd", difference_sd(prior.terms().front()->scale())},
          {"table", terms == 0 ? View() : draft.table("prior", table)}};
}

}  // namespace bayeslogit::html
