#include "bayeslogit/design/response.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <set>
#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/checks/missing_codes.hpp"

namespace bayeslogit {
namespace {

struct Value {
  std::string key;    // the same for all spellings
  std::string label;  // the commonest spelling
  std::uint64_t count = 0;
};

constexpr std::size_t most_listed = 50;
constexpr std::array<std::array<std::string_view, 2>, 5> yes_and_no{
    {{"1", "0"}, {"true", "false"}, {"yes", "no"}, {"t", "f"}, {"y", "n"}}};

std::string key_of(std::string_view label, char mark = '.') {
  Number number = read_number(trimmed(label), mark);
  if (!number) number = read_number(trimmed(label), other_mark(mark));  // a label may be typed with either
  return number ? number_text(number.value) : case_folded(trimmed(label));
}

bool is_word(const Value& value, std::size_t side) {
  return std::ranges::any_of(yes_and_no, [&](const auto& pair) { return pair[side] == value.key; });
}

// In ascending order. It may stop once it has more than `enough`.
std::vector<Value> values_of(const Table& table, std::size_t index, std::size_t enough) {
  const TableColumn& column = table.columns[index];
  std::vector<Value> values;
  if (column.type == ColumnType::number) {
    const std::map<double, std::uint64_t> counts = table.count_numbers(index, enough);
    for (const auto& [value, count] : counts) values.push_back({number_text(value), number_text(value), count});
    if (const Occurrences& text = column.profile.text) values.push_back({key_of(text.cell), text.cell, text.count});
    return values;
  }
  std::map<std::string, std::pair<Value, std::size_t>> by_key;
  for (std::size_t code = 0; code < column.levels.size() && by_key.size() <= enough; ++code) {
    const std::string key = key_of(column.levels[code], table.decimal_mark);
    auto& [value, commonest] = by_key.try_emplace(key, Value{key}, code).first->second;
    value.count += column.counts[code];
    if (std::tie(column.counts[code], column.levels[code]) >
        std::tie(column.counts[commonest], column.levels[commonest])) {
      commonest = code;
    }
    value.label = column.levels[commonest];
  }
  for (const auto& [key, entry] : by_key) values.push_back(entry.first);
  return values;
}

std::string with_counts(std::span<const Value> values) {
  std::vector<std::string> items;
  const bool complete = values.size() < most_listed;
  for (const Value& value : values.first(complete ? values.size() : 4)) {
    items.push_back(quote(value.label) + (complete ? " (" + with_commas(value.count) + ")" : ""));
  }
  return complete ? listed(items, 8) : joined(items, ", ") + " and many more";
}

std::string first_place_of(const Table& table, std::size_t index, const Value& value) {
  const TableColumn& column = table.columns[index];
  if (const Occurrences& text = column.profile.text;
      column.type == ColumnType::number && text && text.cell == value.label)
    return place(text.file, text.line);
  const auto code = std::ranges::find(column.levels, value.label) - column.levels.begin();
  const double number = read_number(value.label, '.').value;
  std::vector<double> scratch;
  std::string found;
  for (std::size_t b = 0; b < table.blocks.size() && found.empty(); ++b) {
    const TableBlock block = table.load(b, {&index, 1}, scratch);
    for (std::size_t n = 0; n < block.rows && found.empty(); ++n) {
      if (column.type == ColumnType::number ? block.numbers(index)[n] == number : block.codes(index)[n] == code)
        found = table.place_of(b, n);
    }
  }
  found = table.communicator->first(found);
  return found.empty() ? printable(table.files.front()) : found;
}

void label_single_value(const Value& value, Response& response) {
  for (const auto& [yes, no] : yes_and_no) {
    if (value.key != yes && value.key != no) continue;
    response.positive = value.key == yes ? value.label : std::string(yes);
    response.negative = value.key == no ? value.label : std::string(no);
    return;
  }
  fail(Fault::data,
       "the outcome {} has only the value {}. If an empty cell means the other outcome, fill it in; else name the "
       "event with {}, or another column with {}.",
       quote(response.target), quote(value.label), option::positive, option::target);
}

// Values that seem to stand for an unknown outcome, if exactly two others are left.
std::vector<std::string> likely_unknowns(std::vector<Value> values) {
  static const std::set<std::string> words{"unknown",      "unk",      "missing",       "refused",  "dontknow",
                                           "dk",           "notknown", "notapplicable", "noanswer", "notrecorded",
                                           "undetermined", "pending",  "lost",          ""};
  if (values.size() > 5) return {};
  double total = 0;
  for (const Value& value : values) total += static_cast<double>(value.count);
  std::vector<std::string> unknowns;
  std::ranges::stable_sort(values, {}, &Value::count);
  const auto take = [&](const auto& is_unknown) {
    for (auto value = values.begin();
         values.size() > 2 && (value = std::ranges::find_if(values, is_unknown)) != values.end(); values.erase(value))
      unknowns.push_back(value->label);
  };
  take([](const Value& value) {
    const Number number = read_number(value.key, '.');
    return number ? looks_like_code(number.value) : words.contains(skeleton(value.label));
  });
  take([&](const Value& value) { return static_cast<double>(value.count) <= 0.05 * total; });
  return values.size() == 2 ? unknowns : std::vector<std::string>();
}

// A sentence, with a space before it, or nothing.
Message advice_on_unknowns(const std::string& column, std::span<const std::string> unknowns) {
  if (unknowns.empty()) return {};
  return if_offered(option::na, message(" If {} {} that the outcome is not known, use {}.", quoted_list(unknowns),
                                        unknowns.size() > 1 ? "mean" : "means", missing_in_column(column, unknowns)));
}

// The values that count as the event, as keys.
std::set<std::string> event_keys(const Response& response) {
  std::set<std::string> keys{key_of(response.positive)};
  for (const std::string& label : response.positives) keys.insert(key_of(label));
  return keys;
}

// The items of a list, unless the whole of it is one of the values.
std::vector<std::string> listed_events(const Table& table, std::size_t target, const std::string& positive) {
  if (positive.find(',') == std::string::npos || table.is_frame ||
      std::ranges::count(values_of(table, target, TableColumn::most_levels), key_of(positive), &Value::key) > 0)
    return {positive};
  std::vector<std::string> items;
  std::set<std::string> keys;
  for (std::size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
    end = positive.find(',', begin);
    const std::string item(trimmed(std::string_view(positive).substr(begin, end - begin)));
    if (!item.empty() && keys.insert(key_of(item)).second) items.push_back(item);
  }
  return items.empty() ? std::vector{positive} : items;
}

void label_chosen_event(std::vector<Value> values, std::vector<std::string> events, Response& response, Notes& notes) {
  for (std::string& positive : events) {
    const auto event = std::ranges::find(values, key_of(positive), &Value::key);
    if (event == values.end() && values.size() > 1 && values.size() <= most_listed) {
      std::vector<std::string> labels(values.size());
      std::ranges::transform(values, labels.begin(), &Value::label);
      fail(Fault::usage, "{}: {} is not among the values of {}, which are {}.{}", option::positive, quote(positive),
           quote(response.target), with_counts(values), suggestion(labels, positive));
    }
    if (event != values.end()) positive = event->label;
  }
  response.positive = joined(events, " or ");
  if (events.size() > 1) response.positives = events;
  const std::set<std::string> keys = event_keys(response);
  std::erase_if(values, [&](const Value& value) { return keys.contains(value.key); });
  response.pooled = values.size() > 1;
  response.negative = response.pooled ? "not " + joined(events, " nor ") : values.empty() ? "" : values.front().label;
  if (!response.pooled) return;
  notes.push_back(message("the event is {} = {}, against {} pooled.", quote(response.target), quote(response.positive),
                          with_counts(values)));
}

std::size_t position_of(const Table& table, const std::string& name) {
  return std::ranges::find(table.columns, name, &TableColumn::name) - table.columns.begin();
}

std::optional<std::size_t> numeric_role(const Table& table, const std::optional<std::string>& name) {
  if (!name) return std::nullopt;
  const std::size_t position = position_of(table, *name);
  require_numbers(table.columns[position].profile, *name, "");
  if (!table.mark_is_certain) require_unambiguous(table.columns[position].profile, *name);
  return position;
}

}  // namespace

std::size_t guess_target(const Table& table, std::span<const std::size_t> candidates, bool counts, Notes& notes) {
  constexpr std::array<std::string_view, 6> usual_names{"y", "target", "label", "outcome", "class", "response"};
  std::vector<std::size_t> named;
  std::optional<Message> misfit;
  for (const std::size_t i : candidates) {
    if (std::ranges::count(usual_names, case_folded(table.columns[i].name)) == 0) continue;
    const std::vector<Value> values = values_of(table, i, most_listed);
    if (!values.empty() && (counts || values.size() <= 2)) {
      named.push_back(i);
    } else if (!values.empty()) {
      misfit = message(" {} has more than two values: {}.{}", quote(table.columns[i].name), with_counts(values),
                       advice_on_unknowns(table.columns[i].name, likely_unknowns(values)));
    }
  }
  if (named.size() == 1) return named.front();
  if (counts)
    fail(Fault::usage, "with {}, name the column that counts the events with {}.", option::trials, option::target);

  std::vector<std::size_t> binary;
  std::vector<std::string> names;
  for (const std::size_t i : candidates) {
    if (values_of(table, i, 2).size() != 2) continue;
    binary.push_back(i);
    names.push_back(table.columns[i].name);
  }
  if (binary.size() == 1 || (!binary.empty() && binary.back() == candidates.back())) {
    if (misfit)
      notes.push_back(
          message("took {} as the outcome.{} Choose with {}.", quote(names.back()), *misfit, option::target));
    return binary.back();
  }
  if (names.empty() && !misfit) {
    for (const std::size_t i : candidates) names.push_back(table.columns[i].name);
    fail(Fault::usage,
         "which column is the outcome? None of {} has exactly two values. Choose with {}, and name the event with {}. "
         "If those are not the columns, see {} and {}.",
         quoted_list(names, 8), option::target("COLUMN"), option::positive("VALUE"), option::delimiter, option::skip);
  }
  fail(Fault::usage, "which column is the outcome? {}{} Choose with {}{}.",
       names.empty() ? "None has exactly two values." : quoted_list(names, 12) + " each have two values.",
       misfit.value_or(Message()), option::target("COLUMN"),
       names.empty() ? message(", and name the event with {}", option::positive("VALUE")) : Message());
}

void choose_event(const Table& table, std::size_t target, const std::optional<std::string>& positive,
                  Response& response, Notes& notes) {
  if (response.trials) {
    response.positive = "1";
    response.negative = "0";
    return;
  }
  const TableColumn& column = table.columns[target];
  if (column.type == ColumnType::number) require_numbers(column.profile, column.name, "");
  std::vector<Value> values = values_of(table, target, most_listed);
  if (values.empty())
    fail(Fault::data, "the outcome {} is missing in every row. See {} and {}.", quote(column.name), option::target,
         option::na);
  if (positive) return label_chosen_event(values, listed_events(table, target, *positive), response, notes);
  if (values.size() == 1) return label_single_value(values.front(), response);
  if (values.size() > 2) {
    const Value& rarest = *std::ranges::min_element(values, {}, &Value::count);
    fail(Fault::data,
         "the outcome {} has more than two values: {}.{} Correct the stray ones, such as {} at {}, or set some against "
         "the rest with {}. If it counts events, use {}.",
         quote(column.name), with_counts(values), advice_on_unknowns(column.name, likely_unknowns(values)),
         quote(rarest.label), first_place_of(table, target, rarest), option::positive("VALUE"),
         option::trials("COLUMN"));
  }
  const Number first = read_number(values[0].key, '.');
  const Number second = read_number(values[1].key, '.');
  const bool numbers = first && second;  // also codes such as 09 and 10, which came in byte order
  if (numbers ? first.value > second.value : is_word(values[0], 0) && !is_word(values[1], 0))
    std::swap(values[0], values[1]);
  response.negative = values[0].label;
  response.positive = values[1].label;
  if (numbers || is_word(values[1], 0)) return;
  notes.push_back(message("the event is {} = {}, the later word. {} {} would model the other.", quote(column.name),
                          quote(response.positive), option::positive, quote(response.negative)));
}

void validate_outcomes(const Table& table, const Response& response, Notes& notes) {
  if (response.trials) return;
  const std::size_t target = position_of(table, response.target);
  std::vector<Value> values = values_of(table, target, most_listed);
  const std::set<std::string> events = event_keys(response);
  if (response.pooled) {
    const bool has_event = std::erase_if(values, [&](const Value& value) { return events.contains(value.key); }) > 0;
    if (values.empty()) return;
    return notes.push_back(
        message("the event is {} = {}{}, against {} pooled.", quote(response.target), quote(response.positive),
                has_event || values.size() > most_listed ? "" : ", which no row has", with_counts(values)));
  }
  std::string negative = response.negative;
  for (const Value& value : values) {
    if (events.contains(value.key)) continue;
    if (negative.empty()) negative = value.label;
    if (value.key == key_of(negative)) continue;
    fail(Fault::data, "{}: the outcome {} is {}, but the model knows {} and {}. Write it as the training data did.{}",
         first_place_of(table, target, value), quote(response.target), quote(value.label), quote(response.positive),
         quote(negative), advice_on_unknowns(response.target, {&value.label, 1}));
  }
}

OutcomeReader::OutcomeReader(const Table& table, const Response& response)
    : target_(position_of(table, response.target)),
      trials_(numeric_role(table, response.trials)),
      weights_(numeric_role(table, response.weights)),
      offset_(numeric_role(table, response.offset)),
      trials_are_non_events_(response.trials_are_non_events) {
  const TableColumn& column = table.columns[target_];
  if (column.type == ColumnType::number) numeric_role(table, response.target);
  if (trials_) return;
  const std::set<std::string> events = event_keys(response);
  for (const std::string& event : events) {
    if (const Number number = read_number(event, '.')) positive_numbers_.push_back(number.value);
  }
  for (const std::string& level : column.levels)
    event_of_code_.push_back(events.contains(key_of(level, table.decimal_mark)) ? 1 : 0);
}

std::vector<std::size_t> OutcomeReader::columns_with(std::vector<std::size_t> others) const {
  for (const auto& role : {std::optional(target_), trials_, weights_}) {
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
    std::fill_n(trials, rows, 1.0);
    const double* numbers = block.numbers(target_);
    const std::int32_t* codes = block.codes(target_);

    if (event_of_code_.empty()) {
      std::fill_n(events, rows, 0.0);
      for (const double positive : positive_numbers_) {
        for (std::size_t n = 0; n < rows; ++n) events[n] += static_cast<int>(numbers[n] == positive);
      }
    } else {
      for (std::size_t n = 0; n < rows; ++n) events[n] = codes[n] == missing_code ? 0 : event_of_code_[codes[n]];
    }
  }
  if (weights_) {
    const double* weights = block.numbers(*weights_);
    for (std::size_t n = 0; n < rows; ++n) {
      events[n] *= weights[n];
      trials[n] *= weights[n];
    }
  }
  std::fill(events + rows, events + padded(rows), 0.0);
  std::fill(trials + rows, trials + padded(rows), 0.0);
}

}  // namespace bayeslogit
