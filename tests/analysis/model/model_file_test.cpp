#include "bayeslogit/analysis/model/model_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

void check_saved_predictions(const std::string& folder, const std::string& name) {
  const Shell shell;
  const std::string enter = "cd $TESTS/analysis/model/" + folder + "; ";
  const Outcome now = shell.run(enter + "bayeslogit predict rows.csv -m " + name + ".json");
  const Outcome then = shell.run(enter + "cat " + name + "-predictions.csv");
  for (const char* column : {"p", "p_lower", "p_upper"}) {
    std::array both{now.numbers(column), then.numbers(column)};
    for (std::vector<double>& values : both)
      std::ranges::replace_if(
          values, [](double p) { return std::isnan(p); }, -1);  // no prediction
    check_near(both[0], both[1], 2e-7);
  }
  CHECK(now.column("note") == then.column("note"));
}

// Never regenerate these: they stand for the files that users hold.
TEST_CASE("saved files of every format version still open and predict the same") {
  for (const char* name : {"gaussian", "draws", "averaged", "updated"}) check_saved_predictions("version-1", name);
  for (const char* name : {"derived", "counts"}) check_saved_predictions("version-2", name);
  for (const char* name : {"groups", "sampled-groups", "centred-slopes"}) check_saved_predictions("version-2", name);
  check_saved_predictions("version-3", "skewed-levels");
}

TEST_CASE("the command in an older file becomes the model's options, and is saved again as those") {
  const Model model = load_model(SOURCE_DIR "/tests/analysis/model/version-2/derived.json");
  CHECK(model.spec().list("na") == Strings{"ftv=99"});
  CHECK(model.spec().text("positive") == "1,2");
  CHECK(model.spec().whole("skip-rows") == 1U);
  CHECK(model_from_bytes(model_bytes(model), "m").spec().given() == model.spec().given());
  CHECK(load_model(SOURCE_DIR "/tests/analysis/model/version-1/gaussian.json").spec().list("prior") ==
        Strings{"age=t(4)", "smoke=or(1,4)"});
}

TEST_CASE("a truncated, edited, foreign or newer file is refused, and a reindented one opens") {
  const Shell shell;
  const std::string whole =
      shell.run("bayeslogit train $DATA/pima.csv -q -o m.json && bayeslogit predict -m m.json $DATA/pima.csv").out;
  const std::string use = " >bad.json; bayeslogit predict -m bad.json $DATA/pima.csv";
  shell.refuses(1, "head -c 900 m.json" + use, {"bad.json", "cut short"});
  shell.refuses(1, "sed 's/\"glu\"/\"bp\"/' m.json" + use, {"edited", "checksum"});
  shell.refuses(1, "sed 's/\"factor\": \"..../\"factor\": \"AAAA/' m.json" + use, {"edited", "checksum"});
  shell.refuses(1, "sed '/\"checksum\"/d' m.json" + use, {"a field is missing"});
  shell.refuses(1, "sed 's/\"version\": 3/\"version\": 4/' m.json" + use, {"format 4", "Upgrade"});
  shell.refuses(1, "echo '{\"a\": 1}'" + use, {"not a bayeslogit model"});
  shell.refuses(1, "cat $DATA/pima.csv" + use, {"not a bayeslogit model"});
  shell.refuses(1, "(sed 2q m.json; printf '\"model\": '; head -c 100000 /dev/zero | tr '\\0' '[')" + use,
                {"limit of 64"});
  shell.refuses(1, "bayeslogit predict $DATA/pima.csv", {"no model", "bayeslogit train"});
  CHECK(shell.run("sed 's/^ *//; s/$/\\r/' m.json" + use).out == whole);
}

