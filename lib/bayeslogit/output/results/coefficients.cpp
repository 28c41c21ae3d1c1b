#include <fmt/format.h>

#include <utility>

#include "bayeslogit/analysis/services/summary.hpp"
#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/inference/studies/pooling.hpp"
#include "bayeslogit/output/results/odds_ratios.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

std::vector<std::size_t> rows_to_show(const Encoding& encoding, std::span<const Estimate> estimates, bool all) {
  constexpr std::size_t most = 24;
  constexpr std::size_t most_of_small_terms = 60;
  return all ? indices(0, estimates.size()) : rows_of_long_table(encoding, estimates, most, most_of_small_terms);
}

// The variance of each estimate over that in a simple random sample. `estimate` gives them under a posterior.
template <class Estimator>
std::vector<double> design_effects(const Model& model, std::size_t count, const Estimator& estimate) {
  std::vector<double> effects(count, NAN);
  if (!model.simple_covariance) return effects;
  const Gaussian& own = model.posterior.gaussian;
  const auto& pooling = model.posterior.pooling;
  const std::vector<Estimate> simple = estimate({{own.mean, model.simple_covariance}});
  const std::vector<Estimate> designed = estimate({{own.mean, pooling ? pooling->within : own.covariance}});
  for (std::size_t i = 0; i < count; ++i) effects[i] = std::pow(designed[i].sd / simple[i].sd, 2);
  return effects;
}

std::string interval_of(const Training& training) {
  return interval_title(training.level, training.model.prior.is_flat() ? "confidence" : "credible");
}

// A table of estimates ends with two columns for surveys and imputation, which other models then lose.
ResultTable table_with_study_columns(std::vector<ResultField> fields) {
  fields.emplace_back("design_effect", "deff", with_decimals(2));
  fields.emplace_back("missing_information", "FMI", [](double share) { return fmt::format("{:.0f}%", 100 * share); });
  return ResultTable(std::move(fields));
}

void drop_unused_study_columns(ResultTable& table, const Model& model) {
  if (!model.simple_covariance) table.drop("design_effect");
  if (!model.posterior.pooling) table.drop("missing_information");
}

View ratios_view(const Training& training, bool all) {
  const Model& model = training.model;
  const auto contrasts_under = [&](const Posterior& posterior) {
    return estimate_term_contrasts(model.encoding, posterior, training.level, Context::serial());
  };
  const std::vector<Contrast> contrasts = contrasts_under(model.posterior);
  const std::vector<double> effects = design_effects(model, contrasts.size(), [&](const Posterior& posterior) {
    return mapped(contrasts_under(posterior), &Contrast::estimate);
  });
  const std::vector<std::size_t> shown = rows_to_show(model.encoding, mapped(contrasts, &Contrast::estimate), all);
  const std::vector<std::string>& classes = model.response.classes;
  const auto make = [&](std::size_t width) {
    const std::vector<OddsRatio> ratios = readable_odds_ratios(model.encoding, contrasts, width);
    ResultTable table = table_with_study_columns(
        {{"", "term", Holds::words},
         {"", "", Holds::words},
         {"", std::string(model.response.ratio_name()), ratio_text},
         {"", interval_of(training), ratio_text},
         {"", Holds::upper},
         {"", model.response.link == &logit_likelihood() ? "P(OR > 1)" : "P(HR > 1)", probability_text}});
    std::size_t last_class = 0;
    std::size_t last_term = 0;
    for (const std::size_t row : shown) {
      const OddsRatio& ratio = ratios[row];
      const Estimate& c = contrasts[row].estimate;
      if (std::exchange(last_class, c.class_index) != c.class_index) {
        table.add({shortened(classes[last_class], width) + " vs " + shortened(classes[0], width)});
        last_term = 0;
      }
      const std::string name =
          (last_class > 0 ? "  " : "") + shortened(ratio.name, std::max(width, least_heading_width));
      table.add({std::exchange(last_term, c.term) == c.term ? "" : name, ratio.change_and_where(), ratio.mean(),
                 ratio.lower(), ratio.upper(), c.p_positive, effects[row], c.missing_information});
    }
    drop_unused_study_columns(table, model);
    return table;
  };
  return {{"table", table_text(make)},
          {"cut", cut_view(shown.size(), contrasts.size())},
          {"has_held", std::ranges::any_of(contrasts, [](const Contrast& each) { return !each.held.empty(); })}};
}

}  // namespace

