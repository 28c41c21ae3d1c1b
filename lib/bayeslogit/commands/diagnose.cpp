// diagnose: compares the training rows with what the model predicts of them.
#include "bayeslogit/analysis/effects/question.hpp"
#include "bayeslogit/analysis/misfit/checks.hpp"
#include "bayeslogit/commands/plot.hpp"
#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/inference/laplace/mode_search.hpp"
#include "bayeslogit/output/figures/plots.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

ModelDiagnosis diagnose_model(const Study& study, std::span<const Division> divisions, const Context& context) {
  const Model& model = study.model;
  const Dataset& data = study.data;
  const EncodedRows rows(data, model.encoding);
  Gaussian fit = model.posterior.gaussian;
  if (!model.posterior.groups && fit.size() > 0) {
    const Prior prior = make_prior(model.prior, rows.encoding(), rows.layout());
    require_memory(rows.encoding());
    fit = laplace_posterior({rows, data.response.likelihood(), prior}, fit.mean, context).gaussian;
  }
  const misfit::Examination examination{model, rows, data, fit, context};
  const std::vector<misfit::Regressor> regressors = find_regressors(examination);
  const Subgroups subgroups(data, divisions);
  ModelDiagnosis diagnosis{check_model(examination, regressors, subgroups)};
  misfit::Residuals residuals = find_residuals(examination, regressors, subgroups);
  diagnosis.binned = std::move(residuals.binned);
  diagnosis.has_subgroups = subgroups.size() > 1 && !diagnosis.binned.empty();
  diagnosis.has_lines = data.table.origins.front().unit == Origin::Unit::line;
  for (const misfit::Influence& row : residuals.influential) {
    const Table::Block& block = data.table.blocks[row.block];
    diagnosis.influential.push_back({row, data.table.files[block.file], data.table.lines_of(block)[row.row]});
  }
  return diagnosis;
}

}  // namespace

Answer run_diagnose(Call& call) {
  const Model& model = call.open_model();
  const Plot plot(call);
  if (plot && model.response.is_matched())
    fail(Fault::usage, "{} draws each row's residual, and a row of a matched set has none of its own.", Option{"plot"});
  if (model.is_average())
    fail(Fault::usage, "{} is an average of many models. Diagnose the model that was searched.",
         printable(call.model_name()));
  if (model.posterior.pooling && model.posterior.groups)
    fail(Fault::usage, "diagnose does not take imputations together with group terms. Train on one completed table.");
  const std::vector<Division> divisions = parse_divisions(model.encoding, call.spec.list("by"));
  const ModelDiagnosis diagnosis =
      diagnose_model(call.study(model, 0, columns_to_read(model.encoding, divisions)), divisions, call.context);
  if (plot) plot.save(residual_figure(model, diagnosis, call.level(), plot.labels(model), plot.title));
  return {describe_diagnosis(model, diagnosis, call.level(), call.display())};
}

}  // namespace bayeslogit
