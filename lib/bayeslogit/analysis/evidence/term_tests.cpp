#include "bayeslogit/analysis/evidence/term_tests.hpp"

#include "bayeslogit/analysis/model/coefficients.hpp"
#include "bayeslogit/inference/prior/prior.hpp"
#include "bayeslogit/support/math/student.hpp"

namespace bayeslogit {
namespace {

// The marginal of some linear functions, seen from 0.
struct AtZero {
  double squared_distance;
  double log_density;
};

AtZero marginal_at_zero(const LinearMap& own, const Gaussian& posterior, const Context& context) {
  Matrix upper = Matrix::Zero(own.rows(), own.rows());
  absorb_rows(upper, posterior.covariance->root_of(own, context));
  const Cholesky covariance = Cholesky::from_root(upper).value();
  const double distance = covariance.solve_lower(own * posterior.mean).squaredNorm();
  return {distance, -(distance + covariance.log_determinant() + static_cast<double>(own.rows()) * log_two_pi) / 2};
}

}  // namespace

double savage_dickey(const PriorTerm& prior, const LinearMap& coordinates, const Gaussian& posterior,
                     const Context& context) {
  const TermScale& term = prior.scale();
  return prior.log_density_at(0) -
         marginal_at_zero(coordinates.middleRows(term.start, term.size), posterior, context).log_density;
}

// Where no interaction holds a term, its coefficients are the working weights.
std::vector<TermTest> test_terms_in_posterior(const Model& model, const Context& context) {
  const Encoding& encoding = model.encoding;
  const Layout layout(encoding);
  const Prior prior = make_prior(model.prior, encoding, layout);
  const LinearMap weights = identity_map(layout.shape.size());
  const DesignRecord* const design = model.record && model.record->design ? &*model.record->design : nullptr;
  std::vector<TermTest> tests;
  for (std::size_t t = 1; t < encoding.terms.size(); ++t) {
    const Index each = layout.shape.predictors;
    TermTest& test = tests.emplace_back(
        TermTest{encoding.terms[t].name, layout.slots[t].size * each, encoding.is_in_interaction(t)});
    const auto size = static_cast<double>(test.coefficients);
    if (test.is_in_interaction || (design && size > design->degrees_of_freedom())) continue;
    const LinearMap own = weights.middleRows(layout.slots[t].start * each, test.coefficients);
    double degrees = HUGE_VAL;
    for (const Estimate& estimate : estimate_contrasts(own, model.posterior, 0.5, context))
      degrees = std::min(degrees, estimate.degrees_of_freedom);
    test.tail_probability =
        student_tail(marginal_at_zero(own, model.posterior.gaussian, context).squared_distance, size, degrees);
    if (prior.is_proper() && !design)
      test.log_bf = savage_dickey(*prior.terms()[t], prior.coordinates(), model.posterior.gaussian, context);
  }
  return tests;
}

}  // namespace bayeslogit
