#include <nlohmann/json.hpp>
#include <thread>

#include "bayeslogit/bayeslogit.hpp"
#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

Table example(const std::string& name) { return Table::read_csv(SOURCE_DIR "/data/" + name); }

template <class Items, class Field>
std::vector<double> each(const Items& items, const Field& field) {
  std::vector<double> values;
  values.reserve(items.size());
  for (const auto& item : items) values.push_back(std::invoke(field, item));
  return values;
}

struct Analysis {
  std::string table;
  std::string flags;
  TrainOptions options;
};

std::vector<Analysis> analyses() {
  const Strings grades{"Low", "Medium", "High"};
  std::vector<Analysis> all;
  const auto add = [&](std::string table, const TrainOptions& options, const std::string& flags) {
    all.push_back({std::move(table), "-f '" + options.formula + "' " + flags, options});
  };
  add("birthwt.csv", {.formula = "low ~ spline(age) + factor(race)*smoke"}, "");
  add("birthwt.csv",
      {.formula = "low ~ lwt + race",
       .subset = "age > 17",
       .link = Link::cloglog,
       .categorical = {"race"},
       .ref = {"race=2"},
       .prior = {"lwt=normal(0,0.01)"},
       .prior_scale = 1,
       .method = Method::ep},
      "--subset 'age > 17' --link cloglog --categorical race --ref race=2 --prior 'lwt=normal(0,0.01)' --prior-scale 1 "
      "--method ep");
  add("penguins.csv",
      {.formula = "sex ~ body_mass_g",
       .positive = "female",
       .missing = Missing::impute,
       .method = Method::sample,
       .seed = 3},
      "--positive female --missing impute --method sample --seed 3");
  add("birthwt.csv", {.formula = "low ~ lwt + (1|ftv)"}, "");
  add("housing.csv", {.formula = "Sat ~ Infl + Type", .weights = "Freq", .family = Family::ordinal, .order = grades},
      "--weights Freq --family ordinal --order Low,Medium,High");
  add("penguins.csv", {.formula = "species ~ bill_depth_mm", .family = Family::multinomial}, "--family multinomial");
  add("infert.csv", {.formula = "case ~ spontaneous + induced", .strata = "stratum"}, "--strata stratum");
  return all;
}

// NaN, for a row without a prediction, must be matched by an empty cell.
void check_column(const Outcome& printed, const std::string& name, const std::vector<double>& found) {
  const Strings cells = printed.column(name);
  REQUIRE(cells.size() == found.size());
  for (std::size_t n = 0; n < cells.size(); ++n) {
    REQUIRE(cells[n].empty() == std::isnan(found[n]));
    if (!cells[n].empty()) check_near({found[n]}, {std::stod(cells[n])}, 1e-7);
  }
}

// The options of a batch in a model file, without quotes or white space.
std::string recorded(const Shell& shell, const std::string& file, std::size_t batch = 0) {
  std::string text = nlohmann::json::parse(shell.read(file))["model"]["training"]["batches"][batch]["options"].dump();
  std::erase_if(text, [](char c) { return c == '"' || c == ' '; });
  return text;
}

