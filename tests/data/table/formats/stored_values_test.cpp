#include "bayeslogit/data/table/formats/stored_values.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "bayeslogit/data/table/cells/codebook.hpp"
#include "bayeslogit/data/table/dates.hpp"
#include "bayeslogit/data/table/number.hpp"

namespace bayeslogit::testing {
namespace {

TEST_CASE("a single-precision number becomes the shortest decimal that rounds to it") {
  CHECK(as_typed(0.1F) == 0.1);
  CHECK(as_typed(-24.9F) == -24.9);
  CHECK(as_typed(123'456'792.0F) == 123'456'792);
  std::size_t wrong = 0;
  const auto try_float = [&](float x) { wrong += as_typed(x) == read_number(fmt::format("{}", x), '.').value ? 0 : 1; };
  for (std::uint32_t bits = 1; bits < std::bit_cast<std::uint32_t>(0x1p23F); bits += 12'347)
    try_float(std::bit_cast<float>(bits));
  for (int power = -40; power < 23; ++power) try_float(std::ldexp(1.0F, power));
  CHECK(wrong == 0);
}

TEST_CASE("each package's dates count from its own day") {
  CHECK(date_text(stata_dates("%tdCCYY-NN-DD")->days(18'282)) == "2010-01-20");
  CHECK(date_text(stata_dates("%tc")->days(1'579'598'122'120)) == "2010-01-20 09:15:22");
  CHECK(date_text(spss_dates("ADATE10")->days(86'400)) == "1582-10-15");
  CHECK(date_text(sas_dates("YYMMDD10")->days(-1)) == "1959-12-31");
  CHECK(date_text(sas_dates("DATETIME20")->days(86'399)) == "1960-01-01 23:59:59");
  CHECK(!(stata_dates("%9.0g") || stata_dates("%ty") || spss_dates("DTIME11") || sas_dates("DOLLAR8")));
}

TEST_CASE("a number format shows a date only by its letters outside quotes and brackets") {
  for (const char* code : {"dd/mm/yyyy", "mmm", "[$-F800]dddd\\,\\ mmmm", "yyyy\"年\"m\"月\""})
    CHECK(style_of_code(code) == CellStyle::date);
  for (const char* code : {"[h]:mm", "mm:ss.0", "h:mm AM/PM"}) CHECK(style_of_code(code) == CellStyle::time);
  for (const char* code : {"General", "[Red]0.0", "\"day \"0", "0.00E+00", "#,##0\\ \\m", "@"})
    CHECK(style_of_code(code) == CellStyle::number);
}

TEST_CASE("a code matches by its label first, and by itself only while no label has moved") {
  using Levels = std::unordered_map<std::string, std::string>;
  const auto entry = [](const Levels& values) { return CodebookEntry{.values = {values.begin(), values.end()}}; };
  const CodebookEntry trained = entry({{"1", "yes"}, {"2", "no"}});
  CHECK(join_labels(entry({{"1", "ja"}, {"3", "jein"}}), trained)->level_of_code ==
        Levels{{"1", "yes"}, {"2", "no"}, {"3", "jein"}});
  CHECK(join_labels(entry({{"0", "no"}, {"2", "maybe"}}), trained)->level_of_code ==
        Levels{{"0", "no"}, {"2", "maybe"}});
  const std::vector<std::string> known{"01", "no"};
  CHECK(join_labels(trained, {}, known)->level_of_code == Levels{{"1", "1"}, {"2", "no"}});
}

}  // namespace
}  // namespace bayeslogit::testing
