#include "bayeslogit/services/advice.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <filesystem>

#include "bayeslogit/base/shell.hpp"
#include "bayeslogit/base/text.hpp"

namespace bayeslogit {
namespace {

std::string flag_of(const Option& option) { return "--" + std::string(option.name); }

}  // namespace

Message with_method(CommandWords command, Method method) {
  Message choice = message("{}", option::method(name_of(method)));
  if (command.empty()) return choice;
  // A flat prior goes with Laplace alone, so the command falls back on the default prior.
  for (auto word = command.begin(); command.end() - word >= 2;) {
    const bool is_replaced = *word == flag_of(option::method) ||
                             (*word == flag_of(option::prior) && case_folded(trimmed(word[1])) == "flat");
    word = is_replaced ? command.erase(word, word + 2) : word + 1;
  }
  return if_offered(option::output, message("`{} {}`", shell_line(std::move(command)), choice), choice);
}

CommandWords retraining_command(const Model& model, const std::string& path, std::vector<std::string> files) {
  const Provenance& training = model.training;
  const std::size_t first_flag = 2 + training.batches.front().files.size();
  if (training.command.size() < first_flag || path.empty()) return {};
  std::error_code ignored;
  for (const Batch& batch : files.empty() ? std::span(training.batches) : std::span<Batch>()) {
    const bool is_here = std::filesystem::equivalent(batch.folder, ".", ignored);
    for (const std::string& file : batch.files)
      files.push_back(is_here || file == "-" ? file : (std::filesystem::path(batch.folder) / file).string());
  }
  if (std::ranges::count(files, "-") > 0) return {};
  CommandWords words(training.command.begin(), training.command.begin() + 2);
  words.insert(words.end(), files.begin(), files.end());
  words.insert(words.end(), training.command.begin() + static_cast<std::ptrdiff_t>(first_flag), training.command.end());
  words.insert(words.end(), {"-o", path});
  return words;
}

std::optional<std::string> accuracy_fault(Method method, const FitChecks& checks) {
  if (checks.ep && checks.ep->relative_to(ep_limits) >= 1)
    return fmt::format("expectation propagation is not accurate here ({})", checks.ep->faults(ep_limits));
  if (method != Method::laplace) return std::nullopt;
  if (!checks.laplace.is_good()) {
    return fmt::format("the Laplace approximation is {} here ({})", name_of(checks.laplace.verdict()),
                       checks.laplace.faults(good_limits));
  }
  if (checks.is_complete) return std::nullopt;
  return "the Laplace approximation can miss a Student-t prior's heavy tail or a second mode, and its check could not "
         "rule that out";
}

Method remedy_for(const Model& model, Method method, const FitChecks& checks) {
  // The automatic choice has already tried to rule out a heavy tail, and with groups it asks less than EP's check does.
  const bool is_unseen = method == Method::laplace && checks.laplace.is_good() && model.method == Method::automatic;
  return is_unseen || (!model.encoding.groups.empty() && method == Method::ep) ? Method::sample : Method::automatic;
}

Message shortfall_note(Method used, const Shortfall& shortfall, const CommandWords& command) {
  return message("{} stopped at {} ({}), because {} would take over a minute. To go on, use {}.",
                 option::method("auto"), used == Method::ep ? "expectation propagation" : "the Laplace approximation",
                 shortfall.errors.faults(shortfall.promise),
                 shortfall.next == Method::ep ? "expectation propagation" : "sampling",
                 with_method(command, shortfall.next));
}

}  // namespace bayeslogit