TEST_CASE("every kind of model trains, loads and predicts as in the program") {
  const Shell shell;
  for (const Analysis& analysis : analyses()) {
    INFO(analysis.flags);
    const Outcome program = shell.run("bayeslogit train $DATA/" + analysis.table + " --json " + analysis.flags);
    const Outcome printed = shell.run("bayeslogit predict --level 0.8 $DATA/" + analysis.table);
    const Model trained = train(example(analysis.table), analysis.options);
    trained.save(shell.path("ours.json"));
    CHECK(shell.run("bayeslogit predict -m ours.json --level 0.8 $DATA/" + analysis.table).out == printed.out);
    CHECK(recorded(shell, "ours.json") == recorded(shell, "bayeslogit-model.json"));
    CHECK(shell.run("bayeslogit summary").out == trained.summary());
    for (const Model& model : {trained, Model::load(shell.path("bayeslogit-model.json"))}) {
      const Coefficient second = model.coefficients()[1];
      CHECK(second.name == program.text("/coefficients/1/name"));
      check_near({second.mean, second.upper, std::sqrt(model.covariance()[1][1]), model.log_evidence().value(),
                  model.loo().value().elpd, model.check().value().shift},
                 {program.number("/coefficients/1/mean"), program.number("/coefficients/1/upper"),
                  program.number("/coefficients/1/sd"), program.number("/log_evidence"), program.number("/loo/elpd"),
                  program.number("/check/shift")},
                 1e-9);
      CHECK(model.family() == analysis.options.family);
      CHECK(model.link() == analysis.options.link);
      CHECK(model.sampling().has_value() == (model.method() == Method::sample));
      const std::vector<Prediction> all = model.predict(example(analysis.table), {.level = 0.8});
      if (model.family() == Family::binomial) {
        check_column(printed, "p", each(all, &Prediction::p));
        check_column(printed, "p_lower", each(all, &Prediction::lower));
        continue;
      }
      check_column(printed, "p_upper[" + model.classes()[1] + "]",
                   each(all, [](const Prediction& row) { return row.classes[1].upper; }));
      CHECK(all.back().outcome == printed.column("class").back());
    }
  }
}

Table births_in_memory(const Outcome& file, std::size_t first = 0, std::size_t last = 189) {
  const auto part = [&](const auto& all) { return std::vector(all.begin() + first, all.begin() + last); };
  return Table::from_columns({{"low", part(file.numbers("low"))},
                              {"age", part(file.numbers("age"))},
                              {"race", part(file.column("race"))},
                              {"smoke", part(file.numbers("smoke"))}});
}

TEST_CASE("columns in memory serve as the file does, for training, updating and questions") {
  const Shell shell;
  const Outcome file = shell.run("cat $DATA/birthwt.csv");
  const Table births = births_in_memory(file);
  const Outcome program = shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ age + factor(race) + smoke' --json");
  const Model model = train(births, {.target = "low"});
  check_near({model.log_evidence().value()}, {program.number("/log_evidence")}, 1e-9);
  CHECK(model.columns() == Strings{"age", "race", "smoke"});
  check_column(
      shell.run("bayeslogit predict $DATA/birthwt.csv --draws 2 --seed 5"), "draw_2",
      each(model.predict(births, {.draws = 2, .seed = 5}), [](const Prediction& row) { return row.draws[1]; }));

  const Outcome effects = shell.run("bayeslogit effects smoke --by race --scale ratio --csv");
  const Outcome risks = shell.run("bayeslogit risks --at smoke=0,1 --csv");
  const Outcome evidence = shell.run("bayeslogit evidence --json");
  for (const Table& rows : {births, example("birthwt.csv")}) {
    const Effects by_race = model.effects(rows, {.moves = {"smoke"}, .by = {"race"}, .scale = Scale::ratio});
    check_near({by_race.effects.at(2).upper}, {effects.numbers("upper")[2]}, 1e-5);
    check_near({by_race.effects[2].median}, {effects.numbers("median")[2]}, 1e-5);
    CHECK(by_race.effects[2].name == "smoke");
    CHECK(by_race.effects[2].by.at("race") == "3");
    for (const bool over : {false, true})
      check_near(each(model.risks(rows, {.at = {"smoke=0,1"}, .over = over}).risks, &Risk::mean), risks.numbers("mean"),
                 1e-5);
    const BayesFactor first = model.bayes_factors(rows).terms.front();
    CHECK(first.term == evidence.text("/terms/0/term"));
    check_near({first.log_bf, first.log_bf_half},
               {evidence.number("/terms/0/log_bf"), evidence.number("/terms/0/log_bf_half")}, 1e-6);
  }
  check_refusal(Fault::data, {"the table is not the data", "188 rows"},
                [&] { model.effects(births_in_memory(file, 1)); });

  const Table later = births_in_memory(file, 100, 160);
  const Outcome updated =
      shell.run("sed -n '1p; 102,161p' $DATA/birthwt.csv | bayeslogit update - --forget 0.2 --json");
  const Model next = model.update(later, {.forget = 0.2});
  check_near({next.coefficients()[1].mean}, {updated.number("/coefficients/1/mean")}, 1e-9);
  check_refusal(Fault::data, {".allow_repeat"}, [&] { static_cast<void>(next.update(later)); });
}

