#include "bayeslogit/design/priors/settings.hpp"

#include <algorithm>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/coordinates.hpp"
#include "bayeslogit/math/logistic.hpp"
#include "bayeslogit/prior/prior.hpp"
#include "bayeslogit/table/number.hpp"

namespace bayeslogit {
namespace {

[[noreturn]] void refuse(const std::string& text, const Message& why) {
  fail(Fault::usage, "{} {}: {}", option::prior, quote(text), why);
}

// The numbers in "name(a,b)", if `spec` has that name.
std::optional<std::vector<double>> arguments(std::string_view spec, std::string_view name, const std::string& text) {
  if (!spec.starts_with(name) || !trimmed(spec.substr(name.size())).starts_with('(') || !spec.ends_with(')'))
    return std::nullopt;
  std::vector<double> values;
  for (std::size_t at = spec.find('(') + 1; at < spec.size();) {
    const std::size_t end = std::min(spec.find(',', at), spec.size() - 1);
    const Number number = read_number(trimmed(spec.substr(at, end - at)), '.');
    if (number.form != Number::Form::plain || std::abs(number.value) > 1e100)
      refuse(text, "its arguments must be plain numbers.");
    values.push_back(number.value);
    at = end + 1;
  }
  return values;
}

// Variables in any order, with or without factor(), backquotes and spaces.
std::vector<std::string> parts_of(std::string_view term) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at <= term.size();) {
    const std::size_t end = std::min(term.find(':', at), term.size());
    std::string part = case_folded(trimmed(term.substr(at, end - at)));
    std::erase(part, '`');
    for (const std::string_view wrapper : {"factor(", "i("}) {
      if (part.starts_with(wrapper) && part.ends_with(')'))
        part = part.substr(wrapper.size(), part.size() - wrapper.size() - 1);
    }
    parts.push_back(part);
    at = end + 1;
  }
  std::ranges::sort(parts);
  return parts;
}

PriorGroup scaled_group(const Encoding& encoding, const Layout::Slot& slot, double scale) {
  PriorGroup group{.start = slot.start, .size = slot.size, .sd = scale};
  for (const Layout::Axis& axis : slot.axes) {
    const bool categorical = encoding.is_categorical(axis.variable);
    if (categorical) group.contrasts.push_back(axis.width);
    group.sd /= categorical || axis.width > 1 ? std::numbers::sqrt2 : encoding.variables[axis.variable].spread.scale();
  }
  return group;
}

}  // namespace

bool PriorSettings::is_learned() const {
  return scale_is_learned || std::ranges::count(terms, TermPrior::Kind::learned, &TermPrior::kind) > 0;
}

double PriorSettings::width(std::size_t term) const {
  const TermPrior& prior = terms[term];
  if (!prior.is_scaled() || prior.kind == TermPrior::Kind::learned) return prior.sd;
  return term == 0 ? intercept_prior_sd : scale;
}

PriorSettings PriorSettings::widened(double factor) const {
  PriorSettings wider = *this;
  wider.scale *= factor;
  for (TermPrior& prior : std::span(wider.terms).subspan(1)) prior.sd *= factor;
  return wider;
}

std::size_t find_term(const Encoding& encoding, const std::string& typed, const Option& asker) {
  const std::vector<std::string> names = encoding.term_names();
  if (const auto found = find_name(names, typed)) return *found;
  const auto same = [wanted = parts_of(typed)](const std::string& name) { return parts_of(name) == wanted; };
  if (std::ranges::count_if(names, same) == 1) return std::ranges::find_if(names, same) - names.begin();
  fail(Fault::usage, "{}: the model has no term {}. Its terms are {}.{}", asker, quote(typed), quoted_list(names, 12),
       suggestion(names, typed));
}

