// The data and the prior.
#include <fmt/format.h>
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/results/model_text.hpp"
#include "bayeslogit/output/results/odds_ratios.hpp"
#include "bayeslogit/support/base/text.hpp"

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
    std::vector<std::string> shares;
    for (const LevelCount* count : greatest(counts, most_levels, [](const LevelCount& each) { return each.trials; })) {
      const auto k = static_cast<double>(count - counts.data());
      shares.push_back(fmt::format("{} ({:.1f}%)",
                                   draft.value_name(c, column.is_categorical() ? k
                                                       : k == 0                ? spread.least
                                                                               : spread.greatest),
                                   100 * count->trials / trials));
    }
    if (shares.size() < counts.size()) shares.push_back(with_commas(counts.size() - shares.size()) + " rarer");
    return {name, listed(shares, shares.size()), counted(counts.size(), column.is_categorical() ? "level" : "value")};
  }
  const double trials = draft.findings.study.data.totals.trials;
  const double sd =
      spread.sd * (trials >= 2 ? std::sqrt(trials / (trials - 1)) : 1);  // the sample's, as papers give it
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
  return missing_counts.empty() ? "" : listed(missing_counts, 12);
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
  const double half = prior.standard_quantile((1 + draft.findings.level) / 2) * scale.sd *
                      std::pow(std::numbers::sqrt2, scale.contrasts.size()) * step;
  const double centre = scale.mean * step;
  const bool is_ratio = !outcome_words(draft.model.response).ratio.empty();
  const auto text = [&](double x) { return !is_ratio ? rounded_text(x) : x == 0 ? "1" : typeset(ratio_text(x)); };
  return {draft.labels.term(draft.encoding, t), joined(changes, " × "), text(centre), text(centre - half),
          text(centre + half)};
}

}  // namespace

View data_view(Draft& draft) {
  const Findings& findings = draft.findings;
  const auto& [name, model, data] = findings.study;
  const Totals totals = model.training.totals();
  const Response plain = model.response.without_sampling_weights();
  const bool has_counts = plain.trials || plain.weights;
  ResultTable columns({{"", "Column", Holds::heading},
                       {"", "Mean (sd), or share of each value", Holds::words},
                       {"", "Range"},
                       {"", Holds::upper}});
  const std::vector<std::size_t> used = movable_columns(model.encoding);
  for (const std::size_t c : used) columns.add(column_row(draft, c));
  std::vector<std::string> constants;
  for (const ConstantColumn& constant : model.encoding.constants) constants.push_back(constant.name);
  const auto were = [](std::uint64_t count) {
    return count == 0 ? "none was" : with_commas(count) + (count == 1 ? " was" : " were");
  };
  std::vector<std::string> classes;
  for (std::size_t k = 0; k < model.response.classes.size(); ++k)
    classes.push_back(fmt::format("{} ({})", draft.labels.value(model.response.target, model.response.classes[k]),
                                  with_commas(model.training.class_trials()[k])));
  return {{"events", with_commas(totals.events)},
          {"class_counts", classes.empty() ? "" : listed(classes, classes.size())},
          {"strata", model.response.strata.value_or("")},
          {"trials", counted(totals.trials, has_counts ? "trial" : "row")},
          {"rate", percent_text(totals.events / totals.trials)},
          {"read", counted(totals.rows_read, "row")},
          {"subset", model.training.subset ? model.training.subset->text : ""},
          {"excluded", were(totals.rows_excluded)},
          {"dropped", were(totals.rows_read - totals.rows_excluded - totals.rows_used)},
          {"any_dropped", totals.rows_used < totals.rows_read},
          {"any_missing", findings.study.data.totals.rows_with_missing > 0},
          {"used", were(totals.rows_used)},
          {"used_count", with_commas(totals.rows_used)},
          {"batches", model.training.is_updated() ? with_commas(model.training.batches.size()) : ""},
          {"missing", missing_text(data.table)},
          {"imputed", model.encoding.imputes && !missing_text(data.table).empty()},
          {"fills_gaps", model.encoding.imputes || plain.study.makes_imputations},
          {"counted", has_counts},
          {"trials_column", model.response.trials.value_or("")},
          {"non_events", model.response.trials_are_non_events},
          {"proportions", model.response.holds_proportions},
          {"weights_column", plain.weights.value_or("")},
          {"pooled", model.response.pooled},
          {"constants", constants.empty() ? "" : listed(constants, 12)},
          {"columns", used.empty() ? View() : draft.table("predictors", columns)}};
}

std::string prior_sentence(const Model& model) {
  std::string text = prior_line(model).substr(std::string_view("Prior: ").size());
  for (std::size_t at = 0; (at = text.find('\n', at)) != std::string::npos;)
    text.replace(at, text.find_first_not_of(' ', at + 1) - at, " ");
  return std::string(trimmed(text));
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
  const TermScale& scale = prior.terms().front()->scale();
  const TermPrior& intercept = model.prior.terms.front();
  return {{"sentence", prior_sentence(model)},
          {"through_origin", model.encoding.passes_through_origin()},
          {"raw", intercept.is_raw()},
          {"intercept_mean", rounded_text(intercept.mean, 6)},
          {"intercept_sd", rounded_text(scale.sd * std::pow(std::numbers::sqrt2, scale.contrasts.size()), 6)},
          {"table", terms == 0 ? View() : draft.table("prior", table)}};
}

}  // namespace bayeslogit::html