TEST_CASE("any command can be asked by name, with any option, and answers as the program does") {
  const Shell shell;
  const Table births = example("birthwt.csv");
  const Model model = train(births, {.more = {{"formula", "low ~ age + lwt + smoke"}, {"prior_scale", 2.5}}});
  shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ age + lwt + smoke' --prior-scale 2.5");

  const Answer scores = model.evaluate(births, {{"threshold", 0.3}, {"subset", "age > 20"}});
  const std::string evaluate = "bayeslogit evaluate $DATA/birthwt.csv --threshold 0.3 --subset 'age > 20'";
  CHECK(scores.summary == shell.run(evaluate).out);
  CHECK(scores.numbers.at("log_loss") == shell.run(evaluate + " --json").number("/log_loss"));

  const Answer found = model.search(births, {{"always", {"smoke"}}, {"average", true}});
  const Outcome searched = shell.run("bayeslogit evidence --search --always smoke -o average.json --json");
  CHECK(found.tables.at("models").numbers.at("probability")[1] == searched.number("/models/1/probability"));
  check_column(shell.run("bayeslogit predict $DATA/birthwt.csv -m average.json"), "p",
               found.model.value().ask("predict", births).table.numbers.at("p"));

  check_phrases(model.report(births, shell.path("r.html"), {{"title", "Births"}}).html,
                {"Births", "--prior-scale 2.5"});
  check_phrases(shell.read("r.html"), {"Births"});
  const Model small = train(births, {.formula = "low ~ smoke"});
  const Answer ranking = run("evidence", {.rows = births, .models = {{"large", model}, {"small", small}}});
  CHECK(ranking.tables.at("models").texts.at("model") == Strings{"small", "large"});
  check_near({model.ask("summary", {}, {{"covariance", true}}).table.numbers.at("age")[2]}, {model.covariance()[1][2]},
             1e-12);

  CHECK(model.ask("diagnose", births).summary == shell.run("bayeslogit diagnose").out);
  CHECK(model.ask("estimate", {}, {}, {"r = exp(smoke)"}).json ==
        shell.run("bayeslogit estimate 'r = exp(smoke)' --json").out);
  const Model clustered = train(births, {.formula = "low ~ smoke", .more = {{"cluster", "age"}}});
  CHECK(clustered.coefficients()[1].upper ==
        shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ smoke' --cluster age --json")
            .number("/coefficients/1/upper"));
  CHECK(model.risks(births, {.by = {"smoke"}}).risks[1].observed == doctest::Approx(30.0 / 74));

  check_refusal(Fault::usage, {"'evaluate'"}, [&] { model.ask("evalaute", births); });
  check_refusal(Fault::usage, {"'threshold'"}, [&] { model.evaluate(births, {{"treshold", 0.3}}); });
  check_refusal(Fault::usage, {"threshold", "'3'"}, [&] { model.evaluate(births, {{"threshold", 3}}); });
  check_refusal(Fault::usage, {"'json'", "program"}, [&] { model.evaluate(births, {{"json", true}}); });
  check_refusal(Fault::usage, {"needs data"}, [&] { model.ask("evaluate"); });
  check_refusal(Fault::usage, {"needs a model"}, [&] { run("summary", {}); });
}

TEST_CASE("a design with imputation is the program's, and a row with a gap is scored as there") {
  const Shell shell;
  const Outcome program =
      shell.run("bayeslogit train $DATA/pima-gaps.csv -f 'type ~ glu + bmi' --missing multiple --cluster age --json");
  const Model model =
      train(example("pima-gaps.csv"),
            {.formula = "type ~ glu + bmi", .missing = Missing::multiple, .more = {{"cluster", "age"}}});
  check_near({model.coefficients()[2].upper}, {program.number("/coefficients/2/upper")}, 1e-9);
  std::vector<double> lower;
  for (const Prediction& each : model.predict(example("pima-gaps.csv"))) lower.push_back(each.lower);
  check_column(shell.run("bayeslogit predict $DATA/pima-gaps.csv"), "p_lower", lower);
}

