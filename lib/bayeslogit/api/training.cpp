#include <filesystem>
#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/analysis/services/train.hpp"
#include "bayeslogit/analysis/services/update.hpp"
#include "bayeslogit/api/arguments.hpp"
#include "bayeslogit/api/equivalent_command.hpp"
#include "bayeslogit/api/handles.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::api {

ModelState::ModelState(Model fitted, const Notes& from_fitting)
    : model(std::move(fitted)), notes(render(from_fitting, as_field)) {}

namespace {

v1::Model handle_of(Model model, const Notes& notes) {
  return Access::handle<v1::Model>(std::make_shared<const ModelState>(std::move(model), notes));
}

ModelSpec spec_of(const v1::TrainOptions& given) {
  return {.target = if_given(given.target),
          .positive = if_given(given.positive),
          .formula = if_given(given.formula),
          .trials = if_given(given.trials),
          .weights = if_given(given.weights),
          .offset = if_given(given.offset),
          .subset = if_given(given.subset),
          .ignore = given.ignore,
          .categorical = given.categorical,
          .references = given.ref,
          .missing = static_cast<MissingPolicy>(valid_choice(given.missing, v1::Missing::impute, ".missing")),
          .family = static_cast<Family>(valid_choice(given.family, v1::Family::multinomial, ".family")),
          .link = all_links()[static_cast<std::size_t>(valid_choice(given.link, v1::Link::cloglog, ".link"))],
          .order = given.order,
          .strata = if_given(given.strata)};
}

// A few numbers are probably codes, and so are meant as levels.
void note_numbers_as_levels(const InputColumn& column, Notes& notes) {
  constexpr std::size_t most_codes = 10;
  if (column.levels.size() <= most_codes) return;
  notes.insert(notes.begin(), message("{} holds numbers as text, and is read as categorical, with {}. Name it in {} to "
                                      "read it as numbers, or in {} "
                                      "if they are levels.",
                                      quote(column.name), counted(column.levels.size(), "level"), option::numeric,
                                      option::categorical));
}

}  // namespace

}  // namespace bayeslogit::api

namespace bayeslogit::v1 {

Model train(const Table& rows, const TrainOptions& options) {
  return api::reworded([&] {
    const api::TableSource source(rows, {});
    bayeslogit::TrainOptions request;
    request.data = source.data();
    for (const std::string& name : options.numeric) request.data.options.numeric.push_back({name});
    request.spec = api::spec_of(options);
    request.priors = options.prior;
    if (options.prior_scale.value_or(0) != 0)
      request.prior_scale = api::within(*options.prior_scale, 1e-6, 1e6, "prior_scale");
    request.learn_prior_scale = !options.prior_scale;
    request.method = api::method_from(options.method);
    request.checks = options.checks;
    request.seed = options.seed;
    Notes notes;
    Training training = bayeslogit::train(request, notes, api::context_with(options.threads));
    TrainOptions for_a_file = options;
    for (const InputColumn* column : source.numbers_taken_as_levels(training.model.encoding)) {
      api::note_numbers_as_levels(*column, notes);
      for_a_file.categorical.push_back(column->name);
    }
    Provenance& provenance = training.model.training;
    provenance.command = api::train_command(provenance.batches.front().files, for_a_file, api::Access::state(rows).csv);
    return api::handle_of(std::move(training.model), notes);
  });
}

Model Model::update(const Table& rows, const UpdateOptions& options) const {
  return api::reworded([&] {
    const api::TableSource source(rows, state_->model.training.reading.for_new_rows());
    bayeslogit::UpdateOptions request;
    request.data = source.data();
    request.rules = rules_for(state_->model);
    request.forget = api::within(options.forget, 0, 1, "forget");
    request.allow_repeat = options.allow_repeat;
    request.method = api::method_from(options.method);
    request.checks = options.checks;
    request.flags = api::update_flags(options, api::Access::state(rows).csv);
    Notes notes;
    Update updated = bayeslogit::update(state_->model, request, notes, api::context_with(options.threads));
    return api::handle_of(std::move(updated.training.model), notes);
  });
}

Model Model::load(const std::string& path) {
  return api::reworded([&] {
    bayeslogit::Model model = load_model(path);
    Notes notes;
    if (auto inaccuracy = known_inaccuracy(model)) notes.push_back(std::move(*inaccuracy));
    return api::handle_of(std::move(model), notes);
  });
}

void Model::save(const std::string& path, bool force) const {
  api::reworded([&] {
    std::vector<std::string> inputs;
    for (const Batch& batch : state_->model.training.batches) {
      for (const std::string& file : batch.files) {
        if (file != "-") inputs.push_back(std::filesystem::path(batch.folder) / file);
      }
    }
    require_not_an_input(path, inputs);
    require_model_destination(path, force);
    save_model(state_->model, path);
  });
}

}  // namespace bayeslogit::v1
