#include "bayeslogit/data/design/response.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "bayeslogit/data/design/checks/missing_codes.hpp"
#include "bayeslogit/data/design/outcomes/values.hpp"
#include "bayeslogit/data/table/operand.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::array<std::array<std::string_view, 2>, 5> yes_and_no{
    {{"1", "0"}, {"true", "false"}, {"yes", "no"}, {"t", "f"}, {"y", "n"}}};

bool is_word(const TargetValue& value, std::size_t side) {
  return std::ranges::any_of(yes_and_no, [&](const auto& pair) { return pair[side] == value.key; });
}

void label_single_value(const TargetValue& value, Response& response) {
  for (const auto& [yes, no] : yes_and_no) {
    if (value.key != yes && value.key != no) continue;
    response.positive = value.key == yes ? value.label : std::string(yes);
    response.negative = value.key == no ? value.label : std::string(no);
    return;
  }
  fail(Fault::data,
       "the outcome {} has only the value {}. If an empty cell means the other outcome, fill it in; else name the "
       "event with {}, or another column with {}.",
       quote(response.target), quote(value.label), Option{"positive"}, Option{"target"});
}

// Values that seem to stand for an unknown outcome, if exactly two others are left.
std::vector<std::string> likely_unknowns(std::vector<TargetValue> values) {
  static const std::set<std::string> words{"unknown",      "unk",      "missing",       "refused",  "dontknow",
                                           "dk",           "notknown", "notapplicable", "noanswer", "notrecorded",
                                           "undetermined", "pending",  "lost",          ""};
  if (values.size() > 5) return {};
  double total = 0;
  for (const TargetValue& value : values) total += static_cast<double>(value.count);
  std::vector<std::string> unknowns;
  std::ranges::stable_sort(values, {}, &TargetValue::count);
  const auto take = [&](const auto& is_unknown) {
    for (auto value = values.begin();
         values.size() > 2 && (value = std::ranges::find_if(values, is_unknown)) != values.end(); values.erase(value))
      unknowns.push_back(value->label);
  };
  take([](const TargetValue& value) {
    const Number number = read_number(value.key, '.');
    return number ? looks_like_code(number.value) : words.contains(skeleton(value.label));
  });
  take([&](const TargetValue& value) { return static_cast<double>(value.count) <= 0.05 * total; });
  return values.size() == 2 ? unknowns : std::vector<std::string>();
}

// A sentence, with a space before it, or nothing.
Message advice_on_unknowns(const std::string& column, std::span<const std::string> unknowns) {
  if (unknowns.empty()) return {};
  return if_offered(Option{"na"}, message(" If {} {} that the outcome is not known, use {}.", quoted_list(unknowns),
                                          unknowns.size() > 1 ? "mean" : "means", missing_in_column(column, unknowns)));
}

// Likewise.
Message advice_on_families(Family family) {
  if (family != Family::binomial) return {};
  return if_offered(Option{"family"},
                    message(" To model more than two values, use {} if they have an order, and else {}.",
                            Option{"family", "ordinal"}, Option{"family", "multinomial"}));
}

// The values that count as the event, as keys.
std::set<std::string> event_keys(const Response& response) {
  std::set<std::string> keys{key_of(response.positive)};
  for (const std::string& label : response.positives) keys.insert(key_of(label));
  return keys;
}

// The items of a list, unless the whole of it is one of the values.
std::vector<std::string> listed_events(const Table& table, std::size_t target, const std::string& positive) {
  if (positive.find_first_of(",\"`") == std::string::npos || table.is_frame ||
      contains(values_of(table, target, TableColumn::most_levels), key_of(positive), &TargetValue::key))
    return {positive};
  std::vector<std::string> items;
  std::set<std::string> keys;
  for (const std::string& typed : list_items(positive)) {
    const std::string item(trimmed(typed));
    if (!item.empty() && keys.insert(key_of(item)).second) items.push_back(item);
  }
  return items.empty() ? std::vector{positive} : items;
}

