// summary with the option `facts`: what a package for another language must know of a model, to match new rows to it
// and to fit it again.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "bayeslogit/analysis/services/advice.hpp"
#include "bayeslogit/data/design/formula/scanner.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/output/result.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

using Names = std::vector<std::string>;

const std::string& first_column_of(const Encoding& encoding, const Term& term) {
  return encoding.columns[encoding.inputs_of(term.variables.front()).front()].name;
}

// The columns that a new row needs, in the order of the terms. Truth values have at most two levels and (missing), so
// only lists that short are given.
ResultTable input_table(const Model& model) {
  const Encoding& encoding = model.encoding;
  std::map<std::string, Names> levels;
  Names names;
  for (const Term& term : encoding.terms) {
    if (!term.variables.empty()) names.push_back(first_column_of(encoding, term));
  }
  for (const InputColumn& column : std::span(encoding.columns).first(encoding.read_columns()))
    levels[names.emplace_back(column.name)] = column.levels.size() <= 3 ? column.levels : Names();
  if (model.response.offset) names.push_back(*model.response.offset);
  names.insert(names.end(), model.response.strata_columns.begin(), model.response.strata_columns.end());

  ResultTable table({{"name", Holds::name}, {"levels", Holds::list}});
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (seen.insert(name).second) table.add({name, levels[name]});
  }
  return table;
}

// For each coefficient, the number of variables in its term, and that term's first column.
ResultTable coefficient_places(const Encoding& encoding) {
  ResultTable table({{"degree", Holds::count}, {"column", Holds::name}});
  for (const Coefficient& coefficient : list_coefficients(encoding, Layout(encoding))) {
    const Term& term = encoding.terms[coefficient.term];
    table.add({term.variables.size(), term.variables.empty() ? "" : first_column_of(encoding, term)});
  }
  return table;
}

// An intercept is the effect without a name.
ResultTable group_term_table(const Encoding& encoding) {
  ResultTable table(
      {{"term", Holds::name}, {"group", Holds::name}, {"effects", Holds::list}, {"correlated", Holds::flag}});
  for (const GroupTerm& term : encoding.groups) {
    Names effects;
    for (const GroupEffect& effect : group_effects(encoding, term)) effects.push_back(effect.name);
    table.add({group_term_text(encoding, term), group_name(encoding, term), effects, term.correlated});
  }
  return table;
}

std::string name_in_formula(const std::string& column) {
  const bool is_plain = std::ranges::all_of(column, is_name_byte) && !is_ascii_digit(column[0]) && column[0] != '.' &&
                        std::ranges::none_of(column, [](char byte) { return (byte & 0x80) != 0; });
  return is_plain ? column : fmt::format("{0}{1}{0}", column.find('`') == std::string::npos ? '`' : '"', column);
}

// With factor(), if its levels are numbers.
std::string term_in_formula(const Encoding& encoding, const std::string& name) {
  const bool is_coded = std::ranges::any_of(encoding.columns, [&](const InputColumn& column) {
    return column.name == name && column.is_categorical() && column.numeric_levels && !column.is_grouping;
  });
  return is_coded ? fmt::format("factor({})", name_in_formula(name)) : name_in_formula(name);
}

// The columns that are terms as they stand.
std::string plain_terms(const Encoding& encoding) {
  Names terms;
  for (const Term& term : encoding.terms) {
    if (term.variables.size() != 1 || encoding.variables[term.variables.front()].transform != Transform::none) continue;
    const InputColumn& column = encoding.column_of(term.variables.front());
    if (!column.derivation) terms.push_back(term_in_formula(encoding, column.name));
  }
  return terms.empty() ? "1" : joined(terms, " + ");
}

// Moves past a function's arguments, and returns the words among them.
std::vector<Scanner::Word> words_of_arguments(Scanner& scanner, bool& has_operator) {
  std::vector<Scanner::Word> words;
  for (int depth = 1; depth > 0 && scanner.peek() != '\0';) {
    if (scanner.is_at_word()) {
      words.push_back(scanner.word());
      continue;
    }
    const char sign = scanner.peek();
    scanner.accept(std::string(1, sign));
    depth += sign == '(' ? 1 : sign == ')' ? -1 : 0;
    has_operator = has_operator || (sign != '^' && depth > 0);
  }
  return words;
}

