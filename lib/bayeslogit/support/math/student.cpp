#include "bayeslogit/support/math/student.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using StudentT = boost::math::students_t_distribution<double, InDoubles>;

}  // namespace

double student_cdf(double t, double degrees) {
  return std::isfinite(degrees) && std::isfinite(t) ? cdf(StudentT(degrees), t) : normal_cdf(t);
}

double central_t(double level, double degrees) {
  return std::isfinite(degrees) ? -boost::math::quantile(StudentT(degrees), (1 - level) / 2) : central_z(level);
}

double student_tail(double squared_distance, double dimensions, double degrees) {
  return std::isfinite(degrees)
             ? boost::math::ibeta(degrees / 2, dimensions / 2, degrees / (degrees + squared_distance), InDoubles())
             : boost::math::gamma_q(dimensions / 2, squared_distance / 2, InDoubles());
}

}  // namespace bayeslogit