TEST_CASE("group terms and draws are those of summary") {
  const Shell shell;
  const Model model = train(example("birthwt.csv"), {.formula = "low ~ lwt + (1 + smoke|ftv)"});
  model.save(shell.path("bayeslogit-model.json"));
  const std::vector<Estimate> levels = model.levels("ftv");
  const Outcome printed = shell.run("bayeslogit summary --levels ftv");
  REQUIRE(levels.size() == 12);
  check_near({levels[2].lower, levels[11].upper}, {printed.numbers("lower")[1], printed.numbers("smoke_upper")[5]},
             1e-5);
  CHECK(Strings{levels[2].name, levels[3].name, model.groups().at(2).name} ==
        Strings{"1", "smoke|1", "cor(smoke|ftv)"});
  check_near(each(model.draws(5, 2), [](const auto& draw) { return draw[1]; }),
             shell.run("bayeslogit summary --draws 5 --seed 2").numbers("lwt"), 1e-7);
  check_near({model.loo_groups().value().elpd}, {shell.run("bayeslogit summary --json").number("/loo_groups/elpd")},
             1e-9);
  const Prediction anyone = model.predict({{"lwt", 120}, {"smoke", 1}}, {.population = true});
  const Prediction stranger = model.predict({{"lwt", 120}, {"smoke", 1}, {"ftv", "none"}});
  check_near({anyone.p}, {stranger.p}, 1e-12);
  CHECK(stranger.remarks.at(0).kind == "new_level");
}

std::string remarks_of(const Prediction& prediction) {
  std::string text;
  for (const Remark& remark : prediction.remarks) text += (text.empty() ? "" : ";") + remark.kind + ":" + remark.column;
  return text;
}

TEST_CASE("a bound scorer, a row and a batch agree with the program on every sort of value") {
  const Shell shell;
  const Strings columns{"race", "unused", "lwt", "age", "ptl"};
  const std::vector<Strings> rows{
      {"2", "x", "120", "19", "0"},  {"1", "", "300", "50", "1"},  {"3", "", "90", "30", "2"},
      {"7", "", "120", "19", "0"},   {"2", "", "-5", "19", "0"},   {"2", "", "inf", "19", "0"},
      {"2", "", "", "19", "0"},      {"", "", "120", "19", "0"},   {"2", "", "120", "-99", "0"},
      {"2", "", "heavy", "19", "1"}, {"1", "", "131.5", "12", "0"}};
  std::string csv = "race,unused,lwt,age,ptl\n";
  std::vector<Strings> texts(columns.size());
  for (const Strings& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      csv += row[c] + (c + 1 < row.size() ? "," : "\n");
      texts[c].push_back(row[c]);
    }
  }
  shell.write("new.csv", csv);
  const Table batch =
      Table::from_columns({{"age", texts[3]}, {"race", texts[0]}, {"lwt", texts[2]}, {"ptl", texts[4]}});
  for (const std::string flags :
       {"-f 'low ~ age + lwt + factor(race)' --offset ptl",
        "-f 'low ~ spline(age)*factor(race) + log(lwt)*age + factor(race)*factor(ptl)' --link probit",
        "-f 'low ~ age + I(lwt/age) + factor(race)' --missing impute",
        "-f 'low ~ age + lwt + (1|race)' --method laplace"}) {
    shell.run("bayeslogit train $DATA/birthwt.csv -q --na age=-99 " + flags);
    const Model model = Model::load(shell.path("bayeslogit-model.json"));
    for (const std::string method : {"exact", "probit", "map"}) {
      INFO(flags, " ", method);
      const Outcome printed = shell.run("bayeslogit predict new.csv --bad-rows note --predictive " + method);
      const ScoreOptions options{.predictive = method == "exact" ? Predictive::exact
                                               : method == "map" ? Predictive::map
                                                                 : Predictive::probit};
      Scorer scorer = model.scorer(columns, options);
      std::vector<std::vector<Prediction>> ways{
          model.predict(batch, options), model.predict(Table::read_csv(shell.path("new.csv")), options), {}, {}, {}};
      for (const Strings& row : rows) {
        std::vector<Value> values(row.begin(), row.end());
        ways[2].push_back(scorer(values));
        Row named;
        for (std::size_t c = 0; c < row.size(); ++c) {
          if (c != 1 && row[c] != "heavy") values[c] = row[c].empty() ? NAN : std::stod(row[c]);
          named[columns[c]] = values[c];
        }
        ways[3].push_back(scorer(values));
        ways[4].push_back(model.predict(named, options));
      }
      for (const std::vector<Prediction>& way : ways) {
        check_column(printed, "p", each(way, &Prediction::p));
        check_column(printed, "p_upper",
                     each(way, [](const Prediction& row) { return row.is_scored() ? row.upper : NAN; }));
        for (std::size_t n = 0; n < rows.size(); ++n) CHECK(remarks_of(way[n]) == printed.column("note")[n]);
        check_phrases(way[9].remarks.at(0).message, {"'lwt'", "'heavy'"});
      }
    }
  }
}

