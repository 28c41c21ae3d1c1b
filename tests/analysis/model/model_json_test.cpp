#include "bayeslogit/analysis/model/model_json.hpp"

#include <nlohmann/json.hpp>

#include "bayeslogit/analysis/model/migration.hpp"
#include "bayeslogit/analysis/model/model_file.hpp"
#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

TEST_CASE("behind the checksum, counts and positions must be whole and in range") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/pima.csv -q -o m.json");
  const nlohmann::json sound = nlohmann::json::parse(shell.read("m.json")).at("model");
  CHECK(describe_model(model_from_description(sound)) == sound);
  for (const char* place :
       {"/encoding/variables/0/column", "/encoding/variables/0/exponent", "/encoding/terms/1/variables/0",
        "/training/batches/0/rows_read", "/training/batches/0/rows_used", "/training/reading/skip"}) {
    for (const double value : {-1.0, 0.5, 1e308}) {
      nlohmann::json forged = sound;
      forged[nlohmann::json::json_pointer(place)] = value;
      CHECK_THROWS_WITH(model_from_description(forged), "a count or a position is out of range");
    }
  }
}

TEST_CASE("an older file whose slopes are not a list is refused") {
  const Outcome file = Shell().run("cat $TESTS/analysis/model/version-2/groups.json");
  nlohmann::json forged = nlohmann::json::parse(file.out).at("model");
  forged.at("groups").at(0).at("slopes") = 3;
  CHECK_THROWS_AS(upgrade_description(forged), nlohmann::json::type_error);
}

TEST_CASE("a name that a later release may add is refused, and never read as another") {
  const nlohmann::json sound = describe_model(load_model(SOURCE_DIR "/tests/analysis/model/version-1/gaussian.json"));
  const nlohmann::json flat = sound.flatten();
  int names = 0;
  for (const auto& item : flat.items()) {
    const std::string& place = item.key();
    if (!item.value().is_string() ||
        !(place.ends_with("/kind") || place.ends_with("/transform") || place.ends_with("/method")))
      continue;
    nlohmann::json later = sound;
    later[nlohmann::json::json_pointer(place)] = "horseshoe";
    INFO(place);
    CHECK_THROWS_AS(model_from_description(later), UnknownName);
    ++names;
  }
  CHECK(names > 10);
  nlohmann::json later = sound;
  later["training"]["batches"][0]["options"]["horseshoe"] = true;
  CHECK_THROWS_AS(model_from_description(later), UnknownName);
}

}  // namespace
}  // namespace bayeslogit::testing
