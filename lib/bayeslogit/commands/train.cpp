// train and update.
#include <algorithm>
#include <filesystem>

#include "bayeslogit/analysis/model/model_lock.hpp"
#include "bayeslogit/analysis/services/update.hpp"
#include "bayeslogit/commands/call.hpp"
#include "bayeslogit/data/table/frame.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/stopwatch.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// A first batch need not hold the non-event, if the frame's outcome has it among its levels.
void name_non_event(const Frame& frame, Response& response) {
  const auto target = std::ranges::find(frame.column_names, response.target, as_cell);
  if (target == frame.column_names.end() || response.has_classes() || response.trials) return;
  std::vector<std::string> levels = frame.column(target - frame.column_names.begin(), std::nullopt).levels;
  std::ranges::transform(levels, levels.begin(), as_cell);
  if (levels.size() == 2 && std::erase(levels, response.positive) == 1) response.negative = levels.front();
}

// In a file that the model later reads, the usual markers are missing, but for any that the frame had as a level.
void spare_levels(Model& model) {
  std::erase_if(model.training.reading.missing_tokens, [&](const std::string& token) {
    const MissingTokens missing({&token, 1});
    const auto matches = [&](const std::string& text) { return missing.match(text); };
    const auto has_level = [&](const InputColumn& column) { return std::ranges::any_of(column.levels, matches); };
    return matches(model.response.positive) || matches(model.response.negative) ||
           std::ranges::any_of(model.response.shown_classes, matches) ||
           std::ranges::any_of(model.encoding.columns, has_level) ||
           std::ranges::any_of(model.encoding.constants, matches, &ConstantColumn::value);
  });
}

// "Saved FILE. Next: ...", if there is a summary for it to end.
void confirm_saved(const Call& call, const std::string& path, const Model& model) {
  if (!call.terminal || !call.display(true).summary) return;
  const bool can_weigh = model.log_evidence && !model.training.is_updated() &&
                         std::ranges::count(model.training.batches.back().files, "-") == 0;
  const std::string named = path == Spec("train").text("output") ? "" : (can_weigh ? " " : " -m ") + printable(path);
  call.terminal->confirm(fmt::format("\nSaved {}. Next: bayeslogit {}\n", printable(path),
                                     can_weigh ? "evidence" + named : "predict" + named + " DATA"));
}

// A model that comes from a file is rewritten, unless `output` names another.
std::optional<std::string> destination_of_update(const Call& call) {
  if (std::optional<std::string> output = call.output()) {
    call.prepare_to_save(*output, call.files);
    return output;
  }
  if (!call.terminal) return std::nullopt;
  const std::string& source = call.model_name();
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(source, ignored) || !is_replaceable(source)) {
    call.load();
    fail(Fault::usage, "the model does not come from a file that can be rewritten. Say where to save it with -o.");
  }
  require_not_an_input(source, call.files);
  return source;
}

}  // namespace

Answer run_train(Call& call) {
  DataSource source = call.rows();
  const Frame* const exact_frame = call.inputs.frame_is_exact ? call.inputs.frame : nullptr;
  const bool takes_text_as_it_is = exact_frame && !call.spec.has("na");
  if (takes_text_as_it_is) source.options.missing_tokens.clear();
  const Communicator& communicator = *source.communicator;
  const std::optional<std::string> path = communicator.rank() == 0 ? call.output() : std::nullopt;
  if (path) call.prepare_to_save(*path, call.files);

  Training training = train(call.spec, std::move(source), call.notes, call.context, exact_frame != nullptr);
  communicator.all(true);  // nothing is saved unless every rank has come this far
  if (communicator.rank() > 0) return {};
  if (exact_frame) name_non_event(*exact_frame, training.model.response);
  if (takes_text_as_it_is) {
    training.model.training.had_exact_frame = true;
    training.model.training.reading.missing_tokens = usual_missing_tokens();
    spare_levels(training.model);
  }

  Answer answer{describe_training(training, call.display(true))};
  answer.model = std::make_shared<Model>(std::move(training.model));
  if (!path) return answer;
  const Stopwatch saving;
  call.save(answer, *path);
  confirm_saved(call, *path, *answer.model);
  if (const Training::Seconds& seconds = training.seconds; call.spec.has("timings")) {
    call.terminal->tell(fmt::format("timings: read {:.3f} s, fit {:.3f} s, checks {:.3f} s, save {:.3f} s\n",
                                    seconds.read, seconds.fit, seconds.checks, saving.seconds()));
  }
  return answer;
}

Answer run_update(Call& call) {
  call.rows();  // its absence is the first thing to say
  const std::optional<std::string> path = destination_of_update(call);
  std::optional<ModelLock> lock;
  std::error_code ignored;
  if (path && call.inputs.models.empty() && std::filesystem::equivalent(call.model_name(), *path, ignored)) {
    require_writable(*path);
    lock.emplace(*path, [&] {
      call.notes.push_back(message("waiting for another update of {} to finish.", printable(*path)));
      call.show_notes();
    });
  }
  const auto require_unchanged = [&] {
    if (lock) lock->require_unchanged();
  };
  Model model = call.load();
  if (call.spec.has("weights")) model.response.weights = call.spec.text("weights");
  const DataSource source = call.new_rows(model);
  const NewDataRules rules = call.new_data_rules(model);

  Update updated = update(std::move(model), call.spec, source, rules, path.value_or(""), call.notes, call.context);
  require_unchanged();
  if (call.inputs.frame_is_exact && updated.training.model.training.had_exact_frame)
    spare_levels(updated.training.model);
  Answer answer{describe_update(updated, call.display(true))};
  answer.model = std::make_shared<Model>(std::move(updated.training.model));
  if (!path) return answer;
  // Whatever can fail comes before the model is replaced, so that a retry never counts the batch twice.
  call.save(answer, *path, require_unchanged);
  confirm_saved(call, *path, *answer.model);
  return answer;
}

}  // namespace bayeslogit
