#include "bayeslogit/report/effects_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/base/text.hpp"
#include "bayeslogit/report/json.hpp"
#include "bayeslogit/report/model_text.hpp"
#include "bayeslogit/report/text_table.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_effects = 24;
constexpr std::size_t effects_of_long_table = 16;

}  // namespace

std::string move_text(const Effect& effect, std::size_t width) {
  if (effect.from.empty() && effect.step) return fmt::format("{:+.10g}", *effect.step);
  return shortened(effect.from, width) + " to " + shortened(effect.to, width);
}

std::array<std::string, 3> points_text(const Risk& change) {
  const double width = 100 * (change.upper - change.lower);
  const int decimals = width > 0 ? static_cast<int>(std::clamp(1 - std::floor(std::log10(width)), 1.0, 6.0)) : 1;
  const auto text = [&](double p) { return std::abs(p) < 1e-14 ? "0" : fmt::format("{:+.{}f}", 100 * p, decimals); };
  return {text(change.mean), text(change.lower), text(change.upper)};
}

std::string effects_summary(const Model& model, const Effects& effects, double level, bool all) {
  std::string text = outcome_line(model) + prior_line(model) + "\n";
  if (effects.effects.empty()) return text + "  No predictors, so no effects.\n";
  std::vector<const Effect*> shown;
  for (const Effect& effect : effects.effects) shown.push_back(&effect);
  if (shown.size() > most_effects && !all) {
    std::ranges::stable_sort(shown, std::greater(), [](const Effect* effect) { return std::abs(effect->change.mean); });
    shown.resize(effects_of_long_table);
    std::ranges::sort(shown);
  }
  TextRows cells{{"column", "change", "points", fmt::format("{:g}% credible", 100 * level), "P(> 0)"}};
  const Effect* last = nullptr;
  for (const Effect* effect : shown) {
    const auto [mean, lower, upper] = points_text(effect->change);
    const std::string& name = model.encoding.columns[effect->column].name;
    cells.push_back({last && last->column == effect->column ? "" : shortened(name, 28), move_text(*effect, 16), mean,
                     fmt::format("{} to {}", lower, upper), probability_text(effect->change.p_positive)});
    last = effect;
  }
  align_intervals(cells, 3);
  text += lay_out(cells, "llrlr");
  if (shown.size() < effects.effects.size()) {
    text += fmt::format("  These are the {} largest of {}; --all shows every one.\n", shown.size(),
                        with_commas(effects.effects.size()));
  }
  return text + "\n" +
         wrapped(
             "Each is the change in probability, in percentage points, averaged over the training rows with their "
             "other columns as they are.");
}

std::string effects_json(const Model& model, const Effects& effects, double level, const Notes& notes) {
  Json list = Json::array();
  for (const Effect& effect : effects.effects) {
    const bool is_rise = effect.from.empty() && effect.step;
    list.push_back({{"name", effect.name},
                    {"column", model.encoding.columns[effect.column].name},
                    {"step", or_null(effect.step)},
                    {"from", is_rise ? Json() : Json(effect.from)},
                    {"to", is_rise ? Json() : Json(effect.to)},
                    {"mean", effect.change.mean},
                    {"lower", effect.change.lower},
                    {"upper", effect.change.upper},
                    {"p_positive", effect.change.p_positive}});
  }
  return json_text({{"level", level}, {"effects", list}, {"notes", notes_json(notes)}});
}

}  // namespace bayeslogit