void label_chosen_event(std::vector<TargetValue> values, std::vector<std::string> events, Response& response,
                        Notes& notes) {
  for (std::string& positive : events) {
    const auto event = std::ranges::find(values, key_of(positive), &TargetValue::key);
    if (event == values.end() && values.size() > 1 && values.size() <= most_listed) {
      fail(Fault::usage, "{}: {} is not among the values of {}, which are {}.{}", Option{"positive"}, quote(positive),
           quote(response.target), with_counts(values), suggestion(labels_of(values), positive));
    }
    if (event != values.end()) positive = event->label;
  }
  response.positive = joined(events, " or ");
  if (events.size() > 1) response.positives = events;
  const std::set<std::string> keys = event_keys(response);
  std::erase_if(values, [&](const TargetValue& value) { return keys.contains(value.key); });
  response.pooled = values.size() > 1;
  response.negative = response.pooled ? "not " + joined(events, " nor ") : values.empty() ? "" : values.front().label;
  if (!response.pooled) return;
  notes.push_back(message("the event is {} = {}, against {} pooled.", quote(response.target), quote(response.positive),
                          with_counts(values)));
}

std::optional<std::size_t> numeric_role(const Table& table, const std::optional<std::string>& name) {
  if (!name) return std::nullopt;
  const std::size_t position = index_of(table.columns, *name, &TableColumn::name);
  require_numbers(table.columns[position].profile, *name, "");
  if (!table.mark_is_certain) require_unambiguous(table.columns[position].profile, *name);
  return position;
}

}  // namespace

Response Response::without_sampling_weights() const {
  Response plain = *this;
  if (study.sampling_weights) plain.weights.reset();
  return plain;
}

bool has_usual_target_name(const std::string& name) {
  constexpr std::array<std::string_view, 6> usual_names{"y", "target", "label", "outcome", "class", "response"};
  return contains(usual_names, case_folded(name));
}

std::size_t guess_target(const Table& table, std::span<const std::size_t> candidates, bool counts, Notes& notes) {
  std::vector<std::size_t> named;
  std::optional<Message> misfit;
  for (const std::size_t i : candidates) {
    if (!has_usual_target_name(table.columns[i].name)) continue;
    const std::vector<TargetValue> values = values_of(table, i, most_listed);
    if (!values.empty() && (counts || values.size() <= 2)) {
      named.push_back(i);
    } else if (!values.empty()) {
      misfit = message(" {} has more than two values: {}.{}", quote(table.columns[i].name), with_counts(values),
                       advice_on_unknowns(table.columns[i].name, likely_unknowns(values)));
    }
  }
  if (named.size() == 1) return named.front();
  if (counts)
    fail(Fault::usage, "with {}, name the column that counts the events with {}.", Option{"trials"}, Option{"target"});

  const auto name_at = [&](std::size_t i) { return table.columns[i].name; };
  std::vector<std::size_t> binary(candidates.begin(), candidates.end());
  std::erase_if(binary, [&](std::size_t i) { return values_of(table, i, 2).size() != 2; });
  const std::vector<std::string> names = mapped(binary, name_at);
  if (binary.size() == 1 || (!binary.empty() && binary.back() == candidates.back())) {
    if (misfit)
      notes.push_back(
          message("took {} as the outcome.{} Choose with {}.", quote(names.back()), *misfit, Option{"target"}));
    return binary.back();
  }
  if (names.empty() && !misfit) {
    fail(Fault::usage,
         "which column is the outcome? None of {} has exactly two values. Choose with {}, and name the event with {}. "
         "If those are not the columns, see {} and {}.{}",
         quoted_list(mapped(candidates, name_at), 8), Option{"target", "COLUMN"}, Option{"positive", "VALUE"},
         Option{"delimiter"}, Option{"skip"}, advice_on_families(Family::binomial));
  }
  fail(Fault::usage, "which column is the outcome? {}{} Choose with {}{}.{}",
       names.empty() ? "None has exactly two values." : quoted_list(names, 12) + " each have two values.",
       misfit.value_or(Message()), Option{"target", "COLUMN"},
       names.empty() ? message(", and name the event with {}", Option{"positive", "VALUE"}) : Message(),
       misfit ? advice_on_families(Family::binomial) : Message());
}

