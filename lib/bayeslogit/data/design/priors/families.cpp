#include "bayeslogit/data/design/priors/families.hpp"

#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/inference/prior/prior_term.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

SharedPriorTerm normal_density(TermScale scale, const TermPrior& /*prior*/) { return normal_term(std::move(scale)); }
SharedPriorTerm student_density(TermScale scale, const TermPrior& prior) {
  return student_term(std::move(scale), prior.degrees_of_freedom);
}

constexpr std::array prior_families{
    PriorFamily{"scaled", PriorBasis::standardised, "default", normal_density},
    PriorFamily{"learned", PriorBasis::standardised, "learn", normal_density, true, true},
    PriorFamily{"student", PriorBasis::standardised, "t({2:g})", student_density, false},
    PriorFamily{"normal", PriorBasis::centred, "normal({0:g},{1:g})", normal_density},
    PriorFamily{"raw_normal", PriorBasis::raw, "normal({0:g},{1:g})", normal_density},
    PriorFamily{"flat", PriorBasis::centred, "flat", nullptr, false},
};

[[noreturn]] void refuse(const std::string& text, const Message& why) {
  fail(Fault::usage, "{} {}: {}", Option{"prior"}, quote(text), why);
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

SdPrior parse_sd_prior(std::string_view spec, const std::string& text) {
  for (std::size_t k = 0; k < SdPrior::kind_names.size(); ++k) {
    const auto values = arguments(spec, SdPrior::kind_names[k], text);
    if (!values) continue;
    if (values->size() != 1 || !(values->front() >= 1e-6 && values->front() <= 1e6))
      refuse(text, "it takes one number, from 1e-6 to 1e6.");
    const auto kind = static_cast<SdPrior::Kind>(k);
    return {kind, kind == SdPrior::Kind::exponential ? 1 / values->front() : values->front()};
  }
  refuse(text, "a group's sd takes exponential(rate), halfnormal(sd) or fixed(value).");
}

}  // namespace

std::string TermPrior::text() const { return fmt::format(fmt::runtime(family->spec), mean, sd, degrees_of_freedom); }

std::string sd_prior_text(const SdPrior& prior) {
  return fmt::format("{}({:g})", SdPrior::kind_names[static_cast<std::size_t>(prior.kind)],
                     prior.kind == SdPrior::Kind::exponential ? 1 / prior.scale : prior.scale);
}

const PriorFamily* find_prior_family(std::string_view name) {
  const auto* const found = std::ranges::find(prior_families, name, &PriorFamily::name);
  return found == prior_families.end() ? nullptr : found;
}

const PriorFamily* default_prior_family() { return prior_families.data(); }

PriorClause parse_prior(const std::string& text) {
  PriorClause clause;
  const std::size_t equals = text.rfind('=');
  if (equals != std::string::npos) clause.term = trimmed(std::string_view(text).substr(0, equals));
  const std::string spec = case_folded(trimmed(std::string_view(text).substr(equals + 1)));
  const auto is_kind = [&](std::string_view name) { return spec.starts_with(name); };
  if (clause.term && clause.term->starts_with("sd(") && std::ranges::any_of(SdPrior::kind_names, is_kind)) {
    clause.sd_prior = parse_sd_prior(spec, text);
  } else if (spec == "flat") {
    if (clause.term) refuse(text, "flat is for the whole model; for one term use a wide normal(0,sd).");
    clause.prior = {find_prior_family("flat")};
  } else if (spec == "learn") {
    clause.prior = {.family = find_prior_family("learned"), .sd = default_prior_scale};
  } else if (const auto normal = arguments(spec, "normal", text)) {
    if (normal->size() != 2 || !((*normal)[1] > 1e-100)) refuse(text, "write normal(mean,sd), with sd above 0.");
    clause.prior = {find_prior_family(clause.term ? "normal" : "raw_normal"), (*normal)[0], (*normal)[1]};
  } else if (const auto range = arguments(spec, "or", text)) {
    if (!clause.term)
      refuse(text, message("or(low,high) needs a term, as in {} 'smoke=or(1.2,3.5)'.", Option{"prior"}));
    if (range->size() != 2 || !((*range)[0] > 0 && (*range)[0] < (*range)[1]))
      refuse(text, "write or(low,high), with 0 < low < high.");
    const double low = std::log((*range)[0]);
    const double high = std::log((*range)[1]);
    clause.prior = {find_prior_family("normal"), (low + high) / 2, (high - low) / (2 * central_z(0.95))};
  } else if (const auto student = arguments(spec, "t", text)) {
    if (student->size() != 1 || !(student->front() >= 0.1 && student->front() <= 1e6)) {
      refuse(text, message("write t(df), with df from 0.1 to 1e6; {} sets its scale.", Option{"prior-scale"}));
    }
    clause.prior = {.family = find_prior_family("student"), .degrees_of_freedom = student->front()};
  } else {
    refuse(text,
           "expected [TERM=]normal(mean,sd), TERM=or(low,high), [TERM=]t(df), [TERM=]learn or flat. For a group, write "
           "sd(g)=exponential(rate), halfnormal(sd) or fixed(value).");
  }
  return clause;
}

}  // namespace bayeslogit
