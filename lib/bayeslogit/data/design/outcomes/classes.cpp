#include "bayeslogit/data/design/outcomes/classes.hpp"

#include <algorithm>
#include <set>
#include "bayeslogit/data/design/checks/missing_codes.hpp"
#include "bayeslogit/data/design/outcomes/values.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/data/table/profile.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void require_few_values(const TableColumn& column, std::span<const TargetValue> values, bool rows_are_cases) {
  std::uint64_t rows = 0;
  for (const TargetValue& value : values) rows += value.count;
  if (values.size() > most_classes) {
    fail(Fault::data,
         "the outcome {} has more than {} different values, which is the limit on classes, so it looks like a "
         "measurement or an identifier. Pool its values into a few classes, or name another column with {}.",
         quote(column.name), most_classes, Option{"target"});
  }
  if (rows_are_cases && values.size() > 10 && 2 * values.size() > rows) {
    fail(Fault::data,
         "the outcome {} has {} different values in {}, so it looks like a measurement or an identifier. Pool its "
         "values into a few classes, or name another column with {}.",
         quote(column.name), values.size(), counted(static_cast<double>(rows), "row"), Option{"target"});
  }
}

// A grade's name may hold commas, at which the list was split.
std::vector<std::string> grades_in_order(std::span<const std::string> items, std::span<const TargetValue> values) {
  std::vector<std::string> grades;
  std::set<std::string> seen;
  while (!items.empty()) {
    std::size_t taken = 1;
    std::string grade = items.front();
    for (std::size_t count = 1; count <= items.size(); ++count) {
      for (const std::string_view comma : {",", ", "}) {
        const auto value = std::ranges::find(values, key_of(joined(items.first(count), comma)), &TargetValue::key);
        if (value == values.end() || (count > 1 && read_number(value->key, '.'))) continue;
        taken = count;
        grade = value->label;
      }
    }
    if (!seen.insert(key_of(grade)).second) fail(Fault::usage, "{} lists {} twice.", Option{"order"}, quote(grade));
    grades.push_back(grade);
    items = items.subspan(taken);
  }
  if (grades.size() > most_classes)
    fail(Fault::usage, "{} lists {} grades, and the limit is {}.", Option{"order"}, grades.size(), most_classes);
  return grades;
}

void put_reference_first(const std::string& reference, Response& response) {
  if (response.is_ordered()) {
    fail(Fault::usage, "{}: the grades of {} have no reference. {} gives their order.", Option{"ref"},
         quote(response.target), Option{"order"});
  }
  std::vector<std::string>& classes = response.classes;
  const auto found =
      std::ranges::find(classes, key_of(reference), [](const std::string& label) { return key_of(label); });
  if (found == classes.end()) {
    fail(Fault::usage, "{}: {} is not among the classes of {}, which are {}.{}", Option{"ref"}, quote(reference),
         quote(response.target), quoted_list(classes, 12), suggestion(classes, reference));
  }
  std::rotate(classes.begin(), found, found + 1);
}

[[noreturn]] void refuse_unknown_class(const std::string& place, const std::string& value, const Response& response,
                                       bool is_training) {
  if (is_training) {
    fail(Fault::data,
         "{}: the outcome {} is {}, which is not in {} ({}). Add it there, correct the cell, or mark it as missing "
         "with {}.{}",
         place, quote(response.target), quote(value), Option{"order"}, quoted_list(response.shown_classes, 12),
         missing_in_column(response.target, {&value, 1}), suggestion(response.shown_classes, value));
  }
  fail(Fault::data,
       "{}: the outcome {} is {}, which no training row had. The model knows {}. Write it as the training data did, or "
       "train again on all the rows.{}",
       place, quote(response.target), quote(value), quoted_list(response.classes, 12),
       suggestion(response.classes, value));
}

}  // namespace