TEST_CASE("a damaged row or level costs only its own prediction") {
  const Shell shell;
  const Model model = train(example("birthwt.csv"), {.formula = "low ~ lwt + factor(race) + factor(smoke)"});
  const double p = model.predict({{"lwt", 120}, {"race", 2}, {"smoke", 0}}).p;
  for (const std::string bad : {"120,2", "120,2,1,5", "\"12\"0,2,1", "120,\xff,1"}) {
    shell.write("new.csv", "lwt,race,smoke\n" + bad + "\n120,2,0\n");
    const Table rows = Table::read_csv(shell.path("new.csv"));
    const std::vector<Prediction> all = model.predict(rows);
    REQUIRE(all.size() == 2);
    CHECK(!all[0].is_scored());
    CHECK(remarks_of(all[0]) == "unreadable:(row)");
    check_near({all[1].p}, {p}, 1e-12);
    check_refusal(Fault::data, {"line 2"}, [&] { train(rows, {.target = "smoke"}); });
  }

  Scorer scorer = model.scorer({"lwt", "race", "smoke"});
  const auto table = [](const Column& race) {
    return Table::from_columns({{"lwt", std::vector{120.0, 120.0}}, race, {"smoke", std::vector{0.0, -0.0}}});
  };
  for (const auto& [value, column] : {std::pair(Value("\xff"), Column{"RACE", Strings{"\xff", "2"}}),
                                      std::pair(Value(HUGE_VAL), Column{"race", std::vector{HUGE_VAL, 2.0}})}) {
    const std::vector<Prediction> all = model.predict(table(column));
    for (const Prediction& bad : {all[0], scorer(std::array<Value, 3>{120, value, 0})}) {
      CHECK(!bad.is_scored());
      CHECK(remarks_of(bad) == "unreadable:race");
    }
    check_near({all[1].p, scorer(std::array{120.0, 2.0, -0.0}).p,
                model.predict({{"lwt", 120}, {"race", 2}, {"smoke", -0.0}}).p},
               {p, p, p}, 1e-12);
  }
}

TEST_CASE("far out of range p is the chance of a positive slope, until it overflows") {
  const Model model = train(example("birthwt.csv"), {.formula = "low ~ age + lwt"});
  const Prediction far = model.predict({{"age", 20}, {"lwt", 1e100}});
  check_near({far.p}, {model.coefficients()[2].p_positive}, 1e-6);
  CHECK(remarks_of(far) == "out_of_range:lwt");
  const Model graded = train(example("birthwt.csv"), {.formula = "race ~ age + lwt", .family = Family::ordinal});
  for (const Model& either : {model, graded}) {
    const Prediction beyond = either.scorer({"age", "lwt"})(std::array{90.0, 1e200});
    CHECK(!beyond.is_scored());
    REQUIRE(remarks_of(beyond) == "out_of_range:age;unreadable:lwt");
    check_phrases(beyond.remarks[1].message, {"overflows"});
  }
}

