#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "bayeslogit/output/figures/figures.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();
constexpr std::array awkward_numbers{
    0.0,  5e-324, 1e-300, 1e-20, 1e-7,   0.5,    1.0,     1 + 1e-15, 800.0,
    1e17, 1e308,  -1e-7,  -1.0,  -800.0, -1e308, endless, -endless,  std::numeric_limits<double>::quiet_NaN()};

void check_drawable(const Axis& axis) {
  REQUIRE(std::isfinite(axis.greatest - axis.least));
  REQUIRE(axis.least < axis.greatest);
  CHECK(axis.ticks.size() <= 12);
  for (const Tick& tick : axis.ticks) {
    CHECK(std::abs(axis.percent(tick.value) - 50) < 50.1);
    CHECK(tick.label.find_first_of("ein") == std::string::npos);  // no exponent, inf or nan
  }
}

TEST_CASE("every axis can be drawn over a constant, tiny, huge or empty range") {
  for (const double least : awkward_numbers) {
    for (const double greatest : awkward_numbers) {
      CAPTURE(least);
      CAPTURE(greatest);
      for (const Axis& axis :
           {linear_axis(least, greatest), rounded_axis(least, greatest), probability_axis(least, greatest),
            ratio_axis(least, greatest), ratio_axis(least, greatest, true)}) {
        check_drawable(axis);
      }
    }
  }
}

TEST_CASE("an axis of tiny risks spreads them out") {
  const Axis axis = probability_axis(0, 3e-12);
  CHECK(axis.percent(3e-12) > 50);
  CHECK(axis.ticks[1].label == "10⁻¹⁰%");
}

TEST_CASE("exponents are set as powers of ten wherever they stand") {
  CHECK(percent_text(2e-8) == "2.0×10⁻⁶%");
  CHECK(typeset("-1.5e-07 to 2e+10") == "−1.5×10⁻⁷ to 2×10¹⁰");
  CHECK(typeset("1e+00") == "10⁰");
  CHECK(typeset("1/3.2e58") == "1/(3.2×10⁵⁸)");
  CHECK(typeset("") == "");
}

TEST_CASE("reports on degenerate tables have only numbers in their figures") {
  const Shell shell;
  for (const std::string table :
       {"x,y,n 0,1,5e7 1,3,5e7 2,4,5e7 3,9,5e7",                              // rare events
        "x,y,n 0,0,1e13 1,0,1e13 2,1,1e13 3,0,1e13",                          // far rarer
        "x,y,n 0,1e9,1e9 1,999999999,1e9 2,1e9,1e9",                          // rare non-events
        "g,y,n a,1,1e9 b,3,1e9 c,0,1e9",                                      // rare in each level
        "x,y,n 0,5e11,1e12 1,5e11,1e12 2,5e11,1e12",                          // a constant risk, known very well
        "x,y,n 1e-99,1,9 2e-99,4,9 3e-99,8,9",                                // tiny values
        "x,y,n -1e99,1,9 2e99,4,9 3e99,8,9",                                  // huge ones
        "x,y,n 1000000000000.1,1,9 1000000000000.2,4,9 1000000000000.4,8,9",  // nearly constant ones
        "x,y,n 0,0,1e6 1,0,1e6 2,1e6,1e6 3,1e6,1e6",                          // separated
        "x,y,n 0,0,5 1,0,5 2,0,5",                                            // no events
        "x,y,n 1,1,2 1,2,4"}) {                                               // no terms
    CAPTURE(table);
    const std::string page = shell
                                 .run("printf '%s\\n' " + table +
                                      " >t.csv; bayeslogit train t.csv -t y --trials n -q && bayeslogit report -o -")
                                 .out;
    CHECK(page.find("<svg") != std::string::npos);
    for (const std::string_view word : {"nan", "inf"}) {
      for (std::size_t at = page.find(word); at != std::string::npos; at = page.find(word, at + 1))
        CHECK_MESSAGE((std::isalpha(page[at - 1] & 0x7F) || std::isalpha(page[at + 3] & 0x7F)),
                      page.substr(at - 40, 80));
    }
  }
}

}  // namespace
}  // namespace bayeslogit::testing
