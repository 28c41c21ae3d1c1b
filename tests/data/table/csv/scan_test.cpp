#include "bayeslogit/data/table/csv/scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "bayeslogit/data/table/csv/chunk.hpp"
#include "bayeslogit/data/table/csv/record.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "harness/refusal.hpp"
#include "harness/seeded.hpp"
#include "harness/vector_targets.hpp"

namespace bayeslogit::testing {
namespace {

using Form = Number::Form;

// Sound records with a few bytes overwritten, so that most texts are near the edge of being plain.
std::string random_text(Seeded& random, char delimiter) {
  const std::size_t length = random.below(270);
  const bool tame = random.chance(0.5);
  std::string text;
  while (text.size() < length) {
    text += random.pick({"", "7", "abc", "12.5", "\"q\"", "\"\"", "\"a,;\tb\""});
    if (!tame && random.chance(0.1)) text += random.pick({"\"x\ny\"", "\"x\"\"y\"", "\"\r\n\"", "\r"});
    text += random.chance(0.7) ? std::string(1, delimiter) : random.pick({"\n", "\r\n"});
  }
  if (random.chance(0.5)) text.resize(length);
  for (std::size_t i = random.below(3); i > 0 && !text.empty(); --i) {
    text[random.below(text.size())] = random.pick({'"', '\r', '\n', ' ', '\0', '\xE9', 'x'});
  }
  return text;
}

// The margins hold bytes that would matter if they were read as text.
struct WithMargins {
  WithMargins(const std::string& text, char filler)
      : margin(kernels::text_margin, filler), all(margin + text + margin) {}
  std::string_view view() const { return std::string_view(all).substr(margin.size(), all.size() - 2 * margin.size()); }
  std::string margin;
  std::string all;
};

bool has_stray_quote(const std::string& text, char delimiter) {
  bool quoted = false;
  char before = '\n';
  for (const char byte : text) {
    if (byte == '"' && !quoted && before != delimiter && before != '\n' && before != '\r' && before != '"') return true;
    quoted ^= byte == '"';
    before = byte;
  }
  return false;
}

kernels::Separators plain_separators(const std::string& text, char delimiter, std::vector<std::uint32_t>& starts) {
  kernels::Separators found;
  starts = {0};
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    const char before = i > 0 ? text[i - 1] : '\n';
    const char after = text[i + 1];
    if (byte == '"') {
      found.plain &=
          quoted ? after == delimiter || after == '\n' || after == '\r' : before == delimiter || before == '\n';
      quoted = !quoted;
    }
    if ((byte == '\r' && after != '\n') || (byte == '\n' && quoted)) found.plain = false;
    if (static_cast<signed char>(byte) <= 0) found.ascii = false;
    if (byte == '\n') ++found.lines;
    if (!quoted && (byte == delimiter || byte == '\n')) starts.push_back(i + 1);
  }
  found.plain &= !quoted;
  found.count = starts.size() - 1;
  return found;
}

std::string random_digits(Seeded& random, std::size_t count) {
  std::string digits;
  while (digits.size() < count) digits += static_cast<char>('0' + random.below(10));
  return digits;
}

// A batch of `brief` ones is mostly within the eight digits that have their own way.
std::string random_decimal(Seeded& random, char mark, bool brief) {
  if (brief && random.chance(0.9)) {
    std::string cell = random_digits(random, 1 + random.below(8));
    if (random.chance(0.8)) cell.insert(1 + random.below(cell.size()), 1, mark);
    return (random.chance(0.4) ? "-" : "") + cell;
  }
  std::string cell = random_digits(random, random.below(brief ? 10 : random.pick({16, 26})));
  if (random.chance(0.8)) cell.insert(random.below(cell.size() + 1), 1, mark);
  if (random.chance(0.4)) cell.insert(0, "-");
  if (random.chance(0.15))
    cell.insert(random.below(cell.size() + 1), 1, random.pick({'.', ',', '-', '+', 'e', '/', ':', '\xB0'}));
  if (random.chance(0.01)) cell.insert(0, 256, '1');
  return cell;
}

// What parse_decimals may read, by strtod.
double plain_decimal(std::string cell, char mark) {
  const std::string bare = cell.substr(cell.starts_with('-') ? 1 : 0);
  const std::size_t marks = std::ranges::count(bare, mark);
  const std::size_t digits = std::ranges::count_if(bare, [](char c) { return c >= '0' && c <= '9'; });
  if (digits == 0 || marks > 1 || digits + marks != bare.size() || bare.size() > (marks == 1 ? 23 : 16)) return NAN;
  if (marks == 0 && digits > 1 && bare[0] == '0') return NAN;
  std::ranges::replace(cell, mark, '.');
  return std::strtod(cell.c_str(), nullptr);
}

bool same_bits(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b) || (std::isnan(a) && std::isnan(b));
}