TEST_CASE("truth values find their groups, and numbers as text are pointed out and recorded") {
  const Shell shell;
  Strings truths;
  Strings doses;
  std::vector<double> y;
  for (int i = 0; i < 120; ++i) {
    truths.emplace_back(i % 2 == 1 ? "true" : "false");
    doses.push_back(std::to_string(i % 15));
    y.push_back(i % 7 + 3 * (i % 2) > 4 ? 1 : 0);
  }
  const Table rows = Table::from_columns({{"b", truths}, {"dose", doses}, {"y", y}});
  const Model grouped = train(rows, {.formula = "y ~ (1|b)", .method = Method::laplace});
  CHECK(grouped.predict({{"b", true}}).p == grouped.predict({{"b", "true"}}).p);
  CHECK(grouped.predict({{"b", false}}).remarks.empty());
  CHECK(remarks_of(grouped.predict({{"b", 2}})) == "new_level:b");

  const Model model = train(rows, {.formula = "y ~ dose"});
  check_phrases(model.notes().at(0), {"'dose' holds numbers as text", "15 levels", ".numeric"});
  CHECK(train(rows, {.formula = "y ~ dose", .numeric = {"dose"}}).coefficients().size() == 2);
  CHECK(train(rows, {.formula = "y ~ factor(dose)"}).notes().size() == model.notes().size() - 1);
  model.update(rows, {.forget = 0.5, .allow_repeat = true}).save(shell.path("m.json"));
  CHECK(recorded(shell, "m.json") == "{categorical:[dose],formula:y~dose}");
  CHECK(recorded(shell, "m.json", 1) == "{allow-repeat:true,forget:0.5}");
}

TEST_CASE("a value outside its enumeration is a usage error") {
  const Table births = example("birthwt.csv");
  const Model model = train(births, {.formula = "low ~ age"});
  const Eigen::MatrixXd x = Eigen::Vector4d(1, 2, 3, 4);
  const Regression regression = fit(x, Eigen::Vector4d(0, 1, 0, 1));
  for (const int beyond : {-1, 3}) {
    const auto method = static_cast<Method>(beyond < 0 ? beyond : beyond + 2);
    const auto predictive = static_cast<Predictive>(beyond);
    check_refusal(Fault::usage, {".link is"}, [&] { train(births, {.link = static_cast<Link>(beyond)}); });
    check_refusal(Fault::usage, {".family is"}, [&] { train(births, {.family = static_cast<Family>(beyond)}); });
    check_refusal(Fault::usage, {".missing is"}, [&] { train(births, {.missing = static_cast<Missing>(2 * beyond)}); });
    check_refusal(Fault::usage, {".method is"}, [&] { train(births, {.method = method}); });
    check_refusal(Fault::usage, {".method is"}, [&] { static_cast<void>(model.update(births, {.method = method})); });
    check_refusal(Fault::usage, {".method is"}, [&] { model.bayes_factors(births, {.method = method}); });
    check_refusal(Fault::usage, {".scale is"}, [&] { model.effects(births, {.scale = static_cast<Scale>(beyond)}); });
    check_refusal(Fault::usage, {".predictive is"}, [&] { model.predict(births, {.predictive = predictive}); });
    check_refusal(Fault::usage, {".method is"}, [&] { regression.predict(x, {.method = predictive}); });
  }
}

TEST_CASE("threads share a model, and a scorer outlives it") {
  std::optional<Model> model = train(example("birthwt.csv"), {.formula = "low ~ age + lwt"});
  std::vector<double> found(4);
  std::vector<std::jthread> threads;
  threads.reserve(found.size());
  for (double& p : found)
    threads.emplace_back([&] { p = model->predict({{"age", 19}, {"lwt", 120}}, {.predictive = Predictive::map}).p; });
  threads.clear();
  const std::vector<double> w = each(model->coefficients(), &Coefficient::mean);
  Scorer scorer = model->scorer({"lwt", "age"}, {.predictive = Predictive::map, .level = std::nullopt});
  model.reset();
  const Prediction& mode = scorer(std::array{120.0, 19.0});
  found.push_back(mode.p);
  check_near(found, std::vector(5, 1 / (1 + std::exp(-w[0] - 19 * w[1] - 120 * w[2]))), 1e-12);
  CHECK(std::isnan(mode.lower));
  check_refusal(Fault::usage, {"1 value", "2 columns"}, [&] { scorer(std::array{120.0}); });
}

