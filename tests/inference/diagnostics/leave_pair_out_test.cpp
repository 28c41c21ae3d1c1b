#include "bayeslogit/inference/diagnostics/leave_pair_out.hpp"

#include <doctest/doctest.h>

#include <Eigen/LU>

#include "bayeslogit/inference/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/support/math/logistic.hpp"
#include "harness/simulated_data.hpp"

namespace bayeslogit::simulated {
namespace {

PairRanking ranking_of(const Data& data, const Prior& prior, int threads = 1) {
  const MatrixRows rows = data.rows();
  const Gaussian q = laplace_of(rows, prior).gaussian;
  const Context context{threads};
  return leave_pair_out(rows, q, RowMarginals(rows, q, context), laplace_cavities(logit_likelihood()), context).value();
}

// Over every pair of rows of one trial each: a − H (I − W H)⁻¹ r.
double auc_by_definition(const Data& data, const Prior& prior) {
  const Gaussian q = laplace_of(data.rows(), prior).gaussian;
  const Vector a = data.features * q.mean;
  const Vector y = a.unaryExpr([](double value) { return sigmoid(value); });
  const Matrix roots = q.covariance->dense().inverse_lower() * data.features.transpose();
  double wins = 0;
  double pairs = 0;
  for (Index i = 0; i < a.size(); ++i) {
    if (data.events[i] == 0) continue;
    const Vector covariances = roots.transpose() * roots.col(i);
    for (Index j = 0; j < a.size(); ++j) {
      if (data.events[j] == 1) continue;
      Eigen::Matrix2d h;
      h << covariances[i], covariances[j], covariances[j], roots.col(j).squaredNorm();
      const Eigen::Vector2d w(y[i] * (1 - y[i]), y[j] * (1 - y[j]));
      const Eigen::Vector2d without =
          Eigen::Vector2d(a[i], a[j]) -
          h * (Eigen::Matrix2d::Identity() - w.asDiagonal() * h).inverse() * Eigen::Vector2d(1 - y[i], -y[j]);
      wins += data.features.row(i) == data.features.row(j) ? 0.5 : without[0] > without[1] ? 1 : 0;
      ++pairs;
    }
  }
  return wins / pairs;
}

double area_under(const std::vector<RocPoint>& curve) {
  double area = 0;
  for (std::size_t i = 1; i < curve.size(); ++i) {
    area += (curve[i].false_positive_rate - curve[i - 1].false_positive_rate) *
            (curve[i].true_positive_rate + curve[i - 1].true_positive_rate) / 2;
  }
  return area;
}

// Features of 0 or 1, so that many rows are equal.
Data with_ties(Data data) {
  data.features = (data.features.array() > 0).cast<double>();
  return data;
}

TEST_CASE("the leave-pair-out AUC matches its definition, exactly on few rows and closely on many") {
  Random random({21});
  for (const Index rows : {40, 300, 3500}) {
    for (const double strength : {0.0, 0.6}) {
      const Data numeric = draw_data(rows, Vector::Constant(rows < 100 ? 3 : 8, strength), random);
      for (const Data& data : {numeric, with_ties(numeric)}) {
        CAPTURE(rows);
        CAPTURE(strength);
        const Prior prior = independent_prior(data.features.cols(), 1.5);
        const PairRanking ranking = ranking_of(data, prior);
        CHECK(std::abs(ranking.auc - auc_by_definition(data, prior)) < (rows < 1000 ? 1e-9 : 0.002));
        CHECK(std::abs(ranking.auc - area_under(ranking.roc_curve())) < 5e-4);
        CHECK(ranking.auc == ranking_of(data, prior, 3).auc);
      }
    }
  }
}

TEST_CASE("counts have the AUC of their trials") {
  Random random({22});
  const Data counts = draw_data(25, Vector{{-0.3, 0.5, 0.5}}, random, 6);
  const Prior prior = independent_prior(3, 1.5);
  CHECK(std::abs(ranking_of(counts, prior).auc - auc_by_definition(counts.one_row_per_trial(), prior)) < 1e-9);
}

TEST_CASE("the AUC of noise averages one half") {
  Random random({23});
  constexpr int tables = 400;
  double mean = 0;
  for (int table = 0; table < tables; ++table)
    mean += ranking_of(with_ties(draw_data(60, Vector::Zero(3), random)), independent_prior(3, 1.5)).auc / tables;
  CHECK(std::abs(mean - 0.5) < 0.03);
}

}  // namespace
}  // namespace bayeslogit::simulated
