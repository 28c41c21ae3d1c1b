#include <doctest/doctest.h>

#include <map>

#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/sampling/convergence.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "harness/simulated_groups.hpp"

namespace bayeslogit::simulated {
namespace {

constexpr double fixed_prior_sd = 1.5;

Fit fit_groups(const SimulatedGroups& study, Method method, bool checks = false) {
  const Index size = study.data.features.cols();
  FitSettings settings{method};
  if (checks) settings.checks = {identity_map(size)};
  return fit_model({study.data.rows(), logit_likelihood(), independent_prior(size, fixed_prior_sd), &study.terms},
                   Vector::Zero(size).eval(), settings, Context::serial());
}

// The intercept and the sd of a model with one random intercept and `size` rows a level, by quadrature over each
// level's effect and then over the two.
Exact random_intercept_by_quadrature(const SimulatedGroups& study, int size) {
  std::vector<int> events(study.terms.columns.front().levels);
  for (std::size_t n = 0; n < study.data.events.size(); ++n)
    events[study.terms.columns.front().level[n]] += static_cast<int>(study.data.events[n]);
  std::map<int, double> levels_with;
  for (const int count : events) ++levels_with[count];
  double mass = 0;
  Vector first = Vector::Zero(2);
  Vector second = Vector::Zero(2);
  for (int i = -50; i <= 50; ++i) {
    for (int j = 0; j < 100; ++j) {
      const Eigen::Vector2d at(0.08 * i, 0.08 * (j + 0.5));
      double log_density = -std::pow(at[0] / fixed_prior_sd, 2) / 2 - std::log(fixed_prior_sd) - log_two_pi / 2 - at[1];
      for (const auto& [count, levels] : levels_with) {
        double likelihood = 0;
        for (int k = -30; k <= 30; ++k) {
          const double y = sigmoid(at[0] + at[1] * 0.17 * k);
          likelihood += 0.17 * std::exp(-(std::pow(0.17 * k, 2) + log_two_pi) / 2) * std::pow(y, count) *
                        std::pow(1 - y, size - count);
        }
        log_density += levels * std::log(likelihood);
      }
      const double weight = 0.08 * 0.08 * std::exp(log_density);
      mass += weight;
      first += weight * at;
      second += weight * at.cwiseAbs2();
    }
  }
  return {first / mass, (second / mass - (first / mass).cwiseAbs2()).cwiseSqrt(), std::log(mass)};
}

Accuracy errors_against(const Exact& exact, const Fit& fit) {
  const Matrix& spreads = fit.posterior.groups->spreads;
  const Eigen::Array2d means(fit.posterior.gaussian.mean[0], spreads.mean());
  const Eigen::Array2d sds(sds_of(fit.posterior.gaussian)[0], std::sqrt(covariance_of_columns(spreads)(0, 0)));
  return {((means - exact.mean.array()) / exact.sds.array()).abs().maxCoeff(),
          (sds / exact.sds.array() - 1).abs().maxCoeff(), std::abs(fit.log_evidence - exact.log_evidence)};
}

}  // namespace

TEST_CASE("each method is as near to quadrature as it says, from an sd of 0 to one of 3") {
  struct Design {
    Index levels;
    int size;
    double sd;
  };
  for (const auto [levels, size, sd] : {Design{12, 10, 0}, {4, 20, 1}, {40, 6, 1}, {80, 4, 3}, {120, 2, 1.5}}) {
    const Index count = levels;
    INFO(count, " levels");
    Random random({static_cast<std::uint64_t>(levels)});
    SimulatedGroups study(levels * size, Vector::Constant(1, -0.7), random);
    study.add_term(
        levels, [count](Index n) { return n % count; }, Vector::Constant(1, sd), random);
    study.draw_outcomes(random);
    const Exact exact = random_intercept_by_quadrature(study, size);

    CHECK(errors_against(exact, fit_groups(study, Method::corrected)).relative_to({0.15, 0.12, 0.2}) < 1);
    const Fit sampled = fit_groups(study, Method::sample);
    CHECK(sampled.sampling->ess >= 1000);
    CHECK(errors_against(exact, sampled).relative_to({0.1, 0.08, 0.02 + 4 * sampled.sampling->log_evidence_se}) < 1);
    const Fit laplace = fit_groups(study, Method::laplace, true);
    const Accuracy truth = errors_against(exact, laplace);
    // The check's shift covers the levels' effects too, so it may be the larger.
    const Accuracy& claim = laplace.checks->laplace;
    CHECK(claim.shift > 0.75 * truth.shift - 0.05);
    CHECK(std::abs(claim.evidence_error - truth.evidence_error) < 0.05 + 0.1 * truth.evidence_error);
  }
}

TEST_CASE("rows that differ only in their counts are merged, and the log posterior stays the same") {
  Random random({17});
  SimulatedGroups study(1500, Eigen::Vector2d(-1, 0.5), random);
  const auto lay_out = [&] {
    return GroupedRows(study.data.rows(), study.terms.columns,
                       lay_out_levels(study.terms.columns, order_for_elimination(study.terms.columns)));
  };
  for (const Index levels : {7, 3})
    study.add_term(
        levels, [levels](Index n) { return n % levels; }, Vector::Ones(1), random);
  study.draw_outcomes(random);
  CHECK(lay_out().merged() == nullptr);

  study.data.features.col(1) = study.data.features.col(1).cwiseSign();
  const GroupedRows rows = lay_out();
  const auto merged = rows.merged();
  REQUIRE(merged != nullptr);
  CHECK(merged->row_count() == 7 * 3 * 2);
  const Prior prior = independent_prior(2, fixed_prior_sd);
  const Vector w = random.normals(12, 1);
  const auto density_of = [&](const GroupedRows& own) {
    const MultilevelProblem problem{own, pattern_for(own, own.places()), logit_likelihood(), prior};
    return ConditionalPosterior(problem, Covariances(2, Matrix::Ones(1, 1))).at(w, Derivatives::first);
  };
  CHECK(density_of(*merged).value == doctest::Approx(density_of(rows).value).epsilon(1e-12));
  CHECK((density_of(*merged).gradient - density_of(rows).gradient).norm() < 1e-9);
}

// With so many levels, the posterior is narrow, and a small error in each level would add up to several sds.
TEST_CASE("with thousands of levels of three rows, the corrected means are at the peak of the exact posterior") {
  constexpr Index levels = 6000;
  Random random({16});
  SimulatedGroups study(3 * levels, Eigen::Vector2d(-1, 0), random);
  for (Index n = 0; n < 3 * levels; ++n)
    study.log_odds[n] += study.data.features(n, 1) = static_cast<double>(n % 3 - 1);
  study.add_term(
      levels, [](Index n) { return n / 3; }, Vector::Constant(1, 2.5), random);
  study.draw_outcomes(random);
  std::map<std::array<double, 3>, double> levels_with;
  for (Index n = 0; n < 3 * levels; n += 3)
    ++levels_with[{study.data.events[n], study.data.events[n + 1], study.data.events[n + 2]}];
  const auto log_posterior = [&](const Eigen::Vector3d& at) {
    double sum = -at.head(2).squaredNorm() / (2 * fixed_prior_sd * fixed_prior_sd) - at[2];
    for (const auto& [events, count] : levels_with) {
      double likelihood = 0;
      for (int k = -60; k <= 60; ++k) {
        double product = std::exp(-std::pow(0.1 * k, 2) / 2);
        for (int j = 0; j < 3; ++j)
          product *= sigmoid((2 * events.at(j) - 1) * (at[0] + at[1] * (j - 1) + at[2] * 0.1 * k));
        likelihood += product;
      }
      sum += count * std::log(likelihood);
    }
    return sum;
  };

  const Posterior posterior = fit_groups(study, Method::corrected).posterior;
  const Matrix& spreads = posterior.groups->spreads;
  const Eigen::Vector3d mean(posterior.gaussian.mean[0], posterior.gaussian.mean[1], spreads.mean());
  for (Index j = 0; j < 3; ++j) {
    const Eigen::Vector3d step = 0.01 * Eigen::Vector3d::Unit(j);
    const double above = log_posterior(mean + step);
    const double below = log_posterior(mean - step);
    CHECK(std::abs(above - below) / 2 < 0.1 * std::sqrt(2 * log_posterior(mean) - above - below));
  }
}

// The automatic choice would sample the hardest of these studies, which is slow and would hide the approximation's
// faults.
TEST_CASE("with sds and weights drawn from the prior, the corrected 95% intervals cover 93 to 97%") {
  constexpr int studies = 400;
  Eigen::Array3d covered = Eigen::Array3d::Zero();  // fixed effects, sds, levels
  Eigen::Array3d count = covered;
  const auto tally = [&](Index kind, bool is_covered) {
    covered[kind] += is_covered ? 1 : 0;
    ++count[kind];
  };
  for (int i = 0; i < studies; ++i) {
    Random random(Stream{14} / i);
    const Vector fixed = fixed_prior_sd * random.normals(2, 1);
    const Index levels = 8 + random.below(20);
    SimulatedGroups study(levels * (3 + random.below(5)), fixed, random);
    const Vector sds = Eigen::Vector2d(-std::log(random.uniform()), -std::log(random.uniform()));
    const Matrix effects = study.add_term(
        levels, [&](Index n) { return n % levels; }, sds.head(1), random);
    if (i % 2 == 0)
      study.add_term(
          6, [&](Index n) { return n / 2 % 6; }, sds.tail(1), random);
    study.draw_outcomes(random);

    const Posterior posterior = fit_groups(study, Method::corrected).posterior;
    const GroupPosterior& groups = *posterior.groups;
    const double z = central_z(0.95);
    for (Index j = 0; j < 2; ++j)
      tally(0, std::abs(posterior.gaussian.mean[j] - fixed[j]) < z * sds_of(posterior.gaussian)[j]);
    for (Index t = 0; t < groups.spreads.rows(); ++t)
      tally(1, std::abs((groups.spreads.row(t).array() < sds[t]).cast<double>().mean() - 0.5) < 0.475);
    const Vector variances = groups.covariance->sds(identity_map(groups.mean.size()), Context::serial()).cwiseAbs2() +
                             groups.root_of_spread_uncertainty().rowwise().squaredNorm();
    for (Index j = 0; j < levels; ++j) tally(2, std::abs(groups.mean[j] - effects(0, j)) < z * std::sqrt(variances[j]));
  }
  INFO((covered / count).transpose());
  CHECK((covered / count - 0.95).abs().maxCoeff() < 0.02);
}

TEST_CASE("the effective size of an autoregressive chain is known, and R-hat sees a chain that stands apart") {
  Random random({15});
  Matrix chains = random.normals(20'000, 4);
  for (Index i = 1; i < chains.rows(); ++i) chains.row(i) += 0.8 * chains.row(i - 1);
  CHECK(convergence_of(chains).ess == doctest::Approx(80'000 * 0.2 / 1.8).epsilon(0.08));
  CHECK(convergence_of(chains).r_hat < 1.002);
  chains.col(0).array() += 2;
  CHECK(convergence_of(chains).r_hat > 1.1);
}

}  // namespace bayeslogit::simulated