TEST_CASE("the rows of a matched set need not be adjacent in a table") {
  const Model model = train(example("infert.csv"), {.formula = "case ~ induced", .strata = "stratum"});
  const std::vector<Prediction> all = model.predict(Table::from_columns(
      {{"induced", std::vector<double>{0, 1, 2, NAN, 1}}, {"stratum", std::vector<double>{1, 2, 1, 2, NAN}}}));
  check_near({all[0].p + all[2].p}, {1}, 1e-9);
  CHECK(Strings{remarks_of(all[1]), remarks_of(all[4])} == Strings{"incomplete:stratum", "missing:stratum"});
  check_refusal(Fault::usage, {"whole sets"}, [&] { model.predict({{"induced", 1}}); });
}

TEST_CASE("errors and notes speak of this interface, and lose nothing") {
  const Shell shell;
  shell.run("sed 's/,/;/g; 1i exported today' $DATA/birthwt.csv >b.csv");
  const Table births = Table::read_csv(shell.path("b.csv"), {.delimiter = ';', .skip = 1});
  CHECK(births.column_names().front() == "low");
  const Model model = train(births, {.formula = "low ~ age + bwt", .prior_scale = 1.5});
  check_phrases(model.notes().back(), {"Leave out .prior_scale"});
  check_phrases(
      train(births, {.formula = "low ~ age + bwt", .prior_scale = 24, .method = Method::laplace}).notes().back(),
      {".method = Method::automatic"});
  check_refusal(Fault::data, {"the row", "'bwt'"}, [&] { model.predict({{"age", 19}, {"btw", 3000}}); });
  check_refusal(Fault::usage, {"level", "95"}, [&] { model.coefficients(95); });
  check_refusal(Fault::usage, {"to 0.999999999, and is 1."}, [&] { model.coefficients(1); });
  check_refusal(Fault::usage, {"'age' is named more than once"}, [&] { model.scorer({"age", "bwt", "age"}); });
  check_refusal(Fault::data, {"is a folder"}, [] { Table::read_csv(SOURCE_DIR "/data"); });
  model.save(shell.path("m.json"));
  check_phrases(recorded(shell, "m.json"), {"{delimiter:;,formula:low~age+bwt,prior-scale:1.5,skip:1}"});
  check_refusal(Fault::usage, {".population"}, [&] { model.predict(births, {.population = true}); });
  check_refusal(Fault::data, {"b.csv", "Choose another name."}, [&] { model.save(shell.path("b.csv"), true); });
  check_refusal(Fault::data, {"absent.csv"}, [&] { Table::read_csv(shell.path("absent.csv")); });
  check_refusal(Fault::data, {"'b' has 1 row", "'a' has 2"}, [] {
    Table::from_columns({{"a", std::vector{1.0, 2.0}}, {"b", Strings{"x"}}});
  });
  CHECK(model.predict(births).size() == 189);
}

TEST_CASE("blank rows lack their values only if another row follows them") {
  Shell shell;
  shell.run(R"(printf 'glu,id\n90,a\n,\n,\n' >ends.csv; printf 'glu,id\n90,a\n,\n150,b\n' >gap.csv)");
  const Model model = train(example("pima.csv"), {.formula = "type ~ glu"});
  const auto predict = [&](const std::string& name) {
    return model.ask("predict", Table::read_csv(shell.path(name)), {{"missing", "error"}});
  };
  CHECK(predict("ends.csv").table.numbers.at("p").size() == 1);
  CHECK_THROWS_WITH(predict("gap.csv"), doctest::Contains("line 3"));
}

}  // namespace
}  // namespace bayeslogit::testing
