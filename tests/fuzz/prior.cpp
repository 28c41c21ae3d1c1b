// Each line of the input is one --prior.
#include <cmath>
#include <sstream>

#include "bayeslogit/analysis/services/training.hpp"
#include "harness.hpp"

namespace bayeslogit::fuzzing {

void try_input(std::string_view bytes) {
  static const MemoryFile table(small_table);
  Spec::Items priors;
  std::istringstream lines(std::string(bytes.substr(0, bytes.find('\0'))));
  for (std::string line; std::getline(lines, line);) {
    const auto parse = [&] {
      const PriorClause clause = parse_prior(line);
      expect_plain_text(clause.sd_prior ? sd_prior_text(*clause.sd_prior) : clause.prior.text());
    };
    if (!accepts(parse)) return;
    priors.push_back(line);
  }
  if (priors.empty()) return;

  Notes notes;
  accepts([&] {
    Spec spec("train");
    spec.set("formula", "y ~ a*g + log(b) + `two words` + é").set("no-checks", "true").set_items("prior", priors);
    const Training training = train(spec, {{table.path()}}, notes, Context::serial());
    expect(std::isfinite(training.model.log_evidence.value_or(0)), "the evidence is finite");
    for (const Estimate& estimate : training.coefficients) {
      expect(std::isfinite(estimate.mean) && std::isfinite(estimate.sd) && estimate.lower <= estimate.upper,
             "an estimate is finite", estimate.name);
    }
  });
  std::ranges::for_each(render(notes, as_flag), expect_plain_text);
}

}  // namespace bayeslogit::fuzzing
