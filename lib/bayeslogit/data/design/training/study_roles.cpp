// Which columns describe a study, and what those do not go with.
#include <algorithm>

#include "bayeslogit/data/design/training/selection.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void require_plain_roles(const Formula& formula, const Response& response, const std::optional<std::string>& target) {
  const StudyDesign& study = response.study;
  const std::vector<std::optional<std::string>> taken{target,        response.trials, response.weights, response.offset,
                                                      study.cluster, study.strata,    study.imputations};
  const std::vector<std::string> grouping = formula.grouping_columns();
  const auto is_in_formula = [&](const std::string& name) {
    return contains(formula.named, name) || contains(grouping, name) ||
           (formula.condition && contains(formula.condition->columns, name));
  };
  for (const auto& [name, asker] :
       {std::pair(study.cluster, Option{"cluster"}), std::pair(study.strata, Option{"design-strata"}),
        std::pair(study.imputations, Option{"imputations"})}) {
    if (name && (std::ranges::count(taken, name) > 1 || (name == study.imputations && is_in_formula(*name))))
      fail(Fault::usage, "{} names {}, which has another role already. Name another column.", asker, quote(*name));
  }
  for (const std::string& name : study.auxiliary) {
    if (!contains(taken, name) && !is_in_formula(name)) continue;
    fail(Fault::usage, "{} names {}, which the model uses already. List only columns that it leaves out.",
         Option{"auxiliary"}, quote(name));
  }
}

void require_supported_survey(const Formula& formula, const Response& response) {
  const StudyDesign& study = response.study;
  if (!formula.groups.empty()) {
    fail(Fault::usage,
         "group terms do not go with {}. Leave the group term out, and name its column in {} to allow for rows that "
         "are alike.",
         study.cause(), Option{"cluster"});
  }
  if (response.weights && (study.sampling_weights || !study.cluster)) {
    fail(Fault::usage, "{} counts identical rows, and does not go with {}. Write each row as often as it counts{}.",
         Option{"weights"}, study.cause(),
         study.sampling_weights ? Message()
                                : message(", or if these are survey weights use {}", Option{"sampling-weights"}));
  }
}

}  // namespace

std::optional<Message> why_no_imputing(const Formula& formula, const Response& response) {
  const Option multiple = Option{"missing", "multiple"};
  if (!formula.groups.empty() || response.strata) {
    return message("{} does not go with {}. Impute with a program that models them{}.", multiple,
                   response.strata ? "matched sets" : "group terms",
                   response.strata ? Message() : message(", and pool its tables with {}", Option{"imputations"}));
  }
  if (response.weights && !response.study.sampling_weights) {
    return message("{} does not go with {}, since each case needs a value of its own. Write one row for each case.",
                   multiple, Option{"weights"});
  }
  for (const auto& [name, derivation] : formula.derived) {
    if (contains(derivation.expression.steps, Expression::Operation::is_na, &Expression::Step::operation))
      return message("{} does not go with {}, which leaves no value missing. Leave that term out.", quote(name),
                     multiple);
  }
  return std::nullopt;
}

void resolve_study(const ModelSpec& spec, const Schema& layout, Selection& selection) {
  const Formula& formula = selection.formula;
  Response& response = selection.response;
  StudyDesign& study = response.study = spec.study;
  const auto resolve = [&](std::string& name, const Option& asker) {
    name = layout.names[require_column(layout, name, asker)];
  };
  if (study.sampling_weights) resolve(*study.sampling_weights, Option{"sampling-weights"});
  if (study.cluster) resolve(*study.cluster, Option{"cluster"});
  if (study.strata) resolve(*study.strata, Option{"design-strata"});
  if (study.imputations) resolve(*study.imputations, Option{"imputations"});
  for (std::string& name : study.auxiliary) resolve(name, Option{"auxiliary"});
  std::ranges::sort(study.auxiliary);
  study.auxiliary.erase(std::unique(study.auxiliary.begin(), study.auxiliary.end()), study.auxiliary.end());
  study.makes_imputations = spec.missing == MissingPolicy::multiple;

  if (!study.auxiliary.empty() && !study.makes_imputations)
    fail(Fault::usage, "{} names columns that help to impute. Add {}.", Option{"auxiliary"},
         Option{"missing", "multiple"});
  if (study.imputations && study.makes_imputations)
    fail(Fault::usage, "{} reads tables that are imputed already, so leave out {}.", Option{"imputations"},
         Option{"missing", "multiple"});
  if (response.strata && !study.is_plain() && !study.makes_imputations) {
    fail(Fault::usage, "{} does not go with matched sets ({}).{}", study.cause(), Option{"strata"},
         study.is_survey() ? message(" For the strata of a survey, use {}.", Option{"design-strata"}) : Message());
  }
  if (study.is_survey() && !response.strata) require_supported_survey(formula, response);
  if (study.sampling_weights) response.weights = study.sampling_weights;
  if (const auto reason = study.makes_imputations ? why_no_imputing(formula, response) : std::nullopt)
    throw Failure(Fault::usage, *reason);
  require_plain_roles(formula, response, selection.target);
}

}  // namespace bayeslogit
