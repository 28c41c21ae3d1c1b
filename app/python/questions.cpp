// Effects, risks and Bayes factors. Each answer crosses as the program's JSON, beside the notes.
#include "bayeslogit/analysis/services/effects.hpp"
#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/output/describe.hpp"
#include "bayeslogit/output/render.hpp"
#include "interruptible.hpp"
#include "lent_frame.hpp"

namespace bayeslogit::python {
namespace {

using Answer = std::pair<std::string, Texts>;

constexpr const char* model_name = "the model";

template <class Work>
Answer answer(int threads, const Work& work) {
  Notes notes;
  std::string json = interruptibly(threads, [&](const Context& context) { return work(notes, context); });
  return {std::move(json), render(notes, as_keyword)};
}

TypedQuestion typed_question(const Model& model, const LentFrame& rows, py::handle asked) {
  constexpr std::array<std::string_view, 3> scales{"difference", "ratio", "odds-ratio"};
  TypedQuestion question;
  question.moves = field<Texts>(asked, "moves");
  question.at = field<Texts>(asked, "at");
  question.by = field<Texts>(asked, "by");
  question.scale = static_cast<Scale>(choice(asked, "scale", scales));
  question.above = field<std::optional<double>>(asked, "above");
  question.options.level = field<double>(asked, "level");
  question.options.seed = field<std::uint64_t>(asked, "seed");
  question.options.population = field<bool>(asked, "population");
  question.over = rows.source(reading_of(model));
  question.weights = field<std::optional<std::string>>(asked, "weights");
  return question;
}

Answer effects_over(const Model& model, py::handle columns, py::handle asked) {
  const LentFrame lent(columns);
  const TypedQuestion question = typed_question(model, lent, asked);
  return answer(field<int>(asked, "threads"), [&](Notes& notes, const Context& context) {
    return json_text(describe_effects(model, question, effects(model_name, model, question, notes, context), {}));
  });
}

Answer risks_over(const Model& model, py::handle columns, py::handle asked) {
  const LentFrame lent(columns);
  const TypedQuestion question = typed_question(model, lent, asked);
  return answer(field<int>(asked, "threads"), [&](Notes& notes, const Context& context) {
    return json_text(describe_risks(model, question, risks(model_name, model, question, notes, context)));
  });
}

Study study_of(const std::string& name, const Model& model, const LentFrame& rows, const Context& context) {
  require_evidence(name, model);
  StudySource source;
  source.reading = reading_of(model);
  source.frame = &rows.frame();
  return open_study(name, model, source, context);
}

Answer test_terms_on(const Model& model, py::handle columns, bool refit, std::uint64_t seed, int threads) {
  const LentFrame lent(columns);
  return answer(threads, [&](Notes& notes, const Context& context) {
    const Study study = study_of(model_name, model, lent, context);
    return json_text(describe_evidence(
        study.model, model_evidence(study, {.seed = seed, .always_refit = refit}, notes, context), {}));
  });
}

RefitSummary refit_on(const Model& model, const std::string& name, py::handle columns, std::uint64_t seed, int threads,
                      py::list& told) {
  const LentFrame lent(columns);
  Notes notes;
  RefitSummary summary = interruptibly(threads, [&](const Context& context) {
    return summarise_refit(study_of(name, model, lent, context), EvidenceOptions{.seed = seed}, notes, context);
  });
  for (const std::string& note : render(notes, as_keyword)) told.append(note);
  return summary;
}

py::tuple compare(std::vector<RefitSummary> summaries) {
  const Comparison comparison = compare_models(std::move(summaries), with_method({}));
  return py::make_tuple(json_text(describe_comparison({}, comparison, {})), render(comparison.conclusions, as_keyword));
}

}  // namespace

void define_questions(py::module_& module, py::class_<Model>& model) {
  const py::class_<RefitSummary> refit(module, "Refit");
  model.def("effects", effects_over).def("risks", risks_over).def("test_terms", test_terms_on).def("refit", refit_on);
  module.def("compare", compare);
}

}  // namespace bayeslogit::python
