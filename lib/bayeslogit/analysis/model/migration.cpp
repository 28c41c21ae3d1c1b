#include "bayeslogit/analysis/model/migration.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>

#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/data/design/statistics.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

using Json = nlohmann::json;

// They kept the words of the command line, with each flag in its long form.
Json options_from_words(const std::vector<std::string>& words, std::size_t first_flag, std::string_view command) {
  Json options = Json::object();
  for (std::size_t w = first_flag; w < words.size(); ++w) {
    const std::string name = words[w].substr(2);
    const OptionInfo* const option = find_option(command, name);
    if (!option) throw std::invalid_argument("its command has an unknown flag");
    if (option->type == OptionInfo::Type::flag) {
      options[name] = true;
    } else if (const std::string& value = words.at(++w); !option->repeats()) {
      options[name] = value;
    } else {
      Json& items = *options.emplace(name, Json::array()).first;
      for (const std::string& item : option->type == OptionInfo::Type::list ? list_items(value) : std::vector{value})
        items.push_back(item);
    }
  }
  return options;
}

// Only Python wrote no command.
void upgrade_training(Json& training) {
  const std::vector<std::string> command = training.at("command");
  training["exact_frame"] = command.empty();
  Json& batches = training.at("batches");
  for (Json& batch : batches) {
    batch.emplace("sketch", "0");
    batch.emplace("by_laplace", false);
    // Of the check they kept only the shift.
    if (batch.at("by_laplace") == true && batch.value("shift", Json()).is_number())
      batch["errors"] = {{"shift", batch.at("shift")}, {"sd_error", 0}, {"evidence_error", 0}};
    batch["options"] = options_from_words(batch.value("flags", std::vector<std::string>()), 0, "update");
  }
  Json& first = batches.at(0);
  first["options"] = command.empty() ? Json() : options_from_words(command, 2 + first.at("files").size(), "train");
  if (training.contains("subset")) training["subset"].emplace("dialect", 2);
}

// They have null for a mean or an sd that overflowed.
void mend_moments(Json& spread) {
  const auto moment = [&](const char* key) { return spread.at(key).is_null() ? HUGE_VAL : spread[key].get<double>(); };
  const ColumnStats stats = with_finite_moments({spread.at("origin"), moment("mean"), moment("sd"), spread.at("least"),
                                                 spread.at("greatest"), spread.at("two_valued")});
  spread.update({{"mean", stats.mean}, {"sd", stats.sd}});
}

// An expression keeps the rules under which it was trained.
void upgrade_encoding(Json& encoding) {
  for (const char* key : {"columns", "variables"}) {
    for (Json& each : encoding.at(key)) {
      if (each.contains("spread")) mend_moments(each["spread"]);
      if (each.contains("expression")) each["expression"].emplace("dialect", 2);
    }
  }
}

// A slope was one variable, and not a product of several. It was always taken less its mean.
void upgrade_group(Json& group) {
  group.emplace("centred", true);
  for (Json& slope : group.at("slopes").get_ref<Json::array_t&>()) slope = Json::array({slope});
}

using NullsByKey = std::multimap<std::string, Json*>;

void find_nulls(Json& json, const std::string& key, NullsByKey& found) {
  if (json.is_null()) found.emplace(key, &json);
  if (!json.is_structured()) return;
  for (auto item = json.begin(); item != json.end(); ++item)
    find_nulls(*item, json.is_object() ? item.key() : key, found);
}

}  // namespace

void upgrade_description(Json& description) {
  upgrade_encoding(description.at("encoding"));
  upgrade_training(description.at("training"));
  const bool has_groups = description.contains("groups");
  if (has_groups) std::ranges::for_each(description["groups"], upgrade_group);

  // Only a model with groups could have another method than Laplace without asking for it.
  const bool by_laplace = description.at("method") == "laplace";
  description.emplace("asked_method", by_laplace || has_groups ? Json("default") : description.at("method"));

  // The last batch's errors were in the record alone.
  if (!description.contains("record")) return;
  Json& last = description["training"]["batches"].back();
  last.erase("errors");
  if (const char* check = by_laplace ? "check" : "ep_check"; description["record"].contains(check))
    last["errors"] = description["record"][check];
}

// This tries each such number in each place where one can have stood. That is never an earlier batch, since the file
// could not be opened for another update.
bool matches_with_lost_numbers(Json description, const std::function<bool(const Json&)>& matches) {
  NullsByKey nulls;
  for (const char* key : {"encoding", "log_evidence"}) find_nulls(description.at(key), key, nulls);
  if (Json& batches = description.at("training").at("batches"); !batches.empty()) find_nulls(batches.back(), "", nulls);

  // Many places would have too many combinations, so those with the same key then take the same number.
  constexpr std::size_t most_choices = 6;
  std::vector<std::vector<Json*>> choices;
  for (auto null = nulls.begin(); null != nulls.end(); ++null) {
    if (nulls.size() <= most_choices || null == nulls.lower_bound(null->first)) choices.emplace_back();
    choices.back().push_back(null->second);
  }
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const std::array<Json, 5> values{Json(), Json(HUGE_VAL), Json(-nan), Json(nan), Json(-HUGE_VAL)};
  const std::function<bool(std::size_t)> matches_from = [&](std::size_t choice) {
    if (choice == choices.size()) return matches(description);
    return std::ranges::any_of(values, [&](const Json& value) {
      for (Json* const place : choices[choice]) *place = value;
      return matches_from(choice + 1);
    });
  };
  return choices.size() <= most_choices && matches_from(0);
}

}  // namespace bayeslogit