void choose_event(const Table& table, std::size_t target, const std::optional<std::string>& positive,
                  Response& response, Notes& notes) {
  if (response.trials) {
    response.positive = "1";
    response.negative = "0";
    return;
  }
  const TableColumn& column = table.columns[target];
  std::vector<TargetValue> values = values_of_outcome(table, target);
  if (positive) {
    const auto held = [&](const std::string& event) { return as_held(column, event); };
    return label_chosen_event(values, mapped(listed_events(table, target, *positive), held), response, notes);
  }
  if (values.size() == 1) return label_single_value(values.front(), response);
  if (values.size() > 2) {
    const TargetValue& rarest = *std::ranges::min_element(values, {}, &TargetValue::count);
    fail(Fault::data,
         "the outcome {} has more than two values: {}.{} Correct the stray ones, such as {} at {}, or set some against "
         "the rest with {}. If it counts events, use {}.{}",
         quote(column.name), with_counts(values), advice_on_unknowns(column.name, likely_unknowns(values)),
         quote(rarest.label), first_place_of(table, target, rarest), Option{"positive", "VALUE"},
         Option{"trials", "COLUMN"}, advice_on_families(response.family));
  }
  const Number first = read_number(values[0].key, '.');
  const Number second = read_number(values[1].key, '.');
  const bool numbers = first && second;  // also codes such as 09 and 10, which came in byte order
  if (numbers ? first.value > second.value : is_word(values[0], 0) && !is_word(values[1], 0))
    std::swap(values[0], values[1]);
  response.negative = values[0].label;
  response.positive = values[1].label;
  if (numbers || is_word(values[1], 0)) return;
  const auto code_of = [&](const std::string& label) { return with_code({.text = label}, column.labels.get()).number; };
  if (code_of(response.negative) == 0 && code_of(response.positive) == 1) return;
  notes.push_back(message("the event is {} = {}, {}. {} {} would model the other.", quote(column.name),
                          quote(response.positive), column.labels ? "which has the higher code" : "the later word",
                          Option{"positive"}, quote(response.negative)));
}

void validate_outcomes(const Table& table, const Response& response, Notes& notes) {
  if (response.trials || response.has_classes()) return;
  const std::size_t target = index_of(table.columns, response.target, &TableColumn::name);
  std::vector<TargetValue> values = values_of(table, target, most_listed);
  const std::set<std::string> events = event_keys(response);
  if (response.pooled) {
    const bool has_event =
        std::erase_if(values, [&](const TargetValue& value) { return events.contains(value.key); }) > 0;
    if (values.empty()) return;
    return notes.push_back(
        message("the event is {} = {}{}, against {} pooled.", quote(response.target), quote(response.positive),
                has_event || values.size() > most_listed ? "" : ", which no row has", with_counts(values)));
  }
  std::string negative = response.negative;
  for (const TargetValue& value : values) {
    if (events.contains(value.key)) continue;
    if (negative.empty()) negative = value.label;
    if (value.key == key_of(negative)) continue;
    fail(Fault::data, "{}: the outcome {} is {}, but the model knows {} and {}. Write it as the training data did.{}",
         first_place_of(table, target, value), quote(response.target), quote(value.label), quote(response.positive),
         quote(negative), advice_on_unknowns(response.target, {&value.label, 1}));
  }
}

OutcomeReader::OutcomeReader(const Table& table, const Response& response)
    : target_(index_of(table.columns, response.target, &TableColumn::name)),
      trials_(numeric_role(table, response.trials)),
      weights_(numeric_role(table, response.weights)),
      offset_(numeric_role(table, response.offset)),
      strata_(response.strata ? std::optional(index_of(table.columns, *response.strata, &TableColumn::name))
                              : std::nullopt),
      trials_are_non_events_(response.trials_are_non_events),
      has_classes_(response.has_classes()),
      weight_scale_(response.study.weight_scale) {
  const TableColumn& column = table.columns[target_];
  if (column.type == ColumnType::number) numeric_role(table, response.target);
  for (const std::size_t source : column.sources) {
    if (table.columns[source].type == ColumnType::number) numeric_role(table, table.columns[source].name);
  }
  if (trials_) return;
  std::map<std::string, double> events;
  for (const std::string& key : event_keys(response)) events[key] = 1;
  events_ = {column, table.decimal_mark, events, 0};
  if (strata_) {
    keys_.push_back(0);
    for (const std::string& level : table.columns[*strata_].levels) keys_.push_back(hash_name(5, level));
  }
  if (!has_classes_) return;
  std::map<std::string, double> classes;
  for (std::size_t k = 0; k < response.classes.size(); ++k) classes.emplace(key_of(response.classes[k]), k);
  classes_ = {column, table.decimal_mark, classes, -1};
  if (!response.positive.empty()) return;
  keys_.push_back(0);
  for (const std::string& label : response.classes) keys_.push_back(hash_name(4, key_of(label)));
}

