#include "bayeslogit/analysis/services/effects.hpp"
#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/api/arguments.hpp"
#include "bayeslogit/api/handles.hpp"

namespace bayeslogit::api {

namespace {

constexpr const char* model_name = "the model";

StudySource training_rows(const TableSource& source) {
  return {.paths = source.data().paths, .reading = source.data().options, .frame = source.data().frame};
}

// Returns ask(the question as the services take it, notes, context).
template <class Ask>
auto answer(const Model& model, const v1::Table& rows, const v1::Question& given, const Ask& ask) {
  return reworded([&] {
    const TableSource source(rows, given.over ? model.training.reading.for_new_rows() : model.training.reading);
    TypedQuestion question;
    question.moves = given.moves;
    question.at = given.at;
    question.by = given.by;
    question.scale = static_cast<Scale>(valid_choice(given.scale, v1::Scale::odds_ratio, ".scale"));
    question.above = given.above;
    question.options = {.level = valid_level(given.level), .seed = given.seed, .population = given.population};
    question.weights = if_given(given.weights);
    if (given.over) {
      question.over = source.data();
    } else {
      question.training = training_rows(source);
    }
    Notes notes;
    auto result = ask(question, notes, context_with(given.threads));
    result.notes = render(notes, as_field);
    return result;
  });
}

v1::Risk risk_of(const Circumstances& where, const Risk& risk) {
  v1::Risk result{{}, {}, where.outcome, risk.mean, risk.lower, risk.upper, risk.p_above};
  for (const Setting& setting : where.at) result.at[setting.column] = setting.value;
  for (const Setting& setting : where.by) result.by[setting.column] = setting.value;
  return result;
}

std::vector<v1::EffectWithMedian> effects_of(std::span<const Effect> effects) {
  std::vector<v1::EffectWithMedian> all;
  for (const Effect& effect : effects)
    all.push_back({{risk_of(effect.where, effect.change), effect.name, effect.step, effect.from, effect.to,
                    effect.change.p_positive},
                   effect.change.median});
  return all;
}

}  // namespace

}  // namespace bayeslogit::api

namespace bayeslogit::v1 {

Effects Model::effects(const Table& rows, const Question& question) const {
  const auto [effects, differences, notes] = effects_with_medians(rows, question);
  return {{effects.begin(), effects.end()}, {differences.begin(), differences.end()}, notes};
}

EffectsWithMedians Model::effects_with_medians(const Table& rows, const Question& question) const {
  return api::answer(
      state_->model, rows, question, [&](const TypedQuestion& typed, Notes& notes, const Context& context) {
        const bayeslogit::Effects found = bayeslogit::effects(api::model_name, state_->model, typed, notes, context);
        return EffectsWithMedians{api::effects_of(found.effects), api::effects_of(found.differences)};
      });
}

Risks Model::risks(const Table& rows, const Question& question) const {
  return api::answer(
      state_->model, rows, question, [&](const TypedQuestion& typed, Notes& notes, const Context& context) {
        if (!question.moves.empty() || question.scale != Scale::difference)
          fail(Fault::usage, "risks() takes neither .moves nor .scale. To compare risks, call effects().");
        Risks all;
        for (const AverageRisk& each : bayeslogit::risks(api::model_name, state_->model, typed, notes, context).risks)
          all.risks.push_back(api::risk_of(each.where, each.risk));
        return all;
      });
}

BayesFactors Model::bayes_factors(const Table& rows, const EvidenceOptions& options) const {
  return api::reworded([&] {
    require_evidence(api::model_name, state_->model);
    const Context context = api::context_with(options.threads);
    const api::TableSource source(rows, state_->model.training.reading);
    const Study study = open_study(api::model_name, state_->model, api::training_rows(source), context);
    Notes notes;
    BayesFactors all;
    for (const auto& [term, factors, gain] :
         model_evidence(study, {api::method_from(options.method), options.seed, options.refit}, notes, context).terms) {
      if (factors) all.terms.push_back({term, factors->log_bf, factors->half, factors->twice});
    }
    all.notes = render(notes, api::as_field);
    return all;
  });
}

}  // namespace bayeslogit::v1
