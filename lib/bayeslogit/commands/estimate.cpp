#include "bayeslogit/analysis/answers/estimate.hpp"

#include "bayeslogit/commands/call.hpp"

namespace bayeslogit {

Answer run_estimate(Call& call) {
  const std::shared_ptr<const Model> model = call.open_model();
  return {describe_estimates(
      estimate_functions(*model, call.inputs.operands, call.level(), call.seed(), call.notes, call.context),
      call.level())};
}

}  // namespace bayeslogit
