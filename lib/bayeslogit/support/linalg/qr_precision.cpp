#include "bayeslogit/support/linalg/precision.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

// A = RᵀR − Σ ddᵀ, where R is the triangle of a QR factorisation of all the rows added.
class QrPrecision : public Precision {
 public:
  explicit QrPrecision(Matrix root) : root_(std::move(root)) {}

  void add(const FeatureBlock& block, const RowValues& weights) override {
    const auto rows = static_cast<Index>(block.rows);
    absorb_rows(root_, Vector::Map(weights.data(), rows).cwiseSqrt().asDiagonal() * design_matrix(block));
  }

  // Each absorption costs M³, so the prior's rows wait until all are there.
  void add(const PriorCurvature& term) override {
    if (prior_rows_.size() == 0) prior_rows_.setZero(root_.rows(), root_.cols());
    auto rows = prior_rows_.middleRows(term.start, term.size);
    rows = term.coordinates.middleRows(term.start, term.size);
    if (term.downdate.size() > 0) downdates_.emplace_back(rows.transpose() * term.downdate);
    for (Index j = 0; j < rows.cols(); ++j) term.root(rows.col(j));
  }

  void add(const Covariance& other, double scale) override {
    absorb_rows(root_, std::sqrt(scale) * other.dense().lower().transpose());
  }

  void merge(const Precision& other) override { absorb_rows(root_, static_cast<const QrPrecision&>(other).root_); }

  void sum_over(const Communicator& ranks) override {
    const std::vector<Matrix> roots = ranks.gather(root_);
    root_ = roots.front();
    for (const Matrix& root : std::span(roots).subspan(1)) absorb_rows(root_, root);
  }

  void scale(double factor) override { root_ *= std::sqrt(factor); }
  void clear() override { root_.setZero(); }

  // LLᵀ − Σ ddᵀ = L(I − Σ vvᵀ)Lᵀ with v = L⁻¹d, and the bracket is well scaled.
  SharedCovariance factor(const Context& /*context*/) && override {
    absorb_prior();
    std::optional<Cholesky> outer = Cholesky::from_root(root_);
    if (!outer || downdates_.empty()) return dense_covariance(std::move(outer));
    Matrix bracket = Matrix::Identity(root_.rows(), root_.cols());
    for (const Vector& downdate : downdates_) {
      const Vector v = outer->solve_lower(downdate);
      bracket -= v * v.transpose();
    }
    const std::optional<Cholesky> inner = Cholesky::of(std::move(bracket));
    return inner ? dense_covariance(Cholesky(product(outer->lower(), inner->lower()))) : nullptr;
  }

  Matrix dense() && override {
    absorb_prior();
    Matrix a = product(root_.transpose(), root_);
    for (const Vector& downdate : downdates_) a -= downdate * downdate.transpose();
    return a;
  }

 private:
  void absorb_prior() {
    if (prior_rows_.size() > 0) absorb_rows(root_, prior_rows_);
  }

  Matrix root_;
  Matrix prior_rows_;
  std::vector<Vector> downdates_;
};

}  // namespace

std::unique_ptr<Precision> qr_precision(Matrix upper_root) {
  return std::make_unique<QrPrecision>(std::move(upper_root));
}

}  // namespace bayeslogit
