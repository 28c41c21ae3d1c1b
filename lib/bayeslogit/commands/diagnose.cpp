#include "bayeslogit/analysis/answers/diagnose.hpp"

#include "bayeslogit/commands/plot.hpp"
#include "bayeslogit/output/figures/residual_figure.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {

Answer run_diagnose(Call& call) {
  const std::shared_ptr<const Model> opened = call.open_model();
  const Model& model = *opened;
  const Plot plot(call);
  if (plot && model.response.is_matched())
    fail(Fault::usage, "{} draws each row's residual, and a row of a matched set has none of its own.", Option{"plot"});
  const ModelDiagnosis diagnosis =
      diagnose_model(call.model_names().front(), model, call.training_rows(model), call.spec.list("by"), call.context);
  if (plot) plot.save(residual_figure(model, diagnosis, call.level(), plot.labels(model), plot.title));
  return {describe_diagnosis(model, diagnosis, call.level(), call.display())};
}

}  // namespace bayeslogit
