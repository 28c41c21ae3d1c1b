#include "bayeslogit/analysis/answers/diagnose.hpp"

#include "bayeslogit/analysis/effects/question.hpp"
#include "bayeslogit/inference/laplace/mode_search.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

ModelDiagnosis diagnose_model(const std::string& name, Model model, StudySource source, std::span<const std::string> by,
                              const Context& context) {
  if (model.is_average())
    fail(Fault::usage, "{} is an average of many models. Diagnose the model that was searched.", printable(name));
  if (model.posterior.pooling && model.posterior.groups)
    fail(Fault::usage, "diagnose does not take imputations together with group terms. Train on one completed table.");
  const std::vector<Division> divisions = parse_divisions(model.encoding, by);
  std::ranges::copy(columns_to_read(model.encoding, divisions), std::back_inserter(source.dividing_columns));
  Study study = open_study(name, std::move(model), source, context);
  const Dataset& data = study.data;

  const EncodedRows rows(data, study.model.encoding);
  Gaussian fit = study.model.posterior.gaussian;
  if (!study.model.posterior.groups && fit.size() > 0) {
    const Prior prior = make_prior(study.model.prior, rows.encoding(), rows.layout());
    fit = laplace_posterior({rows, data.response.likelihood(), prior}, fit.mean, context).gaussian;
  }
  const misfit::Examination examination{study.model, rows, data, fit, context};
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

}  // namespace bayeslogit
