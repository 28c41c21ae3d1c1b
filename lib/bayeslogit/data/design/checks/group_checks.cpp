#include "bayeslogit/data/design/checks/group_checks.hpp"

#include <set>
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/memory.hpp"
#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::ptrdiff_t few_levels = 5;

// Whether the two divide the rows in the same way.
bool are_alike(const GroupColumn& a, const GroupColumn& b) { return a.levels == b.levels && is_nested(a, b); }

std::vector<LevelCount> outcomes_by_level(const Dataset& data, const GroupColumn& column) {
  std::vector<LevelCount> counts(column.levels);
  auto level = column.level.begin();
  // The lowest grade counts as a non-event and the highest as an event, since only those let a level run off.
  const double highest = static_cast<double>(data.response.classes.size()) - 1;
  for (OutcomeScan block(data.table, data.outcomes); block.next();) {
    for (std::size_t n = 0; n < block.rows; ++n) {
      const double trials = block.trials[n];
      counts[*level++] +=
          {trials, data.response.has_classes() ? trials * (block.classes[n] / highest) : block.events[n]};
    }
  }
  return counts;
}

std::optional<Message> note_on_outcomes(const std::string& name, std::span<const LevelCount> counts, std::size_t rows) {
  if (rows <= counts.size() && std::ranges::all_of(counts, [](const LevelCount& count) { return count.trials <= 1; }))
    return message(
        "each level of {} has one row, so the data cannot tell its variation from chance. Its sd rests on its prior, "
        "and it stretches the odds ratios. Leave the term out.",
        quote(name));
  if (std::ranges::all_of(counts,
                          [](const LevelCount& count) { return count.events == 0 || count.events == count.trials; }))
    return message(
        "each level of {} has only one outcome, so only the prior bounds its sd. If the outcome belongs to the level, "
        "fit one row for each level.",
        quote(name));
  return std::nullopt;
}

bool is_fixed_effect_too(const Encoding& encoding, const GroupTerm& group) {
  std::set<std::string> names;
  for (const std::size_t c : group.columns) names.insert(encoding.columns[c].name);
  return group.has_intercept && std::ranges::any_of(encoding.terms, [&](const Term& term) {
           return term.variables.size() == names.size() && std::ranges::all_of(term.variables, [&](std::size_t v) {
                    return encoding.is_categorical(v) && names.contains(encoding.column_of(v).name);
                  });
         });
}

}  // namespace

void require_sound_groups(const Encoding& encoding) {
  std::set<std::string> seen;
  for (const GroupTerm& term : encoding.groups) {
    const std::string text = printable(group_term_text(encoding, term));
    if (term.levels() < 2) {
      fail(Fault::data,
           "{} has only one level in the rows used, {}, so there is no variation between groups to estimate. Leave out "
           "{}.",
           quote(group_name(encoding, term)), quote(group_level_name(encoding, term, 0)), text);
    }
    if (term.effects() == 0)
      fail(Fault::data, "the slope in a term for {} is constant in the rows used. Leave that term out.",
           quote(group_name(encoding, term)));
    if (std::cmp_greater(term.effects(), most_group_effects)) {
      fail(Fault::usage,
           "{}: {} has {} effects for each level, past the limit of {}. Split its slopes between terms, as in (1 + "
           "a|g) + (0 + b|g). For a categorical slope h, pool its levels or write (1|g) + (1|g:h).",
           Option{"formula"}, text, term.effects(), most_group_effects);
    }
    for (const std::string& name : spread_names(encoding, term)) {
      if (!seen.insert(name).second)
        fail(Fault::usage, "{}: two group terms both have {}. Write each effect once, as in (1|g) + (0 + x|g).",
             Option{"formula"}, printable(name));
    }
  }
}

void require_memory_for_groups(const Dataset& data, std::size_t bytes) {
  if (data.encoding.groups.empty()) return;
  const Shape shape = Layout(data.encoding).shape;
  double per_row = 120 + 8.0 * static_cast<double>(shape.dense_size) + 12.0 * static_cast<double>(shape.coded_features);
  for (const GroupTerm& term : data.encoding.groups) per_row += 30.0 * static_cast<double>(term.effects());
  const double needed = per_row * static_cast<double>(data.totals.rows_used);
  const bool is_over_budget = needed > static_cast<double>(bytes);
  if (!is_over_budget && (needed < 1e8 || needed < static_cast<double>(available_memory()))) return;
  fail(is_over_budget ? Fault::usage : Fault::data,
       "a model with group terms holds its rows in memory, and these need about {} MB. {}.",
       with_commas(std::ceil(needed / 1e6)),
       is_over_budget
           ? message("Raise {}, or leave it out", Option{"memory"})
           : message("That is more than is free. Sum equal rows and give {}, or use fewer rows", Option{"trials"}));
}

void note_awkward_groups(const Dataset& data, std::span<const GroupColumn> columns, Notes& notes) {
  const Encoding& encoding = data.encoding;
  for (std::size_t t = 0; t < columns.size(); ++t) {
    const GroupTerm& term = encoding.groups[t];
    const std::string name = group_name(encoding, term);
    const auto earlier =
        std::ranges::find_if(columns.first(t), [&](const GroupColumn& other) { return are_alike(other, columns[t]); });
    const std::string twin = earlier == columns.first(t).end()
                                 ? ""
                                 : group_name(encoding, encoding.groups[earlier - columns.first(t).begin()]);
    if (!twin.empty() && twin != name && earlier->has_intercept && term.has_intercept)
      notes.push_back(
          message("{} and {} divide the rows into the same groups, so the data fix only the sum of their variances. "
                  "Keep one of the two terms.",
                  quote(twin), quote(name)));
    if (is_fixed_effect_too(encoding, term))
      notes.push_back(
          message("{} is both a fixed effect and a group, so only the priors divide its effect between the two. Keep "
                  "one of them.",
                  quote(name)));
    for (const GroupSlope& slope : term.slopes) {
      const std::string own = slope_term_name(encoding, slope);
      if (std::ranges::any_of(encoding.terms, [&](const Term& fixed) { return names_term(own, fixed.name); })) continue;
      notes.push_back(
          message("{} has a slope that is not a fixed effect too, so that slope is taken to be 0 on average over the "
                  "groups. Unless you mean that, add its variable to the formula, as in x + (x|g).",
                  printable(group_term_text(encoding, term))));
      break;
    }
    if (!twin.empty()) continue;
    if (term.levels() < few_levels)
      notes.push_back(message(
          "{} has only {} levels, so its sd rests mostly on its prior. With so few, a fixed effect serves as well.",
          quote(name), term.levels()));
    if (const auto note = note_on_outcomes(name, outcomes_by_level(data, columns[t]), columns[t].level.size()))
      notes.push_back(*note);
  }
}

}  // namespace bayeslogit
