#include "bayeslogit/analysis/services/advice.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <filesystem>

#include "bayeslogit/support/base/shell.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

std::string fault_clause(Method method, const Accuracy& errors) {
  return fmt::format("{} is {} here ({})", title_of(method),
                     method == Method::laplace ? name_of(errors.verdict()) : "not accurate",
                     errors.faults(tolerated_errors(method)));
}

}  // namespace

Message with_method(CommandLine command, Method method) {
  Message choice = message("{}", Option{"method", name_of(method)});
  if (command.empty()) return choice;
  // A flat prior goes with Laplace alone, so the command falls back on the default prior.
  if (command.spec.has("prior")) {
    Spec::Items priors = command.spec.list("prior");
    std::erase_if(priors, [](const std::string& prior) { return case_folded(trimmed(prior)) == "flat"; });
    command.spec.set_items("prior", std::move(priors));
  }
  command.spec.erase("method");
  std::vector<std::string> words = command.words();
  words.erase(words.begin());
  const Spec::Items flag = Spec(command.spec.command()).set("method", std::string(name_of(method))).flags();
  const Option typed = Option::command(shell_line(words) + " " + shell_line(flag));
  return if_offered(typed, message("{}", typed), choice);
}

CommandLine retraining_command(const Model& model, const std::string& path, std::vector<std::string> files) {
  const Provenance& training = model.training;
  if (model.spec().command().empty() || path.empty()) return {};
  std::error_code ignored;
  for (const Batch& batch : files.empty() ? std::span(training.batches) : std::span<Batch>()) {
    const bool is_here = std::filesystem::equivalent(batch.folder, ".", ignored);
    for (const std::string& file : batch.files)
      files.push_back(is_here || file == "-" ? file : (std::filesystem::path(batch.folder) / file).string());
  }
  if (std::ranges::count(files, "-") > 0) return {};
  return {Spec(model.spec()).set("output", path), std::move(files)};
}

std::optional<std::string> accuracy_fault(Method method, const FitChecks& checks) {
  if (method == Method::sample) return std::nullopt;
  const Accuracy& errors = checks.refined && method != Method::laplace ? *checks.refined : checks.laplace;
  if (method != Method::laplace && !checks.refined) return std::nullopt;
  if (errors.relative_to(tolerated_errors(method)) >= 1) return fault_clause(method, errors);
  if (checks.is_complete) return std::nullopt;
  return "the Laplace approximation can miss a Student-t prior's heavy tail or a second mode, and its check could not "
         "rule that out";
}

Method remedy_for(const Model& model, Method method) {
  // Unasked, only the automatic choice leads past Laplace. With groups it asks less than EP's check does.
  const bool has_tried = model.asked_method ? model.asked_method == Method::automatic : method != Method::laplace;
  const bool is_too_lenient = !model.encoding.groups.empty() && method == Method::ep;
  return (has_tried && !model.training.is_updated()) || is_too_lenient ? Method::sample : Method::automatic;
}

std::optional<Message> inherited_inaccuracy(const Model& model, const CommandLine& retraining) {
  const std::vector<Batch>& batches = model.training.batches;
  std::vector<double> held;  // the trials in the posterior after each batch
  held.reserve(batches.size());
  for (const Batch& batch : batches)
    held.push_back((held.empty() ? 0 : held.back() * (1 - batch.forgotten)) + batch.totals.trials);
  double kept = 1;
  for (std::size_t b = held.size() - 1; b-- > 0 && (kept *= 1 - batches[b + 1].forgotten) > 0;) {
    if (!batches[b].errors) continue;
    // In sds, an error fades about as the root of its batch's share. One in the evidence stays.
    const Accuracy& then = *batches[b].errors;
    const double share = kept * std::sqrt(held[b] / held.back());
    if (Accuracy{share * then.shift, share * share * then.sd_error, kept * then.evidence_error}.is_good()) continue;
    return message(
        "the check was {} for batch {} ({}), and the model still carries that error, which no update removes. Train on "
        "all the rows with {}.",
        name_of(then.verdict()), b + 1, then.faults(good_limits), with_method(retraining));
  }
  return std::nullopt;
}

std::optional<Message> known_inaccuracy(const Model& model, const std::string& path) {
  if (model.is_average()) return std::nullopt;
  const CommandLine retraining = retraining_command(model, path);
  const std::optional<Accuracy>& errors = model.training.batches.back().errors;
  if (errors && errors->relative_to(tolerated_errors(model.method)) >= 1) {
    return message("this model is not accurate: {}. Train it again{} with {}.", fault_clause(model.method, *errors),
                   model.prior.is_flat() ? " under the default prior" : "",
                   with_method(retraining, remedy_for(model, model.method)));
  }
  if (model.record && model.record->sampling && model.record->sampling->is_unreliable()) {
    return message(
        "this model is not accurate: its sampler fell far short, with an effective sample size of {:.0f}. "
        "Train it again under a narrower prior.",
        model.record->sampling->ess);
  }
  return inherited_inaccuracy(model, retraining);
}

Message shortfall_note(Method used, const Shortfall& shortfall, const CommandLine& command) {
  const std::string faults = shortfall.errors.faults(shortfall.promise);
  if (!shortfall.next)
    return message("{} is the best method that this fit allows, and is not accurate here ({}). Train on all the rows.",
                   title_of(used), faults);
  return message("the fit stopped at {} ({}), because {} would take over a minute. To go on, use {}.", title_of(used),
                 faults, title_of(*shortfall.next), with_method(command, *shortfall.next));
}

}  // namespace bayeslogit