TEST_CASE("survey finds the records that pop_record finds") {
  on_each_target([] {
    Seeded random(1);
    for (int trial = 0; trial < 4000; ++trial) {
      const char delimiter = random.pick({',', ';', '\t'});
      const std::string text = random_text(random, delimiter);
      INFO(text);
      const kernels::Survey survey =
          kernels::survey(WithMargins(text, random.pick({'"', '\n', '\r'})).view(), delimiter);
      REQUIRE(survey.stray_quotes == has_stray_quote(text, delimiter));
      if (survey.stray_quotes) continue;
      std::string_view rest = text;
      std::size_t lines = 0;
      while (const auto record = pop_record(rest, delimiter)) lines += record->lines;
      REQUIRE(survey.end == text.size() - rest.size());
      REQUIRE(survey.lines == lines);
    }
  });
}

TEST_CASE("find_separators agrees with a plain loop") {
  on_each_target([] {
    Seeded random(2);
    for (int trial = 0; trial < 4000; ++trial) {
      const char delimiter = random.pick({',', ';', '\t'});
      const std::string text = trial % 500 == 0 ? std::string(3001, delimiter) : random_text(random, delimiter);
      INFO(text);
      std::vector<std::uint32_t> starts;
      std::vector<std::uint32_t> expected_starts;
      const auto found =
          kernels::find_separators(WithMargins(text, random.pick({'"', '\n', '\0'})).view(), delimiter, starts);
      const auto expected = plain_separators(text, delimiter, expected_starts);
      REQUIRE(found.count == expected.count);
      REQUIRE(found.lines == expected.lines);
      REQUIRE(found.plain == expected.plain);
      REQUIRE(found.ascii == expected.ascii);
      starts.resize(found.count + 1);
      REQUIRE(starts == expected_starts);
    }
  });
}

TEST_CASE("decimals have the bits that strtod gives, and all other cells are declined") {
  on_each_target([] {
    Seeded random(3);
    for (int trial = 0; trial < 4500; ++trial) {
      const char mark = random.pick({'.', ','});
      const bool wrapped = random.chance(0.5);
      const std::size_t rows = random.pick({1, 2, 7, 8, 9, 63, 64, 65, 131});
      Strings cells;
      std::string text;
      std::vector<std::uint32_t> starts{0};
      for (std::size_t n = 0; n < rows; ++n) {
        std::string cell = cells.emplace_back(random_decimal(random, mark, trial % 3 > 0));
        if (wrapped && random.chance(0.5)) cell = '"' + cell + '"';
        if (wrapped) cell = fmt::format("{}{}{}", n % 3 == 0 ? " " : "", cell, n % 2 == 0 ? "\r" : "");
        starts.push_back((text += cell + ";").size());
        starts.push_back((text += "-9.9\n").size());
      }
      const WithMargins padded_text(text, '5');
      std::vector<double> out((rows + 7) / 8 * 8);
      const bool all =
          kernels::parse_decimals({padded_text.view().data(), starts.data(), 2, rows, wrapped}, mark, out.data());
      for (std::size_t n = 0; n < rows; ++n) {
        // The plainest kernel may decline any cell. Others may decline long ones, and ties between two doubles.
        const std::size_t length = cells[n].size() - (cells[n].starts_with('-') ? 1 : 0);
        const double expected = plain_decimal(cells[n], mark);
        if (std::isnan(out[n]) && (!has_vectors() || length > 16 || std::abs(expected) >= 0x1p53)) continue;
        if (!same_bits(out[n], expected)) FAIL(cells[n], " was read as ", number_text(out[n]));
      }
      REQUIRE(all == std::none_of(out.data(), out.data() + rows, [](double x) { return std::isnan(x); }));
    }
  });
}

