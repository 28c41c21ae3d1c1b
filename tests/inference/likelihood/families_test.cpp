// The links and the likelihoods of the other outcomes, against their definitions and against finite differences.

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <functional>

#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/class_averages.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/likelihood/stratum.hpp"
#include "bayeslogit/inference/prior/prior.hpp"
#include "bayeslogit/inference/rows/matrix_rows.hpp"
#include "bayeslogit/inference/rows/stratified_rows.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::families {
namespace {

using testing::Seeded;
using Wide = long double;

// F(a) or 1 − F(a), by the textbook.
Wide textbook_tail(const BinomialLikelihood& link, bool event, Wide a) {
  if (link.link_name() == "cloglog") return event ? -std::expm1(-std::exp(a)) : std::exp(-std::exp(a));
  if (!event) a = -a;
  return link.link_name() == "logit" ? 1 / (1 + std::exp(-a)) : std::erfc(-a / std::sqrt(2.0L)) / 2;
}

LogTerm one_trial(const BinomialLikelihood& link, bool event, double a) {
  const std::array<double, 8> at{a};
  const std::array<double, 8> events{event ? 1.0 : 0.0};
  const std::array<double, 8> trials{1};
  TrialDerivatives yes;
  TrialDerivatives no;
  link.trial_derivatives(at.data(), 1, yes, no);
  const TrialDerivatives& own = event ? yes : no;
  return {link.log_likelihood(at.data(), {events.data(), trials.data(), 1}), own.score[0], own.weight[0], own.third[0]};
}

void check_close(double found, double wanted, double share, double floor = 0) {
  INFO(found, " against ", wanted);
  CHECK(std::abs(found - wanted) <= share * std::abs(wanted) + floor);
}

TEST_CASE("each link's log likelihood and its three derivatives hold far into both tails") {
  for (const BinomialLikelihood* link : all_links()) {
    for (const double a :
         {-1e4, -140.0, -38.0, -5.001, -4.999, -3.0, -2.99, -0.3, 0.0, 1.7, 4.999, 5.001, 8.0, 140.0}) {
      for (const bool event : {true, false}) {
        INFO(link->link_name(), " ", event, " at ", a);
        const LogTerm here = one_trial(*link, event, a);
        if (const Wide p = textbook_tail(*link, event, a); p > 1e-4900L)
          check_close(here.value, static_cast<double>(std::log(p)), 1e-12, 1e-15);
        constexpr double step = 1e-5;
        const LogTerm up = one_trial(*link, event, a + step);
        const LogTerm down = one_trial(*link, event, a - step);
        const auto rounding = [](double x) { return 1e-9 * std::abs(x) + 1e-10; };
        check_close(here.score, (up.value - down.value) / (2 * step), 1e-5, rounding(here.value));
        check_close(here.weight, (down.score - up.score) / (2 * step), 1e-5, rounding(here.score));
        check_close(here.third, (up.weight - down.weight) / (2 * step), 1e-5, 10 * rounding(here.weight));
      }
    }
  }
}

TEST_CASE("tilted moments and expected probabilities agree with a fine trapezoid rule") {
  for (const BinomialLikelihood* link : {&probit_likelihood(), &cloglog_likelihood()}) {
    for (const double mean : {-7.0, -1.0, 0.4, 3.0}) {
      for (const double variance : {1e-4, 0.009, 0.19, 0.21, 4.0, 100.0}) {
        for (const OutcomeSide side : {OutcomeSide{0, 1, 1}, OutcomeSide{0, -1, 1}, OutcomeSide{0, -1, 0.3}}) {
          INFO(link->link_name(), " ", mean, " ", variance, " ", side.sign, " ", side.weight);
          const double sd = std::sqrt(variance);
          const double step = std::min(0.1, 0.1 / sd);
          std::array<Wide, 3> sums{};
          for (int i = 0; i * step < 44; ++i) {
            const double z = i * step - 14;
            const Wide density =
                std::pow(textbook_tail(*link, side.sign > 0, side.sign * (mean + sd * z)), side.weight) *
                std::exp(-z * z / 2);
            sums = {sums[0] + density, sums[1] + density * z, sums[2] + density * z * z};
          }
          const auto mass = static_cast<double>(std::log(sums[0] * step / std::sqrt(2 * std::numbers::pi)));
          const auto shift = static_cast<double>(sums[1] / sums[0]);
          TiltedMoments found;
          link->tilt({&side, 1}, &mean, &variance, &found);
          check_close(found.log_mass, mass, 1e-6, 1e-6);
          check_close(found.gradient * sd, shift, 1e-5, 1e-6);
          check_close(found.shrinkage, static_cast<double>(sums[2] / sums[0]) - shift * shift, 1e-4);
          check_close(found.negative_hessian * variance, 1 - found.shrinkage, 1e-4, 1e-5);
          if (side.weight < 1) continue;
          const std::array<double, 8> means{side.sign * mean};
          const std::array<double, 8> variances{variance};
          std::array<double, 8> p{};
          std::array<double, 8> complement{};
          link->expected_probabilities(means.data(), variances.data(), 1, p.data(), complement.data());
          check_close((side.sign > 0 ? p : complement)[0], std::exp(mass), 1e-4);
        }
      }
    }
  }
}

// Rows with an intercept and two columns, in four classes, with weights and an offset.
struct ClassTable {
  static constexpr Index rows = 531;
  Matrix features = Matrix::Ones(rows, 3);
  std::vector<double> classes;
  std::vector<double> weights;
  std::vector<double> offset;