void require_flags_of_family(const ModelSpec& spec, const Response& response) {
  const Option chosen = response.is_matched() ? Option{"strata"} : Option{"family", name_of(response.family)};
  const auto refuse_if = [&](bool is_given, const Option& flag, const Message& remedy) {
    if (is_given) fail(Fault::usage, "{} does not go with {}. {}", flag, chosen, remedy);
  };
  if (!spec.order.empty() && !response.is_ordered())
    fail(Fault::usage, "{} gives the grades of an ordinal outcome. Add {}, or leave it out.", Option{"order"},
         Option{"family", "ordinal"});
  if (response.is_binary()) return;
  refuse_if(response.has_classes() && response.strata, Option{"strata"},
            "Matched sets need a binary outcome, such as whether a row was chosen.");
  refuse_if(response.trials.has_value(), Option{"trials"},
            message("Write one row for each outcome, and give its count with {}.", Option{"weights"}));
  refuse_if(response.has_classes() && spec.positive, Option{"positive"},
            response.is_ordered() ? message("{} says which grades are higher.", Option{"order"})
                                  : message("{} chooses the reference class.", Option{"ref", "TARGET=CLASS"}));
  refuse_if(!response.traits().takes_link && response.link != &logit_likelihood(), Option{"link"},
            "Only the logit link applies.");
  refuse_if(response.has_weights_by_class() && response.offset, Option{"offset"},
            "There is no one log-odds to add it to. Use the column as a predictor.");
}

std::size_t guess_class_target(const Table& table, std::span<const std::size_t> candidates, Notes& notes) {
  std::vector<std::size_t> named;
  std::vector<std::size_t> few;
  std::vector<std::string> names;
  for (const std::size_t i : candidates) {
    if (has_usual_target_name(table.columns[i].name)) named.push_back(i);
    if (const std::size_t count = values_of(table, i, 12).size(); count < 2 || count > 12) continue;
    few.push_back(i);
    names.push_back(table.columns[i].name);
  }
  if (named.size() == 1) return named.front();
  if (few.size() != 1) {
    fail(Fault::usage, "which column is the outcome? {}Choose with {}.",
         names.empty() ? "" : quoted_list(names, 12) + " each have a few values. ", Option{"target", "COLUMN"});
  }
  notes.push_back(message("took {} as the outcome, since no other column has so few values. Choose with {}.",
                          quote(names.front()), Option{"target"}));
  return few.front();
}

void refuse_codes_among_classes(const Table& table, std::size_t target, Family family) {
  std::vector<TargetValue> codes = values_of(table, target, most_classes);
  if (codes.size() > most_classes) return;  // which is refused for another reason
  const std::vector<std::string> keys = codes_among(mapped(codes, &TargetValue::key));
  std::erase_if(codes, [&](const TargetValue& value) {
    // A single digit in a single row may as well be a rare class, and gets the note on those.
    return !contains(keys, value.key) || (value.key.size() == 1 && value.count == 1);
  });
  if (codes.empty()) return;
  const std::string& name = table.columns[target].name;
  const bool is_ordinal = OutcomeKind{family}.is_ordered();
  fail(Fault::data,
       "{}: the outcome {} has {}, which stands apart from its other values and looks like a code for a missing "
       "answer. If it is one, {}. If it is a real {}, {}.",
       first_place_of(table, target, codes.front()), quote(name), with_counts(codes),
       if_offered(Option{"na"}, message("use {}", missing_in_column(name, labels_of(codes))), "leave those rows out"),
       is_ordinal ? "grade" : "class",
       is_ordinal ? message("list all the grades in {}", Option{"order"})
                  : message("name {} in {}", quote(name), Option{"categorical"}));
}

