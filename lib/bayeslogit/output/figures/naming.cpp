#include "bayeslogit/output/figures/naming.hpp"

#include <algorithm>

#include "bayeslogit/analysis/effects/effects.hpp"
#include "bayeslogit/output/number_text.hpp"

namespace bayeslogit {

std::string Naming::column_name(std::size_t column) const { return labels.column(encoding.columns[column].name); }

std::string Naming::value_name(std::size_t column, double value) const {
  const InputColumn& own = encoding.columns[column];
  const std::string text = value_text(own, value);
  if (own.is_categorical() || labels.has_value(own.name, text)) return labels.value(own.name, text);
  return labels.amount(own.name, rounded_text(value, 15));
}

std::string Naming::term_name(const std::string& name) const {
  const auto term = std::ranges::find(encoding.terms, name, &Term::name);
  return term == encoding.terms.end() ? name : labels.term(encoding, term - encoding.terms.begin());
}

std::string Naming::event_name(const std::string& outcome) const {
  const Response& response = model.response;
  const std::string& value = outcome.empty() ? response.positive : outcome;
  const std::string name = labels.column(response.target);
  // A labelled column of 0 and 1 says what its 1 means.
  const bool is_plain =
      name != response.target && outcome.empty() && value == "1" && !labels.has_value(response.target, value);
  return response.trials || value.empty() || is_plain ? name : name + " = " + labels.value(response.target, value);
}

std::string Naming::probability_name(const std::string& outcome) const {
  const std::string name = labels.column(model.response.target);
  const std::string event = event_name(outcome);
  return event == name ? "probability of " + name : "probability that " + name + " is " + event.substr(name.size() + 3);
}

std::string Naming::level_text() const { return rounded_text(100 * level, 10) + "%"; }

std::string Naming::interval_name() const {
  return model.prior.is_flat() ? "confidence interval" : "credible interval";
}

}  // namespace bayeslogit
