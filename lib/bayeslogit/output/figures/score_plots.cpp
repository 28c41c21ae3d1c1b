// Figures of how well probabilities match outcomes.
#include <algorithm>

#include "bayeslogit/output/figures/plots.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

// Several sets of predictions each have their dots joined, so that they can be told apart.
Chart calibration_chart(std::span<const ScoredRows> scored, const Totals& totals, double level) {
  const auto interval = [&](const CalibrationGroup& group) {
    return Proportion{group.events, group.trials}.interval(central_z(level));
  };
  std::vector<std::vector<CalibrationGroup>> all;
  double highest = 0;
  for (const ScoredRows& each : scored) {
    all.push_back(each.sums->calibration_groups(static_cast<int>(std::clamp(totals.trials / 30, 3.0, 10.0))));
    for (const CalibrationGroup& group : all.back())
      highest = std::max({highest, group.expected / group.trials, interval(group)[1]});
  }
  const Axis axis = probability_axis(0, highest);
  Chart chart{axis, "Predicted probability", axis, "Observed rate"};
  chart.note = "Bars are " + interval_title(level, "Wilson") + " intervals.";
  chart.line(std::array{0.0, axis.greatest}, std::array{0.0, axis.greatest}, "guide");
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::vector<double> predicted;
    std::vector<double> observed;
    for (const CalibrationGroup& group : all[i]) {
      predicted.push_back(group.expected / group.trials);
      observed.push_back(group.events / group.trials);
      chart.whisker(predicted.back(), interval(group)[0], interval(group)[1], series_style(i));
      chart.dot(predicted.back(), observed.back(), series_style(i));
    }
    if (all.size() > 1) chart.line(predicted, observed, series_style(i), scored[i].name);
  }
  return chart;
}

// The thresholds run to where few predictions lie beyond.
Chart decision_chart(std::span<const ScoredRows> scored, const Totals& totals) {
  constexpr int steps = 50;
  const double rate = totals.events / totals.trials;
  std::vector<std::vector<CalibrationGroup>> all;
  double reach = 2 * rate;
  for (const ScoredRows& each : scored) {
    double passed = 0;
    for (const CalibrationGroup& group : all.emplace_back(each.sums->calibration_groups(5'000))) {
      if ((passed += group.trials) <= 0.99 * totals.trials) reach = std::max(reach, group.greatest_p);
    }
  }
  const Axis x = probability_axis(0, std::min(reach, 0.99));
  Chart chart{x, "Probability at which one would act", rounded_axis(-0.1 * rate, rate), "Net benefit"};
  chart.guide(0, "act on none");
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::vector<double> thresholds, by_model, by_all;
    for (int step = 0; step <= steps; ++step) {
      ThresholdCounts counts{std::min(x.greatest * step / steps, 0.99)};
      for (const CalibrationGroup& group : all[i])
        counts.add(group.expected / group.trials, group.events, group.trials);
      thresholds.push_back(counts.threshold);
      by_model.push_back(counts.net_benefit().value);
      by_all.push_back(counts.net_benefit_of_all());
    }
    if (i == 0) chart.line(thresholds, by_all, "rule", "act on all");
    chart.line(thresholds, by_model, series_style(i), "act by " + scored[i].name);
  }
  return chart;
}

std::string evaluation_svg(std::span<const NamedEvaluation> rivals, const Labels& labels, double level,
                           const std::string& heading) {
  if (rivals.size() > series_styles)
    fail(Fault::usage, "{} can tell {} models and scores apart, and not {}.", Option{"plot"}, series_styles,
         rivals.size());
  std::vector<ScoredRows> scored;
  for (const NamedEvaluation& each : rivals)
    scored.push_back({rivals.size() == 1 ? "the model" : shortened(labels.column(each.name), label_width),
                      &each.evaluation.score_sums});
  const Totals& totals = rivals.front().evaluation.totals;
  return svg_file(std::array{calibration_chart(scored, totals, level), decision_chart(scored, totals)},
                  "Calibration and decision curves", heading);
}

}  // namespace bayeslogit