OutcomeReader::Meanings::Meanings(const TableColumn& target, char decimal_mark,
                                  const std::map<std::string, double>& by_key, double other)
    : otherwise(other), of_code(target.type == ColumnType::text ? 1 : 0, other) {
  for (const auto& [key, meaning] : by_key) {
    if (const Number number = read_number(key, '.')) of_number.emplace_back(number.value, meaning);
  }
  for (std::size_t code = 0; code < target.levels.size() && !of_code.empty(); ++code) {
    const auto found = by_key.find(key_of(target.levels[code], decimal_mark));
    of_code.push_back(found == by_key.end() ? other : found->second);
  }
}

void OutcomeReader::Meanings::read(const TableBlock& block, std::size_t target, double* out) const {
  const std::size_t rows = block.rows;
  const double* numbers = block.numbers(target);
  // The column is too short for the processor to start reading ahead by itself.
  for (std::size_t n = 0; n < (of_code.empty() ? rows : rows / 2); n += 8) __builtin_prefetch(numbers + n);
  if (!of_code.empty()) {
    std::ranges::transform(std::span(block.codes(target), rows), out, [&](auto code) { return of_code[code + 1]; });
    return;
  }
  std::fill_n(out, rows, otherwise);
  for (const auto& entry : of_number) {
    const double number = entry.first;
    const double gain = entry.second - otherwise;
    for (std::size_t n = 0; n < rows; ++n) out[n] += numbers[n] == number ? gain : 0;
  }
}

void OutcomeReader::read_classes(const TableBlock& block, double* classes) const {
  classes_.read(block, target_, classes);
  std::fill(classes + block.rows, classes + padded(block.rows), 0.0);
}

void OutcomeReader::read_keys(const TableBlock& block, std::uint64_t* keys) const {
  if (keys_.empty()) {
    std::fill_n(keys, block.rows, 0);
  } else if (strata_) {
    for (std::size_t n = 0; n < block.rows; ++n) keys[n] = keys_[block.codes(*strata_)[n] + 1];
  } else {
    RowValues classes;
    read_classes(block, classes.data());
    for (std::size_t n = 0; n < block.rows; ++n) keys[n] = keys_[static_cast<std::int32_t>(classes[n]) + 1];
  }
}

std::vector<std::size_t> OutcomeReader::columns_with(std::vector<std::size_t> others) const {
  for (const auto& role : {std::optional(target_), trials_, weights_, strata_}) {
    if (role) others.push_back(*role);
  }
  return others;
}

void OutcomeReader::read(const TableBlock& block, double* events, double* trials) const {
  const std::size_t rows = block.rows;
  if (trials_) {
    std::copy_n(block.numbers(target_), rows, events);
    std::copy_n(block.numbers(*trials_), rows, trials);
    if (trials_are_non_events_) std::transform(trials, trials + rows, events, trials, std::plus());
  } else {
    events_.read(block, target_, events);
    std::fill_n(trials, rows, 1.0);
  }
  if (weights_) {
    const double* weights = block.numbers(*weights_);
    for (std::size_t n = 0; n < rows; ++n) {
      events[n] *= weight_scale_ * weights[n];
      trials[n] *= weight_scale_ * weights[n];
    }
  }
  std::fill(events + rows, events + padded(rows), 0.0);
  std::fill(trials + rows, trials + padded(rows), 0.0);
}

bool OutcomeScan::next() {
  if (!BlockScan::next()) return false;
  outcomes_.read(*this, events.data(), trials.data());
  if (outcomes_.has_classes()) outcomes_.read_classes(*this, classes.data());
  return true;
}

}  // namespace bayeslogit