void choose_classes(const Table& table, std::size_t target, const std::vector<std::string>& order,
                    std::map<std::string, std::string>& references, Response& response) {
  const TableColumn& column = table.columns[target];
  std::vector<TargetValue> values = values_of_outcome(table, target);
  require_few_values(column, values, order.empty() && !response.weights);

  const auto number_of = [](const TargetValue& value) { return read_number(value.key, '.'); };
  const bool are_numbers =
      std::ranges::all_of(values, [&](const TargetValue& value) { return static_cast<bool>(number_of(value)); });
  if (are_numbers) std::ranges::sort(values, {}, [&](const TargetValue& value) { return number_of(value).value; });
  if (values.size() == 2) {
    Notes unused;
    choose_event(table, target, std::nullopt, response, unused);
    if (values.front().label == response.positive) std::swap(values.front(), values.back());
  }
  if (response.is_ordered() && order.empty() && !are_numbers && !column.labels && values.size() > 1) {
    fail(Fault::usage,
         "the grades of {} are words, whose order is not known: {}. List them from the lowest to the highest with {}.",
         quote(column.name), quoted_list(labels_of(values), most_classes), Option{"order", "FIRST,SECOND,..."});
  }
  const auto grades = mapped(order, [&](const std::string& grade) { return as_held(column, grade); });
  response.classes = response.shown_classes = order.empty() ? labels_of(values) : grades_in_order(grades, values);
  if (column.levels_are_ordered && response.has_weights_by_class())
    put_reference_first(column.levels.front(), response);
  if (const auto reference = references.extract(column.name))
    put_reference_first(as_held(column, reference.mapped()), response);
}

std::vector<double> count_classes(const Table& table, const Response& response, const OutcomeReader& outcomes,
                                  bool is_training) {
  std::vector<double> counts(response.classes.size());
  std::pair<std::string, std::string> unknown;  // the first such row's place and value
  const TableColumn& column = table.columns[outcomes.target()];
  for (OutcomeScan block(table, outcomes); unknown.first.empty() && block.next();) {
    std::size_t n = 0;
    for (; n < block.rows && block.classes[n] >= 0; ++n)
      counts[static_cast<std::size_t>(block.classes[n])] += block.trials[n];
    if (n == block.rows) continue;
    const double value = block.value(outcomes.target(), n);
    unknown = {block.place_of(n),
               column.type == ColumnType::number ? number_text(value) : column.levels[static_cast<std::size_t>(value)]};
  }
  for (const auto& [place, value] : table.communicator->gather(unknown)) {
    if (!place.empty()) refuse_unknown_class(place, value, response, is_training);
  }
  table.communicator->sum(counts);
  return counts;
}

void drop_empty_classes(bool is_ordered_by_user, Response& response, std::vector<double>& trials, Notes& notes) {
  std::vector<std::string> empty;
  std::vector<std::string> single;
  for (std::size_t k = 0; k < trials.size(); ++k) {
    if (trials[k] <= 1) (trials[k] == 0 ? empty : single).push_back(response.classes[k]);
  }
  const auto is_empty = [&](const std::string& label) { return contains(empty, label); };
  std::erase_if(response.classes, is_empty);
  if (!is_ordered_by_user) std::erase_if(response.shown_classes, is_empty);
  std::erase(trials, 0.0);
  if (response.classes.size() < 2) {
    fail(Fault::data,
         "the outcome {} has only the value {} in the rows used, so there is nothing to model. Name another column "
         "with {}.",
         quote(response.target), quote(response.classes.front()), Option{"target"});
  }
  if (!empty.empty()) {
    notes.push_back(message(
        "no row used has {} = {}, so the model {}.", quote(response.target), quoted_list(empty),
        is_ordered_by_user ? "has no threshold for that, and predicts it with probability 0" : "leaves that out"));
  }
  if (!single.empty()) {
    notes.push_back(
        message("only one row has {} = {}{}, so the data say little about that. If it is a slip, correct it; else it "
                "may be better pooled with another {}.",
                quote(response.target), single.size() > 1 ? "each of " : "", quoted_list(single),
                response.is_ordered() ? "grade" : "class"));
  }
}

}  // namespace bayeslogit