TEST_CASE("long decimals have the bits that strtod gives, or are declined") {
  on_each_target([] {
    Seeded random(8);
    int read = 0;
    for (int trial = 0; trial < 60000; ++trial) {
      // Ties between two doubles, cut off at some decimal, as well as ordinary values and cells that are no numbers.
      const int power = 30 + static_cast<int>(random.below(23));
      const long double value = trial % 3 == 0
                                    ? std::ldexp(0x1p53L + 2 * random.below(1 << 30) + 1, power - 53)
                                    : random.normal() * std::pow(10.0, static_cast<double>(random.below(16)) - 8);
      std::string cell = fmt::format("{:.{}f}", value, random.below(trial % 3 == 0 ? 10 : 24));
      if (trial % 5 == 0) cell[random.below(cell.size())] = random.pick({'e', '-', '.', ' ', '/', ':', '\xB5'});
      const WithMargins text(cell + ";1.5", '7');
      const std::vector<std::uint32_t> starts{0, static_cast<std::uint32_t>(cell.size() + 1)};
      std::array<double, 8> out{};
      if (!kernels::parse_decimals({text.view().data(), starts.data(), 1, 1, false}, '.', out.data())) continue;
      read += cell.size() > 17 ? 1 : 0;
      char* end = nullptr;
      if (!same_bits(out[0], std::strtod(cell.c_str(), &end)) || *end != '\0')
        FAIL(cell, " was read as ", number_text(out[0]));
    }
    CHECK((instruction_set() < InstructionSet::avx2 || read > 10000));
  });
}

TEST_CASE("long numbers are correctly rounded") {
  Strings cells{"9007199254740993.0",
                "9007199254740993.0000000001",
                "2.2250738585072011e-308",
                "1.7976931348623157e308",
                "4.9e-324",
                "1e23"};
  Seeded random(4);
  while (cells.size() < 20'000) {
    const std::string digits = random_digits(random, random.pick({16, 16, 18, 30}));
    cells.push_back(
        fmt::format("{}.{}e{}", random.pick({"1", "-4", "+9"}), digits, static_cast<int>(random.below(600)) - 300));
    cells.push_back(fmt::format("{:.17g}", random.normal()));
  }
  for (std::string& cell : cells) {
    const double expected = std::strtod(cell.c_str(), nullptr);
    if (!same_bits(read_number(cell, '.').value, expected)) FAIL(cell);
    std::ranges::replace(cell, '.', ',');
    if (!same_bits(read_number(cell, ',').value, expected)) FAIL(cell);
  }
}

TEST_CASE("the forms of a number") {
  struct Case {
    std::string cell;
    char mark;
    Form form;
    double value;
  };
  const std::vector<Case> cases{{"+2", '.', Form::plain, 2},
                                {".5", '.', Form::plain, 0.5},
                                {"5.", '.', Form::plain, 5},
                                {"0", '.', Form::plain, 0},
                                {"007", '.', Form::code, 7},
                                {"1,234.5", '.', Form::grouped, 1234.5},
                                {"1.234,5", ',', Form::grouped, 1234.5},
                                {"1\u00A0234", ',', Form::grouped, 1234},
                                {"-$12", '.', Form::decorated, -12},
                                {"($3.50)", '.', Form::decorated, -3.5},
                                {"45%", '.', Form::decorated, 0.45},
                                {"\u22123", '.', Form::decorated, -3},
                                {"１２", '.', Form::decorated, 12},
                                {"-inf", '.', Form::infinite, -INFINITY},
                                {"1e400", '.', Form::infinite, INFINITY}};
  for (const Case& c : cases) {
    INFO(c.cell);
    CHECK(read_number(c.cell, c.mark).form == c.form);
    CHECK(read_number(c.cell, c.mark).value == c.value);
  }
  for (const std::string cell :
       {"",          "-",     ".",          "+-1",   "--1", "1e", "e5",   "nan", "0x10", "1,5", "1,2345",
        "12,34,567", "1.2.3", "2020-01-02", "12:30", "(1)", "$",  "5 kg", "1/2", "10²",  "①"}) {
    INFO(cell);
    CHECK(read_number(cell, '.').form == Form::text);
  }
}

TEST_CASE("a number has one spelling as a level, but a long identifier keeps its digits") {
  for (const char* cell : {"2", "2.0", "+2", "2e0"}) CHECK(canonical_number(cell, '.') == "2");
  CHECK(canonical_number("-0", '.') == "0");
  CHECK(canonical_number("2,50", ',') == "2.5");
  CHECK(canonical_number("007", '.') == "007");
  CHECK(canonical_number("12345678901234567891", '.') == "12345678901234567891");
}

}  // namespace
}  // namespace bayeslogit::testing