ResultTable coefficient_table(const Training& training, bool with_ratios) {
  const Model& model = training.model;
  const std::vector<double> effects = design_effects(model, training.coefficients.size(), [&](const Posterior& under) {
    return estimate_coefficients(model.encoding, under, training.level, Context::serial());
  });
  const auto four_digits = [](double x) { return fmt::format("{:#.4g}", x); };
  ResultTable table = table_with_study_columns({{"name", "coefficient", Holds::name},
                                                {"mean", "mean", four_digits},
                                                {"sd", "sd", four_digits},
                                                {"lower", interval_of(training), four_digits},
                                                {"upper", Holds::upper},
                                                {"p_positive", "P(> 0)", probability_text}});
  for (const Estimate& c : training.coefficients)
    table.add({c.name, c.mean, c.sd, c.lower, c.upper, c.p_positive, effects[table.rows()], c.missing_information});
  drop_unused_study_columns(table, model);
  std::string ratio(model.response.ratio_name());
  if (!with_ratios || ratio.empty()) return table;
  std::ranges::replace(ratio, ' ', '_');
  for (const auto& column :
       {std::pair{"", &Estimate::mean}, {"_lower", &Estimate::lower}, {"_upper", &Estimate::upper}}) {
    table.columns.emplace_back(ResultColumn{ratio + column.first}).values =
        mapped(training.coefficients, [&](const Estimate& c) {
          return c.term == 0 && model.response.is_ordered() ? NAN : std::exp(c.*column.second);  // not of a threshold
        });
  }
  return table;
}

View estimates_view(const Training& training, const ResultTable& weights, const Display& display) {
  const Encoding& encoding = training.model.encoding;
  const Response& response = training.model.response;
  const std::vector<Estimate>& coefficients = training.coefficients;
  const bool is_bare = encoding.terms.size() == 1;
  const std::string highest_grade = response.is_ordered() && !is_bare ? response.classes.back() : "";
  if (display.log_odds || response.ratio_name().empty() ||
      (is_bare && (response.has_classes() || response.link != &logit_likelihood()))) {
    const std::vector<std::size_t> shown = rows_to_show(encoding, coefficients, display.all);
    return {{"table", table_text(weights.only(shown))},
            {"cut", cut_view(shown.size(), coefficients.size())},
            {"has_partners", encoding.terms.back().variables.size() > 1},
            {"highest_grade", highest_grade}};
  }
  if (is_bare) return {{"log_odds", coefficients.empty() ? View() : coefficients.front().mean}};
  if (!response.is_ordered()) return ratios_view(training, display.all);
  ResultTable thresholds =
      weights.only(filtered(indices(0, weights.rows()), [&](std::size_t j) { return coefficients[j].term == 0; }));
  thresholds.column("name").field.title = "threshold";
  thresholds.hide("p_positive");
  return ratios_view(training, display.all)
      .set({{"thresholds", table_text(thresholds)}, {"highest_grade", highest_grade}});
}

Result describe_draws(const NamedDraws& drawn) {
  Result result;
  result.sheet.csv_digits = 10;
  for (Index j = 0; j < drawn.draws.rows(); ++j) {
    const auto draws = drawn.draws.row(j);
    result.sheet.columns.emplace_back(ResultColumn{drawn.names[j]}).values =
        ResultColumn::Numbers(draws.begin(), draws.end());
  }
  return result;
}

}  // namespace bayeslogit