TEST_CASE("a failure leaves the old file whole, and other files are not overwritten") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/pima.csv -q -o m.json; cp $DATA/pima.csv d.csv");
  const std::string before = shell.read("m.json");
  shell.refuses(1, "ulimit -f 1; bayeslogit train $DATA/birthwt.csv -t low -o m.json", {"cannot write m.json"});
  shell.refuses(3, "bayeslogit train $DATA/birthwt.csv -t low --prior flat -o m.json", {"separated"});
  CHECK(shell.read("m.json") == before);
  CHECK(shell.run("ls -A | grep -c tmp || true").out == "0\n");
  shell.refuses(1, "bayeslogit train $DATA/pima.csv -o d.csv", {"d.csv", "--force"});
  shell.refuses(1, "bayeslogit train d.csv -o nowhere/m.json", {"nowhere/m.json"});
  shell.run(
      "cmp d.csv $DATA/pima.csv && bayeslogit train $DATA/pima.csv -o d.csv --force && bayeslogit predict -m d.csv "
      "$DATA/pima.csv");
}

TEST_CASE("an older model's expressions keep their meaning, also once it is saved again") {
  const Shell shell;
  shell.run("cp $TESTS/analysis/model/old-expressions/* .; bayeslogit evidence model.json --data rows.csv");
  CHECK(shell.run("bayeslogit predict rows.csv -m model.json | cut -d, -f1 | cut -c1-6").out ==
        shell.run("cut -d, -f1 model-predictions.csv | cut -c1-6").out);
  const Outcome updated = shell.run("bayeslogit update rows.csv -m model.json --allow-repeat --json");
  CHECK(updated.number("/rows/used") == 2 * 18);
  CHECK(shell.run("bayeslogit update rows.csv -m model.json --allow-repeat --json").number("/rows/used") == 3 * 18);
}

// Format 2 wrote these with null where it had hashed infinity or NaN.
TEST_CASE("files that were saved with a number that is not finite open, but not if they were edited") {
  const Shell shell;
  shell.run("cp $TESTS/analysis/model/damaged/* .");
  CHECK(shell.run("bayeslogit summary graded.json --json").number("/rows/used") == 24);
  CHECK(shell.run("bayeslogit summary graded.json").out.find(" inf") == std::string::npos);
  shell.run("bayeslogit predict grades-1.csv -m graded.json");
  const std::string fresh =
      "bayeslogit train huge.csv -f 'y ~ bins(a, 40) + bins(b, 5)' --method laplace --prior-scale 1.5 -q; ";
  check_near(shell.run("bayeslogit predict huge.csv -m huge.json").numbers("p"),
             shell.run(fresh + "bayeslogit predict huge.csv").numbers("p"), 1e-6);
  for (const std::string name : {"graded", "huge"}) {
    shell.refuses(1, "sed 's/\"rows_used\": /&1/' " + name + ".json >edited.json; bayeslogit summary edited.json",
                  {"edited", "checksum"});
  }
}

TEST_CASE("a model that could not be loaded is not saved, and the old file stays") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/pima.csv --method laplace -q -o m.json");
  const std::string before = shell.read("m.json");
  const auto check_kept = [&](Phrases phrases, const std::function<void(Model&)>& spoil) {
    Model model = load_model(shell.path("m.json"));
    spoil(model);
    check_refusal(Fault::fit, phrases, [&] { save_model(model, shell.path("m.json")); });
    check_refusal(Fault::fit, phrases, [&] { model_bytes(model); });
    CHECK(shell.read("m.json") == before);
  };
  check_kept({"not saved", "not finite"}, [](Model& model) { model.posterior.gaussian.mean[0] = NAN; });
  check_kept({"not saved", "not finite"}, [](Model& model) { model.encoding.mean_offset = HUGE_VAL; });
  check_kept({"not saved", "UTF-8"}, [](Model& model) { model.response.positive = "\xff"; });
  check_kept({"not saved", "disagree"}, [](Model& model) { model.prior.terms.pop_back(); });
  check_kept({"not saved", "nested"},
             [](Model& model) { model.training.python_record = std::string(70, '[') + std::string(70, ']'); });
}

TEST_CASE("a figure that a model can do without is left out if it is not finite") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/pima.csv --method laplace -q -o m.json");
  Model model = load_model(shell.path("m.json"));
  model.log_evidence = -HUGE_VAL;
  const Model loaded = model_from_bytes(model_bytes(model), "m");
  CHECK(!loaded.log_evidence);
}

}  // namespace
}  // namespace bayeslogit::testing