// The typed right side, with the dot written out, and with factor() where an option made a column categorical.
std::string written_out(std::string_view right, const Encoding& encoding) {
  const Names columns = encoding.input_names();
  Scanner scanner(right, columns, Option{"formula"});
  std::string text;
  std::size_t copied = 0;
  while (scanner.peek() != '\0') {
    if (!scanner.is_at_word()) {
      scanner.move_to(scanner.position() + 1);
      continue;
    }
    Scanner::Word word = scanner.word();
    const std::size_t start = word.at;
    const bool is_call = word.quote == '\0' && scanner.accept("(");
    if (is_call) {
      bool has_operator = false;
      const std::vector<Scanner::Word> inside = words_of_arguments(scanner, has_operator);
      // I(x) and I(x^1) are the column itself.
      if (word.text != "I" || has_operator || !(inside.size() == 1 || (inside.size() == 2 && inside[1].text == "1")))
        continue;
      word = inside.front();
    }
    const bool is_bare = word.quote == '\0';
    const std::optional<std::string> column = scanner.find(word);
    if (is_bare && word.text == ".") {
      text.append(right.substr(copied, start - copied)).append("(" + plain_terms(encoding) + ")");
    } else if (column && !(is_bare && std::ranges::all_of(word.text, is_ascii_digit))) {
      text.append(right.substr(copied, start - copied)).append(term_in_formula(encoding, *column));
    } else {
      continue;
    }
    copied = right.find_last_not_of(" \t\r\n", scanner.position() - 1) + 1;
  }
  return text.append(right.substr(copied));
}

// It names the terms that training kept, and says what the other options said of the columns.
std::string whole_formula(const Model& model) {
  const Response& response = model.response;
  const std::optional<std::string> typed = model.spec().text("formula");
  std::string right = typed
                          ? written_out(trimmed(std::string_view(*typed).substr(typed->find('~') + 1)), model.encoding)
                          : plain_terms(model.encoding);
  if (response.offset && model.spec().has("offset"))
    right += fmt::format(" + offset({})", name_in_formula(*response.offset));
  const std::string target = name_in_formula(response.target);
  if (!response.trials) return fmt::format("{} ~ {}", target, right);
  return fmt::format("cbind({}, {}{}) ~ {}", target, name_in_formula(*response.trials),
                     response.trials_are_non_events ? "" : " - " + target, right);
}

ResultValue asked_prior_scale(const PriorSettings& prior) {
  if (prior.scale_is_learned) return "learn";
  const bool is_moot = !prior.uses_common_scale() && prior.scale == default_prior_scale;
  return prior.scale_may_widen || is_moot ? ResultValue() : prior.scale;
}

}  // namespace

Result describe_facts(const Model& model, Wording wording) {
  const Response& response = model.response;
  const Provenance& training = model.training;
  Names constants;
  for (const ConstantColumn& constant : model.encoding.constants) constants.push_back(constant.name);
  Names categorical;
  for (const InputColumn& column : model.encoding.columns) {
    if (column.is_categorical()) categorical.push_back(column.name);
  }
  ResultTable options({{"name", Holds::words}, {"items", Holds::list}});
  for (const auto& [name, items] : model.spec().given()) options.add({name, items});

  Result facts;
  facts.set("inputs", input_table(model)).set("constants", constants).set("places", coefficient_places(model.encoding));
  facts.set("group_terms", group_term_table(model.encoding)).set("categorical", categorical);
  facts.set("target", response.target).set("family", name_of(response.family)).set("link", response.link->link_name());
  // The classes in the order of the predictions, and then as they are modelled: from the lowest, or the reference
  // first.
  facts.set("labels", response.has_classes() ? response.shown_classes : Names{response.negative, response.positive});
  facts.set("modelled_classes", response.classes);
  facts.set("weights", response.weights).set("trials", response.trials).set("strata", response.strata);
  facts.set("trials_are_non_events", response.trials_are_non_events).set("imputes", model.encoding.imputes);
  facts.set("subset", training.subset ? training.subset->text : ResultValue());
  facts.set("asked_method", model.asked_method ? name_of(*model.asked_method) : ResultValue());
  facts.set("asked_prior_scale", asked_prior_scale(model.prior));
  facts.set("formula", model.spec().command().empty() ? ResultValue() : whole_formula(model));
  facts.set("options", std::move(options)).set("python_record", training.python_record);
  const std::optional<Message> inaccuracy = known_inaccuracy(model);
  facts.set("inaccuracy", inaccuracy ? inaccuracy->render(wording) : ResultValue());
  return facts;
}

}  // namespace bayeslogit
