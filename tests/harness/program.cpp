#include "harness/program.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

namespace bayeslogit::testing {
namespace {

using Json = nlohmann::json;

Strings split(const std::string& line) {
  Strings cells;
  std::istringstream stream(line + ",");
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

}  // namespace

double Outcome::number(const std::string& pointer) const {
  const Json value = Json::parse(out).at(Json::json_pointer(pointer));
  return value.is_null() ? NAN : value.get<double>();
}

std::string Outcome::text(const std::string& pointer) const { return Json::parse(out).at(Json::json_pointer(pointer)); }

Strings Outcome::column(const std::string& name) const {
  std::istringstream stream(out);
  std::string line;
  std::getline(stream, line);
  const Strings names = split(line);
  const auto position = std::ranges::find(names, name) - names.begin();
  Strings cells;
  while (std::getline(stream, line)) cells.push_back(split(line).at(position));
  return cells;
}

std::vector<double> Outcome::numbers(const std::string& name) const {
  std::vector<double> values;
  for (const std::string& cell : column(name)) values.push_back(cell.empty() ? NAN : std::stod(cell));
  return values;
}

std::string Shell::read(const std::string& name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
  return bytes.str();
}

Outcome Shell::attempt(const std::string& script) const {
  const std::string setting = "cd '" + path() + "'; PATH=$(dirname '" PROGRAM "'):$PATH; DATA='" SOURCE_DIR "/data'; " +
                              "TESTS='" SOURCE_DIR "/tests'; set -o pipefail; exec </dev/null >.out 2>.err\n";
  std::filesystem::remove(path(".out"));
  std::filesystem::remove(path(".err"));
  const int status = std::system(("timeout 300 bash '" + write(".script", setting + script) + "'").c_str());
  return {WEXITSTATUS(status), read(".out"), read(".err")};
}

Outcome Shell::run(const std::string& script) const {
  Outcome outcome = attempt(script);
  INFO(script, "\n", outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome;
}

void Shell::refuses(int status, const std::string& script, Phrases phrases) const {
  const Outcome outcome = attempt(script);
  INFO(script, "\n", outcome.err);
  CHECK(outcome.status == status);
  check_phrases(outcome.err, phrases);
}

void check_same_fit(const Outcome& a, const Outcome& b, double tolerance) {
  const Json first = Json::parse(a.out).at("coefficients");
  const Json second = Json::parse(b.out).at("coefficients");
  REQUIRE(first.size() == second.size());
  for (std::size_t i = 0; i < first.size(); ++i) {
    for (const char* field : {"mean", "sd"}) {
      INFO(first[i].dump(), " against ", second[i].dump());
      CHECK(std::abs(first[i][field].get<double>() - second[i][field].get<double>()) <
            tolerance * first[i]["sd"].get<double>());
    }
  }
  CHECK(std::abs(a.number("/log_evidence") - b.number("/log_evidence")) < tolerance);
}

void check_near(const std::vector<double>& found, const std::vector<double>& wanted, double tolerance) {
  REQUIRE(found.size() == wanted.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    INFO("entry ", i, ": ", found[i], " against ", wanted[i]);
    CHECK(std::abs(found[i] - wanted[i]) <= tolerance);
  }
}

}  // namespace bayeslogit::testing
