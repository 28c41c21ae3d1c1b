#include <bayeslogit/bayeslogit.hpp>
#include <iostream>

int main() {
  const Eigen::MatrixXd hours{{0.5}, {1.0}, {1.5}, {2.0}, {2.5}, {3.0}, {3.5}, {4.0}, {4.5}, {5.0}};
  const Eigen::VectorXd passed{{0, 0, 0, 1, 0, 1, 0, 1, 1, 1}};

  const bayeslogit::Regression model = bayeslogit::fit(hours, passed);
  std::cout << "weights " << model.mean().transpose() << ", log evidence " << model.log_evidence() << '\n';

  const bayeslogit::Predictions at = model.predict(Eigen::MatrixXd::Constant(1, 1, 3.2));
  std::cout << "p = " << at.p[0] << ", from " << at.lower[0] << " to " << at.upper[0] << '\n';
}
