// Predictions for rows.
#include "bayeslogit/analysis/services/predict_frame.hpp"
#include "interruptible.hpp"
#include "lent_frame.hpp"

namespace bayeslogit::python {
namespace {

ScoringOptions scoring_options(py::handle request) {
  ScoringOptions options;
  options.level = field<double>(request, "level");
  options.refuses_new_levels = field<bool>(request, "refuses_new_levels");
  options.notes_bad_rows = field<bool>(request, "notes_bad_rows");
  options.draws = field<Index>(request, "draws");
  options.seed = field<std::uint64_t>(request, "seed");
  return options;
}

py::dict predict_on(const Model& model, py::handle columns, py::handle request) {
  using namespace py::literals;
  const LentFrame lent(columns);
  const ScoringOptions options = scoring_options(request);
  const bool population = field<bool>(request, "population");
  const bool refuses_missing = field<bool>(request, "refuses_missing");
  if (population) require_groups(model, option::population);
  Notes notes;
  PredictionValues out = interruptibly(field<int>(request, "threads"), [&](const Context& context) {
    const ScoringModel shared(model, context, population);
    return predict_frame(ScoringJob(shared, options), lent.frame(), reading_of(model), notes, context, refuses_missing);
  });
  py::list remarks;
  if (field<bool>(request, "lists_remarks")) {
    for (const ValueRemark& remark : out.remarks)
      remarks.append(py::make_tuple(remark.row, remark.kind, remark.column, remark.fault.render(as_keyword)));
  }
  return py::dict("p"_a = Numbers{std::move(out.p)}, "complement"_a = Numbers{std::move(out.complement)},
                  "lower"_a = Numbers{std::move(out.lower)}, "upper"_a = Numbers{std::move(out.upper)},
                  "draws"_a = Numbers{std::move(out.draws)}, "remarks"_a = remarks,
                  "notes"_a = render(notes, as_keyword));
}

}  // namespace

void define_scoring(py::class_<Model>& model) { model.def("predict", predict_on); }

}  // namespace bayeslogit::python