PriorClause parse_prior(const std::string& text) {
  PriorClause clause;
  const std::size_t equals = text.rfind('=');
  if (equals != std::string::npos) clause.term = trimmed(std::string_view(text).substr(0, equals));
  const std::string spec = case_folded(trimmed(std::string_view(text).substr(equals + 1)));
  if (spec == "flat") {
    if (clause.term) refuse(text, "flat is for the whole model; for one term use a wide normal(0,sd).");
    clause.prior = {TermPrior::Kind::flat};
  } else if (spec == "learn") {
    clause.prior = {.kind = TermPrior::Kind::learned, .sd = default_prior_scale};
  } else if (const auto normal = arguments(spec, "normal", text)) {
    if (normal->size() != 2 || !((*normal)[1] > 1e-100)) refuse(text, "write normal(mean,sd), with sd above 0.");
    clause.prior = {clause.term ? TermPrior::Kind::normal : TermPrior::Kind::raw_normal, (*normal)[0], (*normal)[1]};
  } else if (const auto range = arguments(spec, "or", text)) {
    if (!clause.term) refuse(text, message("or(low,high) needs a term, as in {} 'smoke=or(1.2,3.5)'.", option::prior));
    if (range->size() != 2 || !((*range)[0] > 0 && (*range)[0] < (*range)[1]))
      refuse(text, "write or(low,high), with 0 < low < high.");
    const double low = std::log((*range)[0]);
    const double high = std::log((*range)[1]);
    clause.prior = {TermPrior::Kind::normal, (low + high) / 2, (high - low) / (2 * central_z(0.95))};
  } else if (const auto student = arguments(spec, "t", text)) {
    if (student->size() != 1 || !(student->front() >= 0.1 && student->front() <= 1e6)) {
      refuse(text, message("write t(df), with df from 0.1 to 1e6; {} sets its scale.", option::prior_scale));
    }
    clause.prior = {.kind = TermPrior::Kind::student, .degrees_of_freedom = student->front()};
  } else {
    refuse(text, "expected [TERM=]normal(mean,sd), TERM=or(low,high), [TERM=]t(df), [TERM=]learn or flat.");
  }
  return clause;
}

std::string prior_text(const TermPrior& prior) {
  if (prior.kind == TermPrior::Kind::student) return fmt::format("t({:g})", prior.degrees_of_freedom);
  if (prior.kind == TermPrior::Kind::learned) return "learn";
  if (prior.kind == TermPrior::Kind::flat || prior.kind == TermPrior::Kind::scaled)
    return prior.kind == TermPrior::Kind::flat ? "flat" : "default";
  return fmt::format("normal({:g},{:g})", prior.mean, prior.sd);
}

PriorSettings resolve_priors(std::span<const PriorClause> clauses, double scale, const Encoding& encoding) {
  PriorSettings settings{scale, std::vector<TermPrior>(encoding.terms.size())};
  if (std::ranges::count_if(clauses, [](const PriorClause& clause) { return !clause.term; }) > 1) {
    fail(Fault::usage, "{} is given twice without a term. Give one for the model, and TERM=SPEC for single terms.",
         option::prior);
  }
  for (const PriorClause& clause : clauses) {
    if (!clause.term)
      std::fill(settings.terms.begin() + (clause.prior.is_scaled() ? 1 : 0), settings.terms.end(), clause.prior);
  }
  if (settings.is_flat() && clauses.size() > 1)
    fail(Fault::usage, "{} cannot be combined with other priors.", option::prior("flat"));
  std::vector<bool> given(encoding.terms.size());
  for (const PriorClause& clause : clauses) {
    if (!clause.term) continue;
    const std::size_t term = find_term(encoding, *clause.term, option::prior);
    if (given[term]) fail(Fault::usage, "{} is given twice for {}.", option::prior, quote(encoding.terms[term].name));
    if (term == 0 && clause.prior.is_scaled())
      fail(Fault::usage, "{}: the intercept takes normal(mean,sd) only.", option::prior);
    given[term] = true;
    settings.terms[term] = clause.prior;
  }
  return settings;
}

std::vector<Centre> prior_centres(const PriorSettings& settings) {
  std::vector<Centre> centres;
  for (const TermPrior& term : settings.terms)
    centres.push_back(term.kind == TermPrior::Kind::raw_normal ? Centre::zero : Centre::mean);
  return centres;
}

Prior make_prior(const PriorSettings& settings, const Encoding& encoding, const Layout& layout) {
  if (settings.is_flat()) return {};
  std::vector<PriorGroup> groups;
  const std::vector<Centre> centres = prior_centres(settings);
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    const TermPrior& prior = settings.terms[t];
    const Layout::Slot& slot = layout.slots[t];
    PriorGroup group{slot.start, slot.size, prior.mean, prior.sd};
    if (prior.is_scaled()) group = scaled_group(encoding, slot, settings.width(t));
    if (prior.kind == TermPrior::Kind::student) group.degrees_of_freedom = prior.degrees_of_freedom;
    if (t == 0 && centres.front() == Centre::mean) group.mean -= encoding.mean_offset;
    groups.push_back(std::move(group));
  }
  return {recentring(encoding, layout, centres), std::move(groups)};
}

}  // namespace bayeslogit