  ClassTable() {
    Seeded random(15);
    for (Index n = 0; n < rows; ++n) {
      features.row(n).tail<2>() << 2 * random.uniform() - 1, 2 * random.uniform() - 1;
      classes.push_back(static_cast<double>(random.below(4)));
      weights.push_back(random.pick({1.0, 1.0, 0.5, 3.0}));
      offset.push_back(0.3 * random.uniform());
    }
  }

  MatrixRows source(const Shape& shape) const {
    MatrixRows all({features.data(), rows, 3, 1, rows}, {}, weights, offset);
    all.set_classes(classes, shape);
    return all;
  }
};

Matrix whole_matrix(Quadratic local) {
  return std::move(*local.negative_hessian).dense().selfadjointView<Eigen::Lower>();
}

// The gradient and both routes to the Hessian by central differences, and many weights at once by one at a time.
void check_derivatives(const RowSource& rows, const Likelihood& likelihood, const Vector& w) {
  const Context context{2};
  const Quadratic here = likelihood.at(rows, w, Derivatives::first, context);
  REQUIRE(std::isfinite(here.value));
  constexpr double step = 1e-5;
  Vector gradient(w.size());
  Matrix hessian(w.size(), w.size());
  for (Index j = 0; j < w.size(); ++j) {
    const Quadratic up = likelihood.at(rows, w + step * Vector::Unit(w.size(), j), Derivatives::first, context);
    const Quadratic down = likelihood.at(rows, w - step * Vector::Unit(w.size(), j), Derivatives::first, context);
    gradient[j] = (up.value - down.value) / (2 * step);
    hessian.col(j) = (down.gradient - up.gradient) / (2 * step);
  }
  CHECK((here.gradient - gradient).norm() <= 1e-6 * gradient.norm());
  for (const Derivatives route : {Derivatives::second, Derivatives::second_by_qr}) {
    Quadratic local = likelihood.at(rows, w, route, context);
    CHECK((local.gradient - here.gradient).norm() <= 1e-11 * gradient.norm());
    CHECK((whole_matrix(std::move(local)) - hessian).norm() <= 1e-6 * hessian.norm() + 1e-9 * gradient.norm());
  }
  Matrix two(w.size(), 2);
  two << w / 2, w;
  LogDensities sums{Vector::Zero(2), Matrix::Zero(w.size(), 2)};
  LogDensities values{Vector::Zero(2)};
  BlockScratch scratch;
  Quadratic by_unit{0, Vector::Zero(w.size())};
  Matrix squares = Matrix::Zero(w.size(), w.size());
  for (std::size_t b = 0; b < rows.block_count(); ++b) {
    const UnitTerms terms = likelihood.pointwise(rows.block(b, scratch), w, UnitTerms::Upto::roots);
    for (Index unit = 0; unit < terms.log_p.size(); ++unit) {
      by_unit.value += terms.log_p[unit];
      by_unit.gradient += terms.scores.row(unit).transpose();
      squares += terms.roots_of(unit).transpose().lazyProduct(terms.roots_of(unit));
    }
    likelihood.add_each(rows.block(b, scratch), two, sums);
    likelihood.add_each(rows.block(b, scratch), two, values);
  }
  check_close(by_unit.value, here.value, 1e-11);
  CHECK((by_unit.gradient - here.gradient).norm() <= 1e-10 * gradient.norm());
  CHECK((squares - hessian).norm() <= 1e-6 * hessian.norm() + 1e-9 * gradient.norm());
  check_close(sums.values[1], here.value, 1e-11);
  check_close(values.values[1], here.value, 1e-11);
  CHECK((sums.gradients.col(1) - here.gradient).norm() <= 1e-10 * gradient.norm());
}

TEST_CASE("the ordinal likelihood and its derivatives, under each link and far into the tails") {
  const ClassTable table;
  const MatrixRows rows = table.source({.dense_size = 3, .thresholds = 2});
  for (const BinomialLikelihood* link : all_links()) {
    const Likelihood& likelihood = ordinal_likelihood(*link);
    for (const double steepness : {1.0, 4.0, 60.0}) {
      INFO(link->link_name(), " ", steepness);
      const Vector w{{0.7, steepness, -0.5 * steepness, 0.4, 2.1}};
      check_derivatives(rows, likelihood, w);
      if (steepness > 4 && link == &cloglog_likelihood()) continue;  // the textbook's form underflows
      const std::array<Wide, 5> ends{-INFINITY, 0, w[3], w[4], INFINITY};
      Wide sum = 0;
      for (Index n = 0; n < ClassTable::rows; ++n) {
        const Wide a = table.features.row(n).dot(w.head(3)) + table.offset[n];
        const auto grade = static_cast<std::size_t>(table.classes[n]);
        const bool is_low = ends[grade] < a;
        sum += table.weights[n] * std::log(std::abs(textbook_tail(*link, is_low, ends[grade + 1] - a) -
                                                    textbook_tail(*link, is_low, ends[grade] - a)));
      }
      check_close(likelihood.at(rows, w, Derivatives::first, {1}).value, static_cast<double>(sum), 1e-11);
    }
    CHECK(likelihood.at(rows, Vector{{0, 0, 0, 2.0, 1.0}}, Derivatives::first, {1}).value == -HUGE_VAL);
  }
}

TEST_CASE("the multinomial likelihood and its derivatives, far into the tails too") {
  const ClassTable table;
  const MatrixRows rows = table.source({.dense_size = 3, .predictors = 3});
  for (const double steepness : {1.0, 30.0, 900.0}) {
    INFO(steepness);
    const Vector w = steepness * Vector{{0.1, -0.4, 0.2, 1, -1, 0.3, 0.5, 0.8, -1.2}};
    check_derivatives(rows, multinomial_likelihood(), w);
    Wide sum = 0;
    for (Index n = 0; n < ClassTable::rows; ++n) {
      std::array<Wide, 4> odds{1};
      for (Index c = 0; c < 3; ++c)
        odds[c + 1] = std::exp(Wide{table.features.row(n).dot(w(Eigen::seqN(c, 3, 3))) + table.offset[n]});
      sum += table.weights[n] *
             std::log(odds[static_cast<std::size_t>(table.classes[n])] / (odds[0] + odds[1] + odds[2] + odds[3]));
    }
    check_close(multinomial_likelihood().at(rows, w, Derivatives::first, {1}).value, static_cast<double>(sum), 1e-11);
  }
}

TEST_CASE("the binomial likelihood and its derivatives, with counts, under each link") {
  const ClassTable table;
  std::vector<double> events;
  for (Index n = 0; n < ClassTable::rows; ++n) events.push_back(table.weights[n] * table.classes[n] / 3);
  const MatrixRows rows({table.features.data(), ClassTable::rows, 3, 1, ClassTable::rows}, events, table.weights);
  for (const BinomialLikelihood* link : all_links()) check_derivatives(rows, *link, Vector{{0.2, 1, -0.5}});
}

TEST_CASE("the thresholds' prior integrates to 1, and has the derivatives of its density") {
  for (const BinomialLikelihood* link : all_links()) {
    const Prior prior(identity_map(2), {threshold_term(0, 2, 0.5, *link)});
    double mass = 0;
    constexpr double step = 0.25;
    for (int i = -64; i < 64; ++i) {
      for (int j = i; j < 64; ++j)
        mass += (i == j ? 0.5 : 1) * step * step * std::exp(prior.log_density(Vector{{i * step, j * step}}));
    }
    check_close(mass, 1, 1e-5);
    CHECK(prior.log_density(Vector{{1.0, 0.0}}) == -HUGE_VAL);
    const auto at = [&](double c) {
      Quadratic sum{0, Vector::Zero(2), dense_precision(Matrix::Zero(2, 2))};
      prior.add_to(sum, Vector{{-1.0, c}});
      return sum;
    };
    check_close(at(2).gradient[1], (at(2.0001).value - at(1.9999).value) / 2e-4, 1e-6);
    check_close(whole_matrix(at(2))(1, 1), (at(1.9999).gradient[1] - at(2.0001).gradient[1]) / 2e-4, 1e-6);
  }
}

TEST_CASE("a stratum's probability is that of listing every set of its size") {
  Seeded random(16);
  for (const double spread : {1.0, 40.0, 500.0}) {
    for (const unsigned observed : {0b1U, 0b100100000U, 0b010110110U, 0b111101111U}) {
      Vector a(9);
      Vector events(9);
      for (Index n = 0; n < 9; ++n) {
        a[n] = spread * random.normal();
        events[n] = observed >> n & 1;
      }
      Wide total = 0;
      for (unsigned set = 0; set < 512; ++set) {
        Wide sum = 0;
        for (Index n = 0; n < 9; ++n) sum += a[n] * ((set >> n & 1) - events[n]);
        total += std::popcount(set) == std::popcount(observed) ? std::exp(sum) : 0;
      }
      check_close(Stratum().set(a, events), static_cast<double>(-std::log(total)), 1e-11, 1e-13);
    }
  }
}

TEST_CASE("the matched likelihood's derivatives, with scattered strata and one of 1,000 rows with 500 events") {
  Seeded random(17);
  constexpr Index rows = 1200;
  Matrix features(rows, 2);
  std::vector<double> events;
  std::vector<std::int32_t> strata;
  for (Index n = 0; n < rows; ++n) {
    features.row(n) << random.normal(), random.normal();
    strata.push_back(n < 1000 ? 0 : 1 + static_cast<std::int32_t>(n % 40));
    events.push_back((n < 1000 ? n % 2 == 0 : n < 1040 || (n >= 1160 && n % 3 == 0)) ? 1 : 0);
  }
  const StratifiedRows all(MatrixRows({features.data(), rows, 2, 1, rows}, events), strata);
  for (const double steepness : {0.5, 20.0})
    check_derivatives(all, matched_likelihood(), steepness * Vector{{1, -0.6}});
  const StratifiedRows small(MatrixRows({&features(1000, 0), 200, 2, 1, rows}, std::span(events).subspan(1000)), [&] {
    std::vector<std::int32_t> own(strata.begin() + 1000, strata.end());
    for (std::int32_t& number : own) --number;
    return own;
  }());
  check_derivatives(small, matched_likelihood(), Vector{{400, -240.0}});

  // With equal odds every set is as likely, and the events are a sample without replacement.
  const StratifiedRows large(MatrixRows({features.data(), 1000, 1, 1, rows}, std::span(events).first(1000)),
                             std::span(strata).first(1000));
  Quadratic local = matched_likelihood().at(large, Vector::Zero(1), Derivatives::second, {1});
  check_close(local.value, 2 * std::lgamma(501) - std::lgamma(1001), 1e-11);
  const Eigen::ArrayXd x = features.col(0).head(1000);
  check_close(whole_matrix(std::move(local))(0, 0), 500.0 * 500 / 999 * (x - x.mean()).square().mean(), 1e-9);
}

TEST_CASE("class probabilities are averaged over a Gaussian to within 0.002") {
  const ClassLikelihood& likelihood = *multinomial_likelihood().by_row();
  const Eigen::Matrix2d shape{{1, 0}, {0.6, 0.8}};
  for (const double sd : {0.3, 0.33, 0.9, 1.9, 12.0}) {
    PredictorMoments moments{Matrix::Zero(8, 2), Matrix::Zero(8, 3)};
    moments.mean.row(0) << 0.8, -0.5;
    moments.covariance.row(0) << sd * sd, 0.6 * sd * sd, sd * sd;
    Matrix found;
    likelihood.expected_probabilities(moments, 1, Averaging::precise, found);
    Eigen::Array3d wanted = Eigen::Array3d::Zero();
    const double step = std::min(0.3, 0.5 / sd);
    for (int i = 0; i * step < 12; ++i) {
      for (int j = 0; j * step < 12; ++j) {
        const Eigen::Vector2d z(i * step - 6, j * step - 6);
        const Eigen::Vector2d eta = Eigen::Vector2d(0.8, -0.5) + sd * shape * z;
        const Eigen::Array3d odds(1, std::exp(eta[0]), std::exp(eta[1]));
        wanted += std::exp(-z.squaredNorm() / 2) * odds / odds.sum();
      }
    }
    INFO(sd);
    CHECK((found.row(0).transpose().array() - wanted / wanted.sum()).abs().maxCoeff() < 0.002);
    check_close(found.row(0).sum(), 1, 1e-12);
  }
}

}  // namespace
}  // namespace bayeslogit::families
