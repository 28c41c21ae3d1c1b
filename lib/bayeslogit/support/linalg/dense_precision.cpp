#include "bayeslogit/support/linalg/precision.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

class DensePrecision : public Precision {
 public:
  explicit DensePrecision(Matrix lower) : sum_(std::move(lower)) {}

  void add(const FeatureBlock& block, const RowValues& weights) override { add_outer_products(block, weights, sum_); }

  // Column by column, over the few that the term's rows of G touch.
  void add(const PriorCurvature& term) override {
    const Eigen::SparseMatrix<double, Eigen::ColMajor, Index> g = term.coordinates.middleRows(term.start, term.size);
    Vector image(term.size);
    for (Index j = 0; j < g.cols(); ++j) {
      if (g.col(j).nonZeros() == 0) continue;
      image = g.col(j);
      term.root(image);
      term.root(image);
      if (term.downdate.size() > 0) image -= g.col(j).dot(term.downdate) * term.downdate;
      for (Index i = 0; i < term.size; ++i) {
        for (LinearMap::InnerIterator entry(term.coordinates, term.start + i); entry; ++entry) {
          if (entry.col() >= j) sum_(entry.col(), j) += entry.value() * image[i];
        }
      }
    }
  }

  void add(const Covariance& other, double scale) override { other.dense().add_to(sum_, scale); }

  void merge(const Precision& other) override {
    sum_.triangularView<Eigen::Lower>() += static_cast<const DensePrecision&>(other).sum_;
  }

  void sum_over(const Communicator& ranks) override {
    Vector packed = pack_lower(sum_);
    ranks.sum(std::span(packed.data(), packed.size()));
    unpack_lower(packed, sum_);
  }

  void scale(double factor) override { sum_.triangularView<Eigen::Lower>() *= factor; }
  void clear() override { sum_.triangularView<Eigen::Lower>().setZero(); }

  SharedCovariance factor(const Context& context) && override {
    return dense_covariance(Cholesky::of(std::move(sum_), context));
  }
  Matrix dense() && override { return std::move(sum_); }

 private:
  Matrix sum_;  // only the lower triangle counts
};

}  // namespace

std::unique_ptr<Precision> dense_precision(Matrix lower_triangle) {
  return std::make_unique<DensePrecision>(std::move(lower_triangle));
}

}  // namespace bayeslogit
